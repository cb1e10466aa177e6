"""What got worse though the verdict, or the gate's exit code, does not show it."""

from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, gate, matrix

from passcov.decide.gap_evidence import update_evidence
from passcov.decide.gate import rule
from passcov.model.enums import How, Kind, Verdict
from passcov.model.gate import GapEvidence, Lock, Proof
from passcov.model.result import MutantResult, PassResult, Result
from passcov.project.lock_file import lock_text, read_lock
from passcov.report.changes import changes
from passcov.report.checks import checklist_of_gate
from passcov.report.github import annotation_lines
from passcov.report.markdown import markdown
from passcov.report.messages import advice, common_advice
from passcov.report.terminal import print_gate
from passcov.support.errors import Exit, UsageError

A, B, C = "a.py::test_a", "b.py::test_b", "c/d.py::test_c"
FIRING, IDLE = Row(calls={"p"}, fires={"p"}), Row(calls={"p"})
GAPS = dict.fromkeys(["p", "p@unwired"], "no test yet")
MISSED_IN_B = Lock(gaps=GAPS, gap_evidence=dict.fromkeys(GAPS, GapEvidence(Verdict.MISSED, B)))
XFAIL = "xfail: might be {flaky}"


def suite(rows):
    return TableExecutor(Table(("p",), rows))


def messages(found):
    return {check.name: check.message for check in checklist_of_gate(found, "passcov.lock").checks}


def entry(verdict=Verdict.CAUGHT, caught_by=(A,), **fields):
    caught_by = caught_by if verdict is Verdict.CAUGHT else ()
    how = dict.fromkeys(caught_by, How.ASSERTION)
    usual = {"name": "p", "kind": Kind.OFF, "where": "p.py:1", "called_in": (A, B), "fired_in": (A, B)}
    return PassResult(**usual | fields, verdict=verdict, caught_by=caught_by, how=how, proof=caught_by[:1])


def inside(*arguments, **fields):
    """A pass that is caught, with one branch for which the arguments are those of `entry`."""
    branch = vars(entry(*arguments, name="p@branch:p:0", kind=Kind.BRANCH, **fields))
    return entry(mutants=(MutantResult(**{key: branch[key] for key in MutantResult.__dataclass_fields__}),))


def result(pass_, **fields):
    return Result(passes={"p": pass_}, **{"tests": {A: 0.2, B: 0.1}} | fields)


def told(base, now):
    return list(map(str, changes(base, now)))


# A known gap


def test_an_update_gives_an_old_lock_its_evidence_and_then_leaves_it_alone():
    filled = gate(suite({A: IDLE, B: FIRING}), Lock(gaps=GAPS), updates=True)
    assert (filled.stored, filled.changes) == (MISSED_IN_B, ("recorded how near the tests come to p, p@unwired",))
    again = gate(suite({A: FIRING, B: FIRING}), filled.stored, updates=True)
    assert (again.stored, again.changes) == (MISSED_IN_B, ())


@pytest.mark.parametrize(
    ("rows", "verdict", "fate"),
    [
        ({B: IDLE}, "never-fired", f"It no longer changes the IR in {B}."),
        ({B: Row()}, "never-called", f"It is no longer reached by {B}."),
        ({A: IDLE}, "never-fired", f"It used to be reached by {B}, which is no longer among the tests."),
    ],
)
def test_a_gap_that_sank_is_told_and_fails_nothing(rows, verdict, fate):
    found = gate(suite(rows), MISSED_IN_B, full=True)
    assert messages(found)["p"].startswith(f"is a known gap, and has sunk from missed to {verdict}. {fate}")
    assert found.exit_code is Exit.DONE


def test_every_output_of_the_gate_shows_a_gap_that_sank(capsys):
    found = gate(suite({B: IDLE}), MISSED_IN_B, full=True)
    print_gate(found, "passcov.lock")
    printed = capsys.readouterr().out
    assert "p is a known gap, and has sunk" in printed
    assert printed.endswith("2 known gaps sank.\n")
    checklist = checklist_of_gate(found, "passcov.lock")
    assert "has sunk" in markdown(checklist, None).partition("<details>")[0]
    assert [line.split()[0] for line in annotation_lines(checklist)] == ["::warning"] * 2


def test_only_accept_writes_down_that_a_gap_sank_and_it_keeps_the_reason():
    assert gate(suite({B: IDLE}), MISSED_IN_B, updates=True).stored == MISSED_IN_B
    accepted = gate(suite({B: IDLE}), MISSED_IN_B, updates=True, accept="on purpose")
    assert accepted.stored == Lock(gaps=GAPS, gap_evidence=dict.fromkeys(GAPS, GapEvidence(Verdict.NEVER_FIRED, B)))
    assert messages(accepted)["p"] == "is a known gap: no test yet"


def test_a_gap_that_is_closed_or_never_called_has_no_evidence():
    assert gate(suite({B: catching("p")}), MISSED_IN_B, updates=True).stored.gap_evidence == {}
    assert gate(suite({B: Row()}), MISSED_IN_B, updates=True, accept="on purpose").stored == Lock(gaps=GAPS)


def test_an_update_of_named_passes_leaves_the_evidence_alone():
    assert gate(suite({A: FIRING}), MISSED_IN_B, updates=True, names=("p",)).stored == MISSED_IN_B


def test_a_gap_that_stopped_firing_in_its_locked_test_is_told_though_it_is_still_missed():
    found = gate(suite({A: FIRING, B: IDLE}), MISSED_IN_B, full=True)
    assert messages(found)["p"] == f"is a known gap, and no longer fires in {B}."


