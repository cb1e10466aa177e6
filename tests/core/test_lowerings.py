"""Which results make a step a lowering, and what follows for its search, its verdict and the gate."""

import ast
from collections import namedtuple
from dataclasses import dataclass, field, make_dataclass, replace
from enum import Enum
from types import SimpleNamespace

import pytest
from shorthands import IDLE, A, B, C, conduct, evidence_of, failed, known_from, passed, with_noop, with_pass

from passcov.decide.idle_tests import idle_tests_for
from passcov.decide.lowering import with_built_irs
from passcov.decide.noop import learn_noops
from passcov.decide.noop_check import settle, unsettled
from passcov.decide.search import Depth, is_satisfied, needing_one_catch
from passcov.decide.verdict import judge
from passcov.discovery.source import source_of
from passcov.instrument.noop_value import build
from passcov.instrument.products import is_empty_finding, is_ordinary_result, product_in
from passcov.model.enums import How, Verdict
from passcov.model.gate import Proof
from passcov.model.noop import INPUT, Basis, Field, Product
from passcov.model.notes import Returned
from passcov.model.outcome import Event
from passcov.model.reason import Doubt, Lowering, Reason

# One result


@dataclass
class Tree:
    leaves: list


class Folded(Tree):
    pass


@dataclass
class Block:
    lines: list
    depth: int = 1


@dataclass
class Var:
    name: str


@dataclass
class Neg:
    operand: object


@dataclass
class Sub:
    left: object
    right: object


@dataclass
class Work:
    rewrites: int
    kept: list = field(default_factory=list)
    state: str = "done"


@dataclass
class PassReport:
    kept: list


@dataclass
class Liveness:
    live: dict


Change = Enum("Change", "NONE SOME")
Code = namedtuple("Code", "lines names")
Wide = make_dataclass("Wide", [*"abcdefghi", "tree"])
TREE, LINES = Tree(["x", "y"]), ["push x", "push y"]


def product(result, ir=TREE):
    return None if is_ordinary_result(result, ir) else product_in(result, ir, INPUT)


@pytest.mark.parametrize(
    ("result", "ir"),
    [
        *((flag, TREE) for flag in (None, True, False, Change.NONE, "unchanged", "nothing to fold")),
        *((count, TREE) for count in (0, 2, 0.5, [0, 2], {"folded": 0}, (0, 2), Work(0))),
        ("ran 1 round", Tree([1])),
        ((Tree(["x"]), 1), TREE),
        ((LINES, True), TREE),
        ({"x", "y"}, TREE),
        (Folded(["x", "y"]), TREE),
        ([Tree(["x"]), Tree(["y"])], TREE),
        (LINES, ("x", "y")),
        (tuple(LINES), ["x", "y"]),
        (Var("x"), Neg(Neg(Var("x")))),
        (Sub(0, Var("x")), Neg(Var("x"))),
        (Var("x"), Neg("x")),
        (Block(LINES), ["x", "y"]),
        (Neg(TREE), TREE),
        (Neg(Neg(Tree(["x", "y"]))), TREE),
        (Wide(*[LINES] * 9, tree=Tree(["x", "y"])), TREE),
        (PassReport(["x", "y"]), TREE),
        (Block(["a log", "of its own"]), TREE),
        (Block([]), Tree([])),
    ],
)
def test_a_flag_a_count_a_node_a_wrapper_or_a_report_is_no_other_kind_of_ir(result, ir):
    assert product(result, ir) is None


@pytest.mark.parametrize(
    ("result", "ir"),
    [
        (Block(LINES), TREE),
        (Block([("push", 2), ("push", 3), ("add",)]), Sub(2, 3)),
        (Sub(Var("x"), Var("y")), "x - y"),
        (Block([Var("x"), Var("y")]), ["x", "y"]),
        (Code(LINES, ["x"]), ast.parse("x + y")),
    ],
)
def test_an_object_with_the_content_of_the_ir_is_another_kind_of_ir(result, ir):
    assert (product(result, ir).kind, product(result, ir).is_surely_ir) == (type(result).__name__, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([Var("x"), Neg("y")], [Var("x"), Var("y")]),
        ([("add", "x"), ("nop", "y")], [("add", "x"), ("neg", "y")]),
        ([{"op": "add", "to": "x"}], [{"op": "neg", "to": "x"}]),
        (["push x", "nop", "push y"], LINES),
        ({"x": Var("x"), "y": Var("y")}, {"x": Var("x")}),
        ("push x\nnop\npush y", "push x\npush y"),
        (b"\x01\x00", b"\x01"),
    ],
)
def test_a_new_version_of_one_part_of_the_ir_is_no_other_kind_of_ir(old, new):
    assert is_ordinary_result(new, Tree(old))
    assert type(new) is dict or is_ordinary_result(new, {"name": "main", "body": old})


