"""The executor that leaves the project's files as they were, around the one that runs the trials."""

import os
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.config import relative
from ..model.notes import Read
from ..model.trial import Live, Purpose, Trial, TrialRun
from ..project.inputs import paths_seen
from ..support.errors import NoAnswerError
from ..support.text import some_of
from .guard.guard import Guard, Step, StepKind
from .pool import ProcessPool


class GuardedPool:
    """The `Executor` that the engine gets: it runs trials in a `ProcessPool`, and undoes what mutants do to files."""

    def __init__(self, pool: ProcessPool, guard: Guard) -> None:
        """Takes over a pool that has collected the tests, and the guard that puts the project's files back.

        The guard is told which files hold passes, and which were read and written during the collection.
        """
        self._pool = pool
        self._guard = guard
        # Trials with these take turns from the start, since beside others they would have to be repeated.
        self._writing_mutants: set[str] = set()
        self._writing_tests: set[str] = set()
        self._read: set[str] = set()  # by tests, as they ran
        self.suite = pool.suite
        guard.keeper.note_passes(pool.suite.catalog.files)
        if not pool.suite.config.old:
            guard.learn_outputs(pool.suite.collection.notes)

    async def hide(self, places: tuple[str, ...]) -> None:
        """Has every later trial find these compile caches missing or empty. The tests are collected again."""
        await self._pool.hide(places)
        self.suite = self._pool.suite

    async def extend(self, catalog: Catalog) -> None:
        """Runs every later trial with this catalog, which has learnt passes. The tests are collected again."""
        await self._pool.extend(catalog)
        self.suite = self._pool.suite

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs a trial so that it neither leaves a mutant's output in the project, nor is misled by another's.

        If the project's files change meanwhile, the guard puts them back and has the trial repeated, and the last run
        is the answer. `job` numbers the parallel slot in which it runs, and `live` shows the caller its outcomes as
        they come.
        """
        mutants = trial.mutants.union(*trial.mutants_by_test.values(), *trial.detours.values())
        is_old = self.suite.config.old is not None  # and so nothing like a plain run, even in a baseline
        is_experiment = trial.purpose is Purpose.EXPERIMENT or bool(trial.hidden) or is_old
        is_baseline = trial.purpose is Purpose.BASELINE and not is_old
        kind = StepKind.RISKY if mutants or is_experiment else StepKind.PART
        runs_alone = not is_baseline and self._is_likely_to_write(trial, mutants)
        step = Step(kind, has_control=not is_experiment, runs_alone=runs_alone)
        repeat = trial  # what to run again, if that is needed

        async def first() -> TrialRun:
            """Runs the trial for the first time, which is the one run whose progress the caller sees.

            Only afterwards is it known whether a baseline has run all of the tests, so that what it wrote may stay, and
            if not, which ones a repeat must run.
            """
            nonlocal repeat
            run = await self._pool.run(trial, job, live)
            if self._is_like_a_plain_run(run):
                step.kind = StepKind.WHOLE
            elif is_baseline:  # another process may have taken over some of its tests
                repeat = replace(trial, tests=run.tests + run.rest or trial.tests)
                self._guard.learn_outputs(run.notes)
            return run

        async def again() -> TrialRun:
            """Repeats the tests of the first run, and gives the result as that of the same trial."""
            return replace(await self._pool.run(repeat, job, Live()), trial=trial)

        async def control() -> TrialRun:
            """Runs the same tests with no mutant, to show the guard what they write in any case."""
            return await self._pool.run(_without_mutants(repeat), job, Live())

        run = await self._guard.run(step, first, again, control)
        if is_baseline:
            self._guard.learn_outputs(run.notes)
        self._remember(run, mutants, step.has_written)
        self._stop_if_inputs_were_edited()
        return run

    def _is_like_a_plain_run(self, run: TrialRun) -> bool:
        """Whether the trial did what the user's own run of the suite does, so that all it wrote may stay.

        That takes all the tests with no mutant. Where the runner isolates its tests, any of them will do.
        """
        suite = self.suite
        if run.trial.purpose is not Purpose.BASELINE or run.trial.is_mutated or suite.config.old:
            return False
        if suite.runner.isolates_tests:
            return True
        return suite.only_files is None and len(run.tests) >= len(suite.collection.tests)

    def _is_likely_to_write(self, trial: Trial, mutants: frozenset[str]) -> bool:
        """Whether the trial had better run alone, since it will probably write to the project and need a repeat if not.

        That is so if all of its mutants, or any of its tests, were in an earlier trial that wrote.
        """
        if mutants and mutants <= self._writing_mutants:
            return True
        return bool(self._writing_tests) and not self._writing_tests.isdisjoint(trial.tests or ())

    def _remember(self, run: TrialRun, mutants: frozenset[str], has_written: bool) -> None:
        """Learns from a finished trial which later ones should run alone, and which files the tests depend on.

        `has_written` says that it wrote to the project. A test is cleared of that suspicion by a trial that does not.
        """
        self._read.update(note.path for note in run.notes if isinstance(note, Read) and note.path)
        if has_written:
            self._writing_mutants |= mutants
            self._writing_tests.update(run.tests)
        elif self._writing_tests:
            self._writing_tests.difference_update(run.tests)

    def _stop_if_inputs_were_edited(self) -> None:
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


def _without_mutants(trial: Trial) -> Trial:
    """The control of a trial: the same tests, with every pass on."""
    return replace(trial, purpose=Purpose.CONTROL, mutants=frozenset(), mutants_by_test={}, detours={}, switch_as=None)