def test_the_plain_gate_tells_of_a_gap_only_where_it_ran_the_suite_anyway():
    assert messages(gate(suite({B: IDLE}), MISSED_IN_B))["p"] == "is a known gap: no test yet"
    with_new_pass = TableExecutor(Table(("p", "new"), {A: catching("new"), B: IDLE}))
    assert messages(gate(with_new_pass, MISSED_IN_B))["p"] == f"is a known gap, and no longer fires in {B}."


def test_a_gap_inside_a_pass_keeps_its_test_where_the_comparison_ended_at_another():
    name = "p@branch:p:0"
    lock = Lock(gaps={name: "later"}, gap_evidence={name: GapEvidence(Verdict.MISSED, B)})
    found = rule(result(inside(Verdict.MISSED, fired_in=(A,))), lock, [name], {name})
    assert update_evidence(found, {name}, accepts=False) == (found, [])
    assert messages(found)[name] == "is a known gap: later"


def test_the_evidence_is_stored_and_goes_with_its_gap(tmp_path):
    file = tmp_path / "passcov.lock"
    file.write_text(lock_text(MISSED_IN_B))
    assert read_lock(file) == MISSED_IN_B
    file.write_text(lock_text(MISSED_IN_B).replace('p = "no test yet"\n', ""))
    assert list(read_lock(file).gap_evidence) == ["p@unwired"]


@pytest.mark.parametrize("line", ['"missed"', "{}", '{ verdict = "caught" }', '{ verdict = "missed", tset = "x" }'])
def test_wrong_evidence_is_refused_by_its_name(line, tmp_path):
    file = tmp_path / "passcov.lock"
    file.write_text(f'format = 1\n[gaps]\np = "later"\n[gap_evidence]\np = {line}\n')
    with pytest.raises(UsageError, match=r"'p' under \[gap_evidence\]"):
        read_lock(file)


# A pass that stopped firing


def test_a_pass_that_stopped_firing_in_a_test_is_named_once_by_a_run_and_by_the_full_gate():
    base = matrix(suite({A: catching("p"), B: catching("p")}))
    now = {A: catching("p"), B: IDLE}
    lock = Lock(dict.fromkeys(GAPS, Proof((A,), How.ASSERTION)))
    expected = [f"p (worse): still caught. It no longer fires in {B}."]
    assert told(base, matrix(suite(now))) == expected
    assert told(base, gate(suite(now), lock, full=True).result) == expected
    assert told(base, gate(suite(now), lock).result) == []


def test_a_pipeline_that_stopped_firing_a_pass_is_named_though_the_test_still_fires_it():
    def unwired(*fired_in):
        return result(entry(mutants=(entry(name="p@unwired", kind=Kind.UNWIRED, fired_in=fired_in),)))

    assert told(unwired(A, B), unwired(A)) == [f"p@unwired (worse): still caught. It no longer fires in {B}."]


@pytest.mark.parametrize(
    "now",
    [
        result(entry(fired_in=(A,)), tests={A: 0.1}),
        result(entry(fired_in=(A,)), red=(B,)),
        result(entry(fired_in=(A,)), flaky=(B,)),
        result(entry(fired_in=(A,)), marks={B: "skip"}),
        result(entry(fired_in=None)),
    ],
)
def test_a_test_that_could_not_show_a_firing_is_no_loss_of_one(now):
    assert told(result(entry()), now) == []


def test_the_firings_of_a_mutant_inside_a_pass_are_not_compared():
    now = result(inside(Verdict.MISSED, fired_in=(A,)))
    assert told(result(inside()), now) == ["p@branch:p:0 (worse): caught -> missed"]


# A catcher that got a mark


@pytest.mark.parametrize("marked", [C, "c/d.py", "c"])
def test_a_catcher_lost_to_a_mark_is_named_though_another_is_left(marked):
    base, now = result(entry(caught_by=(A, C))), result(entry(), marks={marked: "skip: no GPU"})
    assert told(base, now) == [f"p (worse): still caught. A mark silences what caught it: {C} (skip: no GPU)."]
    assert "no GPU" in markdown(checklist_of_gate(rule(now, Lock(), ["p"], {"p"}), ""), changes(base, now))


def test_a_strict_xfail_that_caught_in_the_base_is_not_lost_because_a_search_ended_before_it():
    base = result(entry(caught_by=(A, B)), marks={B: XFAIL})
    assert told(base, result(entry(), marks={B: XFAIL}, cut_short=True)) == []


@pytest.mark.parametrize("advise", [advice, common_advice])
def test_no_assertion_is_asked_for_where_every_firing_test_is_marked(advise):
    missed = entry(Verdict.MISSED)
    said = advise(missed, result(missed, marks={B: XFAIL}, red=(A,)))
    assert (f"{B} ({XFAIL})" in said, "Assert" in said) == (True, False)


def test_an_assertion_is_asked_for_in_a_test_without_a_mark():
    missed = entry(Verdict.MISSED)
    assert advice(missed, result(missed, marks={B: XFAIL})).endswith(f"as in {A}.")


@pytest.mark.parametrize(
    ("now", "beginning", "code"),
    [
        (entry(Verdict.MISSED), "is missed: a mark", Exit.NOT_CAUGHT),
        (entry(Verdict.UNKNOWN, reason="it hangs"), "is unknown: it hangs", Exit.NO_ANSWER),
        (entry(), f"is caught by {A} now", Exit.DONE),
        (replace(entry(), how={A: How.CRASH}), "is now caught only by crash", Exit.NOT_CAUGHT),
    ],
)
def test_the_gate_names_the_mark_on_a_locked_test_whatever_is_left(now, beginning, code):
    found = rule(result(now, marks={B: XFAIL}), Lock({"p": Proof((B,), How.ASSERTION)}), ["p"], {"p"})
    said = messages(found)["p"]
    assert (said.startswith(beginning), f"{B} ({XFAIL})" in said, found.exit_code) == (True, True, code)
