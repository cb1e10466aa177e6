"""Holds tests to their `catches` markers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..model.baseline import Baseline
from ..model.enums import Verdict, kind_of
from ..model.result import BrokenMarker, MutantResult
from ..model.suite import Suite
from ..model.trial import Status
from ..support.errors import UsageError
from .knowledge import Knowledge


def claims(suite: Suite) -> dict[str, list[str]]:
    """The tests that claim each mutant."""
    claimed: dict[str, list[str]] = defaultdict(list)
    for test, names in suite.collection.marks.items():
        for mutant in filter(None, map(suite.catalog.try_resolve, names)):
            claimed[mutant].append(test)
    return claimed


def broken_markers(settled: Mapping[str, MutantResult], known: Knowledge) -> tuple[BrokenMarker, ...]:
    broken = set(_naming_no_mutant(known.suite))
    for name, tests in claims(known.suite).items():
        if name in settled and settled[name].verdict is not Verdict.UNKNOWN:
            broken.update(_not_catching(settled[name], tests, known))
    return tuple(sorted(broken, key=lambda marker: (marker.test, marker.mutant)))


def _naming_no_mutant(suite: Suite) -> Iterator[BrokenMarker]:
    for test, names in suite.collection.marks.items():
        for name in names:
            try:
                suite.catalog.resolve(name)
            except UsageError as error:
                if kind_of(name) in (None, *suite.config.mutants):  # or else it is for a run with other kinds
                    yield BrokenMarker(suite.runner.function_of(test), name, str(error))


def _not_catching(result: MutantResult, tests: list[str], known: Knowledge) -> Iterator[BrokenMarker]:
    """A parametrized test holds if any of its cases does. A skipped one is not judged."""
    function_of, outcomes = known.suite.runner.function_of, known.baseline.outcomes
    cases: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        if test in outcomes and outcomes[test].status is not Status.SKIPPED:
            cases[function_of(test)].append(test)
    for function in cases.keys() - map(function_of, result.caught_by):
        yield BrokenMarker(function, result.name, _reason(result, cases[function], known.baseline))


def _reason(result: MutantResult, tests: list[str], baseline: Baseline) -> str:
    if baseline.red.issuperset(tests):
        return "it fails with the pass on"
    if result.called_in is not None and set(tests).isdisjoint(result.called_in):
        return "it never calls the pass"
    if result.fired_in is not None and set(tests).isdisjoint(result.fired_in):
        return "the pass never fires in it"
    return "it passes without the pass"
