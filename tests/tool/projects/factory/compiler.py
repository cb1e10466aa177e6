def replacing(old, new):
    def run(program):
        return " ".join(program).replace(old, new).split()

    return run


drop_nops, fuse_incs = replacing("nop", ""), replacing("inc inc", "add2")
PASSES = [drop_nops, fuse_incs]


def optimize(program):
    return fuse_incs(drop_nops(program))


def evaluate(program):
    return sum({"inc": 1, "add2": 2, "nop": 0}[word] for word in program)
