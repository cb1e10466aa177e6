"""Which passes a change cannot have affected."""

from dataclasses import dataclass

from ..model.catalog import Pass
from ..model.trial import Event, SideEffect
from .knowledge import Knowledge


@dataclass(frozen=True)
class Changes:
    since: str
    files: frozenset[str]
    importers: frozenset[str]  # the test files that import one of them
    are_traceable: bool  # what a deleted file did, or who reads a file that is not Python, cannot be seen
    formerly_within_reach: frozenset[str] = frozenset()  # the files that a rewritten test may have stopped using


def untouched_passes(changes: Changes, known: Knowledge) -> dict[str, str]:
    """Each with the reason to leave it out."""
    suite, baseline = known.suite, known.baseline
    if not changes.are_traceable:
        return {}
    unaffected_files = suite.collection.paths.keys() - changes.importers
    affected = {test for test in baseline.outcomes if suite.runner.file_of(test) not in unaffected_files}
    affected.update(baseline.tests_that(SideEffect.TOUCHES_CHANGE | SideEffect.ESCAPES))

    def is_untouched(pass_: Pass) -> bool:
        # A pass that no test calls may be one that the change has cut off.
        callers = baseline.tests_where(pass_.name, Event.REACHED)
        is_near = pass_.file in changes.files or pass_.file in changes.formerly_within_reach
        return bool(callers) and affected.isdisjoint(callers) and not is_near

    reason = f"no test that calls it runs or imports a file changed since {changes.since}"
    return {pass_.name: reason for pass_ in suite.catalog.passes if not changes.files or is_untouched(pass_)}
