"""A pass in each style. A comment gives the verdict of each mutant on its line, as found by editing the line."""

import logging
from collections import defaultdict
from typing import TYPE_CHECKING

STATISTICS = defaultdict(int)


def in_place(program):
    if TYPE_CHECKING:
        program = list(program)
    for index, op in enumerate(program):
        if op == "a":  # caught
            program[index] = "A"
        elif op == "b":  # missed
            program[index] = "B"
        elif op == "c":  # never-fired
            STATISTICS["c"] += 1
        if op == "z":  # never-fired
            STATISTICS["z"] += 1
            if index:  # never-called
                program[index] = "Z"
        if "c" in program:  # never-fired
            logging.getLogger("compiler").debug("has a c")


def functional(program):
    def rewrite(op):
        if (upper := op.upper()) == "B":  # missed
            op = upper
        return op

    if not program:  # never-fired
        return program
    return [rewrite(op) for op in program]


def flagged(program):
    changed = False
    new = list(program)
    if "b" in program:  # missed
        new.remove("b")
    if new != program:  # never-fired
        changed = True
    return new, changed


def with_options(options, program):
    if "b" in program:  # missed
        program.remove("b")
    return list(program)


def counting(program):
    counts = {"seen": 0}
    if "c" in program:  # never-fired
        counts["seen"] += 1
    if "b" in program:  # missed
        program.remove("b")
    return counts


def stream(program):
    for op in program:
        if op == "b":  # missed
            yield "B"
        elif op == "c":  # never-fired
            yield "c"
        else:
            yield op


async def awaited(program):
    await _drop_b(program)  # missed
    return program


async def _drop_b(program):
    if "b" in program:  # missed
        program.remove("b")


def lower(program):
    code = ""
    for op in program:
        if op == "b":  # missed
            code += "nop;"
        if op == "c":  # never-fired
            STATISTICS["c"] += 1
        code += op
    return code


def matching(program):
    new = []
    for op in program:
        match op, len(new):
            case "a", _:  # caught
                new.append("A")
            case (name, 1) if name.startswith("b"):  # missed
                new.append("B")
            case ("z", _) | ("y", _):  # never-fired
                new.append("Z")
            case other:  # missed
                new.append(other[0])
    return new


def effectful(program):
    if _append_end(program):  # missed
        STATISTICS["never"] += 1
    return program


def _append_end(program):
    program.append("end")


def strict(program):
    if {"a": False}[program[0]]:  # caught
        program.clear()
    return program


def forgiven(program):
    if "b" in program:  # missed
        program = [op for op in program if op != "b"]
    assert "b" not in program
    return program


def sharer(program):
    return _without_b(program)


def other_sharer(program):
    return _without_b(program)


def _without_b(program):
    if "b" in program:  # missed missed
        program = [op for op in program if op != "b"]
    return program


def only_in_red_tests(program):
    if "b" in program:  # missed
        program.remove("b")


class Folder:
    def run(self, program):
        self._tally(program)  # never-fired
        self._drop(program, "b")  # missed

    def _tally(self, program):
        self.size = len(program)

    def _drop(self, program, op):
        if op in program:  # missed
            program.remove(op)
            self._drop(program, op)


class _Base:
    def run(self, program):
        if self.unwanted in program:  # missed
            program.remove(self.unwanted)


class Inheritor(_Base):
    unwanted = "b"
