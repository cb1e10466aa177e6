"""Passes whose names only the trace gives, and passes that the compiler always runs, on a simulated suite."""

from dataclasses import replace

import pytest
from shorthands import known_from, passed, with_suite
from simulation import Flaw, Row, TableExecutor, TracedTable, catching, gate, matrix, random_traced_table, simulate

from passcov.decide.baseline_parts import joined
from passcov.decide.merge import merge
from passcov.decide.search import Depth
from passcov.decide.unlisted import names_passed_over
from passcov.discovery.learnt import with_learnt_passes
from passcov.engine.baseline import take_part_of_baseline
from passcov.engine.executor import NoRecord
from passcov.engine.learning import learn_passes, learn_passes_in_time
from passcov.engine.matrix import fill_matrix
from passcov.model.catalog import Catalog, Learner
from passcov.model.config import PassSpec
from passcov.model.enums import Kind, Verdict, pass_of
from passcov.model.gate import GateStatus, Lock
from passcov.model.outcome import UNLISTED, Event
from passcov.model.reason import Caveat, Doubt
from passcov.model.shard import WHOLE, Shard
from passcov.model.trial import Purpose
from passcov.protocol.trace import events_in, off_list, unlisted_events
from passcov.report.insights import remarks
from passcov.report.result import leaving_out_required
from passcov.session.matrix import RunOptions
from passcov.support.errors import Exit, NoAnswerError, UsageError

PASSES = PassSpec(trace=True, learn=True, unwired=True, exclude=("verify*",))
RULES = PassSpec(trace=True, learn=True, table="pattern", exclude=("Debug*",))
A, B, C = "s :: a.ll", "s :: b.ll", "s :: c.ll"
ROWS = {A: catching("fold"), B: catching("hoist"), C: Row(calls=frozenset(["sweep"]), fires=frozenset(["sweep"]))}
TABLE = TracedTable(("fold", "hoist", "sweep"), ROWS)


def learning(*specs, required=()):
    return Catalog(learners=tuple(Learner(spec, "/project/passcov.toml", 1, required) for spec in specs))


class Learning(TableExecutor):
    """Starts without any pass, and reports the calls of those that it lacks as a test process would."""

    def __init__(self, table, lines=None, **options):
        """`lines` are more lines of the trace, by test."""
        super().__init__(table)
        self._lines = lines or {}
        self.suite = replace(self.suite, catalog=learning(PASSES, **options))

    async def run(self, trial, job, live):
        run = await super().run(trial, job, live)
        return replace(run, outcomes={test: self._as_seen(outcome, trial) for test, outcome in run.outcomes.items()})

    def _as_seen(self, outcome, trial):
        catalog = self.suite.catalog
        events = {name: bits for name, bits in outcome.events.items() if name in catalog.mutant_named}
        lines = list(self._lines.get(outcome.test, ()))
        for name, bits in outcome.events.items():
            is_told_by_unwired = name == pass_of(name) and bits & Event.WIRED
            if bits & Event.REACHED and not is_told_by_unwired:
                lines.append(f"{'fired' if bits & Event.FIRED else 'called'} {name}")
        return replace(outcome, events=events | unlisted_events(lines, catalog) if trial.watch else events)

    @property
    def watched(self):
        return sorted(test for run in self.runs if run.trial.purpose is Purpose.BASELINE for test in run.tests)


def run(executor, *names, shard=WHOLE, given=None, record=None):
    async def work(trials):
        trials.record = record or NoRecord()
        baseline = await learn_passes(trials, given)
        mutants = RunOptions(names, shard=shard).mutants(trials.suite.catalog)
        result = await fill_matrix(trials, mutants, Depth.ALL, baseline=baseline)
        return result if names else leaving_out_required(result, trials.suite.catalog)

    result, _ = simulate(executor, work)
    return replace(result, shard=None if shard == WHOLE else tuple(shard))


def answers(result):
    return {m.name: (m.verdict, m.caught_by, m.called_in, m.fired_in) for m in result.all_mutants()}


def first_lock(table=TABLE, **options):
    return gate(Learning(table, **options), Lock(), updates=True, accept="later").stored


def test_learnt_passes_get_the_answers_of_listed_ones():
    compared = 0
    for seed in range(40):
        table = replace(random_traced_table(seed), flaws={})
        listed = answers(matrix(TableExecutor(table)))
        called = {name: answer for name, answer in listed.items() if listed[pass_of(name)][2]}
        if called:
            assert answers(run(Learning(table))) == called, table
            compared += 1
    assert compared > 20


