"""Which passes a change cannot have affected, so that `run --since` can leave them out."""

from dataclasses import dataclass

from ..model.catalog import Pass
from ..model.knowledge import Knowledge
from ..model.outcome import Event, SideEffect
from ..model.reason import Omission, Reason


@dataclass(frozen=True)
class Changes:
    """The Python files that have changed since a ref, and who may depend on them."""

    since: str
    files: frozenset[str]
    importers: frozenset[str]  # the test files that import one of them
    are_traceable: bool  # what a deleted file did, or who reads a file that is not Python, cannot be seen
    formerly_within_reach: frozenset[str] = frozenset()  # the files that a rewritten test may have stopped using


def untouched_passes(changes: Changes, known: Knowledge) -> dict[str, Reason]:
    """The passes whose verdicts the change cannot have moved, each with the reason to leave it out."""
    if not changes.are_traceable:
        return {}
    reason = Reason(Omission.UNTOUCHED_BY_CHANGE, detail=changes.since)
    catalog = known.suite.catalog
    if not changes.files:
        return dict.fromkeys(catalog.pass_named, reason)
    affected = _affected_tests(changes, known)

    def is_untouched(pass_: Pass) -> bool:
        if pass_.file in changes.files or pass_.file in changes.formerly_within_reach:
            return False
        callers = known.baseline.tests_where(pass_.name, Event.REACHED)
        # A pass that no test calls may be one that the change has cut off.
        return bool(callers) and affected.isdisjoint(callers)

    return {pass_.name: reason for pass_ in catalog.passes if is_untouched(pass_)}


def _affected_tests(changes: Changes, known: Knowledge) -> set[str]:
    """The tests that import or run a changed file, or may do so unseen."""
    suite, baseline = known.suite, known.baseline
    unaffected_files = suite.collection.paths.keys() - changes.importers
    importing = {test for test in baseline.outcomes if suite.runner.file_of(test) not in unaffected_files}
    return importing.union(baseline.tests_that(SideEffect.TOUCHES_CHANGE | SideEffect.ESCAPES))
