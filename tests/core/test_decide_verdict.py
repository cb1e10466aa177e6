"""Verdicts, and the result that holds them."""

from dataclasses import replace

import pytest
from shorthands import (
    FIRES,
    IDLE,
    A,
    B,
    C,
    evidence_of,
    failed,
    known_from,
    passed,
    with_collection,
    with_noop,
    with_pass,
    with_suite,
)

from passcov.decide.since import Changes, untouched_passes
from passcov.decide.verdict import judge
from passcov.model.enums import How, Kind, Verdict
from passcov.model.gate import Proof
from passcov.model.noop import Basis
from passcov.model.notes import Remark, Sample
from passcov.model.outcome import Event, SideEffect, Status
from passcov.model.reason import Doubt, Omission, Reason
from passcov.model.result import BrokenMarker, Example, MutantResult
from passcov.model.trial import WatchLevel
from passcov.report.result import mutant_result, result_of

KNOWN = known_from(passed(B, p=FIRES), passed(A, p=IDLE), passed(C))
CAUGHT = {"catches": {B: How.ASSERTION}, "proof": Proof((B,), How.ASSERTION)}
NAMED = with_pass(KNOWN, sites=(), spec={"names": ("p",), "switch": "a:b"})
WORKING = replace(NAMED, working_switches=frozenset([NAMED.suite.catalog.passes[0].spec]))
DISTURBED = replace(KNOWN, baseline=replace(KNOWN.baseline, disturbed={C: passed(C, status=Status.SKIPPED)}))
BLIND = known_from(passed(A, p=IDLE | Event.BLIND), notes=(Remark("p", Event.BLIND, "no IR"),))
CACHE = 'point that folder at "{tmp}" with `env`'


def settled(mutant="p", **fields):
    return evidence_of(mutant, **{"is_settled": True, "switched_in": {B}} | fields)


def judged(known=KNOWN, kind=Kind.OFF, **fields):
    mutant = replace(known.suite.catalog.mutant_named["p"], kind=kind)
    return mutant_result(mutant, judge(mutant, settled(**fields), known), known.suite)


def test_a_caught_mutant_lists_its_tests_sorted():
    hows = {B: How.ASSERTION, A: How.CRASH}
    assert judged(catches=hows, proof=Proof((C, B), How.ASSERTION)) == MutantResult(
        name="p",
        kind=Kind.OFF,
        where="compiler.py:1",
        verdict=Verdict.CAUGHT,
        called_in=(A, B),
        fired_in=(B,),
        caught_by=(A, B),
        how=hows,
        proof=(C, B),
    )


@pytest.mark.parametrize(
    ("known", "verdict", "called", "fired"),
    [
        (KNOWN, "missed", (A, B), (B,)),
        (known_from(passed(A, p=IDLE)), "never-fired", (A,), ()),
        (known_from(passed(A)), "never-called", (), ()),
        (known_from(passed(A), files=(passed("other.py", p=IDLE),)), "never-fired", (), ()),
        (known_from(passed(A), files=(passed("other.py", p=FIRES),)), "missed", (), ()),
        (BLIND, "missed", (A,), None),
        (known_from(passed(A, p=FIRES), passed(B, p=IDLE | Event.BLIND)), "missed", (A, B), (A,)),
        (WORKING, "missed", None, None),
    ],
)
def test_an_uncaught_mutants_verdict_says_how_far_the_tests_got(known, verdict, called, fired):
    result = judged(known)
    assert (result.verdict, result.called_in, result.fired_in, result.reason) == (verdict, called, fired, None)


