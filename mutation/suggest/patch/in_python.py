"""Proposes edits to pytest's tests: an assertion at the end of one, or a direct test of the pass beside it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from ...engine.trials import TrialRunner, together
from ...model.trial import Sent, TrialRun
from ...support.log import log
from ...support.text import some_of
from ..codegen import snake_case
from .capture import MOST_INPUTS, Capture, Captured
from .choose import Assertion, Chooser
from .close import Proposals
from .edited_suite import EditedSuite, Session, Target, experiment
from .edits import Edit
from .habits import habits_of
from .observe import Observed, statement
from .places import ExistingTest, NewTest, PythonFile
from .readings import Readings

Place = ExistingTest | NewTest
Observations = dict[tuple[str, int], Readings]  # by the test, and the time that it came to its end

_MOST_CASES = 3  # of one function, with the pass on and off
_MOST_FILES_READ = 80
_MOST_TESTS_LISTENED_TO, _SECONDS_OF_LISTENING = 60, 15.0
_SEED = 1  # not the proof's, so that the order of a set does not get pinned


class PythonProposer:
    def __init__(self, suite: EditedSuite, targets: Sequence[Target]) -> None:
        self.unreliable: set[str] = set()
        self._suite = suite
        self._file = cache(_read)
        nearest = (suite.file_of(test) for target in targets for test in target.tests)
        paths = dict.fromkeys([*nearest, *map(suite.file_of, suite.cases)])
        files = islice(filter(None, map(self._file, paths)), _MOST_FILES_READ)
        self._habits = habits_of(file.tree for file in files)
        self._last_resorts: dict[str, list[Edit]] = defaultdict(list)
        self._looked_at: set[str] = set()
        self._is_rebuilt: dict[str, bool] = {}

    def kinds(self) -> Iterable[Callable[[Sequence[Target]], Proposals]]:
        return (
            self._assertions,
            self._direct_tests,
            lambda targets: {t.mutant: self._last_resorts[t.mutant] for t in targets},
        )

    def why_none(self, target: Target) -> str:
        reason = (
            "no existing test can see it: at the end of the cheapest ones, nothing steady differs"
            if target.mutant in self._looked_at
            else "no test in which it fires is a function of the project that a line can be added to"
        )
        if target.mutant not in self._is_rebuilt:
            return reason
        if self._is_rebuilt[target.mutant]:
            return f"{reason}, nor in a direct test of its smallest inputs"
        return f"{reason}, and none of its inputs is short and can be rebuilt for a direct test"

    def _assertions(self, targets: Sequence[Target]) -> Proposals:
        tried = {}
        for target in targets:
            cheapest = self._suite.cheapest(target.tests)
            found = ((self._existing(function), cases[:_MOST_CASES]) for function, cases in cheapest.items())
            tried[target] = {place: cases for place, cases in found if place}
        self._looked_at = {target.mutant for target in tried if tried[target]}
        return self._propose(tried)

    def _existing(self, function: str) -> Place | None:
        file = self._file(self._suite.file_of(function))
        if file is None or self._suite.related.is_used_as_helper(file.path, function.rpartition("::")[2]):
            return None
        return ExistingTest.find(file, function)

    def _direct_tests(self, targets: Sequence[Target]) -> Proposals:
        """No direct test can show that a pass stands in a pipeline, nor does the listener know of a mutant's firing."""
        whole = [target for target in targets if target.mutant == target.pass_.name]
        tests = {test for target in whole for test in self._listened_to(target)}
        if not tests:
            return {}
        files = tuple(filter(None, map(self._suite.file_of, tests)))
        captured = self._suite.run([], partial(self._capture, whole, tests), Session(seed=_SEED, also=files))
        tried: dict[Target, dict[Place, list[str]]] = {}
        for target in whole:
            drafts = list(self._drafts(target, captured[target.mutant]))
            tried[target] = {draft: [draft.id] for draft in drafts}
            self._is_rebuilt[target.mutant] = bool(drafts)
        return self._propose(tried)

    def _listened_to(self, target: Target) -> Iterable[str]:
        seconds = 0.0
        for test in islice((t for t in target.tests if self._file(self._suite.file_of(t))), _MOST_TESTS_LISTENED_TO):
            yield test
            if (seconds := seconds + self._suite.known.baseline.cost([test])) > _SECONDS_OF_LISTENING:
                return

    async def _capture(
        self, targets: Sequence[Target], wanted: set[str], runner: TrialRunner
    ) -> dict[str, dict[Captured, str]]:
        """Each with the test that it comes from."""
        runner.progress.stage("Capturing the inputs on which it fires")
        tests = [test for test in runner.suite.collection.tests if test in wanted]
        listener = Capture([str(self._suite.file_of(test)) for test in tests], self._habits.parsers)
        names = frozenset(target.mutant for target in targets)
        run = await runner.run(replace(experiment(tests), watch=True, capture=names, listener=listener))
        captured: dict[str, dict[Captured, str]] = {name: {} for name in names}
        for note in run.notes:
            if isinstance(note, Sent) and isinstance(note.content, Captured):
                captured[note.content.pass_name].setdefault(note.content, tests[note.position])
        return captured

    def _drafts(self, target: Target, captured: Mapping[Captured, str]) -> Iterable[NewTest]:
        by_distance: dict[int, list[Captured]] = defaultdict(list)
        for found in sorted(captured, key=lambda found: (found.distance, found.size)):
            by_distance[found.distance].append(found)
        for number, found in enumerate(found for smallest in by_distance.values() for found in smallest[:MOST_INPUTS]):
            file = self._file(self._suite.file_of(captured[found]))
            assert file
            name = file.new_name(f"test_{snake_case(target.mutant)}_rewrites_its_input")
            test = f"{self._suite.known.suite.runner.file_of(captured[found])}::{name}"
            draft = NewTest(file, f"{test}_draft_{number}", found.imports, found.given, found.call, test)
            with suppress(SyntaxError):  # one that does not compile would take all the file's tests with it
                compile(draft.ending_with(["pass"], ()).insertions[0].text, name, "exec")
                yield draft

    def _propose(self, tried: Mapping[Target, Mapping[Place, Sequence[str]]]) -> Proposals:
        """For each mutant, `tried` has the tests to look into, and their cases in which it fires."""
        places = {place.id: place for target in tried for place in tried[target]}
        edits = [place.ending_with([self._observer(place)], place.dropped) for place in places.values()]
        return self._suite.run(edits, partial(self._compare, tried, places), Session(seed=_SEED)) if edits else {}

    def _observer(self, place: Place) -> str:
        habits, pipelines = self._habits, self._suite.known.suite.config.pipelines
        return statement(
            place.id,
            calls=place.calls,
            attributes=habits.attributes,
            methods=habits.methods,
            pipelines=pipelines if isinstance(place, ExistingTest) else (),
        )

    async def _compare(
        self, tried: Mapping[Target, Mapping[Place, Sequence[str]]], places: Mapping[str, Place], runner: TrialRunner
    ) -> Proposals:
        runner.progress.stage("Comparing what the tests hold", len(tried))
        # Forwards and backwards, so that whatever counts from one test to the next gives itself away.
        near = self._suite.with_neighbours(places, runner)
        forwards, backwards = await together(runner.run(experiment(tests)) for tests in (near, near[::-1]))
        self.unreliable.update(test for test in forwards.tests if not forwards.passes(test))
        elsewhere, collected = [*_observed(forwards).items(), *_observed(backwards).items()], set(near)

        async def edits_for(target: Target) -> list[Edit]:
            chooser = Chooser(target.pass_.name, target.source)
            found: list[tuple[Assertion, Place]] = []
            for place, cases in tried[target].items():
                if known := [case for case in cases if case in collected]:
                    on = _observed(await runner.run(experiment(known)))
                    off = _observed(await runner.run(experiment(known, [target.mutant]))) if on else {}
                    others = (readings for (test, _), readings in elsewhere if _is_case(test, place, runner))
                    pairs = [(on[key], off[key]) for key in on if key in off]
                    found += [(a, place) for a in chooser.assertions(pairs, [*on.values(), *others])]
            runner.progress.advance()
            return self._best(target, found)

        return dict(zip((target.mutant for target in tried), await together(map(edits_for, tried)), strict=True))

    def _best(self, target: Target, found: list[tuple[Assertion, Place]]) -> list[Edit]:
        edits: list[Edit] = []
        for assertion, place in sorted(found, key=lambda pair: pair[0].rank[0] + pair[1].burden):
            edit = place.finished().ending_with(assertion.statements, assertion.names)
            makes_call = edit.adds_test or assertion.makes_call
            edit = replace(edit, depends_on_order=assertion.depends_on_order, makes_call=makes_call)
            (self._last_resorts[target.mutant] if assertion.is_last_resort else edits).append(edit)
        log.info("could assert for %s: %s", target.mutant, some_of([edit.check for edit in edits]))
        return edits


def _read(path: str | None) -> PythonFile | None:
    with suppress(OSError, SyntaxError, ValueError):
        return PythonFile(path, Path(path).read_bytes()) if path and path.endswith(".py") else None
    return None


def _is_case(test: str, place: Place, runner: TrialRunner) -> bool:
    return runner.suite.runner.function_of(test) == place.id


def _observed(run: TrialRun) -> Observations:
    observations: Observations = defaultdict(dict)
    for note in run.notes:
        if isinstance(note, Sent) and isinstance(note.content, Observed) and note.position < len(run.tests):
            observations[run.tests[note.position], note.content.time] |= note.content.readings
    return dict(observations)
