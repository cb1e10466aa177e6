"""Proposes an assertion at the end of a Python test, or a direct test of the pass beside it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Self

from ...engine.trials import TrialRunner, together
from ...model.addition import Addition
from ...model.trial import Sent, TrialRun
from ...runners.edits import Edits
from ...runners.pytest.edits.places import ExistingTest, NewTest, PythonFile, read_python_file
from ...support.log import log
from ...support.text import some_of
from ...support.words import snake_case
from ..edited_suite import PROPOSAL_SEED, Session, experiment
from ..gaps import Target
from ..in_test_process.capture import MOST_INPUTS, Capture, Captured
from ..in_test_process.observe import Observed, call_of_observe
from ..in_test_process.readings import Readings
from .assertions import Assertion, Chooser
from .habits import Habits, habits_of
from .proposer import Proposals, Proposer, Request, Round

Place = ExistingTest | NewTest
Observations = dict[tuple[str, int], Readings]  # by the test, and how often it had come to its end

_MOST_CASES = 3  # of one function, that run with the pass on and off
_MOST_FILES_READ = 80  # for the habits
_MOST_TESTS_TO_CAPTURE_IN = 60
_SECONDS_OF_CAPTURING = 15.0


@dataclass(frozen=True)
class _Candidate:
    """A test that may be able to hold an assertion on one mutant."""

    place: Place  # where the assertion would go
    observed: Place  # the same while it is looked into, when a new test has a draft's name
    cases: Sequence[str]  # in which the mutant fires

    @property
    def burden(self) -> float:
        """How much more there is to read if the assertion goes here, on the scale of an assertion's `cost`."""
        return math.log2(self.place.size) if isinstance(self.place, NewTest) else 0.0


