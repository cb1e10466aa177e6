"""Which results may be nodes to put in place of the one that a rule was given, and what its no-op then is."""

from dataclasses import dataclass

import pytest
from shorthands import IDLE, A, B, evidence_of, known_from, passed, with_noop, with_pass

from passcov.decide.replacement import with_replacements
from passcov.decide.verdict import judge
from passcov.instrument.replacements import is_code_like, returned_replacement, yielded_replacement
from passcov.model.enums import How, Verdict
from passcov.model.gate import Proof
from passcov.model.noop import FALSE, INPUT, NONE, OTHER, Basis, Field, Replacement, in_a_list, yielding
from passcov.model.notes import Returned
from passcov.model.outcome import Event


@dataclass
class Wire:
    __module__ = "wires"

    number: int


@dataclass
class Gate:
    name: str
    wires: list


@dataclass
class Circuit:
    gates: list


SWAP = Gate("swap", [Wire(0), Wire(1)])
CIRCUIT = Circuit([SWAP, Gate("x", [Wire(0)])])
EMPTY = "empty", "list"
NODE_OR_NOTHING = Replacement(in_a_list(INPUT), rival=EMPTY)


@pytest.mark.parametrize(
    ("result", "ir", "replacement"),
    [
        (SWAP.wires[0], SWAP, Replacement(INPUT)),
        ([Gate("cx", []), Gate("cx", [])], SWAP, NODE_OR_NOTHING),
        ([("inc", 1), ("inc", 1)], ("inc", 2), NODE_OR_NOTHING),
        ([{"op": "inc"}], {"op": "add"}, NODE_OR_NOTHING),
        ({0: Gate("cx", [])}, SWAP, Replacement(("empty", "dict"))),
        ([SWAP], CIRCUIT, Replacement(EMPTY)),
        ((SWAP,), CIRCUIT, Replacement(("empty", "tuple"))),
    ],
)
def test_an_operand_and_new_nodes_are_replacements(result, ir, replacement):
    assert returned_replacement(result, ir, INPUT) == replacement


@pytest.mark.parametrize(
    ("result", "ir"),
    [
        (SWAP, SWAP),
        ([SWAP], SWAP),
        ([Gate("swap", [Wire(0), Wire(1)])], SWAP),
        (CIRCUIT.gates, CIRCUIT),
        (list(CIRCUIT.gates), CIRCUIT),
        (Wire(7), SWAP),
        ([], SWAP),
        (["swap"], SWAP),
        ({"wires": 2}, SWAP),
    ],
)
def test_what_the_ir_holds_already_and_a_report_are_none(result, ir):
    assert returned_replacement(result, ir, INPUT) is None


@pytest.mark.parametrize(
    ("yielded", "ir", "replacement"),
    [
        ([Gate("cx", [])], SWAP, Replacement(yielding(in_a_list(INPUT)), yielding(NONE))),
        ([SWAP], SWAP, Replacement(yielding(in_a_list(INPUT)), yielding(NONE), keeps_nodes=True)),
        (CIRCUIT.gates, CIRCUIT, Replacement(yielding(NONE), keeps_nodes=True)),
        ([SWAP], CIRCUIT, Replacement(yielding(NONE))),
        (["folded a swap"], CIRCUIT, None),
    ],
)
def test_a_generator_replaces_where_it_yields_nodes(yielded, ir, replacement):
    assert yielded_replacement(yielded, ir, INPUT) == replacement


@pytest.mark.parametrize(
    ("argument", "ir", "is_code"),
    [
        (Gate("x", []), SWAP, True),
        ([Gate("x", [])], SWAP, True),
        ([Gate("x", [])], [SWAP], True),
        (CIRCUIT, SWAP, False),
        (["a warning"], [SWAP], False),
        ([], [SWAP], False),
    ],
)
def test_another_argument_could_be_the_ir_if_it_is_the_same_sort_of_code(argument, ir, is_code):
    assert is_code_like(argument, ir) == is_code


REPLACING = Returned("p", "p", Field(), idle=True, replacement=Replacement(INPUT))


def known_after(*notes):
    return known_from(passed(A, p=IDLE | Event.IDLE), passed(B, p=IDLE | Event.IDLE | Event.REPLACED), notes=notes)


def fired_in(known):
    return with_replacements(known.baseline, known.suite.catalog).tests_where("p", Event.FIRED)


def test_a_rule_fires_where_it_returns_a_replacement():
    assert fired_in(known_after(REPLACING)) == [B]


def test_a_pass_that_was_seen_to_change_its_ir_only_returns_a_part_of_it():
    assert fired_in(known_after(REPLACING, Returned("p", "p", Field(), idle=False))) == []


def verdict_by_assertion(known):
    evidence = evidence_of(catches={B: How.ASSERTION}, proof=Proof((B,), How.ASSERTION))
    return judge(known.suite.catalog.mutant_named["p"], evidence, known).verdict


@pytest.mark.parametrize(
    ("guess", "verdict"),
    [
        ({"shape": FALSE}, Verdict.CAUGHT),
        ({"shape": in_a_list(INPUT)}, Verdict.CAUGHT),
        ({"shape": EMPTY}, Verdict.UNKNOWN),
        ({"shape": ("parts", "tuple", (0, 1), (INPUT, EMPTY))}, Verdict.UNKNOWN),
        ({"shape": yielding(NONE)}, Verdict.UNKNOWN),
        ({"shape": INPUT, "may_misplace": True}, Verdict.UNKNOWN),
        ({"shape": FALSE, "differs_from_idle": True}, Verdict.UNKNOWN),
    ],
)
def test_an_assertion_proves_nothing_under_a_guess_that_may_break_the_program(guess, verdict):
    assert verdict_by_assertion(with_noop(known_after(), basis=Basis.GUESS, **guess)) is verdict


def test_an_empty_result_is_no_such_guess_for_a_rule_that_is_said_to_match():
    known = with_pass(known_after(), spec={"fires": "matched"})
    assert verdict_by_assertion(with_noop(known, EMPTY, basis=Basis.GUESS)) is Verdict.CAUGHT


@pytest.mark.parametrize(("others", "noop"), [([], OTHER), ([Returned("p", "p", Field(NONE, NONE), idle=True)], NONE)])
def test_a_function_that_builds_a_node_of_its_operands_has_no_no_op_unless_it_also_refuses(others, noop):
    building = Returned("p", "p", Field(ir=INPUT), idle=False, builds_from_operands=True)
    assert known_after(building, *others).baseline.noops["p", "p"].shape == noop


@pytest.mark.parametrize(("shows_its_ir", "basis"), [(False, Basis.GUESS), (True, Basis.CERTAIN)])
def test_only_a_call_that_shows_the_ir_clears_a_doubt_which_the_gate_would_have_from_one_test(shows_its_ir, basis):
    doubtful = Returned("p", "p", Field(ir=INPUT), idle=False, may_stand_for_other_code=True)
    other = Returned("p", "p", Field(ir=INPUT), idle=False, shows_its_ir=shows_its_ir)
    assert known_after(doubtful, other).baseline.noops["p", "p"].basis is basis
