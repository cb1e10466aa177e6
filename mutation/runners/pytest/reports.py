"""Reads how a test ended from pytest's reports on it.

A plugin may run a test in another process, run it again and drop the first attempt, or run several tests in the turn
of one. Only the reports that it finally logs count, so all that passcov knows of an attempt travels on its report.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pytest

from ...model.enums import How
from ...model.outcome import Outcome, Status
from ...worker.attribution import Activity
from ..marks import mark
from .failure import FailureReader, is_of_shared_fixture, is_skipped_by_marker

_PHASES = ("setup", "call", "teardown")
_MAX_MESSAGE = 300
_STRICT_XPASS = "[XPASS(strict)]"
_NO_REASON = ("Skipped", "unconditional skip")  # what pytest says where the user gave none


def annotate(report: pytest.TestReport, item: pytest.Item, error: BaseException, failures: FailureReader) -> None:
    """Notes on a test's report how it failed, or whether it skipped itself, which only its exception tells.

    The notes are plain values, since a plugin may send the report to another process.
    """
    if report.skipped:
        vars(report)["passcov_skipped_itself"] = not is_skipped_by_marker(item, error)
    else:
        vars(report)["passcov_how"] = failures.how(error).value
        vars(report)["passcov_in_shared_fixture"] = is_of_shared_fixture(error)
    if _expects_failure(item) and report.when == "call":
        name = "expectedFailure, yet it passes" if report.failed else "expectedFailure"
        vars(report)["passcov_mark"] = name if report.failed or hasattr(report, "wasxfail") else ""


def _expects_failure(item: pytest.Item) -> bool:
    """Whether the test or its class has unittest's `expectedFailure`, and is one that unittest runs."""
    test_class = getattr(item, "cls", None)
    if not hasattr(test_class, "failureException"):
        return False
    class_and_function = test_class, getattr(test_class, item.name, None)
    return any(getattr(decorated, "__unittest_expecting_failure__", False) for decorated in class_and_function)


def mark_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    """The skip or xfail that a report on a test or a file tells of, with its reason. Empty if there is none."""
    if noted := getattr(report, "passcov_mark", ""):
        return str(noted)
    if hasattr(report, "wasxfail"):
        return mark("xfail", str(report.wasxfail).removeprefix("reason: "))
    if report.skipped:
        # pytest gives a file, a line and the message.
        message = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        reason = message.removeprefix("Skipped: ")
        return mark("skip", "" if reason in _NO_REASON else reason)
    if isinstance(report.longrepr, str) and report.longrepr.startswith(_STRICT_XPASS):
        return mark("strict xfail, yet it passes", report.longrepr.removeprefix(_STRICT_XPASS))
    return ""


def how_of(report: pytest.TestReport) -> How:
    """How the test of a failed report failed."""
    if report.when not in _PHASES:  # pytest-forked makes one up for a process that has died
        return How.CRASH
    # A report without an exception is of a check that failed, such as that of a strict xfail.
    how = How(getattr(report, "passcov_how", How.ASSERTION))
    # An assertion in a fixture is not the test's own.
    if how is How.ASSERTION and report.when != "call":
        return How.EXCEPTION
    return how


def outcome_of(
    test: str, reports: Sequence[pytest.TestReport], activity: Activity, shared: Iterable[Activity], is_cut_off: bool
) -> Outcome:
    """Sums up pytest's reports on one test, for its set-up, call and teardown, as passcov's outcome.

    `activity` is what the passes did while it ran, and `shared` what they did in the set-up of its shared fixtures. It
    `is_cut_off` if the suite's next test does not follow it here. Shared fixtures are then torn down early, and a
    failure there may be no fault of the mutant's.
    """
    outcome = _unmarked_outcome(test, reports, activity, shared, is_cut_off)
    # A test that skips one of its subtests can still fail in the others.
    whole = [report for report in reports if not hasattr(report, "context")]
    return replace(outcome, mark=next(filter(None, map(mark_of, whole)), ""))


def _unmarked_outcome(
    test: str, reports: Sequence[pytest.TestReport], activity: Activity, shared: Iterable[Activity], is_cut_off: bool
) -> Outcome:
    """How the test ended, which is all of `outcome_of` but the mark."""
    if failed := [report for report in reports if report.failed]:
        first = failed[0]
        how = min(map(how_of, failed), key=lambda how: how.rank)
        outcome = activity.outcome(test, Status.FAILED, how, str(first.longrepr)[:_MAX_MESSAGE], shared)
        is_shared_teardown = first.when == "teardown" and getattr(first, "passcov_in_shared_fixture", False)
        return replace(outcome, is_early_teardown=is_shared_teardown and is_cut_off)
    if any(report.skipped and hasattr(report, "wasxfail") for report in reports):
        return activity.outcome(test, Status.XFAILED, shared=shared)
    if any(report.passed and report.when == "call" for report in reports):
        return activity.outcome(test, Status.PASSED, shared=shared)
    skipped_itself = any(getattr(report, "passcov_skipped_itself", False) for report in reports)
    return replace(activity.outcome(test, Status.SKIPPED, shared=shared), skipped_itself=skipped_itself)
