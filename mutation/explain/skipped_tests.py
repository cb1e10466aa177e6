"""Finds the skipped and xfailed tests that would reach a gap.

An xfailed test runs, so the baseline tells. For a skipped one, only running it does.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..decide.limits import memory_limit, time_limit
from ..engine.trials import TrialRunner
from ..model.baseline import Baseline
from ..model.enums import pass_of
from ..model.knowledge import Knowledge
from ..model.outcome import Event, Outcome, Status
from ..model.trial import Limits
from ..session.open import in_session
from ..support.errors import NoAnswerError
from ..support.progress import Progress
from ..support.words import snake_case
from .case import watched

_SECONDS_FOR_ALL = 30.0
_LEAST_SECONDS_FOR_ONE = 5.0
_TESTS_IN_A_TRIAL = 10  # a trial that the time cuts short shows nothing
_PLUGIN_ARGUMENTS = ("-p", f"{__package__}.lifting_plugin")


class Ending(Enum):
    """How a marked test ends when it runs."""

    PASSES = auto()
    FAILS = auto()
    SKIPS_ITSELF = auto()


@dataclass(frozen=True)
class MarkedTest:
    """A test that comes to a mutant's code, and that a skip or an xfail keeps from catching it."""

    test: str
    mark: str  # with its reason, such as "skip: needs a GPU"
    fires: bool
    ending: Ending
    is_lifted: bool  # it only gets there with its mark lifted


@dataclass(frozen=True)
class MarkedTests:
    """What is known of the skipped and xfailed tests, as to one mutant."""

    reaching: tuple[MarkedTest, ...] = ()  # those in which it fires come first
    unsettled: tuple[str, ...] = ()  # the skipped tests and files that may or may not get there


def marked_tests(mutant: str, known: Knowledge, lifted: Mapping[str, Outcome]) -> MarkedTests:
    """Sorts out the marked tests by how they ran: in the baseline, or else in `lifted`, with their marks lifted."""
    reaching = []
    unsettled = [file.test for file in known.suite.collection.files if file.status is Status.SKIPPED]
    for test, usual in known.baseline.outcomes.items():
        if usual.status not in (Status.SKIPPED, Status.XFAILED):
            continue
        outcome = lifted.get(test, usual)
        if outcome.saw(mutant, Event.REACHED):
            mark = usual.mark or usual.status.name.lower()
            fires = outcome.saw(mutant, Event.FIRED)
            reaching.append(MarkedTest(test, mark, fires, _ending_of(outcome), is_lifted=test in lifted))
        elif outcome.status is not Status.PASSED and (test in lifted or usual.status is Status.SKIPPED):
            unsettled.append(test)
    reaching.sort(key=lambda marked: (not marked.fires, marked.ending is not Ending.PASSES))
    return MarkedTests(tuple(reaching), tuple(unsettled))


def _ending_of(outcome: Outcome) -> Ending:
    if outcome.status is Status.PASSED:
        return Ending.PASSES
    return Ending.SKIPS_ITSELF if outcome.status is Status.SKIPPED else Ending.FAILS


def liftable_tests(mutant: str, known: Knowledge) -> list[str]:
    """The tests that a mark kept from running, with those first whose ids share most words with the pass's name.

    A test that skips itself as it runs has no mark to lift.
    """
    if not known.suite.runner.takes_pytest_arguments:
        return []
    words = snake_case(pass_of(mutant)).split("_")
    tests = [outcome.test for outcome in known.baseline.outcomes.values() if _is_kept_from_running(outcome)]
    return sorted(tests, key=lambda test: -sum(word in test.lower() for word in words))


def _is_kept_from_running(outcome: Outcome) -> bool:
    if outcome.status is Status.XFAILED:
        return "[NOTRUN]" in outcome.mark  # pytest's word for `xfail(run=False)`
    return outcome.status is Status.SKIPPED and not outcome.skipped_itself


def run_with_marks_lifted(
    tests: Sequence[str], known: Knowledge, progress: Progress, deadline: float | None
) -> dict[str, Outcome]:
    """Runs as many of these skipped tests as there is time for, watched and confined, and gives their outcomes.

    They get their own session, so that nothing of theirs can reach a verdict. `deadline` is on the monotonic clock.
    """
    outcomes: dict[str, Outcome] = {}
    if not tests:
        return outcomes
    suite = known.suite
    config = replace(suite.config, tests=suite.config.tests + _PLUGIN_ARGUMENTS)
    files = frozenset(map(suite.runner.file_of, tests))
    budget = None if deadline is None else deadline - time.monotonic()

    async def work(trials: TrialRunner) -> None:
        trials.start_from(Baseline(noops=known.baseline.noops, watch_level=known.baseline.watch_level))
        progress.stage("Running the skipped tests, confined")
        collected = set(trials.suite.collection.tests)
        async with trials.until_deadline(), asyncio.timeout(_SECONDS_FOR_ALL):
            await _run_each([test for test in tests if test in collected], _limits(known), trials, outcomes)

    with suppress(NoAnswerError):  # the tests then stay unsettled
        in_session(
            config, work, progress, budget, only_files=lambda _: files, continues_journal=True, known=suite.catalog
        )
    return outcomes


async def _run_each(tests: Sequence[str], limits: Limits, trials: TrialRunner, outcomes: dict[str, Outcome]) -> None:
    """Runs the tests a few at a time, and enters each outcome as soon as it is known."""
    for start in range(0, len(tests), _TESTS_IN_A_TRIAL):
        batch = tests[start : start + _TESTS_IN_A_TRIAL]
        async for run in trials.run_to_end(replace(watched(batch), limits=limits)):
            outcomes.update((test, run.outcomes[test]) for test in run.tests)


def _limits(known: Knowledge) -> Limits:
    """The limits for a skipped test. Its usual time is not known, and it may be skipped because it hangs."""
    seconds = max(_LEAST_SECONDS_FOR_ONE, time_limit(known.baseline.slowest, known))
    memory = memory_limit(known.suite.config, known.baseline.peak_memory)
    return Limits(other_seconds=min(seconds, _SECONDS_FOR_ALL / 2), memory=memory)