@pytest.mark.parametrize(
    ("known", "fields", "reason"),
    [
        (with_pass(KNOWN, obstacle="it is compiled"), CAUGHT, "it is compiled"),
        (KNOWN, {"is_settled": False}, "the budget ran out before its trials were done"),
        (KNOWN, {"catches": {B: How.CRASH}}, "the test that confirmed it was then seen to vary"),
        (KNOWN, {"remarks": {Event.SWITCHED: "its switch failed"}}, "its switch failed"),
        (
            KNOWN,
            {**CAUGHT, "remarks": {Event.NO_NOOP: "none"}},
            "none; set `noop` to what it returns when it does nothing",
        ),
        (
            KNOWN,
            {"catches": {B: How.EXCEPTION}, "remarks": {Event.ODD_NOOP: "odd"}},
            "odd, and its callers fail on that; correct `noop`",
        ),
        (
            KNOWN,
            {"catches": {A: How.ASSERTION}, "remarks": {Event.ODD_NOOP: "odd"}},
            "odd, and its callers fail on that; correct `noop`",
        ),
        (KNOWN, {"switched_in": set()}, "passcov never saw its switch take effect"),
        (NAMED, {"switched_in": set()}, "passcov never saw its switch take effect"),
        (with_pass(KNOWN, spec={"switch": "a:b"}), {"fired_anyway": {B}}, "it still fires under its `switch`"),
        (
            NAMED,
            {},
            "no name that its switch was given changed any test, so check that the switch reaches the compiler",
        ),
        (
            with_pass(known_from(passed(A, does=SideEffect.RUNS_PYTHON)), sites=(), spec={"switch": "a:b"}),
            {},
            f"{A} starts another Python, which a `switch` function does not reach; use `switch_env`",
        ),
        (
            KNOWN,
            {**CAUGHT, "spurious": {B: Reason(Doubt.NOOP_AMBIGUOUS, B)}},
            f"{B} fails with one likely no-op and passes with another; set `noop`",
        ),
        (
            DISTURBED,
            {},
            f"{C} passes without passcov, and may catch it, but under passcov it skips; "
            "leave it out of `tests` to get a verdict on the rest",
        ),
        (
            with_noop(KNOWN, basis=Basis.REFUTED, refuted_by=A),
            CAUGHT,
            f"{A} leaves the pass idle, and fails with any no-op that was learnt; set `noop`, to `lowering` if it "
            "returns another kind of IR",
        ),
        (
            with_noop(KNOWN, basis=Basis.GUESS),
            {"catches": {B: How.EXCEPTION}, "proof": Proof((B,), How.EXCEPTION)},
            f"{B} fails by exception, which may be the fault of a no-op that had to be guessed; "
            "set `noop`, or test an input that the pass leaves alone",
        ),
        (
            with_pass(NAMED, is_unchecked=True),
            {},
            "no test failed with it switched off, but it was not checked that the compiler knows this name, "
            "and it may ignore it; `known` can give the names that it accepts",
        ),
        (
            known_from(passed(A, does=SideEffect.ESCAPES)),
            {},
            f"{A} may run it where passcov cannot follow: it copies a file of passes, runs one as a script, "
            "or starts a program that opens one without probes (such as an older Python, or one with -I or its own "
            "PYTHONPATH)",
        ),
        (
            known_from(passed(A, p=Event.STRAY)),
            {},
            f"{A} runs a copy of it, or a look-alike, that passcov cannot switch",
        ),
        (
            replace(KNOWN, stopped_passing=frozenset([B, C])),
            {"failed_control": {A, B}},
            f"{B} passed once, and has failed since even with the pass on; if it keeps results on disk, {CACHE}",
        ),
        (
            KNOWN,
            {"unswitched": B},
            f"{B} did not call it a second time, so switching it off had no effect there; "
            f"if results are cached on disk, {CACHE}",
        ),
    ],
)
def test_any_doubt_gives_unknown_with_its_reason(known, fields, reason):
    result = judged(known, **fields)
    assert (result.verdict, result.reason, result.caught_by, result.proof) == ("unknown", reason, (), ())
    assert result.reason_code in set(Doubt)


@pytest.mark.parametrize(
    ("known", "fields", "verdict"),
    [
        (KNOWN, {**CAUGHT, "remarks": {Event.ODD_NOOP: "odd"}}, "caught"),
        (
            BLIND,
            {"catches": {A: How.ASSERTION}, "proof": Proof((A,), How.ASSERTION), "remarks": {Event.ODD_NOOP: "odd"}},
            "caught",
        ),
        (KNOWN, {**CAUGHT, "is_settled": False}, "caught"),
        (DISTURBED, CAUGHT, "caught"),
        (with_noop(KNOWN, basis=Basis.GUESS), CAUGHT, "caught"),
        (replace(KNOWN, flaky=frozenset([B])), CAUGHT, "missed"),
        (KNOWN, {"fired_anyway": {B}}, "missed"),
        (with_pass(KNOWN, spec={"switch": "a:b"}), {}, "missed"),
        (with_pass(known_from(failed(A, p=FIRES)), spec={"switch": "a:b"}), {"switched_in": set()}, "missed"),
        (known_from(passed(A, p=IDLE)), {"switched_in": set(), "kind": Kind.GUARD}, "never-fired"),
    ],
)
def test_what_is_no_reason_for_doubt(known, fields, verdict):
    assert judged(known, **fields).verdict == verdict