class PythonCheckProposer(Proposer):
    """Compares what tests hold at their ends, with each mutant and without, and asserts on what differs."""

    def __init__(self, request: Request, edits: Edits[ExistingTest]) -> None:
        self._suite = request.suite
        self._edits = edits
        self._targets = {target.mutant: target for target in request.targets}
        self.mutants = list(self._targets)
        self._read = cache(read_python_file)
        self._habits = self._find_habits()
        self._last_resorts: dict[str, list[Addition]] = defaultdict(list)
        self._has_existing_test: dict[str, bool] = {}  # that was looked into, by mutant
        self._has_direct_test: dict[str, bool] = {}  # likewise, for the mutants whose inputs were captured

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One for all the targets, if the runner's tests are Python functions."""
        edits = request.suite.edits.with_places(ExistingTest)
        if edits and request.targets:
            yield cls(request, edits)

    def rounds(self) -> Sequence[Round]:
        """An assertion in an existing test, a direct test, and last the brittle assertions that both held back."""
        return self._in_existing_tests, self._in_direct_tests, self._held_back

    def why_none(self, mutant: str) -> str:
        """What stood in the way of an assertion in an existing test, and of a direct test if one was tried."""
        if self._has_existing_test.get(mutant):
            reason = "no existing test can see it: at the end of the cheapest ones, nothing steady differs"
        else:
            reason = "no test in which it fires is a function of the project that a line can be added to"
        if mutant not in self._has_direct_test:
            return reason
        if self._has_direct_test[mutant]:
            return f"{reason}, nor in a direct test of its smallest inputs"
        return f"{reason}, and none of its inputs is short and can be rebuilt for a direct test"

    def _file_of(self, test: str) -> PythonFile | None:
        """The test's parsed file, if that can be edited."""
        path = self._suite.editable_file_of(test)
        return self._read(path) if path else None

    def _find_habits(self) -> Habits:
        """The habits of the first few test files, starting with those in which the mutants fire."""
        firing = [test for target in self._targets.values() for test in target.tests]
        paths = dict.fromkeys(map(self._suite.editable_file_of, [*firing, *self._suite.cases]))
        files = filter(None, map(self._read, filter(None, paths)))
        return habits_of(file.tree for file in islice(files, _MOST_FILES_READ))

    # The rounds

    def _in_existing_tests(self, mutants: Sequence[str]) -> Proposals:
        """Proposes assertions at the ends of the cheapest tests in which each mutant fires."""
        candidates = {}
        for mutant in mutants:
            candidates[mutant] = list(self._existing_tests(self._targets[mutant]))
            self._has_existing_test[mutant] = bool(candidates[mutant])
        return self._propose(candidates)

    def _existing_tests(self, target: Target) -> Iterator[_Candidate]:
        for function, cases in self._suite.cheapest(target.tests).items():
            file = self._suite.editable_file_of(function)
            assert file  # `cheapest` chooses no other
            for place in self._edits.places_in(file, function):
                yield _Candidate(place, place, cases[:_MOST_CASES])

    def _in_direct_tests(self, mutants: Sequence[str]) -> Proposals:
        """Proposes new tests that call the pass on the smallest inputs on which it fired.

        That only serves a mutant which is the whole pass. No direct test can show that a pass stands in a pipeline,
        and the capture does not know when a guard would have made a difference.
        """
        passes = [mutant for mutant in mutants if mutant == self._targets[mutant].pass_.name]
        tests = {test for name in passes for test in self._tests_to_capture_in(self._targets[name])}
        if not tests:
            return {}
        files = tuple(filter(None, map(self._suite.editable_file_of, tests)))
        captured = self._suite.run([], partial(self._capture, passes, tests), Session(seed=PROPOSAL_SEED, also=files))
        candidates = {}
        for name in passes:
            candidates[name] = list(self._direct_tests(name, captured[name]))
            self._has_direct_test[name] = bool(candidates[name])
        return self._propose(candidates)

    def _tests_to_capture_in(self, target: Target) -> Iterator[str]:
        """The target's cheapest tests in editable files, up to a number and a time."""
        seconds = 0.0
        for test in islice(filter(self._file_of, target.tests), _MOST_TESTS_TO_CAPTURE_IN):
            yield test
            seconds += self._suite.known.baseline.cost([test])
            if seconds > _SECONDS_OF_CAPTURING:
                return

    async def _capture(
        self, passes: Sequence[str], wanted: set[str], trials: TrialRunner
    ) -> dict[str, dict[Captured, str]]:
        """Runs the wanted tests, and gives for each pass the calls in which it fired, each with its first test."""
        trials.progress.stage("Capturing the inputs on which it fires")
        tests = [test for test in trials.suite.collection.tests if test in wanted]
        listener = Capture([str(self._suite.editable_file_of(test)) for test in tests], self._habits.parsers)
        run = await trials.run(replace(experiment(tests), watch=True, capture=frozenset(passes), listener=listener))
        captured: dict[str, dict[Captured, str]] = {name: {} for name in passes}
        for note in run.notes:
            if isinstance(note, Sent) and isinstance(note.content, Captured):
                captured[note.content.pass_name].setdefault(note.content, tests[note.position])
        return captured

    def _direct_tests(self, pass_name: str, captured: Mapping[Captured, str]) -> Iterator[_Candidate]:
        """A new test for each of the smallest captured calls, in the file of the test that it comes from."""
        for number, call in enumerate(_smallest(captured)):
            file = self._file_of(captured[call])
            assert file  # the capture ran in no other
            test_id = NewTest.free_id(file, captured[call], f"test_{snake_case(pass_name)}_rewrites_its_input")
            test = NewTest(file, test_id, call.imports, call.given, call.call)
            draft = test.as_draft(number)
            if draft.compiles():
                yield _Candidate(test, draft, [draft.id])

    def _held_back(self, mutants: Sequence[str]) -> Proposals:
        return {mutant: self._last_resorts[mutant] for mutant in mutants}

    # Looking into tests

    def _propose(self, candidates: Mapping[str, Sequence[_Candidate]]) -> Proposals:
        """Finds the assertions for each mutant's candidates, in a session where each ends with a call of `observe`."""
        places = {each.observed.id: each.observed for found in candidates.values() for each in found}
        if not places:
            return {}
        observing = [self._observing(place) for place in places.values()]
        return self._suite.run(observing, partial(self._compare, candidates, list(places)), Session(seed=PROPOSAL_SEED))

    def _observing(self, place: Place) -> Addition:
        """The addition that makes a test send back what it holds at its end."""
        statement = call_of_observe(
            place.id,
            calls=place.inner_calls,
            attributes=self._habits.attributes,
            methods=self._habits.methods,
            pipelines=self._suite.known.suite.config.pipelines if isinstance(place, ExistingTest) else (),
        )
        return place.ending_with([statement], place.dropped_results)

    async def _compare(
        self, candidates: Mapping[str, Sequence[_Candidate]], functions: Sequence[str], trials: TrialRunner
    ) -> Proposals:
        """Runs the observed functions among their neighbours, and then each mutant's candidates with it and without.

        The first runs go forwards and backwards, so that whatever counts from one test to the next gives itself away.
        """
        trials.progress.stage("Comparing what the tests hold", len(candidates))
        tests = self._suite.with_neighbours(set(functions), trials)
        forwards, backwards = await together(trials.run(experiment(order)) for order in (tests, tests[::-1]))
        self._suite.unreliable.update(test for test in forwards.tests if not forwards.passes(test))
        among_neighbours: dict[str, list[Readings]] = defaultdict(list)
        for run in (forwards, backwards):
            for (test, _), readings in _observed(run).items():
                among_neighbours[trials.suite.runner.function_of(test)].append(readings)

        async def additions_for(mutant: str) -> list[Addition]:
            """The mutant's additions, from all its candidates."""
            target = self._targets[mutant]
            found = []
            for candidate in candidates[mutant]:
                cases = [case for case in candidate.cases if case in tests]
                for assertion in await _assertions(target, cases, among_neighbours[candidate.observed.id], trials):
                    found.append((assertion, candidate))
            trials.progress.advance()
            return self._best_first(mutant, found)

        return dict(zip(candidates, await together(map(additions_for, candidates)), strict=True))

    def _best_first(self, mutant: str, found: Iterable[tuple[Assertion, _Candidate]]) -> list[Addition]:
        """Writes assertions as additions, the easiest to read first, and holds the last resorts back."""
        additions = []
        for assertion, candidate in sorted(found, key=lambda pair: pair[0].cost + pair[1].burden):
            addition = candidate.place.ending_with(assertion.statements, assertion.names)
            makes_call = addition.adds_test or assertion.makes_call
            addition = replace(addition, depends_on_order=assertion.depends_on_order, makes_call=makes_call)
            if assertion.is_last_resort:
                self._last_resorts[mutant].append(addition)
            else:
                additions.append(addition)
        log.info("could assert for %s: %s", mutant, some_of([addition.check for addition in additions]))
        return additions


