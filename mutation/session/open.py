"""Starts the test processes for a piece of work, and ends them after it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from ..discovery.source import source_of
from ..engine.learning import learn_passes_in_time
from ..engine.trials import TrialRunner
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.suite import Suite
from ..processes.guard.guard import Guard, guarding_project
from ..processes.guarded_pool import GuardedPool
from ..processes.pool import ProcessPool
from ..processes.start import WarmUp
from ..runners import RUNNERS
from ..support.errors import NoAnswerError
from ..support.progress import Progress

Answer = TypeVar("Answer")

_AMPLE_SECONDS = 60  # a budget that is unlikely to end while the tests are collected


def in_session(
    config: Config,
    work: Callable[[TrialRunner], Awaitable[Answer]],
    progress: Progress,
    budget: float | None = None,
    *,
    only_files: Callable[[Suite], frozenset[str] | None] = lambda _: None,
    changed_files: frozenset[str] = frozenset(),
    warm_up: WarmUp = lambda _: (),
    continues_journal: bool = False,
    known: Catalog | None = None,
    guard: Guard | None = None,
) -> Answer:
    """Starts test processes, calls `work` with the means to run trials in them, and gives its answer.

    `budget` is in seconds, and includes collecting the tests. A guard undoes what the tests write into the project; a
    caller that has one open already passes it as `guard`. The other keywords go to the `ProcessPool`, which says what
    they do.
    """

    async def session(guard: Guard) -> Answer:
        """Collects the tests and does the work. If the budget ends after the passes are found, `work` still runs."""
        deadline = None if budget is None else asyncio.get_running_loop().time() + budget
        progress.stage("Collecting the tests")
        async with ProcessPool(config, RUNNERS[config.runner], guard, changed_files, continues_journal) as pool:
            try:
                async with asyncio.timeout_at(deadline):
                    await pool.start(
                        only_files, warm_up, known, is_hurried=budget is not None and budget < _AMPLE_SECONDS
                    )
            except TimeoutError:
                if not pool.suite.catalog.passes:
                    raise NoAnswerError("the budget ran out before the passes were found") from None
            return await work(TrialRunner(GuardedPool(pool, guard), progress, deadline))

    with nullcontext(guard) if guard else guarding_project(config) as own_guard:
        return run_session(session(own_guard))


def run_session(session: Coroutine[Any, Any, Answer]) -> Answer:
    """Runs a coroutine that starts and ends test processes, and raises its first error as the user should see it."""
    source_of.cache_clear()  # a program that runs passcov twice may have edited a pass in between
    try:
        return _run_in_new_loop(session)
    except TimeoutError:
        raise NoAnswerError("the budget ran out") from None
    except BaseExceptionGroup as group:
        raise _first_of(group) from None


def _run_in_new_loop(coroutine: Coroutine[Any, Any, Answer]) -> Answer:
    """Runs the coroutine to its end. Where this thread has an event loop already, as in a notebook, another does."""
    if not _has_running_loop():
        return asyncio.run(coroutine)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def _first_of(error: BaseException) -> BaseException:
    """The first error in a nest of exception groups, so that the user sees it and not asyncio's wrapping."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _has_running_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def find_passes(config: Config, progress: Progress) -> Catalog:
    """The passes and mutants, as a test process sees them once it has collected. No test runs."""

    async def session(guard: Guard) -> Catalog:
        progress.stage("Collecting the tests")
        async with ProcessPool(config, RUNNERS[config.runner], guard, continues_journal=True) as pool:
            return await pool.find_passes()

    with guarding_project(config) as guard:
        return run_session(session(guard))


def find_all_passes(
    config: Config, progress: Progress, names: Sequence[str] = (), budget: float | None = None
) -> Catalog:
    """As `find_passes`, with those that are learnt from the trace, for which the suite runs once.

    It does not run if the caller needs only some `names`, and they are all listed. If it gives no baseline, as within
    the `budget`, the listed passes are given all the same.
    """

    if budget is None and not any(spec.learn for spec in config.passes):
        return find_passes(config, progress)

    async def catalog(trials: TrialRunner) -> Catalog:
        listed = trials.suite.catalog
        if names and all(map(listed.try_resolve, names)):
            return listed
        try:
            await learn_passes_in_time(trials, names)
        except NoAnswerError as error:
            if names or not listed.passes:
                raise
            progress.tell(f"left out the passes that only the trace names, as {error}")
        for warning in () if names else trials.baseline.warnings:
            progress.tell(warning)
        if trials.is_out_of_time:
            progress.tell("left out the passes that only the trace names, as the budget ran out")
        return trials.suite.catalog

    return in_session(config, catalog, progress, budget, continues_journal=True)