@pytest.mark.parametrize("result", [(LINES, 1), Work(1, LINES), Code(LINES, ["x"])])
def test_nor_is_a_wrapper_around_such_a_part(result):
    assert is_ordinary_result(result, Tree(["push x", "nop", "push y"]))


def test_a_lowering_may_hand_a_lesser_part_through():
    assert product(Code(LINES, ["x"])).kind == "Code"


def test_an_empty_record_is_a_finding_only_where_the_ir_holds_something():
    found = [
        is_empty_finding(result, ir) for result, ir in [(Block([]), TREE), (Block([]), Tree([])), (Block(LINES), TREE)]
    ]
    assert found == [True, False, False]


def test_a_sequence_of_another_kind_of_item_is_another_kind_of_ir():
    assert product((Var("x"), Var("y")), ["x", "y"]).kind == "tuple of Var"
    assert product([Neg("x"), Neg("y")], [Var("x"), Var("y")]) is None


@pytest.mark.parametrize(
    ("result", "empty"),
    [
        ("push x; push y", [""]),
        (b"\x01\x02", [b""]),
        (LINES, [[]]),
        ((LINES, {"x": 0}), [([], {}), ()]),
        (Work(0, LINES), [Work(0, [], "done")]),
        (Liveness({"x": ["y"]}), [Liveness({})]),
    ],
)
def test_what_may_as_well_be_findings_comes_with_empty_results_to_try(result, empty):
    found = product(result)
    assert (found.is_surely_ir, [build(shape, TREE, {}) for shape in found.empty_results]) == (False, empty)


def test_an_ir_with_a_cycle_or_a_huge_constant_is_read():
    tree = Tree(["x", "y", 10**5000])
    tree.leaves.append(SimpleNamespace(parent=tree))
    assert product(Block(LINES), tree).kind == "Block"


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("tree.leaves = []", {"tree"}),
        ("del tree.leaves[0]", {"tree"}),
        ("for node in list(tree.leaves): node.op = 'nop'", {"tree"}),
        ("leaves = tree.leaves; leaves.remove('nop')", {"tree"}),
        ("names.append(tree.name)", {"names"}),
        ("stack = list(tree); stack.pop()", set()),
        ("block = Block(tree); block.lines.append(1)", set()),
    ],
)
def test_the_source_shows_which_parameters_a_function_can_change(tmp_path, body, written):
    (tmp_path / "step.py").write_text(f"def step(tree, names):\n    {body}\n")
    source = source_of(str(tmp_path / "step.py"))
    assert source.site(source.named("step")).writes_to == written


# All the calls, and the tests

EMPTY = "empty", "list"
SURE, DOUBTFUL = Product("Block", is_surely_ir=True), Product("list", empty_results=(EMPTY,))
CHANGING = replace(SURE, changed_input=True, empty_results=(EMPTY,))
BUILDS = IDLE | Event.IDLE | Event.BUILT
FOUND_NOTHING = Returned("p", "p", Field(), idle=True, found_nothing=True)


def returned(product=None, is_ordinary=False):
    return Returned("p", "p", Field(), True, product, is_ordinary)


def known_after(*notes):
    return known_from(
        passed(A, p=IDLE | Event.IDLE), passed(B, p=BUILDS), passed(C, p=IDLE | Event.RAISED), notes=notes
    )


def noop_of(known):
    return known.baseline.noops["p", "p"]


@pytest.mark.parametrize(
    ("notes", "basis"),
    [
        ([returned(SURE), returned()], Basis.LOWERING),
        ([returned(SURE), returned(DOUBTFUL)], Basis.MAY_BE_LOWERING),
        ([returned(SURE), returned(is_ordinary=True)], Basis.UNCHECKED),
        ([returned()], Basis.UNCHECKED),
        ([returned(replace(SURE, empty_results=(EMPTY,))), FOUND_NOTHING], Basis.MAY_BE_LOWERING),
        ([returned(replace(SURE, empty_results=(EMPTY,)))], Basis.LOWERING),
        ([returned(replace(SURE, empty_results=(EMPTY,), may_be_plan=True))], Basis.MAY_BE_LOWERING),
        ([returned(CHANGING), returned(DOUBTFUL)], Basis.UNCHECKED),
        ([returned(CHANGING), returned(SURE)], Basis.MAY_BE_LOWERING),
    ],
)
def test_one_call_that_looks_like_an_ordinary_passs_rules_a_lowering_out(notes, basis):
    assert noop_of(known_after(*notes)).basis is basis


@pytest.mark.parametrize(
    ("noop", "note", "is_lowering"),
    [("lowering", returned(is_ordinary=True), True), ("input", returned(DOUBTFUL), True), ("input", returned(), False)],
)
def test_the_configuration_can_say_that_it_is_one(noop, note, is_lowering):
    catalog = with_pass(known_after(), spec={"noop": noop}).suite.catalog
    learnt = learn_noops(catalog, [note])["p", "p"]
    assert (learnt.shape, learnt.basis is Basis.LOWERING) == (INPUT, is_lowering)


