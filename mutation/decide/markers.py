"""Holds tests to their `catches` markers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..model.baseline import Baseline
from ..model.enums import Verdict, kind_of
from ..model.knowledge import Knowledge
from ..model.outcome import Status
from ..model.reason import MarkerFault, Reason
from ..model.suite import Suite
from ..support.errors import UsageError
from .verdict import Judgement


def claims(suite: Suite) -> dict[str, list[str]]:
    """The tests whose markers claim to catch each mutant."""
    claimed: dict[str, list[str]] = defaultdict(list)
    for test, names in suite.collection.marks.items():
        for name in names:
            if mutant := suite.catalog.try_resolve(name):
                claimed[mutant].append(test)
    return claimed


def marker_faults(settled: Mapping[str, Judgement], known: Knowledge) -> list[Reason]:
    """The markers that do not hold, each with its test function and the mutant that it names.

    `settled` are the mutants whose search has ended. Nothing is said of the others, nor of any that is `unknown`.
    """
    faults = set(_naming_no_mutant(known.suite))
    for mutant, tests in claims(known.suite).items():
        if mutant in settled and settled[mutant].verdict is not Verdict.UNKNOWN:
            faults.update(_not_catching(mutant, settled[mutant], tests, known))
    return sorted(faults, key=lambda fault: (fault.test, fault.names))


def _naming_no_mutant(suite: Suite) -> Iterator[Reason]:
    """The markers with a name that means nothing, as after a typo or a rename."""
    for test, names in suite.collection.marks.items():
        for name in names:
            try:
                suite.catalog.resolve(name)
            except UsageError as error:
                kind = kind_of(name)
                if kind is None or kind in suite.config.mutants:  # or else it is for a run with other kinds
                    yield Reason(MarkerFault.NO_SUCH_MUTANT, suite.runner.function_of(test), (name,), str(error))


def _not_catching(mutant: str, judgement: Judgement, marked: list[str], known: Knowledge) -> Iterator[Reason]:
    """The marked test functions that do not catch the mutant.

    A parametrized test holds if any of its cases does. A skipped one is not judged.
    """
    function_of, outcomes = known.suite.runner.function_of, known.baseline.outcomes
    cases_of: dict[str, list[str]] = defaultdict(list)
    for test in marked:
        if test in outcomes and outcomes[test].status is not Status.SKIPPED:
            cases_of[function_of(test)].append(test)
    catching = set(map(function_of, judgement.caught_by))
    for function in cases_of.keys() - catching:
        yield Reason(_fault(judgement, cases_of[function], known.baseline), function, (mutant,))


def _fault(judgement: Judgement, cases: list[str], baseline: Baseline) -> MarkerFault:
    """Why none of these cases of a test catches the mutant, by how far the best of them gets."""
    if baseline.red.issuperset(cases):
        return MarkerFault.IS_RED
    if judgement.called_in is not None and set(cases).isdisjoint(judgement.called_in):
        return MarkerFault.NEVER_CALLS
    if judgement.fired_in is not None and set(cases).isdisjoint(judgement.fired_in):
        return MarkerFault.NEVER_FIRES
    return MarkerFault.PASSES_ANYWAY
