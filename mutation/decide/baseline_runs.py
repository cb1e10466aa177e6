"""What the runs of a baseline add up to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..model.baseline import Baseline
from ..model.notes import Launched, Note, Opened, Sample
from ..model.outcome import Outcome, SideEffect
from ..model.result import Example
from ..model.suite import Suite
from ..model.trial import TrialRun, WatchLevel, is_test
from ..support.text import without_colours
from .noop import learn_noops

_CREDITED_TO_TESTS = ~(SideEffect.SHARES | SideEffect.SOURCE_READ_UNSEEN)  # of what happens at import

NoteOfTest = TypeVar("NoteOfTest", Sample, Launched, Opened)


def baseline_of(suite: Suite, runs: Sequence[TrialRun]) -> Baseline:
    """Joins the runs of a baseline into one. Where a test ran twice, the first of the runs counts."""
    collection = suite.collection
    ran: dict[str, Outcome] = {}
    for run in reversed(runs):
        ran.update(run.outcomes)
    outcomes = _credited_outcomes(ran, suite)
    watch_level = max((run.trial.watch_level for run in runs), default=WatchLevel.TEXT)
    files = collection.files
    if watch_level is WatchLevel.PLAIN:  # the suite's own collection had probes, and this one had none
        files = tuple(outcome for name, outcome in ran.items() if not is_test(name))
    notes = _lasting_notes(collection.notes, runs)
    lines = collection.lines.union(*(run.lines for run in runs))
    return Baseline(
        outcomes,
        files,
        notes,
        noops=learn_noops(suite.catalog, notes),
        examples=smallest(_examples(runs)),
        lines=lines,
        peak_memory=max((run.peak_memory for run in runs), default=0),
        opening=_opening(runs, collection.tests),
        in_sharing_files=_in_sharing_files(outcomes.values(), suite),
        watch_level=watch_level,
        programs=_programs(runs),
        opened=_opened(runs),
    )


def _credited_outcomes(ran: dict[str, Outcome], suite: Suite) -> dict[str, Outcome]:
    """The tests' outcomes in the suite's order, each credited with the work that was done for it beforehand."""
    at_import = [file for file in suite.collection.files if file.events or file.side_effects & _CREDITED_TO_TESTS]
    outcomes = {}
    for test in suite.collection.tests:
        if test in ran:
            outcome = _with_pool(ran[test], suite.pool_seconds)
            outcomes[test] = _with_imports(outcome, suite.runner.file_of(test), at_import)
    return outcomes


def _with_pool(outcome: Outcome, pool_seconds: float) -> Outcome:
    """Counts a pool of processes that an earlier test started as a shared fixture, which a trial must set up again."""
    if SideEffect.USES_CHILD in outcome.side_effects and SideEffect.SPAWNS not in outcome.side_effects:
        return replace(outcome, shared_seconds=outcome.shared_seconds + pool_seconds)
    return outcome


def _with_imports(outcome: Outcome, own_file: str, files: Sequence[Outcome]) -> Outcome:
    """Credits a test with what ran when its file, or a conftest above it, was imported."""
    for file in files:
        if file.test in ("", ".", own_file) or outcome.test.startswith(file.test + "/"):
            events = {name: outcome.events.get(name, 0) | bits for name, bits in file.events.items()}
            side_effects = outcome.side_effects | (file.side_effects & _CREDITED_TO_TESTS)
            outcome = replace(outcome, events={**outcome.events, **events}, side_effects=side_effects)
    return outcome


def _lasting_notes(of_collection: Iterable[Note], runs: Sequence[TrialRun]) -> tuple[Note, ...]:
    """The probes' notes that the baseline keeps, such as what each pass returned.

    Those that name a test by its position are left out, as that means nothing outside their run.
    """
    notes = list(of_collection)
    for run in runs:
        notes += run.notes
    return tuple(note for note in notes if not isinstance(note, Sample | Launched | Opened))


def _opening(runs: Sequence[TrialRun], suites_tests: tuple[str, ...]) -> tuple[str, ...]:
    """The tests of the first run, if that began the suite in a new process.

    A control that is the start of those tests has in effect run already, and needs no trial.
    """
    if runs and runs[0].trial.fresh and runs[0].tests[:1] == suites_tests[:1]:
        return runs[0].tests
    return ()


def _in_sharing_files(outcomes: Collection[Outcome], suite: Suite) -> frozenset[str]:
    """The tests of the files in which any test uses a fixed path or port.

    Whole files count, since a test that only reads what its neighbour wrote is not noticed.
    """
    file_of = suite.runner.file_of
    sharing = {file_of(outcome.test) for outcome in outcomes if SideEffect.SHARES in outcome.side_effects}
    return frozenset(outcome.test for outcome in outcomes if file_of(outcome.test) in sharing)


def _notes_of_tests(runs: Sequence[TrialRun], kind: type[NoteOfTest]) -> Iterator[tuple[str, NoteOfTest]]:
    """The notes of this kind, each with the test during which it was made."""
    for run in runs:
        for note in run.notes:
            if isinstance(note, kind) and note.position < len(run.tests):
                yield run.tests[note.position], note


def _programs(runs: Sequence[TrialRun]) -> dict[str, frozenset[str]]:
    """The programs that each test started."""
    programs: dict[str, frozenset[str]] = {}
    for test, launched in _notes_of_tests(runs, Launched):
        programs[test] = launched.programs.union(programs.get(test, ()))
    return programs


def _opened(runs: Sequence[TrialRun]) -> dict[str, list[Opened]]:
    """The data files that each test opened."""
    opened: dict[str, list[Opened]] = defaultdict(list)
    for test, note in _notes_of_tests(runs, Opened):
        opened[test].append(note)
    return dict(opened)


def _examples(runs: Sequence[TrialRun]) -> Iterator[tuple[str, Example]]:
    """Each sampled firing, with the name of its pass."""
    for test, sample in _notes_of_tests(runs, Sample):
        yield sample.pass_name, Example(test, without_colours(sample.before), without_colours(sample.after))


def smallest(examples: Iterable[tuple[str, Example]]) -> dict[str, Example]:
    """Chooses the shortest example for each pass, from pairs of a pass's name and an example."""

    def size(named: tuple[str, Example]) -> tuple[int, str]:
        _, example = named
        return len(example.before) + len(example.after), example.test

    return dict(sorted(examples, key=size, reverse=True))  # of two with one name, the later stays