def test_learning_costs_no_second_baseline():
    executor = Learning(TABLE)
    assert run(executor, "hoist").passes["hoist"].caught_by == (B,)
    assert executor.watched == [A, B, C]


def test_a_baseline_from_another_machine_names_the_passes():
    elsewhere, here = Learning(TABLE), Learning(TABLE)
    part, _ = simulate(elsewhere, lambda trials: take_part_of_baseline(trials, WHOLE))
    assert answers(run(here, given=joined(here.suite, [part]))) == answers(run(Learning(TABLE)))
    assert here.watched == []


def test_a_resumed_run_learns_the_passes_from_its_record():
    class Keeping(NoRecord):
        def keep_baseline(self, baseline):
            self.kept = getattr(self, "kept", baseline)  # as a run leaves it that is stopped before it has learnt

    record, resumed = Keeping(), Learning(TABLE)
    first = run(Learning(TABLE), record=record)
    record.baseline = record.kept
    assert answers(run(resumed, record=record)) == answers(first)
    assert resumed.watched == []


def test_a_name_that_no_test_traces_is_refused():
    with pytest.raises(UsageError, match=r"no pass is named 'hoit' in the configuration, or in the trace.*hoist"):
        run(Learning(TABLE), "hoit")


def test_a_trace_without_any_pass_is_no_answer():
    with pytest.raises(NoAnswerError, match="no pass found"):
        run(Learning(TracedTable(("fold",), {A: Row()})))


def test_a_budget_that_ends_before_any_pass_is_known_is_no_answer():
    with pytest.raises(NoAnswerError, match="budget ran out before the baseline had named"):
        simulate(Learning(TABLE), learn_passes_in_time, budget=0.01)


def test_the_shard_of_a_learnt_pass_does_not_depend_on_the_others():
    names = [f"p{number}" for number in range(12)]
    few, many = (with_learnt_passes(learning(PASSES), part, ()) for part in (names[1::2], names))
    shares = [many.share_of(Shard(number, 3), names) for number in (1, 2, 3)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert few.share_of(Shard(1, 3), few.pass_named) == shares[0] & few.pass_named.keys()


def test_rules_go_by_their_own_names_and_commas_are_encoded_for_the_compiler():
    rule = "(anonymous namespace)::Fold<Op, 0>"
    names = [f"pattern:{rule}", "pattern:cse", "cse", "pattern:DebugOnly", "verify-ir", "a@b", "cse"]
    catalog = with_learnt_passes(learning(PASSES, RULES), names, [Kind.UNWIRED])
    assert list(catalog.mutant_named) == ["cse", "cse@unwired", rule, "pattern:cse"]
    assert catalog.resolve(f"pattern:{rule}") == rule
    assert catalog.pass_named[rule].table == "pattern"
    assert off_list([rule, "cse"], catalog) == "pattern:(anonymous namespace)::Fold<Op%2C 0>,cse"
    assert list(events_in(f"skipped pattern:{rule}", catalog, {rule}.__contains__, False)) == [(rule, Event.SWITCHED)]


def test_a_name_that_is_neither_listed_learnt_nor_excluded_is_reported():
    lines = ["called stranger", "fired pattern:Learnt", "called pattern:DebugOnly", "called a@b", "timed other"]
    catalog = learning(RULES)
    known = known_from(replace(passed(A), events=unlisted_events(lines, catalog)))
    known = with_suite(known, catalog=catalog, config=replace(known.suite.config, passes=(RULES,)))
    warnings = {reason.code: reason.names for reason in names_passed_over(known)}
    assert warnings == {Caveat.PASSES_NOT_LISTED: ("stranger",), Caveat.NAMES_NOT_USABLE: ("a@b",)}


# The gate


def test_a_lock_spares_the_baseline_of_the_other_tests():
    executor = Learning(TABLE)
    assert gate(executor, first_lock()).exit_code is Exit.DONE
    assert set(executor.watched) == {A, B}


def test_a_locked_pass_that_no_test_runs_any_more_fails_the_gate_until_an_update():
    without_hoist = replace(TABLE, rows={**ROWS, B: Row()})
    found = gate(Learning(without_hoist), first_lock())
    assert found.statuses["hoist"] is GateStatus.GONE
    assert any("hoist, which no test runs any more" in warning for warning in found.result.warnings)
    assert set(gate(Learning(without_hoist), first_lock(), updates=True).stored.caught) == {"fold", "fold@unwired"}


def test_a_compiler_that_stops_writing_the_trace_loses_no_line_of_the_lock():
    silent = replace(TABLE, rows={test: replace(row, has_trace=False) for test, row in ROWS.items()})
    found = gate(Learning(silent), first_lock(), updates=True)
    assert (found.exit_code, found.stored.caught) == (Exit.NO_ANSWER, first_lock().caught)


@pytest.mark.parametrize(("test", "full"), [(A, False), (C, True)])
def test_a_new_pass_fails_the_gate_where_a_test_that_runs_traces_it(test, full):
    rows = {**ROWS, test: replace(ROWS[test], calls=ROWS[test].calls | {"new"})}
    found = gate(Learning(TracedTable((*TABLE.passes, "new"), rows)), first_lock(), full=full)
    assert found.statuses["new"] is GateStatus.UNCAUGHT


# Passes that the compiler always runs, or runs out of sight

WITH_REQUIRED = replace(TABLE, flaws={"sweep": Flaw.REQUIRED})


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (WITH_REQUIRED, {"required": ("sw*",)}),
        (replace(TABLE, rows={**ROWS, C: Row()}), {"lines": {C: ["required sweep", "required fold"]}}),
    ],
    ids=["by the key", "by the trace, where no test can switch it"],
)
def test_a_required_pass_is_only_counted_unless_it_is_named(table, options):
    whole = run(Learning(table, **options))
    assert (list(whole.passes), whole.exit_code(), whole.complete) == (["fold", "hoist"], Exit.DONE, True)
    assert [notice.text for notice in remarks(whole)] == ["Left out 1 pass that the compiler always runs: sweep."]
    assert run(Learning(table, **options), "sweep").passes["sweep"].reason_code == Doubt.REQUIRED_PASS


