"""How far a compiler's own word, in the trace, can be believed."""

from collections import Counter

from ..model.catalog import Pass
from ..model.trial import Event, SideEffect, Status
from .knowledge import Evidence, Knowledge

NEVER_SKIPPED = "fails with the pass off, though the trace has no `skipped`; the compiler may refuse the switch"


def cannot_be_switched(pass_: Pass, evidence: Evidence, known: Knowledge) -> str | None:
    if pass_.is_required and known.baseline.tests_where(evidence.mutant, Event.REACHED):
        return "the compiler always runs it, so it cannot be switched off"
    if evidence.ran_while_off:
        return f"it still ran in {min(evidence.ran_while_off)} with its switch set, so it cannot be switched off"
    return None


def doubt_of_traced(evidence: Evidence, known: Knowledge) -> str | None:
    """Why a mutant that no test caught cannot be called uncaught."""
    baseline = known.baseline
    if not baseline.tests_that(SideEffect.REPORTS):
        return "no test's trace has a `hello`; check that the compiler gets PASSCOV_TRACE, and writes to it"
    if silent := unobserved(known):
        return f"{silent[0]} starts the compiler and has no `hello` in its trace; hand PASSCOV_* on to it there"
    callers = list(filter(known.is_usable, baseline.tests_where(evidence.mutant, Event.REACHED)))
    if test := evidence.unswitched or (callers[0] if callers and not evidence.switched_in else None):
        return f"{test} calls it, but with its switch set the trace has no `skipped`"
    return None


def silent_tests(known: Knowledge) -> list[str]:
    outcomes = known.baseline.outcomes.values()
    ran = (o for o in outcomes if o.status is not Status.SKIPPED and known.is_usable(o.test))
    return [outcome.test for outcome in ran if SideEffect.REPORTS not in outcome.side_effects]


def unobserved(known: Knowledge) -> list[str]:
    """The silent tests that start the compiler: of a reporting test's programs, the one that most of them start."""
    if known.suite.runner.runs_tests_together:  # only the command itself is seen to start
        return []
    programs = known.baseline.programs
    reporting = [programs[test] for test in known.baseline.tests_that(SideEffect.REPORTS) if programs.get(test)]
    uses = Counter(program for started in reporting for program in started)
    compilers = {
        name for started in set(reporting) for name in started if uses[name] == max(map(uses.__getitem__, started))
    }
    return [test for test in silent_tests(known) if not compilers.isdisjoint(programs.get(test, ()))]
