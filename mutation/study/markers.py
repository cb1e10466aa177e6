"""Holds tests to their `catches` markers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..catalog import Catalog
from ..errors import UsageError
from ..result import BrokenMarker, MutantResult
from ..trials import Status, function_of
from ..words import Kind, Verdict, kind_of
from .observations import Observations

Marks = Mapping[str, tuple[str, ...]]


def claims(marks: Marks, catalog: Catalog, kinds: tuple[Kind, ...]) -> tuple[dict[str, list[str]], list[BrokenMarker]]:
    """The tests that claim each mutant, and the markers that name none."""
    claimed: dict[str, list[str]] = defaultdict(list)
    broken = {}
    for test, names in marks.items():
        for name in names:
            try:
                claimed[catalog.resolve(name)].append(test)
            except UsageError as error:
                if kind_of(name) in (None, *kinds):  # or else it is for a run with other kinds
                    broken[function_of(test), name] = BrokenMarker(function_of(test), name, str(error))
    return claimed, list(broken.values())


def broken_claims(result: MutantResult, tests: list[str], seen: Observations) -> Iterator[BrokenMarker]:
    """A parametrized test holds if any of its cases does. A skipped one is not judged."""
    cases: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        if test in seen.outcomes and seen.outcomes[test].status is not Status.SKIPPED:
            cases[function_of(test)].append(test)
    catching = set(map(function_of, result.caught_by))
    for function, group in cases.items():
        if result.verdict is not Verdict.UNKNOWN and function not in catching:
            yield BrokenMarker(function, result.name, _reason(result, group, seen))


def _reason(result: MutantResult, tests: list[str], seen: Observations) -> str:
    if seen.red.issuperset(tests):
        return "it fails with the pass on"
    if result.called_in is not None and set(tests).isdisjoint(result.called_in):
        return "it never calls the pass"
    if result.fired_in is not None and set(tests).isdisjoint(result.fired_in):
        return "the pass never fires in it"
    return "it passes without the pass"
