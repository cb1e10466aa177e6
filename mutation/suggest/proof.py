"""The proof of an addition, whoever proposed it: it catches its mutant, and holds in every test that runs it.

1. Every test that would run the added lines can run here, and passes in a fresh process among its neighbours.
2. The lines leave what their test shares with others as it was. The plugin fails the test if they do not.
3. Its test runs off, on, off, on, and fails just when the pass is off.
4. It fails again in a fresh process, behind the earlier tests of its file.
5. If it depends on an order, it passes under more values of PYTHONHASHSEED.
6. No other test fails that passes without it.

A new file stands alone: it has no earlier tests and changes no existing one, so steps 4 and 6 leave it out.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..decide.failure import caused_failures
from ..engine.trials import TrialRunner, together
from ..model.addition import Addition
from ..model.enums import How
from ..model.outcome import Status
from ..model.trial import Trial, TrialRun
from .edited_suite import PROOF_SEED, EditedSuite, Session, experiment
from .other_tests import OtherTests
from .writer import written_for_now

_MORE_SEEDS = range(2, 7)  # two items of a set keep their order under all the seeds once in 64 times

Batch = Mapping[str, Addition]  # additions that are made at once, by the mutant that each is to catch


@dataclass
class ProofResult:
    """What came of the proof of a batch. Each of its mutants is either caught or has an objection."""

    caught: dict[str, How] = field(default_factory=dict)  # with how the test fails; `may_also_catch` can add others
    objections: dict[str, str] = field(default_factory=dict)

    def reject(self, objections: Mapping[str, str]) -> None:
        """Takes back the catches of these mutants, for these reasons."""
        self.objections |= objections
        self.caught = {mutant: how for mutant, how in self.caught.items() if mutant not in objections}

    def standing(self, batch: Batch) -> dict[str, Addition]:
        """Those of these proposed checks, by mutant, that have failed no step of their proof so far."""
        return {mutant: addition for mutant, addition in batch.items() if mutant not in self.objections}


class Prover:
    """Proves batches of additions to one suite."""

    def __init__(self, suite: EditedSuite, writes_new_files: bool) -> None:
        """With `writes_new_files`, a new file is proved where it will stand, under that folder's fixtures."""
        self.other_tests = OtherTests(suite)
        self._suite = suite
        self._writes_new_files = writes_new_files

    def prove(self, batch: Batch) -> ProofResult:
        """Tries whether each proposed check catches its mutant, holds with the pass on, and breaks no other test.

        The batch has the checks by mutant, and they are made at once. A new file must be alone in its batch.
        """
        result = self._prove_in_own_tests(batch)
        for seed in _MORE_SEEDS:
            result.reject(self._varying_under(seed, result.standing(batch)))
        if not self._suite.known.suite.runner.isolates_tests:
            standing = result.standing(batch)
            among_others = {mutant: addition for mutant, addition in standing.items() if not addition.is_new_file}
            result.reject(self.other_tests.objections(among_others))
        return result

    def _prove_in_own_tests(self, batch: Batch) -> ProofResult:
        """Tries whether each proposed check passes with the pass on and fails with its mutant, all in one session.

        Checks in existing files run in edited copies. A new file is written for the time of the proof, and runs alone.
        """

        async def work(trials: TrialRunner) -> ProofResult:
            return await _OwnTests(self._suite, batch, trials).prove()

        first = next(iter(batch.values()))
        if not first.is_new_file:
            return self._suite.run(batch.values(), work)
        with self._suite.scratch_folder() as folder:
            path = Path(first.file) if self._writes_new_files else folder / Path(first.file).name
            with written_for_now(first, path):
                return self._suite.run_alone(path, first.beside, work, PROOF_SEED)

    def _varying_under(self, seed: int, batch: Batch) -> dict[str, str]:
        """Rejects, with a reason for each mutant, the proposed checks whose tests fail under this PYTHONHASHSEED.

        Only those that assert on an order are run, since that may be the chance order of a set.
        """
        doubted = {mutant: addition for mutant, addition in batch.items() if addition.depends_on_order}
        if not doubted:
            return {}
        passes = self._suite.run(doubted.values(), partial(self._each_passes, doubted.values()), Session(seed=seed))
        failing = [mutant for mutant, has_passed in zip(doubted, passes, strict=True) if not has_passed]
        return dict.fromkeys(failing, "it depends on an order that varies")

    async def _each_passes(self, additions: Collection[Addition], trials: TrialRunner) -> list[bool]:
        """For each proposed check, whether the test that has it passes by itself with the pass on."""

        async def passes(addition: Addition) -> bool:
            cases = list(filter(trials.known.is_usable, self._suite.cases_of(addition, trials)))
            run = await trials.run(experiment(cases))
            return all(map(run.passes, cases))

        return await together(map(passes, additions))


