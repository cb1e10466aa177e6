"""Passes whose IRs are hard to compare. A comment gives the verdict of the mutant on its line."""

import contextlib
import itertools
import random

_NAMES = itertools.count()
_SEEN = []
_OFF = set()


class Node:
    def __init__(self, op):
        self.op = op


def naming(program):
    if "c" in program:  # never-fired
        _SEEN.append("c")
    if "b" in program:  # missed
        program.append(f"b{next(_NAMES)}")
    program.append(f"t{next(_NAMES)}")


def with_addresses(nodes):
    if len(nodes) == 3:  # never-fired
        _SEEN.append([Node("padding") for _ in range(7)])
    if nodes:  # missed
        nodes.append(Node("end"))
    return [*nodes, Node("new")]


def in_set_order(program):
    if program:  # never-fired or not-compared
        _SEEN.append([Node("padding") for _ in range(7)])
    return [node.op for node in {Node(op) for op in program}]


def shuffling(program):
    if program:  # never-fired or not-compared
        _SEEN.append("shuffled")
    return random.SystemRandom().sample(program, len(program))


def fuzzed(program):
    if "b" in program:  # missed
        program.remove("b")
    if program:  # not-compared
        _SEEN.append("fuzzed")
    if program.count("z"):  # never-fired
        program.clear()
    program.append("end")


def opaque(handle):
    if handle:  # not-compared
        _SEEN.append("opaque")


def in_fixture(program):
    if "b" in program:  # missed
        program.remove("b")
    if "c" in program:  # never-fired
        _SEEN.append("c")
    return [*program, "end"]


def in_child(program):
    if "b" in program:  # missed
        program.remove("b")
    if "c" in program:  # never-fired
        _SEEN.append("c")


def in_pool(program):
    if "b" in program:  # missed
        program.remove("b")
    if "c" in program:  # never-fired
        _SEEN.append("c")


def behind_cache(program):
    if "b" in program:  # missed
        program = program.replace("b", "")
    if "c" in program:  # never-fired
        _SEEN.append("c")
    return program + ";"


def at_import(program):
    if "a" in program:  # caught
        program.remove("a")
    if "b" in program:  # not-compared
        program.remove("b")
    if "z" in program:  # never-fired
        program.remove("z")
    return program


def switched(program):
    if "b" in program and not _OFF:  # missed
        program.remove("b")


@contextlib.contextmanager
def _switch_off(_):
    _OFF.add("switched")
    yield
    _OFF.clear()


def with_bad_noop(program):
    if program.count("a"):  # caught
        program.remove("a")
    if program.count("b"):  # missed
        program.remove("b")
    if program.count("z"):  # never-fired
        program.remove("z")
    return program


def _bad_noop(program):
    raise NotImplementedError
