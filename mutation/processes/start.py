"""Gets a command ready for its trials: finds the passes, collects the tests, and has the probes put in."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from ..model.catalog import Catalog
from ..model.suite import Suite
from ..model.trial import Purpose, Trial
from ..protocol.messages import FindPasses
from ..support.errors import NoAnswerError, UsageError
from ..support.log import log
from ..support.text import count
from .connection import Connection
from .guard.guard import Guard, Step, StepKind
from .process import Collector, TestProcess
from .servers import Servers

_Passes = Catalog | UsageError | None  # what a process answers when asked for the passes; None if it died
Value = TypeVar("Value")
ChooseFiles = Callable[[Suite], frozenset[str] | None]
WarmUp = Callable[[Suite], Iterable[object]]  # work for an idle core, which yields wherever it may be dropped


class Start:
    """The steps from a configuration to a first server that has its tests and its probes.

    The probes are the code that watches and switches passes. They depend on the passes, and only a process that has
    collected the tests finds those as the tests see them. So where it can, that process gets its probes afterwards.
    Otherwise it starts with a quick guess at the passes, which costs one more import of the compiler. Either way it
    collects again if it proves not to have had the right probes in time.
    """

    def __init__(
        self,
        servers: Servers,
        guard: Guard,
        only_files: ChooseFiles = lambda _: None,
        warm_up: WarmUp = lambda _: (),
    ) -> None:
        """`only_files` chooses the test files to collect, or None for all.

        `warm_up` gets the suite as far as it is known, in a thread, while the collection leaves other cores idle.
        """
        self._warm_up = warm_up
        self._servers = servers
        self._guard = guard
        self._only_files = only_files
        self._guessers: list[TestProcess] = []  # more than one if the guard repeats the guess
        self._is_late = False  # the first server collects without probes

    @property
    def _suite(self) -> Suite:
        return self._servers.suite

    async def collect_and_find_passes(self, known: Catalog | None, is_hurried: bool) -> Catalog:
        """Collects the tests, and gives the passes as those see them. `put_probes_in` must follow before a trial.

        The `known` passes take the place of a guess. A command that `is_hurried` may be stopped while it collects, so
        it guesses in any case, to have the passes to report on.
        """
        server = self._servers.start_process(job=0)  # it imports the runner while the passes are guessed
        self._is_late = (
            known is None and not is_hurried and can_add_probes_late(self._suite, self._servers.changed_files)
        )
        guess: _Passes = known
        if known is None and not self._is_late:
            guess = await self._guess()
        self._use_catalog(guess if isinstance(guess, Catalog) else Catalog())
        await self._warming_up(self._servers.make_first(server, awaits_catalog=self._is_late))
        if self._is_late and self._suite.collection.error is not None:
            guess = await self._guess()
        for guesser in self._guessers:  # only now, since they fill the code cache meanwhile
            guesser.dismiss()

        if isinstance(guess, Catalog) and not guess.unfound and self._suite.collection.error is not None:
            self._use_catalog(guess)
            return guess  # the passes are not at fault, and whoever needs the tests reports the error
        return await self._find_passes_after_collecting()

    async def put_probes_in(self, catalog: Catalog) -> None:
        """Sees to it that the first server has the probes of these passes, if need be by collecting again."""
        if catalog == self._suite.catalog and not self._is_late:
            return
        if catalog == self._suite.catalog and self._suite.collection.error is not None:
            return
        started = time.monotonic()
        files = self._suite.only_files
        self._servers.use_catalog(catalog)
        self._use_catalog(catalog)
        obstacle: str | None = "the guess at the passes was wrong"
        if self._is_late and files == self._suite.only_files:
            obstacle = await self._warming_up(self._servers.add_probes())
        if obstacle is None:
            log.info("added the probes in %.2f s", time.monotonic() - started)
            return
        log.info("collecting again, with the probes from the start, as %s", obstacle)
        await self._warming_up(self._servers.restart())

    async def _warming_up(self, work: Awaitable[Value]) -> Value:
        """Waits for a test process's work, and meanwhile does as much of the warm-up as there is time for."""
        is_over = threading.Event()
        steps = self._warm_up(self._suite)

        def warm_up() -> None:
            """Takes the steps of the warm-up until the test process is done."""
            for _ in steps:
                if is_over.is_set():
                    return

        warming = asyncio.get_running_loop().run_in_executor(None, warm_up)
        try:
            value = await work
        finally:
            is_over.set()
        await warming
        return value

    async def find_only_passes(self) -> Catalog:
        """Gives the passes, and collects no test."""
        answer = await self._guess()
        if not isinstance(answer, Catalog):
            raise answer or NoAnswerError("finding the passes failed")
        return answer

    async def _guess(self) -> _Passes:
        """Finds the passes in a process with no test runner, which is quick but loads no conftest."""

        async def ask() -> _Passes:
            guesser = self._servers.start_process(job=0, has_runner=False)
            self._guessers.append(guesser)
            return await self._ask_for_catalog(await guesser.connection())

        started = time.monotonic()
        guess = await self._guard.run(Step(StepKind.RISKY), ask)
        passes = guess.passes if isinstance(guess, Catalog) else ()
        log.info("found %s in %.2f s", count(len(passes), "pass"), time.monotonic() - started)
        return guess

    def _use_catalog(self, catalog: Catalog) -> None:
        """Puts the passes into the suite, and with them the choice of test files, which may depend on them."""
        suite = replace(self._suite, catalog=catalog)
        only_files = self._only_files(suite) if suite.runner.collects_by_file else None
        self._servers.suite = replace(suite, only_files=only_files)

    async def _find_passes_after_collecting(self) -> Catalog:
        """Finds the passes as the tests see them, with the conftests loaded.

        It asks a process that has collected the tests, and raises if they cannot be found there.
        """
        started = time.monotonic()
        collection = self._suite.collection
        no_tests = Trial(Purpose.BASELINE, tests=(), fresh=not collection.forkable)

        async def ask() -> tuple[_Passes, Collector]:
            async with self._servers.ready_process(no_tests, job=0) as (connection, process):
                return await self._ask_for_catalog(connection), process

        answer, process = await self._guard.run(Step(StepKind.RISKY), ask)
        if isinstance(answer, UsageError):
            if _is_the_runners_fault(self._suite) and collection.error != str(answer):
                raise UsageError(f"{answer}\n{collection.error}")
            raise answer
        if answer is None:
            raise NoAnswerError(f"finding the passes failed\n{collection.error or process.last_output()}")
        log.info("checked the passes in %.2f s", time.monotonic() - started)
        return answer

    async def _ask_for_catalog(self, connection: Connection) -> _Passes:
        """Has an idle test process find the passes. Gives them, or the configuration's error, or None if it died."""
        test_files = frozenset(self._suite.collection.paths.values())
        connection.send(
            FindPasses(self._suite.config, self._servers.code_cache, test_files, self._servers.changed_files)
        )
        answer: _Passes = await connection.receive()
        return answer


def can_add_probes_late(suite: Suite, changed_files: frozenset[str]) -> bool:
    """Whether it pays to collect the tests before the passes are known, by what the configuration says.

    It does not where the compiler runs in other processes or reads passcov's variables. Nor does it where the imports
    must be watched: for an old version, for the `changed_files` of `--since`, or for functions that are rules, whose
    table gets probes as it is built.
    """
    config = suite.config
    if not suite.runner.runs_tests_in_process or config.isolation == "process" or config.old or changed_files:
        return False
    rule_specs = [spec for spec in config.passes if spec.fires == "matched"]
    if not all(spec.method or spec.decorated_by for spec in rule_specs):  # the rules may be functions in a table
        return False
    return not any(spec.trace or spec.learn for spec in config.passes)


def _is_the_runners_fault(suite: Suite) -> bool:
    """Whether the passes may be missing only because the tests did not collect.

    Passes that are found through the runner's configuration cannot be found where that does not load.
    """
    return bool(suite.collection.error) and any(spec.prepare for spec in suite.config.passes)