def test_a_result_groups_mutants_by_pass_and_says_what_it_left_out():
    direct, both = FIRES | Event.DIRECT, FIRES | Event.DIRECT | Event.WIRED
    tests = passed(B, 0.123456, p=direct), passed(A, p=both), failed(C), failed("c.py::flake")
    known = replace(known_from(*tests, notes=(Sample("p", 0, "x", "y"),)), flaky=frozenset(["c.py::flake"]))
    catalog = known.suite.catalog
    skipped = tuple((replace(mutant, name=f"{mutant.name}@guard:f:1"), "why") for mutant in catalog.mutants[::2])
    known = with_suite(known, catalog=replace(catalog, skipped=skipped))
    caught = settled(catches=dict.fromkeys([A, B], How.ASSERTION), proof=Proof((B,), How.ASSERTION))
    result = result_of({"p": caught, "p@unwired": settled("p@unwired")}, known, is_whole=True)
    (only,) = result.passes.values()
    assert (only.direct, only.example, [m.name for m in only.mutants]) == ((B,), Example(B, "x", "y"), ["p@unwired"])
    assert (result.complete, result.cut_short, result.order) == (False, False, ("p", "q"))
    assert (result.red, result.flaky, result.left_out) == ((C,), ("c.py::flake",), {"p@guard:f:1": "skipped: why"})
    assert list(result.tests.items())[:2] == [(A, 0.01), (B, 0.1235)]
    everything = {name: settled(name) for name in catalog.mutant_named}
    assert [(r.complete, r.cut_short) for r in (result_of(everything, known, w) for w in (True, False))] == [
        (True, False),
        (False, True),
    ]
    unpiped = with_suite(known, config=replace(known.suite.config, pipelines=()))
    assert result_of({"p": caught}, unpiped, True).passes["p"].direct == ()


TWO_NAMED = with_pass(with_pass(NAMED, is_unchecked=True), "q", sites=(), spec={"names": ("q",)})


@pytest.mark.parametrize(
    ("known", "catches", "warning"),
    [
        (KNOWN, {}, None),
        (BLIND, {}, "Whether p fires could not be seen: no IR."),
        (known_from(passed(A, p=FIRES), notes=BLIND.baseline.notes), {}, None),
        (NAMED, {}, None),
        (TWO_NAMED, {}, "No named pass was caught. Check that its switch really reaches the compiler in these tests."),
        (TWO_NAMED, {A: How.CRASH}, "Without p tests only break, as if the compiler refused that name. Set `known`."),
        (TWO_NAMED, {A: How.CRASH, B: How.ASSERTION}, None),
        (NAMED, {A: How.CRASH}, None),
        (DISTURBED, {}, f"These pass only without passcov, so they prove nothing: {C}."),
        (
            with_noop(KNOWN, basis=Basis.GUESS),
            {},
            "No test shows what these return when idle, so their no-op is a guess: p.",
        ),
        (
            known_from(passed(A, p=IDLE | Event.RAISED), notes=(Remark("p", Event.RAISED, "KeyError: 1"),)),
            {},
            f"p never fires, but raises in {A}, which still passes: KeyError: 1",
        ),
        (
            known_from(passed(A, p=IDLE | Event.RAISED), notes=(Remark("p", Event.RAISED, "KeyError: 1"),)),
            {A: How.ASSERTION},
            None,
        ),
        (
            replace(KNOWN, baseline=replace(KNOWN.baseline, watch_level=WatchLevel.STRUCTURE)),
            {},
            "Printing an IR changed what a test did, so IRs were compared by their attributes.",
        ),
        (
            replace(KNOWN, has_met_collision=True),
            {},
            "Tests got in each other's way, so trials ran one at a time. Set `jobs = 1` to save the retries.",
        ),
    ],
)
def test_warnings(known, catches, warning):
    result = result_of({"p": settled(catches=catches), "q": settled("q")}, known, True)
    assert result.warnings == ((warning,) if warning else ())


