"""Proposes an assertion at the end of a Python test, or a direct test of the pass beside it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Self

from ...decide.ir_comparison import inputs_treated_differently, recording_trial, work_in
from ...engine.trials import TrialRunner, together
from ...model.addition import Addition
from ...model.notes import Sent
from ...model.trial import TrialRun
from ...runners.edits import Edits
from ...runners.pytest.edits.places import ExistingTest, NewTest, PythonFile, read_python_file
from ...support.log import log
from ...support.text import some_of
from ..edited_suite import PROPOSAL_SEED, Session, experiment
from ..gaps import Target
from ..in_test_process.capture import MOST_INPUTS, Capture, Captured
from ..in_test_process.observe import Observed, call_of_observe
from ..in_test_process.readings import Readings
from .assertions import Assertion, Chooser, Form
from .drafts import direct_test_name
from .habits import Habits, habits_of
from .proposer import Proposals, Proposer, Request, Round

Place = ExistingTest | NewTest
Observations = dict[tuple[str, int], Readings]  # by the test, and how often it had come to its end
Calls = dict[Captured, str]  # each with the first test in which it was seen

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
        """The penalty for an assertion that needs a whole new test, which grows with that test's size.

        It is added to the assertion's `cost` to choose the proposal that is easiest to read.
        """
        return math.log2(self.place.size) if isinstance(self.place, NewTest) else 0.0


class PythonCheckProposer(Proposer):
    """Compares what tests hold at their ends, with each mutant and without, and asserts on what differs."""

    def __init__(self, request: Request, edits: Edits[ExistingTest]) -> None:
        """`request` has the missed mutants to catch, and `edits` finds where a line can be added to a test."""
        self._suite = request.suite
        self._edits = edits
        self._targets = {target.mutant: target for target in request.targets}
        self.mutants = list(self._targets)
        self._read = cache(read_python_file)
        self._habits = self._find_habits()
        self._last_resorts: dict[str, list[tuple[Form, Addition]]] = defaultdict(list)
        self._has_existing_test: dict[str, bool] = {}  # by mutant, whether it had a test to add a line to
        self._has_direct_test: dict[str, bool] = {}  # by mutant, whether an input could be rebuilt, if that was tried

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One proposer for all the missed mutants, if there are any and the runner's tests are Python functions."""
        edits = request.suite.edits.with_places(ExistingTest)
        if edits and request.targets:
            yield cls(request, edits)

    def rounds(self) -> Sequence[Round]:
        """What to try, in order: an assertion in an existing test, a new test that calls the pass, a brittle check."""
        return self._in_existing_tests, self._in_direct_tests, self._held_back

    def why_none(self, mutant: str) -> str:
        """Why no assertion was proposed for the mutant in an existing test, nor in a new one if that was tried."""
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
        """The attributes, methods and parsers that the project's tests use, which an added line may then use too.

        Only the first few test files are read, starting with those in which the mutants fire.
        """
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
        """Where an assertion on a missed mutant could go: the ends of the cheapest tests in which it fires."""
        for function, cases in self._suite.cheapest(target.tests).items():
            file = self._suite.editable_file_of(function)
            assert file  # `cheapest` chooses no other
            for place in self._edits.places_in(file, function):
                yield _Candidate(place, place, cases[:_MOST_CASES])

    def _in_direct_tests(self, mutants: Sequence[str]) -> Proposals:
        """Proposes new tests that call the pass on the smallest inputs on which it fired.

        For a mutant inside the pass, they are the inputs of which it makes something else. No such test can show that a
        pass stands in a pipeline.
        """
        targets = [self._targets[mutant] for mutant in mutants]
        direct = [target for target in targets if target.is_inside or target.mutant == target.pass_.name]
        tests_of = {target: set(self._tests_to_capture_in(target)) for target in direct}
        tests = set[str]().union(*tests_of.values())
        if not tests:
            return {}
        files = tuple(filter(None, map(self._suite.editable_file_of, tests)))
        captured = self._suite.run([], partial(self._capture, tests_of), Session(seed=PROPOSAL_SEED, also=files))
        candidates = {}
        for target in direct:
            name = target.mutant
            candidates[name] = list(self._direct_tests(name, captured.get(name, {})))
            self._has_direct_test[name] = bool(candidates[name])
        return self._propose(candidates)

    def _tests_to_capture_in(self, target: Target) -> Iterator[str]:
        """The tests to run to record inputs on which a missed pass fires: the cheapest, up to a number and a time.

        Their files must be editable, since a new test goes into the file that its input came from.
        """
        seconds = 0.0
        for test in islice(filter(self._file_of, target.tests), _MOST_TESTS_TO_CAPTURE_IN):
            yield test
            seconds += self._suite.known.baseline.cost([test])
            if seconds > _SECONDS_OF_CAPTURING:
                return

    async def _capture(self, tests_of: Mapping[Target, set[str]], trials: TrialRunner) -> dict[str, Calls]:
        """Runs each mutant's tests, and gives by mutant the calls in which it matters, as source for a new test."""
        trials.progress.stage("Capturing the inputs on which it fires")
        whole = [target for target in tests_of if not target.is_inside]
        inside = [target for target in tests_of if target.is_inside]
        tests = set[str]().union(*(tests_of[target] for target in whole))
        captured = await self._calls_in(tests, [target.mutant for target in whole], trials)
        found = await together(self._calls_that_differ(target, tests_of[target], trials) for target in inside)
        return captured | {target.mutant: calls for target, calls in zip(inside, found, strict=True)}

    async def _calls_that_differ(self, target: Target, tests: set[str], trials: TrialRunner) -> Calls:
        """The calls of a pass in these tests that leave another IR with a mutant inside it."""
        name = target.pass_.name
        in_order = tuple(test for test in trials.suite.collection.tests if test in tests)
        recordings = (recording_trial(in_order, frozenset([name]), mutants) for mutants in ([], [target.mutant]))
        runs = await together(map(trials.run, recordings))
        usual, mutated = (work_in([run], trials.known) for run in runs)
        inputs = {test: inputs_treated_differently(usual[test], mutated[test]) for test in usual if test in mutated}
        differing = {test for test in inputs if inputs[test]} or tests
        digests = set[str]().union(*inputs.values())
        captured = await self._calls_in(differing, [name], trials, digests)
        if not captured[name]:  # it only fires on them with the mutant, as where that drops a guard
            captured = await self._calls_in(differing, [name], trials, digests, [target.mutant])
        return captured[name]

    async def _calls_in(
        self,
        wanted: set[str],
        passes: Sequence[str],
        trials: TrialRunner,
        inputs: Collection[str] = (),
        mutants: Sequence[str] = (),
    ) -> dict[str, Calls]:
        """Runs the wanted tests with the `mutants`, and gives for each pass the calls in which it fired.

        If there are `inputs`, only calls on IRs with those digests count.
        """
        captured: dict[str, Calls] = {name: {} for name in passes}
        tests = [test for test in trials.suite.collection.tests if test in wanted]
        if not tests:
            return captured
        listener = Capture([str(self._suite.editable_file_of(test)) for test in tests], self._habits.parsers, inputs)
        trial = replace(experiment(tests, mutants), watch=True, capture=frozenset(passes), listener=listener)
        for note in (await trials.run(trial)).notes:
            if isinstance(note, Sent) and isinstance(note.content, Captured):
                captured[note.content.pass_name].setdefault(note.content, tests[note.position])
        return captured

    def _direct_tests(self, mutant: str, captured: Calls) -> Iterator[_Candidate]:
        """New tests, as yet without assertions, that each repeat one of the smallest calls in which the pass fired.

        `captured` has those calls, each with the test that made it, in whose file the new one goes.
        """
        for number, call in enumerate(_smallest(captured)):
            file = self._file_of(captured[call])
            assert file  # the capture ran in no other
            test_id = NewTest.free_id(file, captured[call], direct_test_name(mutant))
            test = NewTest(file, test_id, call.imports, call.given, call.call)
            draft = test.as_draft(number)
            if draft.compiles():
                yield _Candidate(test, draft, [draft.id])

    def _held_back(self, mutants: Sequence[str]) -> Proposals:
        """Proposes the brittle assertions that the earlier rounds kept back, now that nothing better has held."""
        proposals = {}
        for mutant in mutants:
            lengths_last = sorted(self._last_resorts[mutant], key=lambda kept: kept[0] is Form.TEXT_LENGTH)
            proposals[mutant] = [addition for _, addition in lengths_last]
        return proposals

    # Looking into tests

    def _propose(self, candidates: Mapping[str, Sequence[_Candidate]]) -> Proposals:
        """Finds assertions that would catch each mutant, at the ends of the tests that are its candidates.

        The tests run with a call of `observe` added at their ends, which reports the values that they hold there.
        """
        places = {each.observed.id: each.observed for found in candidates.values() for each in found}
        if not places:
            return {}
        observing = [self._observing(place) for place in places.values()]
        return self._suite.run(observing, partial(self._compare, candidates, list(places)), Session(seed=PROPOSAL_SEED))

    def _observing(self, place: Place) -> Addition:
        """The temporary edit that ends a test with a call of `observe`, which reports the values that it holds."""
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
        """Runs each mutant's candidate tests with it and without, and proposes assertions on the values that differ.

        `functions` are all those tests, edited to report what they hold at their ends. They first run among the other
        tests of their files, forwards and backwards, so that a value which depends on earlier tests is not asserted on.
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
        """Turns the assertions found for a mutant into edits of their tests, the easiest to read first.

        Brittle ones are not returned, and are kept in `_last_resorts` for the last round.
        """
        additions = []
        for assertion, candidate in sorted(found, key=lambda pair: pair[0].cost + pair[1].burden):
            addition = candidate.place.ending_with(assertion.statements, assertion.names)
            makes_call = addition.adds_test or assertion.makes_call
            addition = replace(addition, depends_on_order=assertion.depends_on_order, makes_call=makes_call)
            if assertion.is_last_resort:
                self._last_resorts[mutant].append((assertion.form, addition))
            else:
                additions.append(addition)
        log.info("could assert for %s: %s", mutant, some_of([addition.check for addition in additions]))
        return additions


def _smallest(captured: Iterable[Captured]) -> list[Captured]:
    """The few recorded calls with the smallest inputs, from which to write new tests.

    A call's distance is how far out from the pass it is among the callers. Each distance gets a few, the nearest first.
    """
    by_distance: dict[int, list[Captured]] = defaultdict(list)
    for call in sorted(captured, key=lambda call: (call.distance, call.size)):
        by_distance[call.distance].append(call)
    return [call for calls in by_distance.values() for call in calls[:MOST_INPUTS]]


async def _assertions(
    target: Target, cases: Sequence[str], elsewhere: Sequence[Readings], trials: TrialRunner
) -> list[Assertion]:
    """Runs one test function's cases with the mutant and without, and gives the assertions that tell the two apart.

    The function has been edited to report the values that it holds at its end. Each assertion also holds for those from
    `elsewhere`, which it reported in other runs with the pass on.
    """
    on = _observed(await trials.run(experiment(cases))) if cases else {}
    if not on:
        return []
    off = _observed(await trials.run(experiment(cases, [target.mutant])))
    pairs = [(on[key], off[key]) for key in on if key in off]
    return Chooser(target.pass_.name, target.source, pins_lines=target.is_inside).assertions(
        pairs, [*on.values(), *elsewhere]
    )


def _observed(run: TrialRun) -> Observations:
    """The values that the tests of a run held at their ends, as reported by the call of `observe` that was added there.

    The key is the test and a count, since a test that Hypothesis runs comes to its end many times.
    """
    observations: Observations = defaultdict(dict)
    for note in run.notes:
        if isinstance(note, Sent) and isinstance(note.content, Observed) and note.position < len(run.tests):
            observations[run.tests[note.position], note.content.time] |= note.content.readings
    return dict(observations)
