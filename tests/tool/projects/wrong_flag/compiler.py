from typing import NamedTuple


class PassResult(NamedTuple):
    program: list
    modified: bool


def modest(program):
    return PassResult([word for word in program if word != "nop"], modified=False)


def boastful(program):
    return PassResult(list(program), modified=True)


def boastful_in_place(program):
    program.sort()
    return True


PASSES = [modest, boastful, boastful_in_place]


def optimize(program):
    program = boastful(modest(program).program).program
    boastful_in_place(program)
    return program
