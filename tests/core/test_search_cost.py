"""What the search does not run, or not yet: counted in trials and in runs of tests, on simulated suites."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, gate, matrix, simulate, timed_matrix

from passcov.decide.search import Depth
from passcov.engine.matrix import fill_matrix
from passcov.model.gate import GateStatus, Lock
from passcov.model.outcome import Event, Outcome, Status
from passcov.model.trial import Concurrency, Priority, Purpose
from passcov.report.result import result_of

PASSES = tuple(f"p{number}" for number in range(8))
# They make the suite too long to be run whole for each mutant.
OPENING = {f"test_a.py::test_{number}": Row(seconds=0.3) for number in range(4)}
IT = "test_b.py::test_it"


def executor_for(rows, passes=PASSES, jobs=2):
    return TableExecutor(Table(passes, {**OPENING, **rows}), jobs)


def after_baseline(executor):
    return [run for run in executor.runs if run.trial.purpose is not Purpose.BASELINE]


def runs_of(test, executor):
    """How often the test has run since the baseline: by itself or in a detour with each mutant, and with none."""
    counts = Counter()
    for run in after_baseline(executor):
        if test in run.tests:
            counts.update(run.trial.detours.get(test, ()))
            counts.update(run.trial.mutants | run.trial.mutants_by_test.get(test, frozenset()) or [None])
    return counts


def verdicts(result):
    return {mutant.name: mutant.verdict for mutant in result.all_mutants()}


def fires(*passes, **more):
    """The row of a test in which these passes fire, and which notices the loss of none."""
    return replace(catching(*passes, **more), catches={})


# `unwired`


@pytest.mark.parametrize("depth", [Depth.FIRST, Depth.ASSERTION, Depth.ALL])
def test_unwired_costs_no_trial_where_only_pipelines_call_the_pass(depth):
    executor = executor_for({IT: catching("p"), "test_b.py::test_weak": fires("q")}, ("p", "q"))
    found = verdicts(matrix(executor, depth))
    assert found == {"p": "caught", "p@unwired": "caught", "q": "missed", "q@unwired": "missed"}
    assert {name for run in executor.runs for name in run.trial.all_mutants} == {"p", "q"}


@pytest.mark.parametrize("depth", [Depth.FIRST, Depth.ALL])
def test_unwired_does_not_repeat_the_tests_that_call_the_pass_only_through_a_pipeline(depth):
    rows = {
        "test_b.py::test_weak": fires("p", seconds=0.3),
        IT: catching("p", seconds=0.4),
        "test_b.py::test_directly": catching("p", seconds=0.5, is_wired=False),
        "test_b.py::test_other": catching("q"),
    }
    executor = executor_for(rows, ("p", "q"))
    assert matrix(executor, depth).passes["p"].mutants[0].caught_by == (IT,)
    assert "p@unwired" not in runs_of("test_b.py::test_weak", executor)
    assert runs_of(IT, executor)["p@unwired"] == 1  # its proof is its own


@pytest.mark.parametrize("depth", list(Depth))
def test_unwired_is_not_caught_by_a_test_that_runs_the_pass_itself_when_the_pipeline_has_not(depth):
    executor = executor_for({IT: catching("p", falls_back=True), "test_b.py::test_other": catching("q")}, ("p", "q"))
    found = verdicts(matrix(executor, depth))
    assert (found["p"], found["p@unwired"]) == ("caught", "missed")


# Proofs and controls


@pytest.mark.parametrize("depth", [Depth.FIRST, Depth.ALL])
def test_a_slow_catcher_runs_twice_with_each_mutant_and_twice_for_all_their_controls(depth):
    executor = executor_for({IT: catching(*PASSES, seconds=2.0)})
    assert set(verdicts(matrix(executor, depth)).values()) == {"caught"}
    assert runs_of(IT, executor) == {**dict.fromkeys(PASSES, 2), None: 2}


def test_a_test_that_shares_a_path_is_proved_by_a_run_of_the_suite_that_has_the_machine_to_itself():
    executor = executor_for({IT: catching(*PASSES, seconds=2.0, shares=True)})
    assert set(verdicts(matrix(executor, Depth.FIRST)).values()) == {"caught"}
    last = executor.runs[-1].trial
    assert (last.purpose, last.concurrency) == (Purpose.ORDER, Concurrency.EXCLUSIVE)
    assert Purpose.PROOF not in {run.trial.purpose for run in executor.runs}


def test_a_run_of_the_suite_that_happens_to_be_alone_proves_a_test_that_shares_a_path():
    rows = {IT: catching("p", "q", seconds=0.3, shares=True), "test_a.py::test_0": Row(seconds=9.0)}
    executor = executor_for(rows, ("p", "q"))
    matrix(executor, Depth.FIRST)
    last = executor.runs[-1].trial
    assert (last.purpose, last.concurrency) == (Purpose.ORDER, Concurrency.SERIAL)


def test_proofs_that_need_trials_of_their_own_share_the_run_with_every_pass_on():
    executor = executor_for({IT: catching(*PASSES, how="crash", seconds=2.0, shares=True)})
    assert set(verdicts(matrix(executor, Depth.FIRST)).values()) == {"caught"}
    proofs = [bool(run.trial.mutants) for run in executor.runs if run.trial.purpose is Purpose.PROOF]
    assert proofs == [True] * len(PASSES) + [False]


def test_a_quick_list_takes_one_trial_and_its_control():
    rows = {f"test_{name}.py::test_{number}": catching(name) for name in PASSES for number in range(5)}
    executor = executor_for(rows)
    assert all(len(found.caught_by) == 5 for found in matrix(executor).passes.values())
    purposes = Counter(run.trial.purpose for run in after_baseline(executor))
    assert purposes == {Purpose.SEARCH: len(PASSES), Purpose.CONTROL: len(PASSES), Purpose.ORDER: 1}


@pytest.mark.parametrize(("can_fork", "trials"), [(True, 20), (False, 4)])
def test_trials_are_fuller_where_each_needs_a_new_process(can_fork, trials):
    rows = {f"test_b.py::test_{number}": catching("p", "q", seconds=0.6) for number in range(20)}
    executor = executor_for(rows, ("p", "q"))
    executor.suite = replace(executor.suite, collection=replace(executor.suite.collection, forkable=can_fork))
    assert len(matrix(executor).passes["p"].caught_by) == 20
    searches = [run for run in executor.runs if run.trial.purpose is Purpose.SEARCH and run.trial.mutants == {"p"}]
    assert len(searches) == trials


def test_a_pass_that_runs_at_import_stops_the_suite_at_its_first_catch():
    rows = {IT: catching("p"), **{f"test_c.py::test_{number}": Row(seconds=1.0) for number in range(10)}}
    executor = executor_for(rows, ("p",))
    file = Outcome("test_b.py", Status.PASSED, events={"p": Event.REACHED.value, "p@unwired": Event.REACHED.value})
    executor.suite = replace(executor.suite, collection=replace(executor.suite.collection, files=(file,)))
    assert matrix(executor, Depth.FIRST).passes["p"].verdict == "caught"
    assert not runs_of("test_c.py::test_0", executor)


def test_the_last_mutant_to_be_searched_for_uses_all_the_jobs():
    rows = {f"test_b.py::test_{number}": fires("p", seconds=10.0) for number in range(32)}
    table = Table(("p",), rows)
    _, seconds = timed_matrix(TableExecutor(table, 8), Depth.FIRST)
    assert seconds < 1.5 * 320  # the run with all uncaught passes off takes 320


@pytest.mark.parametrize(("early", "passes_slow_test"), [(catching, False), (fires, True)])
def test_a_catcher_behind_a_slow_test_gives_way_to_one_before_it(early, passes_slow_test):
    slow = "test_c.py::test_slow"
    rows = {IT: early("p", "q", seconds=0.2), slow: Row(seconds=30.0), "test_d.py::test_quick": catching("p", "q")}
    executor = executor_for(rows, ("p", "q"))
    assert set(verdicts(matrix(executor, Depth.FIRST)).values()) == {"caught"}
    assert bool(runs_of(slow, executor)) == passes_slow_test


def test_the_gate_runs_a_catcher_once_for_each_pass_and_once_for_all_their_controls():
    rows = {IT: catching(*PASSES, seconds=2.0)}
    lock = gate(executor_for(rows), Lock(), updates=True).lock
    assert len(lock.caught) == 2 * len(PASSES)
    executor = executor_for(rows)
    assert set(gate(executor, lock).statuses.values()) == {GateStatus.HOLDS}
    assert runs_of(IT, executor) == {**dict.fromkeys(PASSES, 1), None: 1}


def test_the_gate_runs_unwired_itself_once_a_test_makes_up_for_the_pipeline():
    lock = gate(executor_for({IT: catching("p")}, ("p",)), Lock(), updates=True).lock
    statuses = gate(executor_for({IT: catching("p", falls_back=True)}, ("p",)), lock).statuses
    assert statuses == {"p": GateStatus.HOLDS, "p@unwired": GateStatus.UNCAUGHT}


# Hangs


@pytest.mark.parametrize(("shares", "minutes"), [(False, 1), (True, 4)])
def test_hangs_get_their_minute_side_by_side_unless_their_tests_share_something(shares, minutes):
    rows = {f"test_{name}.py::test_it": catching(name, how="hang", shares=shares) for name in PASSES[:4]}
    executor = executor_for(rows, PASSES[:4], jobs=4)
    result, seconds = timed_matrix(executor, Depth.FIRST)
    assert (set(verdicts(result).values()), seconds // 60) == ({"caught"}, minutes)
    for name in PASSES[:4]:
        proofs = [run for run in executor.runs if run.trial.purpose is Purpose.PROOF and name in run.trial.mutants]
        assert max(outcome.seconds for run in proofs for outcome in run.outcomes.values()) >= 60
        assert id(proofs[-1].trial) not in executor.had_company


@pytest.mark.parametrize("depth", [Depth.FIRST, Depth.ALL])
def test_no_other_verdict_waits_for_the_proof_of_a_hang(depth):
    rows = {IT: catching("p", how="hang"), "test_c.py::test_q": catching("q"), "test_c.py::test_r": fires("r")}
    found = matrix(executor_for(rows, ("p", "q", "r")), depth, budget=30).passes
    assert [found[name].verdict for name in "pqr"] == ["unknown", "caught", "missed"]


def test_a_pass_without_which_every_test_hangs_is_not_tried_on_them_all():
    rows = {f"test_b.py::test_{number}": catching("p", how="hang", seconds=0.5) for number in range(100)}
    result, seconds = timed_matrix(executor_for(rows, ("p",)), Depth.FIRST)
    assert result.passes["p"].verdict == "caught"
    assert seconds < 300  # all their limits come to 550


# Verdicts before lists


def many_slow_catchers():
    rows = {f"test_{name}.py::test_{number}": catching(name, seconds=1.0) for number in range(10) for name in PASSES}
    return {**rows, "test_z.py::test_weak": fires("weak")}


def test_a_pass_that_no_test_calls_has_its_verdict_as_soon_as_the_baseline_has_run():
    executor = executor_for({IT: catching("p", seconds=10.0)}, ("p", "unused"))
    found = verdicts(matrix(executor, budget=15))
    assert (found["p"], found["unused"], found["unused@unwired"]) == ("unknown", "never-called", "never-called")


def test_no_list_takes_a_job_from_a_verdict():
    executor = executor_for(many_slow_catchers(), (*PASSES, "weak"), jobs=1)
    matrix(executor)
    is_for_list = [run.trial.priority is Priority.LIST for run in executor.runs]
    assert is_for_list == sorted(is_for_list)
    assert sum(is_for_list) > len(is_for_list) / 2


def test_lists_use_the_job_that_the_run_of_the_suite_leaves_free():
    executor = executor_for(many_slow_catchers(), (*PASSES, "weak"))
    _, seconds = timed_matrix(executor)
    assert executor.busy_seconds > 0.95 * 2 * seconds


def test_a_run_that_is_stopped_soon_after_first_would_end_has_every_verdict():
    rows, passes = many_slow_catchers(), (*PASSES, "weak")
    for_verdicts, seconds = timed_matrix(executor_for(rows, passes), Depth.FIRST)
    executor = executor_for(rows, passes)

    async def stopped(trials):
        """Runs without a budget, and looks at the evidence at a moment that the engine does not know of."""
        followers = []
        work = asyncio.create_task(
            fill_matrix(trials, executor.suite.catalog.mutants, Depth.ALL, after_baseline=followers.append)
        )
        await asyncio.sleep(seconds + 3)
        assert not work.done()
        result = result_of(followers[0](), trials.known, False, False)
        work.cancel()
        await asyncio.wait([work])
        return result

    assert verdicts(simulate(executor, stopped)[0]) == verdicts(for_verdicts)


def test_a_long_search_confirms_its_catches_on_the_way():
    rows = {f"test_b.py::test_{name}": catching(name) for name in PASSES}
    rows |= {f"test_c.py::test_{number}": fires("weak", "weaker", seconds=5.0) for number in range(20)}
    rows["test_c.py::test_slow"] = catching("late", seconds=12.0)
    executor = executor_for(rows, (*PASSES, "weak", "weaker", "late"))
    matrix(executor, Depth.FIRST)
    runs = after_baseline(executor)
    first_in_order = next(at for at, run in enumerate(runs) if run.trial.detours)
    assert any(run.trial.priority is Priority.FIRST_CATCH for run in runs[first_in_order:])


# Passes that are caught where they are idle


def idle_catch(name, **more):
    """The row of a test that calls all the passes, fires none, and yet notices the loss of one."""
    return Row(calls=frozenset(PASSES), catches={name: "assertion"}, **more)


def runs_of_the_suite(executor):
    return sum("test_a.py::test_0" in run.tests for run in after_baseline(executor))


def test_a_pass_that_its_unit_test_catches_while_idle_costs_no_run_of_the_suite():
    rows = {f"test_b.py::test_{name}": replace(idle_catch(name, is_wired=False), calls={name}) for name in PASSES[1:]}
    rows |= {"test_a.py::test_0": Row(seconds=9.0), IT: fires("p0")}
    executor = executor_for(rows)
    result = matrix(executor, Depth.FIRST)
    assert [found.verdict for found in result.passes.values()] == ["missed"] + 7 * ["caught"]
    assert runs_of_the_suite(executor) == 1


def test_the_tests_that_fail_with_all_uncaught_passes_off_show_who_is_to_blame_without_bisecting_the_suite():
    rows = {f"test_b.py::test_{name}": idle_catch(name) for name in PASSES[2:]}
    executor = executor_for(rows)
    result = matrix(executor, Depth.FIRST)
    assert [found.verdict for found in result.passes.values()] == 2 * ["never-fired"] + 6 * ["caught"]
    assert runs_of_the_suite(executor) == 2


def test_a_pass_that_is_caught_while_all_uncaught_ones_are_off_is_not_looked_for_among_those():
    filling = fires("p0", "p1", in_memory="key")
    rows = {"test_b.py::test_fills": filling, IT: replace(filling, catches={"p0": "assertion"})}
    rows["test_c.py::test_weak"] = fires(*PASSES[1:])
    executor = executor_for(rows)
    result = matrix(executor, Depth.FIRST)
    assert [found.verdict for found in result.passes.values()] == ["caught"] + 7 * ["missed"]
    in_groups = [run.trial.mutants for run in executor.runs if len(run.trial.mutants) > 1]
    assert in_groups == [set(PASSES), set(PASSES[1:])]


def test_an_idle_test_that_only_raises_does_not_end_the_search_for_an_assertion():
    raising = replace(idle_catch("p0"), catches={"p0": "exception"})
    rows = {f"test_b.py::test_{number}": raising for number in range(8)} | {IT: idle_catch("p0", seconds=0.2)}
    assert matrix(executor_for(rows), Depth.ASSERTION).passes["p0"].proof == (IT,)
