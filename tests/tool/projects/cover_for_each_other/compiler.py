def drop_nops(program):
    return [word for word in program if word != "nop"]


def tidy(program):
    return [word for word in program if word and word != "nop"]


PASSES = [drop_nops, tidy]


def optimize(program):
    return tidy(drop_nops(program))