def test_a_pass_that_raises_is_not_said_never_to_fire_if_its_firing_could_not_be_seen():
    notes = Remark("p", Event.BLIND, "no IR"), Remark("p", Event.RAISED, "KeyError: 1")
    known = known_from(passed(A, p=IDLE | Event.RAISED), passed(B, p=IDLE | Event.BLIND), notes=notes)
    assert result_of({"p": settled()}, known, True).warnings == (
        "Whether p fires could not be seen: no IR.",
        f"p raises in {A}, which still passes: KeyError: 1",
    )


def test_a_caught_pass_whose_firing_could_not_be_seen_is_not_suspected_for_raising():
    notes = Remark("p", Event.BLIND, "no IR"), Remark("p", Event.RAISED, "KeyError: 1")
    known = known_from(passed(A, p=IDLE | Event.RAISED), passed(B, p=IDLE | Event.BLIND), notes=notes)
    assert result_of({"p": settled(**CAUGHT)}, known, True).warnings == ("Whether p fires could not be seen: no IR.",)


def test_a_marker_is_broken_unless_one_case_of_its_test_catches():
    tests = {
        "t::holds[1]": passed("", p=FIRES),
        "t::holds[2]": passed(""),
        "t::idle": passed("", p=IDLE),
        "t::red": failed("", p=FIRES),
        "t::skipped": passed("", status=Status.SKIPPED),
        "t::unrelated[1]": passed(""),
        "t::weak": passed("", p=FIRES),
    }
    marks = dict.fromkeys([*tests, "t::deselected"], ("compiler.p",)) | {"t::typo[1]": ("pp", "p@guard:f:1", "q")}
    known = with_collection(known_from(*(replace(o, test=test) for test, o in tests.items())), marks=marks)
    evidence = {"p": settled(catches={"t::holds[1]": How.CRASH}, proof=Proof(("t::holds[1]",), How.CRASH))}
    typo = BrokenMarker("t::typo", "pp", "no pass is named 'pp'; did you mean 'p'?")
    assert result_of(evidence, known, True).broken_markers == (
        BrokenMarker("t::idle", "p", "the pass never fires in it"),
        BrokenMarker("t::red", "p", "it fails with the pass on"),
        typo,
        BrokenMarker("t::unrelated", "p", "it never calls the pass"),
        BrokenMarker("t::weak", "p", "it passes without the pass"),
    )
    assert result_of(evidence, known, True, checks_markers=False).broken_markers == ()
    for unsure in (replace(evidence["p"], is_settled=False), settled(unswitched=A)):
        assert result_of({"p": unsure}, known, True).broken_markers == (typo,)


@pytest.mark.parametrize(
    ("does", "changes", "left_out"),
    [
        (SideEffect.NOTHING, {}, "pq"),
        (SideEffect.NOTHING, {"importers": {"a.py"}}, "q"),
        (SideEffect.TOUCHES_CHANGE, {}, "q"),
        (SideEffect.ESCAPES, {}, "q"),
        (SideEffect.ESCAPES, {"files": set()}, "pqrs"),
        (SideEffect.NOTHING, {"files": {"/project/compiler.py"}}, ""),
        (SideEffect.NOTHING, {"are_traceable": False}, ""),
    ],
)
def test_since_leaves_out_a_pass_only_if_its_callers_are_known_to_be_untouched(does, changes, left_out):
    known = known_from(passed(A, does=does, p=IDLE), passed(C, q=IDLE), passed("unknown::test", r=IDLE), passes="pqrs")
    known = with_collection(known, paths={"a.py": "/a.py", "b.py": "/b.py"})
    reason = Reason(Omission.UNTOUCHED_BY_CHANGE, detail="main")
    change = replace(Changes("main", frozenset(["/x.py"]), frozenset(), True), **changes)
    assert untouched_passes(change, known) == dict.fromkeys(left_out, reason)
