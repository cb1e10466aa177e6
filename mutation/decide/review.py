"""What a review must point out besides its verdicts, and which tests could still clear a change."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..model.baseline import Baseline
from ..model.enums import Verdict, kind_of
from ..model.gate import GapEvidence
from ..model.knowledge import Knowledge
from ..model.notes import Read
from ..model.outcome import Event, Status
from ..model.result import PassResult, Result
from ..model.review import IdleTest, Scope, SunkGap
from ..model.suite import Suite
from .likely import is_named_like
from .markers import claims


def wider_circles(scope: Scope, all_tests: Sequence[str]) -> list[tuple[str, ...]]:
    """The sets of tests to try, one after the other, before a change is failed. The last is the whole suite.

    The tests near the change come first, unless they are none, or so many that trying them would save too little.
    """
    if set(all_tests) <= set(scope.tests):
        return []
    near = {*scope.tests, *scope.nearby_tests}
    if len(scope.tests) < len(near) <= len(all_tests) / 2:
        return [tuple(test for test in all_tests if test in near), tuple(all_tests)]
    return [tuple(all_tests)]


def may_lack_tests(scope: Scope, known: Knowledge, is_caught: bool) -> bool:
    """Whether the change may have more tests than those that were found by their ids and their text.

    It may where a helper or data of tests has changed, and none of the tests found has read it. A file that was read
    as the tests were collected could be anyone's. It is put down to the tests found if undoing the change
    `is_caught`, since the rest of the suite could then alter no verdict.
    """
    if known.suite.runner.runs_tests_together:  # which file holds which test is not known
        return not is_caught
    at_collection = {note.path for note in known.suite.collection.notes if isinstance(note, Read)}
    by_tests = {note.path for note in known.baseline.notes if isinstance(note, Read)} - at_collection
    return bool(scope.hidden_inputs - by_tests - (at_collection if is_caught else set()))


def idle_tests(result: Result, known: Knowledge, scope: Scope) -> tuple[IdleTest, ...]:
    """The change's test functions that are named or marked for a pass, and never fire it.

    Without a marker, two kinds are left out. One that fails without the change, or catches a mutant on its lines, is
    there to see the pass decline. And where only its file has the pass's name, another new test there may fire it.
    """
    suite = known.suite
    useful = set(result.undo.caught_by if result.undo else ())
    useful.update(test for m in result.all_mutants() if m.name in scope.on_changed_lines for test in m.caught_by)
    marked = claims(suite)
    found = []
    for function, cases in _green_functions(known).items():
        for pass_ in _passes_meant(function, cases, result, marked):
            is_marked = not set(cases).isdisjoint(marked.get(pass_.name, ()))
            is_named_itself = is_named_like(function.partition("::")[2], pass_.name)
            peers = cases if is_marked or is_named_itself else _in_same_file(function, known)
            if _may_fire(pass_, peers, known) or (not is_marked and not useful.isdisjoint(cases)):
                continue
            calls_it = not set(cases).isdisjoint(pass_.called_in or ())
            found.append(IdleTest(function, pass_.name, is_marked, calls_it))
    return tuple(found)


def _green_functions(known: Knowledge) -> dict[str, list[str]]:
    """The cases of each test function that passed in the baseline."""
    cases_of: dict[str, list[str]] = defaultdict(list)
    for test, outcome in known.baseline.outcomes.items():
        if outcome.status is Status.PASSED:
            cases_of[known.suite.runner.function_of(test)].append(test)
    return cases_of


def _passes_meant(
    function: str, cases: Sequence[str], result: Result, marked: Mapping[str, Collection[str]]
) -> Iterator[PassResult]:
    """The passes that a test function is marked to catch, or else named for.

    `test_fold_constants` is named for `fold_constants`, and not for `fold` too. A marker for a guard says that the test
    is meant to see its pass decline.
    """
    own_marks = [name for name, tests in marked.items() if not set(cases).isdisjoint(tests)]
    if own_marks:
        yield from (result.passes[name] for name in own_marks if name in result.passes)
        return
    named = [name for name in result.passes if is_named_like(function, name)]
    for name in named:
        if not any(other != name and is_named_like(other, name) for other in named):
            yield result.passes[name]


def _in_same_file(function: str, known: Knowledge) -> list[str]:
    file_of = known.suite.runner.file_of
    return [test for test in known.baseline.outcomes if file_of(test) == file_of(function)]


def _may_fire(pass_: PassResult, tests: Collection[str], known: Knowledge) -> bool:
    """Whether the pass does some work in one of the tests, or it could not be seen that it does none."""
    if pass_.fired_in is None or pass_.verdict is Verdict.UNKNOWN:
        return True
    working = known.baseline.tests_where(pass_.name, Event.FIRED | Event.BLIND | Event.RAISED)
    return not set(tests).isdisjoint(working)


def gaps_to_watch(gaps: Mapping[str, GapEvidence], suite: Suite) -> dict[str, GapEvidence]:
    """Those of the known gaps for which watching one test tells whether they have sunk.

    Inside a pass that would take a comparison of IRs, which the change's own lines get in any case.
    """
    tests = set(suite.collection.tests)
    outside = {name: gap for name, gap in gaps.items() if (kind := kind_of(name)) and not kind.is_inside_pass}
    return {name: gap for name, gap in outside.items() if gap.test in tests}


def sunk_gaps(gaps: Mapping[str, GapEvidence], baseline: Baseline) -> tuple[SunkGap, ...]:
    """The known gaps that their tests, just watched, no longer fire or no longer call."""
    sunk = []
    for name, was in gaps.items():
        outcome = baseline.outcomes.get(was.test or "")
        if outcome is None or outcome.status is not Status.PASSED or outcome.saw(name, Event.FIRED | Event.BLIND):
            continue
        verdict = Verdict.NEVER_FIRED if outcome.saw(name, Event.REACHED) else Verdict.NEVER_CALLED
        if verdict.rank < was.verdict.rank:
            sunk.append(SunkGap(name, was, verdict))
    return tuple(sunk)
