import functools

LOG = []


def logged(step):
    def wrapper(program):
        LOG.append(step.__name__)
        return step(program)

    return wrapper


def checked(step):
    @functools.wraps(step)
    def wrapper(program):
        return list(step(program))

    return wrapper


@logged
@checked
def drop_nops(program):
    return [word for word in program if word != "nop"]


@checked
@logged
def fuse_incs(program):
    return " ".join(program).replace("inc inc", "add2").split()


PASSES = [drop_nops, fuse_incs]


def optimize(program):
    return fuse_incs(drop_nops(program))


def evaluate(program):
    return sum({"inc": 1, "add2": 2, "nop": 0}[word] for word in program)
