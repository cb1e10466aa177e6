"""A program is a list of words that act on one number. Each pass stands for one verdict, or one reason for it."""

COSTS = {"inc": 1, "add2": 2, "dec": -1, "nop": 0, "skip": 0, "zero": 0}


def lower_twice(program):
    return [part for word in program for part in (["inc", "inc"] if word == "twice" else [word])]


def drop_skips(program):
    return [word for word in program if word != "skip"]


def drop_nops(program):
    return [word for word in program if word not in ("nop", "skip")]


def fuse_incs(program):
    return " ".join(program).replace("inc inc", "add2").split()


def cancel(program):
    text = " ".join(program)
    if not text:
        return program
    if "inc dec" not in text:
        return program
    return text.replace("inc dec", "").split()


def split_long(program):
    if len(program) > 5:
        return [*program[:5], "zero", *program[5:]]
    return program


def forgotten(program):
    return program[::-1]


PIPELINE = [lower_twice, drop_skips, drop_nops, fuse_incs, cancel, split_long]


def optimize(program):
    for step in PIPELINE:
        program = step(program)
    return program


def evaluate(program):
    return sum(COSTS[word] for word in program)


def show(program):
    return "".join(f"{word}\n" for word in program)


def replay(step, text):
    return show(step(text.splitlines()))
