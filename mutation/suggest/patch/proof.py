"""Proves that edited tests catch their mutants, and that the edits hold in every test that runs them."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from ...decide.failure import caused_failures
from ...engine.trials import TrialRunner, together
from ...model.enums import How
from ...model.trial import Status, TrialRun
from .edited_suite import EditedSuite, Session, experiment
from .edits import Edit

_MORE_SEEDS = range(2, 7)  # two items of a set keep their order under all the seeds once in 64 times


def objections(suite: EditedSuite, edits: Mapping[str, Edit], unreliable: Collection[str]) -> dict[str, str]:
    """By mutant, with all the edits made. The `unreliable` tests fail among their neighbours with no edit."""
    found = suite.run(edits.values(), partial(_prove, suite, edits, unreliable))
    for seed in _MORE_SEEDS:
        if doubted := {mutant: edit for mutant, edit in edits.items() if edit.depends_on_order and mutant not in found}:
            found |= suite.run(doubted.values(), partial(_unsteady, doubted), Session(seed=seed))
    return found


async def _prove(
    suite: EditedSuite, edits: Mapping[str, Edit], unreliable: Collection[str], runner: TrialRunner
) -> dict[str, str]:
    runner.progress.stage("Proving the additions", len(edits))
    functions = {function for edit in edits.values() for function in _namesakes(edit, runner)}
    tests = suite.with_neighbours(functions, runner)
    in_place = await runner.run(experiment(tests, fresh=True))
    excused = set(unreliable).difference(*(_cases(edit, runner) for edit in edits.values()))
    broken = [
        test for test in filter(suite.known.is_usable, tests) if test not in excused and not in_place.passes(test)
    ]

    async def objection(mutant: str) -> str | None:
        found = _breakage(edits, mutant, broken, in_place, runner)
        found = found or _out_of_reach(suite, edits[mutant], in_place, runner)
        found = found or await _off_on(suite, edits[mutant], mutant, runner)
        runner.progress.advance()
        return found

    answers = await together(map(objection, edits))
    return {mutant: answer for mutant, answer in zip(edits, answers, strict=True) if answer}


def _namesakes(edit: Edit, runner: TrialRunner) -> set[str]:
    """The edited function, and those of its name in the related files, which may inherit or import it."""
    name = edit.test.rpartition("::")[2]
    functions = map(runner.suite.runner.function_of, runner.suite.collection.tests)
    return {edit.test, *(function for function in functions if function.rpartition("::")[2] == name)}


def _breakage(
    edits: Mapping[str, Edit], mutant: str, broken: Collection[str], run: TrialRun, runner: TrialRunner
) -> str | None:
    """An edited test that fails is its own edit's fault. Any edit of the file may be the cause for another."""
    kind = runner.suite.runner
    edited = {function for edit in edits.values() for function in _namesakes(edit, runner)}
    own = _namesakes(edits[mutant], runner)
    for test in broken:
        function = kind.function_of(test)
        if function in own or (function not in edited and kind.file_of(test) == kind.file_of(edits[mutant].test)):
            outcome = run.outcome_of(test)
            cause = f": {outcome.message}" if outcome and outcome.how is How.EXCEPTION else ""
            return f"{test} then fails with the pass on{cause}"
    return None


def _out_of_reach(suite: EditedSuite, edit: Edit, run: TrialRun, runner: TrialRunner) -> str | None:
    """A test that cannot run here may run the added lines on another machine, and nothing shows that they hold."""
    if edit.adds_test or not runner.suite.runner.runs_python_tests:
        return None
    collection, importers = runner.suite.collection, suite.related.importers(edit.file)
    for file in collection.files:
        if file.status is not Status.PASSED and collection.paths.get(file.test) in importers:
            return f"{file.test} may inherit it, and is not collected here"
    own = _namesakes(edit, runner)
    for test, outcome in run.outcomes.items():
        is_related = runner.suite.path_of(test) in (edit.file, *importers)
        if outcome.status is Status.SKIPPED and is_related and runner.suite.runner.function_of(test) in own:
            return f"{test} would run it too, and is skipped here"
    return None


async def _off_on(suite: EditedSuite, edit: Edit, mutant: str, runner: TrialRunner) -> str | None:
    cases = _cases(edit, runner)
    if not cases or mutant not in runner.suite.catalog.mutant_named:
        return f"{edit.test} is not collected with it"
    off, on = experiment(cases, [mutant]), experiment(cases)
    # In its place, what an earlier test leaves behind could stand in for the pass.
    in_place = suite.with_neighbours([edit.test], runner)
    off_in_place = experiment(in_place[: in_place.index(cases[-1]) + 1], [mutant], fresh=True)
    catchers = set(filter(suite.known.is_usable, suite.cases_that_count(edit, runner)))
    for trial in (off, on, off, on, off_in_place):
        run = await runner.run(trial)
        if trial is on and (failed := _failure(run, filter(suite.known.is_usable, cases))):
            return f"{failed} then fails with the pass on"
        if trial is not on:
            catchers &= {test for test in caused_failures(run, mutant) if run.outcomes[test].how is How.ASSERTION}
        if not catchers:
            return "it does not fail each time with the pass off"
    return None


async def _unsteady(edits: Mapping[str, Edit], runner: TrialRunner) -> dict[str, str]:
    usable = {mutant: list(filter(runner.known.is_usable, _cases(edit, runner))) for mutant, edit in edits.items()}
    runs = await together(runner.run(experiment(cases)) for cases in usable.values())
    unsteady = (mutant for mutant, run in zip(usable, runs, strict=True) if _failure(run, usable[mutant]))
    return dict.fromkeys(unsteady, "it depends on an order that varies")


def _cases(edit: Edit, runner: TrialRunner) -> list[str]:
    return [test for test in runner.suite.collection.tests if runner.suite.runner.function_of(test) == edit.test]


def _failure(run: TrialRun, tests: Iterable[str]) -> str | None:
    return next((test for test in tests if not run.passes(test)), None)
