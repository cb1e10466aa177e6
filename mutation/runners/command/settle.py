"""Works out what a run of the command settles about each test, also where it crashed, hung or left tests out.

Each run is compared with the `first_run`, which ran all the tests with every pass on.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...model.enums import How
from ...model.outcome import Status
from .command_run import CommandRun
from .junit import JUnitCase


def has_broken_down(run: CommandRun, first_run: CommandRun) -> bool:
    """Whether the command went wrong, as by a crash or a hang, in a way that its report blames on no known test.

    `first_run` is the run of the whole suite with every pass on, which says what the tests are and which are red.
    """
    if run.fault or run.has_timed_out or run.signal_name:
        return True
    newly_failed = run.failed_tests - first_run.failed_tests
    if newly_failed:
        # A file of tests that does not load, say, is reported under a name of its own.
        return newly_failed.isdisjoint(first_run.cases)
    return run.has_unexplained_code or not run.cases


def settled_by_selection(run: CommandRun, asked: Sequence[JUnitCase], first_run: CommandRun) -> dict[str, JUnitCase]:
    """The results that can be trusted, by test id, from a run that selected only the `asked` tests.

    A crash or a hang fails a test that ran alone, and says nothing of several. A test that is missing or newly skipped
    has no result, since the selection may only have failed to name it. `first_run` is the run of the whole suite with
    every pass on.
    """
    if len(asked) == 1 and (run.signal_name or run.has_timed_out):
        return {asked[0].test: _failed_by_breakdown(asked[0], run, _how_it_broke_down(run, first_run))}
    if has_broken_down(run, first_run):
        return {}
    settled = {}
    for usual in asked:
        case = run.cases.get(usual.test)
        if case is None:
            continue
        is_newly_skipped = case.status is Status.SKIPPED and usual.status is not Status.SKIPPED
        if not is_newly_skipped:
            settled[case.test] = case
    return settled


def settled_by_whole(run: CommandRun, first_run: CommandRun, culprits: Collection[str] = ()) -> dict[str, JUnitCase]:
    """A result for every test of `first_run`, the run with every pass on, from another run of the whole suite.

    If this one went wrong with no test to blame, as by a crash, the tests that may be the cause count as failed,
    or only those of them that the trace gives as `culprits`. Any other test that its report lacks counts as skipped.
    """
    settled = dict(run.cases)
    missing = [case for test, case in first_run.cases.items() if test not in run.cases]
    for case in missing:  # the command stopped before them, or names them differently now
        settled[case.test] = case if case.status is Status.SKIPPED else replace(case, status=Status.SKIPPED, how=None)
    if not has_broken_down(run, first_run):
        return settled
    suspects = [case for case in missing if case.status is not Status.SKIPPED] if missing else _suspects(run, first_run)
    traced = [case for case in suspects if case.test in culprits and not case.failed]
    how = _how_it_broke_down(run, first_run)
    for case in traced or suspects:
        settled[case.test] = _failed_by_breakdown(case, run, how)
    return settled


def _suspects(run: CommandRun, first_run: CommandRun) -> list[JUnitCase]:
    """The tests to blame for a failure that is no test's own, such as a set-up's, where all tests were reported.

    They are the first of these groups that is not empty: the tests that were newly skipped, those in the failure's
    suite, those of its class, and all that pass.
    """
    were_passing = [run.cases[test] for test, case in first_run.cases.items() if case.status is Status.PASSED]
    if newly_skipped := [case for case in were_passing if case.status is Status.SKIPPED]:
        return newly_skipped
    passing = [case for case in were_passing if case.status is Status.PASSED]
    unknown_failures = [run.cases[test] for test in run.failed_tests.difference(first_run.cases)]
    suites = {(*failure.suites, failure.name) for failure in unknown_failures}
    if in_suite := [case for case in passing if any(map(case.is_inside, suites))]:
        return in_suite
    classes = {failure.classname for failure in unknown_failures}
    return [case for case in passing if case.classname in classes] or passing


def _how_it_broke_down(run: CommandRun, first_run: CommandRun) -> How:
    """The way in which the whole command went wrong.

    A runner may outlive the program that crashed or hung, and report that under a name which is no test's.
    """
    reported = {case.how for test, case in run.cases.items() if test not in first_run.cases}
    if run.has_timed_out or How.TIMEOUT in reported:
        return How.TIMEOUT
    return How.CRASH if run.signal_name or How.CRASH in reported else How.EXCEPTION


def _failed_by_breakdown(case: JUnitCase, run: CommandRun, how: How) -> JUnitCase:
    """The case as failed, by the way in which the whole command ended."""
    return replace(case, status=Status.FAILED, how=how, message=f"the command {run.ending}")