def test_a_step_has_a_no_op_after_all_if_its_tests_pass_with_an_empty_result():
    known = known_after(returned(DOUBTFUL))
    assert unsettled(["p"], known) == [("p", "p")]
    noop, _ = conduct(settle(("p", "p"), known), lambda trial: list(map(passed, trial.tests)))
    assert (noop.shape, noop.basis) == (EMPTY, Basis.GUESS)


@pytest.mark.parametrize(("is_applied", "shape", "basis"), [(True, EMPTY, Basis.GUESS), (False, INPUT, Basis.LOWERING)])
def test_a_plan_has_a_no_op_and_an_ir_that_nothing_uses_stays_a_lowering(is_applied, shape, basis):
    def outcomes(trial):
        breaks_its_user = is_applied and trial.noops["p", "p"].shape == INPUT
        return list(map(failed if breaks_its_user else passed, trial.tests))

    known = known_after(returned(replace(SURE, empty_results=(EMPTY,), may_be_plan=True)))
    noop, _ = conduct(settle(("p", "p"), known), outcomes)
    assert (noop.shape, noop.basis) == (shape, basis)


def test_it_is_a_lowering_if_a_test_fails_with_an_empty_result_and_a_proof_must_fail_with_that_too():
    known = known_after(returned(DOUBTFUL))
    noop, trials = conduct(settle(("p", "p"), known), lambda trial: [passed(A), failed(B)])
    assert (noop.shape, noop.basis, noop.rivals, len(trials)) == (INPUT, Basis.LOWERING, (EMPTY,), 1)
    assert unsettled(["p"], with_noop(known, basis=noop.basis, rivals=noop.rivals)) == []


@pytest.mark.parametrize(("found", "fired"), [(SURE, [A, B]), (DOUBTFUL, [])])
def test_a_lowering_fires_wherever_it_returns(found, fired):
    known = known_after(returned(found))
    assert with_built_irs(known.baseline, known.suite.catalog).tests_where("p", Event.FIRED) == fired


def lowering():
    known = known_after(returned(SURE))
    return replace(known, baseline=with_built_irs(known.baseline, known.suite.catalog))


def verdict_of(evidence, known):
    return judge(known.suite.catalog.mutant_named["p"], evidence, known)


CRASHES = evidence_of(catches={A: How.EXCEPTION}, proof=Proof((A,), How.EXCEPTION))


def test_any_failure_catches_a_lowering_as_a_required_step():
    judged = verdict_of(CRASHES, lowering())
    assert (judged.verdict, judged.lowering) == (Verdict.CAUGHT, Reason(Lowering.REQUIRED_STEP, detail="Block"))
    assert is_satisfied(CRASHES, lowering(), Depth.ASSERTION)


def test_a_crash_catches_no_step_that_is_still_in_doubt():
    assert verdict_of(CRASHES, known_after(returned(DOUBTFUL))).verdict is Verdict.UNKNOWN


def test_a_test_that_would_do_with_an_empty_result_is_listed_beside_the_proof():
    catches = {A: How.EXCEPTION, B: How.EXCEPTION}
    evidence = evidence_of(catches=catches, proof=CRASHES.proof, spurious={B: Reason(Doubt.NOOP_AMBIGUOUS, B)})
    assert verdict_of(evidence, lowering()).caught_by == catches


def test_a_lowering_that_nothing_catches_is_missed():
    judged = verdict_of(evidence_of(switched_in={A, B, C}, is_settled=True), lowering())
    assert (judged.verdict, judged.lowering.code) == (Verdict.MISSED, Lowering.UNUSED)


@pytest.mark.parametrize(("depth", "names"), [(Depth.ALL, {"p"}), (Depth.EXHAUSTIVE, set())])
def test_only_a_lowering_stops_at_its_first_catch(depth, names):
    mutants = map(lowering().suite.catalog.mutant_named.get, "pq")
    assert needing_one_catch(mutants, lowering(), depth) == names


def test_the_lock_gets_a_test_that_shows_the_lowering_where_the_proof_lowers_too_little():
    assert idle_tests_for({"p": Proof((A,), How.EXCEPTION)}, lowering()) == {"p": B}
    assert idle_tests_for({"p": Proof((B,), How.EXCEPTION)}, lowering()) == {}


@pytest.mark.parametrize(("was_required", "is_required"), [(True, True), (False, True), (True, False)])
def test_losing_the_assertion_is_no_loss_only_for_a_pass_that_was_and_is_a_lowering(was_required, is_required):
    locked = Proof((A,), How.ASSERTION, is_required_step=was_required)
    today = Proof((A,), How.EXCEPTION, is_required_step=is_required)
    assert today.is_weaker_than(locked) != (was_required and is_required)
