"""How the rules that one loop makes are told apart."""

from dataclasses import dataclass
from enum import Enum

from passcov.discovery.loops import differences

Op = Enum("Op", "ADD MUL")


@dataclass
class Pattern:
    op: object = None
    operands: object = ()

    def __repr__(self):
        raise AssertionError("the compiler's code must not run")


def test_a_value_in_the_pattern_is_named_after_its_attribute():
    assert differences([(Pattern((op,)), len) for op in Op]) == ["op=Op.ADD", "op=Op.MUL"]


def test_an_argument_is_preferred_to_what_is_derived_from_it():
    class Indexed:
        def __init__(self, op):
            self.index = op.value
            self.op = op

    assert differences([(Indexed(op), len) for op in Op]) == ["op=Op.ADD", "op=Op.MUL"]


def test_it_is_found_deep_in_the_pattern():
    rows = [(Pattern(Op.ADD, [Pattern(), Pattern(kind)]), len) for kind in (int, float)]
    assert differences(rows) == ["op=int", "op=float"]


def test_two_loops_give_two_values_and_none_that_adds_nothing():
    rows = [(name, name.upper(), lambda x, n=n: x * n) for name in "ab" for n in (2, 4)]
    assert differences(rows) == ["'a', n=2", "'a', n=4", "'b', n=2", "'b', n=4"]


def test_equal_patterns_that_hold_themselves_get_no_text():
    patterns = [Pattern(), Pattern()]
    for pattern in patterns:
        pattern.operands = [pattern, pattern]
    assert differences([(pattern, len) for pattern in patterns]) == ["", ""]
