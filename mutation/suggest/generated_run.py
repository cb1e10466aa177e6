"""Runs one generated test file with the project's pytest settings and conftests: the search, or a draft's proof."""

import asyncio
import pickle
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ..decide.limits import input_search_limits
from ..decide.proof import OffOn, Step, off_on
from ..engine.trials import TrialRunner
from ..model.baseline import Baseline
from ..model.config import Config, relative
from ..model.enums import How
from ..model.noop import Noops
from ..model.trial import Patience, Purpose, Status, Trial
from ..runners import RUNNERS, pytest
from ..session.open import in_session
from ..support.errors import NoAnswerError
from ..support.progress import Progress
from .in_worker import ANSWER_FILE, REQUEST_FILE, SearchAnswer, SearchRequest, search_for_input

Value = TypeVar("Value")

_MOST_RESTARTS = 10
_SEARCH_TEST = f"""\
from pathlib import Path

from {search_for_input.__module__} import search_for_input


def test_search():
    search_for_input(Path(__file__).parent)
"""


@dataclass(frozen=True)
class DraftCheck:
    caught: dict[str, How]  # the mutants that the test catches
    objection: str | None = None  # why it does not catch the first one asked for


@dataclass(frozen=True)
class GeneratedRun:
    config: Config
    noops: Noops
    neighbour: Path | None  # a test file, whose conftests are loaded
    progress: Progress
    deadline: float | None  # on the monotonic clock

    def search(self, request: SearchRequest, folder: Path) -> SearchAnswer:
        file = folder / "test_passcov_search.py"
        file.write_text(_SEARCH_TEST, encoding="utf-8")

        async def work(runner: TrialRunner, test: str) -> SearchAnswer:
            self.progress.stage("Searching for an input")
            trial = Trial(Purpose.EXPERIMENT, (test,), keeps_shrinking=True, limits=input_search_limits(self.config))
            marker = request.marker
            for _ in range(_MOST_RESTARTS):
                (folder / REQUEST_FILE).write_bytes(pickle.dumps(replace(request, marker=marker)))
                outcome = (await runner.run(trial)).outcomes[test]
                if not (outcome.ended_process and marker.file.exists()):
                    break
                marker = replace(marker, fatal=marker.fatal | {marker.file.read_text()})
            if outcome.status is not Status.PASSED:
                raise NoAnswerError(f"the search did not finish: {outcome.message or 'it was skipped'}")
            answer: SearchAnswer = pickle.loads((folder / ANSWER_FILE).read_bytes())
            return answer

        return self._run(self.config, file, work)

    def prove(self, file: Path, mutants: Sequence[str]) -> DraftCheck:
        """Runs the file's test off, on, off, on, for each mutant."""

        async def work(runner: TrialRunner, test: str) -> DraftCheck:
            self.progress.stage("Proving the test")
            checks = {}
            for mutant in mutants:
                trial = Trial(Purpose.EXPERIMENT, (test,), frozenset([mutant]), patience=Patience.LONG)
                checks[mutant] = await runner.conduct(off_on(trial, test, [Step.OFF, Step.ON, Step.OFF, Step.ON]))
            caught = {
                mutant: check.how for mutant, check in checks.items() if check.how and not _objection(check, test)
            }
            return DraftCheck(caught, _objection(checks[mutants[0]], test))

        # Not the search's seed, so that a result which depends on the order of a set does not get pinned.
        return self._run(replace(self.config, env=(("PYTHONHASHSEED", "1"), *self.config.env)), file, work)

    def _run(self, config: Config, file: Path, work: Callable[[TrialRunner, str], Awaitable[Value]]) -> Value:
        name = relative(str(file), config.root)
        # The project's own arguments stay for their settings and conftests, but must not deselect this file.
        own = config.tests if RUNNERS[config.runner].runs_python_tests else ()
        beside = [str(self.neighbour)] if self.neighbour and not own else []
        tests = (*own, *beside, str(file), f"--rootdir={config.root}", "-k", "", "-m", "")

        async def with_test(runner: TrialRunner) -> Value:
            runner.suite.require_tests()
            runner.start_from(Baseline(noops=self.noops))
            collection = runner.suite.collection
            files = {test for test, path in collection.paths.items() if Path(path) == file.resolve()}
            test = next((test for test in collection.tests if pytest.RUNNER.file_of(test) in files), None)
            if test is None:
                raise NoAnswerError(
                    f"pytest collects no test from {name}; do `python_functions` or a conftest hide it?"
                )
            async with asyncio.timeout_at(runner.deadline):
                return await work(runner, test)

        budget = None if self.deadline is None else self.deadline - time.monotonic()
        config = replace(config, tests=tests, runner=pytest.RUNNER.name, jobs=1)
        return in_session(
            config, with_test, self.progress, budget, only_files=lambda _: frozenset([name]), continues_journal=True
        )


def _objection(check: OffOn, test: str) -> str | None:
    last = check.last.outcome_of(test)
    if check.last.trial.is_mutated and not (last and last.status is Status.SKIPPED):
        return "it does not fail with the pass off"
    is_green = last and last.status is Status.PASSED
    return None if is_green else f"it does not pass with the pass on: {(last and last.message) or 'it is skipped'}"
