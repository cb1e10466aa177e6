"""Every pass fires in some test, and none is caught. A program acts on one number, and numbers its values."""

import itertools

STEPS = {"inc": 1, "add2": 2, "dec": -1}
_numbers = itertools.count()


class Program:
    def __init__(self):
        self.ops = []
        self.log = []
        self.serial = next(_numbers)

    def __str__(self):
        return "".join(f"%v{next(_numbers)} = {op}\n" for op in self.ops)


def parse(text):
    program = Program()
    program.ops = [line.split()[-1] for line in text.splitlines()]
    return program


def show(program):
    return "".join(f"{op}\n" for op in program.ops)


def drop_nops(program):
    program.ops = [op for op in program.ops if op != "nop"]


def fuse_incs(program):
    program.ops = " ".join(program.ops).replace("inc inc", "add2").split()


def drop_skips(program):
    program.ops = [op for op in program.ops if op != "skip"]


def drop_idle(program):
    program.ops = [op for op in program.ops if op not in ("skip", "wait")]


PIPELINE = [drop_nops, fuse_incs, drop_skips, drop_idle]


def optimize(program):
    for step in PIPELINE:
        before = list(program.ops)
        step(program)
        if program.ops != before:
            program.log.append(step.__name__)
    return program


def evaluate(program):
    return sum(STEPS.get(op, 0) for op in program.ops)
