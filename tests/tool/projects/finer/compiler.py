LIMIT = 3


def drop_nops(program):
    return [word for word in program if word != "nop"]


def expand(program):
    return " ".join(program).replace("pad", "nop").split()


def fuse_incs(program):
    if "barrier" in program or "volatile" in program:
        return program
    if not program:  # passcov: skip an empty program has nothing to fuse
        return program
    if _is_long(program):
        return program
    return " ".join(program).replace("inc inc", "add2").split()


def _is_long(program):
    return len(program) > LIMIT


PASSES = [drop_nops, expand, drop_nops, fuse_incs]


def optimize(program):
    for step in PASSES:
        program = step(program)
    return program


def optimize_each(programs):
    for step in PASSES:
        for index, program in enumerate(programs):
            programs[index] = step(program)
    return programs


def _clean(program):
    return drop_nops(program)


def in_a_row(program, thorough=False):
    program = drop_nops(program)
    program = expand(program)
    program = _clean(_clean(program))
    if thorough:
        program = drop_nops(program)
    return program
