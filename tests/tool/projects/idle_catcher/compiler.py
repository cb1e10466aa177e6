STATISTICS = {}


def make(name):
    def run(program):
        STATISTICS[name] = len(program)
        return program

    return run


PASSES = {name: make(name) for name in "abcde"}


def optimize(program):
    STATISTICS.clear()
    for step in PASSES.values():
        program = step(program)
    return program