class _ObjectionError(Exception):
    """An addition has failed a step of its proof. The message says how."""


class _OwnTests:
    """The steps of a batch's proof that run the edited tests and their neighbours. Each raises `_ObjectionError`."""

    def __init__(self, suite: EditedSuite, batch: Batch, trials: TrialRunner) -> None:
        """`batch` has the proposed checks (additions) by mutant, and `trials` runs the suite with them all made."""
        self._suite = suite
        self._batch = batch
        self._trials = trials
        self._runner = trials.suite.runner
        self._cases = {addition: suite.cases_of(addition, trials) for addition in batch.values()}
        self._functions = {addition: self._functions_running(addition) for addition in batch.values()}
        self._all_functions = set[str]().union(*self._functions.values())

    async def prove(self) -> ProofResult:
        """Runs the edited tests once with the pass on, and then tries whether each added check catches its mutant."""
        self._trials.progress.stage("Proving the additions", len(self._batch))
        tests = self._suite.with_neighbours(self._all_functions, self._trials)
        in_place = await self._trials.run(experiment(tests, fresh=True))
        result = ProofResult()

        async def prove_one(mutant: str, addition: Addition) -> None:
            """Enters the mutant's catch or its objection into the result."""
            try:
                self._check_passes(addition, self._answerable_for(addition, tests), in_place)
                self._check_nothing_is_out_of_reach(addition, in_place)
                result.caught[mutant] = await self._catch(addition, mutant)
                result.caught.update(await self._other_catches(addition))
            except _ObjectionError as objection:
                result.objections[mutant] = str(objection)
            self._trials.progress.advance()

        await together(prove_one(mutant, addition) for mutant, addition in self._batch.items())
        return result

    def _functions_running(self, addition: Addition) -> set[str]:
        """The test functions that may run an added check: its own, and those of the same name, which may inherit it."""
        if addition.is_new_file:
            return set(map(self._runner.function_of, self._cases[addition]))
        name_of = self._suite.edits.name_of
        functions = map(self._runner.function_of, self._trials.suite.collection.tests)
        namesakes = {function for function in functions if name_of(function) == name_of(addition.test)}
        return namesakes | {addition.test}

    def _answerable_for(self, addition: Addition, tests: Collection[str]) -> list[str]:
        """Those of the tests whose failure would be blamed on this added check, of the several that are tried at once.

        They are the ones that run it, and the unedited ones of its file, which any addition there may have broken. A
        test that also fails there with no check added is excused, unless it is itself one that gets a check.
        """
        excused = self._suite.unreliable.difference(*self._cases.values())
        file = self._runner.file_of(addition.test)
        answerable = []
        for test in tests:
            function = self._runner.function_of(test)
            is_neighbour = function not in self._all_functions and self._runner.file_of(test) == file
            if test not in excused and (function in self._functions[addition] or is_neighbour):
                answerable.append(test)
        return answerable

    def _check_passes(self, addition: Addition, tests: Collection[str], run: TrialRun) -> None:
        """Rejects an added check if one of the tests fails in this run with the pass on, or a new file's is skipped."""
        for test in filter(self._suite.known.is_usable, tests):
            outcome = run.outcome_of(test)
            if addition.is_new_file and not (outcome and outcome.status is Status.PASSED):
                cause = (outcome and outcome.message) or "it is skipped"
                raise _ObjectionError(f"it does not pass with the pass on: {cause}")
            if not run.passes(test):
                cause = f": {outcome.message}" if outcome and outcome.how is How.EXCEPTION else ""
                raise _ObjectionError(f"{test} then fails with the pass on{cause}")

    def _check_nothing_is_out_of_reach(self, addition: Addition, run: TrialRun) -> None:
        """Rejects an added check that a test may inherit which is skipped or not collected on this machine.

        On another machine that test would run the added lines, and nothing shows that they hold there.
        """
        if addition.adds_test or not self._suite.edits.tests_are_inherited:
            return
        suite = self._trials.suite
        importers = self._suite.edits.importers(addition.file)
        for file in suite.collection.files:
            if file.status is not Status.PASSED and suite.collection.paths.get(file.test) in importers:
                raise _ObjectionError(f"{file.test} may inherit it, and is not collected here")
        for test, outcome in run.outcomes.items():
            is_related = suite.path_of(test) in (addition.file, *importers)
            runs_it = is_related and self._runner.function_of(test) in self._functions[addition]
            if runs_it and outcome.status is Status.SKIPPED:
                raise _ObjectionError(f"{test} would run it too, and is skipped here")

    async def _catch(self, addition: Addition, mutant: str) -> How:
        """Proves that an added check catches the mutant, and says how its test fails, or raises `_ObjectionError`.

        The test runs with the mutant and without, twice over, and one selected case must fail just when the mutant is
        there. In an existing file it must then fail again behind the earlier tests.
        """
        cases = self._cases[addition]
        if not cases or mutant not in self._trials.suite.catalog.mutant_named:
            raise _ObjectionError(f"{addition.test} is not collected with it")
        counting = self._suite.cases_that_count(addition, self._trials)
        catchers: Collection[str] = list(filter(self._suite.known.is_usable, counting))
        for _ in range(2):
            catchers = failures = await self._failures(addition, catchers, experiment(cases, [mutant]))
            self._check_passes(addition, cases, await self._trials.run(experiment(cases)))
        if not addition.is_new_file:
            # In its place in the file, what an earlier test leaves behind could stand in for the pass.
            in_place = self._suite.with_neighbours([addition.test], self._trials)
            up_to_it = in_place[: in_place.index(cases[-1]) + 1]
            failures = await self._failures(addition, catchers, experiment(up_to_it, [mutant], fresh=True))
        return next(iter(failures.values()))

    async def _failures(self, addition: Addition, catchers: Collection[str], trial: Trial) -> dict[str, How]:
        """Runs a trial with one mutant, and gives those of the `catchers` that it fails, each with how.

        The `catchers` are the cases that have failed each time so far, and the added check is rejected if none is left.
        A check among existing tests must fail as an assertion. A new file may also show that the compiler itself fails
        on its input without the pass.
        """
        (mutant,) = trial.mutants
        run = await self._trials.run(trial)
        caused = caused_failures(run, mutant)
        failures = {}
        for test in filter(caused.__contains__, catchers):
            how = run.outcomes[test].how
            if how and (how is How.ASSERTION or addition.is_new_file):
                failures[test] = how
        if not failures:
            raise _ObjectionError("it does not fail each time with the pass off")
        return failures

    async def _other_catches(self, addition: Addition) -> dict[str, How]:
        """The further mutants that an added check is proved to catch, of those in its `may_also_catch`.

        To miss one of them is no reason to reject the check.
        """
        caught = {}
        for mutant in addition.may_also_catch:
            with suppress(_ObjectionError):
                caught[mutant] = await self._catch(addition, mutant)
        return caught
