"""Runs one generated test file with the project's pytest settings and conftests: the search, or a draft's proof."""

from __future__ import annotations

import asyncio
import pickle
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ..errors import NoAnswerError
from ..files import relative
from ..lab.lab import Lab
from ..lab.supervisor import Limits
from ..progress import Progress
from ..session import in_lab
from ..settings import Config
from ..study import planning
from ..study.evidence import failures_after_switch
from ..trials import Noops, Outcome, Status, Trial, file_of
from ..words import How
from .seeker import ANSWER_FILE, QUEST_FILE, Answer, Quest, seek

Value = TypeVar("Value")

_MOST_RESTARTS = 10
_IDLE_SECONDS = 30.0
_SEEKING = f"""\
from pathlib import Path

from {seek.__module__} import seek


def test_seek():
    seek(Path(__file__).parent)
"""


@dataclass(frozen=True)
class Proof:
    caught: dict[str, How]  # the mutants that the test catches
    objection: str | None = None  # why it does not catch the first one asked for


@dataclass(frozen=True)
class Outings:
    config: Config
    noops: Noops
    neighbour: Path | None  # a test file, whose conftests are loaded
    progress: Progress
    deadline: float | None  # on the monotonic clock

    def seek(self, quest: Quest, folder: Path) -> Answer:
        file = folder / "test_passcov_search.py"
        file.write_text(_SEEKING, encoding="utf-8")

        async def work(lab: Lab, test: str) -> Answer:
            self.progress.stage("Searching for an input")
            wire = quest.wire
            for _ in range(_MOST_RESTARTS):
                (folder / QUEST_FILE).write_bytes(pickle.dumps(replace(quest, wire=wire)))
                limits = Limits(memory=planning.memory_limit(self.config, 2**30), idle_seconds=_IDLE_SECONDS)
                outcome = (await lab.run(Trial((test,)), limits)).outcomes[test]
                if not (outcome.ended_process and wire.file.exists()):
                    break
                wire = replace(wire, fatal=wire.fatal | {wire.file.read_text()})
            if outcome.status is not Status.PASSED:
                raise NoAnswerError(f"the search did not finish: {outcome.message or 'it was skipped'}")
            answer: Answer = pickle.loads((folder / ANSWER_FILE).read_bytes())
            return answer

        return self._run(self.config, file, work)

    def prove(self, file: Path, mutants: Sequence[str]) -> Proof:
        """Runs the file's test off, on, off, on, for each mutant."""

        async def work(lab: Lab, test: str) -> Proof:
            self.progress.stage("Proving the test")
            results = {mutant: await self._off_on_off_on(lab, test, mutant) for mutant in mutants}
            first = results[mutants[0]]
            caught = {mutant: how for mutant, how in results.items() if isinstance(how, How)}
            return Proof(caught, None if isinstance(first, How) else first)

        # Not the search's seed, so that a result which depends on the order of a set does not get pinned.
        return self._run(replace(self.config, env=(("PYTHONHASHSEED", "1"), *self.config.env)), file, work)

    async def _off_on_off_on(self, lab: Lab, test: str, mutant: str) -> How | str:
        """How the test catches the mutant, or else a sentence on why it does not."""
        limits = Limits(lambda _: planning.patient_limit(self.config, 0.0))
        failures: list[Outcome] = []
        for _ in range(2):
            off = await lab.run(Trial((test,), frozenset([mutant])), limits)
            on = (await lab.run(Trial((test,)), limits)).outcome_of(test)
            if on is None or on.status is not Status.PASSED:
                return f"it does not pass with the pass on: {(on and on.message) or 'it is skipped'}"
            failures = [failure for failure in failures_after_switch(off, mutant)[0] if failure.test == test]
            if not failures:
                return "it does not fail with the pass off"
        return failures[0].how or How.EXCEPTION

    def _run(self, config: Config, file: Path, work: Callable[[Lab, str], Awaitable[Value]]) -> Value:
        name = relative(str(file), config.root)
        # The project's own arguments stay for their settings and conftests, but must not deselect this file.
        own = config.tests if config.runner == "pytest" else ()
        beside = [str(self.neighbour)] if self.neighbour and not own else []
        tests = (*own, *beside, str(file), f"--rootdir={config.root}", "-k", "", "-m", "")

        async def with_test(lab: Lab, deadline: float | None) -> Value:
            lab.require_tests()
            lab.noops = self.noops
            files = {test for test, path in lab.collection.paths.items() if Path(path) == file.resolve()}
            test = next((test for test in lab.collection.tests if file_of(test) in files), None)
            if test is None:
                raise NoAnswerError(
                    f"pytest collects no test from {name}; do `python_functions` or a conftest hide it?"
                )
            async with asyncio.timeout_at(deadline):
                return await work(lab, test)

        budget = None if self.deadline is None else self.deadline - time.monotonic()
        config = replace(config, tests=tests, runner="pytest", jobs=1)
        return in_lab(config, with_test, self.progress, budget, lambda _: frozenset([name]))