def _smallest(captured: Iterable[Captured]) -> list[Captured]:
    """The few smallest calls at each distance from the pass, the nearest first."""
    by_distance: dict[int, list[Captured]] = defaultdict(list)
    for call in sorted(captured, key=lambda call: (call.distance, call.size)):
        by_distance[call.distance].append(call)
    return [call for calls in by_distance.values() for call in calls[:MOST_INPUTS]]


async def _assertions(
    target: Target, cases: Sequence[str], elsewhere: Sequence[Readings], trials: TrialRunner
) -> list[Assertion]:
    """Runs one function's cases with the mutant and without, and gives the assertions that tell the two apart.

    Each also holds for the readings from `elsewhere`, which are the function's in other runs with the pass on.
    """
    on = _observed(await trials.run(experiment(cases))) if cases else {}
    if not on:
        return []
    off = _observed(await trials.run(experiment(cases, [target.mutant])))
    pairs = [(on[key], off[key]) for key in on if key in off]
    return Chooser(target.pass_.name, target.source).assertions(pairs, [*on.values(), *elsewhere])


def _observed(run: TrialRun) -> Observations:
    """Puts together the readings that `observe` sent during a run."""
    observations: Observations = defaultdict(dict)
    for note in run.notes:
        if isinstance(note, Sent) and isinstance(note.content, Observed) and note.position < len(run.tests):
            observations[run.tests[note.position], note.content.time] |= note.content.readings
    return dict(observations)
