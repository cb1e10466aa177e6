"""The executor that leaves the project's files as they were, around the one that runs the trials."""

import os
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.config import relative
from ..model.trial import Live, Purpose, Read, Trial, TrialRun
from ..project.inputs import paths_seen
from ..support.errors import NoAnswerError
from ..support.text import some_of
from .guard.guard import Guard, Step, StepKind
from .pool import ProcessPool


class GuardedPool:
    def __init__(self, pool: ProcessPool, guard: Guard) -> None:
        """The pool has started."""
        self._pool, self._guard = pool, guard
        # Trials with these take turns from the start, since beside others they would have to be repeated.
        self._writing_mutants: set[str] = set()
        self._writing_tests: set[str] = set()
        self._read: set[str] = set()  # by tests, as they ran
        self.suite = pool.suite
        guard.keeper.note_passes(pool.suite.catalog.files)
        guard.learn_outputs(pool.suite.collection.notes)

    async def hide(self, places: tuple[str, ...]) -> None:
        await self._pool.hide(places)
        self.suite = self._pool.suite

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        mutants = trial.mutants.union(*trial.mutants_by_test.values(), *trial.detours.values())
        is_experiment = trial.purpose is Purpose.EXPERIMENT or bool(trial.hidden)
        step = Step(
            StepKind.RISKY if mutants or is_experiment else StepKind.PART,
            has_control=not is_experiment,
            runs_alone=trial.purpose is not Purpose.BASELINE and self._is_likely_to_write(trial, mutants),
        )
        same = trial

        async def first() -> TrialRun:
            nonlocal same
            run = await self._pool.run(trial, job, live)
            if self._is_whole(run):
                step.kind = StepKind.WHOLE
            elif trial.purpose is Purpose.BASELINE:  # another process may have taken over some of its tests
                same = replace(trial, tests=run.tests + run.rest or trial.tests)
                self._guard.learn_outputs(run.notes)
            return run

        async def again() -> TrialRun:
            return replace(await self._pool.run(same, job, Live()), trial=trial)

        async def control() -> TrialRun:
            plain = replace(same, purpose=Purpose.CONTROL, mutants=frozenset(), mutants_by_test={}, switch_as=None)
            return await self._pool.run(replace(plain, detours={}), job, Live())

        run = await self._guard.run(step, first, again, control)
        if trial.purpose is Purpose.BASELINE:
            self._guard.learn_outputs(run.notes)
        self._remember(run, mutants, step.has_written)
        self._refuse_mixed_sources()
        return run

    def _is_whole(self, run: TrialRun) -> bool:
        """Whether it did what a plain run does."""
        suite = self.suite
        if run.trial.purpose is not Purpose.BASELINE or run.trial.is_mutated:
            return False
        return suite.runner.isolates_tests or (
            suite.only_files is None and len(run.tests) >= len(suite.collection.tests)
        )

    def _is_likely_to_write(self, trial: Trial, mutants: frozenset[str]) -> bool:
        if mutants and mutants <= self._writing_mutants:
            return True
        return bool(self._writing_tests) and not self._writing_tests.isdisjoint(trial.tests or ())

    def _remember(self, run: TrialRun, mutants: frozenset[str], has_written: bool) -> None:
        self._read.update(note.path for note in run.notes if isinstance(note, Read) and note.path)
        if has_written:
            self._writing_mutants |= mutants
            self._writing_tests.update(run.tests)
        elif self._writing_tests:
            self._writing_tests.difference_update(run.tests)

    def _refuse_mixed_sources(self) -> None:
        """Stops the run where someone has edited what the tests read, so that trials no longer compare."""
        if not self._guard.edited:
            return
        paths = self._read | paths_seen(self.suite, Baseline())
        names = {relative(os.path.realpath(path), self.suite.config.root) for path in paths}
        if edited := sorted(names & self._guard.edited):
            raise NoAnswerError(
                f"the tests read files that someone changed during the run: {some_of(edited)}\n"
                "The changes are left as they are. Run the command again."
            )
