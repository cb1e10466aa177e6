"""The way for a compiler in any language: it reads PASSCOV_OFF, and writes what it did to PASSCOV_TRACE."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from ..model.catalog import Catalog, Mutant, Pass
from ..model.config import PassSpec
from ..model.outcome import UNLISTED, Event, SideEffect, Status
from ..model.reason import Caveat, Doubt, Reason
from ..protocol.trace import FILE_VARIABLE, OFF_VARIABLE, off_list, unseen_as
from .way import Editor, Settings, Switch, Watch, set_by_hand

if TYPE_CHECKING:
    from ..model.knowledge import Evidence, Knowledge


class TraceSwitch(Switch):
    """The variable PASSCOV_OFF, which the test process sets anew before each test."""

    @staticmethod
    def is_asked_for(spec: PassSpec) -> bool:
        """Whether the `[[passes]]` entry has `trace`. Any other switch that it names comes first."""
        return spec.trace

    def edit(self, mutant: Mutant, catalog: Catalog, editor: Editor) -> None:
        """Has the audit make the mutant as a person would, by setting PASSCOV_OFF and throwing the trace away."""
        variables = (FILE_VARIABLE, "/dev/null"), (OFF_VARIABLE, off_list([mutant.name], catalog))
        set_by_hand(Settings(variables), self.pass_, editor)


class TraceWatch(Watch):
    """The lines that the compiler writes to the trace. They are its own word, so they are held against each other."""

    is_self_reported = True

    @staticmethod
    def can_watch(pass_: Pass) -> bool:
        """Whether the pass's `[[passes]]` entry says that the compiler writes a trace."""
        return pass_.spec.trace

    def caveat(self, known: Knowledge) -> Reason | None:
        """Names the tests without a trace, under a runner that cannot tell whether they start the compiler."""
        if known.suite.runner.runs_tests_together and (silent := _silent_tests(known)):
            return Reason(Caveat.TESTS_WITHOUT_TRACE, names=tuple(silent))
        return None

    def obstacle(self, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Tells whether the compiler runs the pass whatever its switch says."""
        # Where names are learnt, the compiler's log may well leave out the passes that it always runs.
        may_run = self.pass_.spec.learn or known.baseline.tests_where(evidence.mutant, Event.REACHED)
        if self.pass_.is_required and may_run:
            return Reason(Doubt.REQUIRED_PASS)
        if self._runs_only_as_required(known):
            return Reason(Doubt.REQUIRED_PASS)
        if evidence.ran_while_off:
            return Reason(Doubt.RAN_WHILE_OFF, min(evidence.ran_while_off))
        return None

    def _runs_only_as_required(self, known: Knowledge) -> bool:
        """Whether the baseline's trace says `required` of the pass, and never that it was called otherwise."""
        is_said = not set(self.pass_.switch_names).isdisjoint(known.baseline.required_names)
        return is_said and not known.baseline.tests_where(self.pass_.name, Event.REACHED)

    def doubt(self, mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Looks for a compiler that ran without writing the trace, or never said that it skipped the pass."""
        if not known.baseline.tests_that(SideEffect.REPORTS):
            return Reason(Doubt.NO_TRACE)
        if untraced := _silent_tests_with_compiler(known):
            return Reason(Doubt.TEST_WITHOUT_TRACE, untraced[0])
        if unseen := _tests_out_of_sight(evidence, known):
            return Reason(Doubt.RUNS_UNSEEN, min(unseen))
        if evidence.unswitched:
            return Reason(Doubt.NOT_SKIPPED, evidence.unswitched)
        callers = known.usable_tests_where(mutant.name, Event.REACHED)
        if callers and not evidence.switched_in:
            return Reason(Doubt.NOT_SKIPPED, callers[0])
        return None


def _tests_out_of_sight(evidence: Evidence, known: Knowledge) -> list[str]:
    """The usable tests whose trace says `unseen` of the mutant, in the baseline or in a trial."""
    tests = set(evidence.unseen_in)
    for written in unseen_as(evidence.mutant, known.suite.catalog):
        tests.update(known.baseline.tests_where(UNLISTED + written, Event.UNSEEN))
    return list(filter(known.is_usable, tests))


def _silent_tests(known: Knowledge) -> list[str]:
    """The usable tests that ran in the baseline, and in which no process said `hello` in the trace."""
    silent = []
    for test, outcome in known.baseline.outcomes.items():
        has_run = outcome.status is not Status.SKIPPED
        if has_run and known.is_usable(test) and SideEffect.REPORTS not in outcome.side_effects:
            silent.append(test)
    return silent


def _silent_tests_with_compiler(known: Knowledge) -> list[str]:
    """The tests that start the compiler and yet left no trace, and so may use a pass unseen."""
    if known.suite.runner.runs_tests_together:  # only the command itself is seen to start
        return []
    compilers = _likely_compilers(known)
    programs_of = known.baseline.programs
    return [test for test in _silent_tests(known) if not compilers.isdisjoint(programs_of.get(test, ()))]


def _likely_compilers(known: Knowledge) -> set[str]:
    """The programs that write the trace, as far as one can tell.

    A test that has a trace starts the compiler, and perhaps helpers. Of its programs, the compiler is taken to be the
    one that most such tests start.
    """
    programs_of = known.baseline.programs
    traced_tests = known.baseline.tests_that(SideEffect.REPORTS)
    started_together = [programs_of[test] for test in traced_tests if programs_of.get(test)]
    uses = Counter(program for programs in started_together for program in programs)
    compilers: set[str] = set()
    for programs in set(started_together):
        most_uses = max(uses[program] for program in programs)
        compilers.update(program for program in programs if uses[program] == most_uses)
    return compilers