def test_a_listed_pass_that_runs_only_as_required_is_no_gap():
    table = replace(TABLE, rows={**ROWS, C: Row()})
    executor = Learning(table, lines={C: ["required sweep"]})
    executor.suite = replace(executor.suite, catalog=table.catalog)
    assert run(executor).passes["sweep"].reason_code == Doubt.REQUIRED_PASS


def test_shards_without_the_required_passes_make_a_complete_result():
    shards = {str(n): run(Learning(WITH_REQUIRED, required=("sweep",)), shard=Shard(n, 2)) for n in (1, 2)}
    merged = merge(shards)
    assert (merged.complete, merged.required) == (True, ("sweep",))


@pytest.mark.parametrize("gaps", [{}, {"sweep": "required", "sweep@unwired": "required"}])
@pytest.mark.parametrize("options", [{}, {"full": True}, {"updates": True}])
def test_the_gate_holds_whether_or_not_the_lock_has_accepted_a_required_pass(gaps, options):
    lock = Lock(first_lock().caught, gaps)
    found = gate(TableExecutor(WITH_REQUIRED), lock, **options)
    assert (found.exit_code, found.stored) == (Exit.DONE, lock)


def test_a_pass_that_seems_required_in_the_locked_tests_is_judged_once_another_test_can_switch_it():
    rows = {**ROWS, B: replace(ROWS[B], catches={})}  # so that the whole suite is searched
    lock = Lock(first_lock().caught)
    found = gate(Learning(replace(TABLE, rows=rows), lines={A: ["required sweep"]}), lock)
    assert found.statuses["sweep"] is GateStatus.UNCAUGHT


@pytest.mark.parametrize(
    ("line", "doubted"),
    [("unseen", {"sweep", "sweep@unwired"}), ("unseen sweep@unwired", {"sweep@unwired"}), ("unseen pattern:", set())],
)
def test_a_test_that_may_run_a_pass_unseen_takes_away_its_gap_and_no_catch(line, doubted):
    result = run(Learning(TABLE, lines={A: [line]}))
    assert {mutant.name for mutant in result.all_mutants() if mutant.reason_code == Doubt.RUNS_UNSEEN} == doubted
    assert result.passes["fold"].verdict is Verdict.CAUGHT


def test_in_a_trial_unseen_speaks_of_the_mutants_that_are_on():
    assert list(events_in("unseen", TABLE.catalog, {"fold"}.__contains__, False)) == [("fold", Event.UNSEEN)]
    assert list(events_in("unseen hoist", TABLE.catalog, {"fold"}.__contains__, False)) == []
    assert unlisted_events(["unseen", "called"], TABLE.catalog) == {UNLISTED: Event.UNSEEN}
