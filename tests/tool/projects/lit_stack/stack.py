"""A compiler of stack programs, which are lists of words."""


def drop_nops(words):
    return [word for word in words if word != "nop"]


def lower_squares(words):
    return [part for word in words for part in (["dup", "mul"] if word == "square" else [word])]


def drop_double_swaps(words):
    return " ".join(words).replace("swap swap", "").split()


def drop_double_negations(words):
    return " ".join(words).replace("neg neg", "").split()


def unroll(words):
    return [part for word in words for part in (["dup", "dup"] if word == "dup2" else [word])]


def compile_program(words):
    for run in (drop_nops, lower_squares, drop_double_swaps, drop_double_negations):
        words = run(words)
    if "square" in words:
        raise ValueError("no instruction squares")
    return words
