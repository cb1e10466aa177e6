from contextlib import contextmanager

DISABLED = set()


def drop_nops(program):
    return [word for word in program if word != "nop"]


def optimize(program):
    return program if drop_nops in DISABLED else drop_nops(program)


@contextmanager
def disable(step):
    DISABLED.add(step)
    yield
    DISABLED.remove(step)


@contextmanager
def pretend(step):
    yield
