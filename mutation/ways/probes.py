"""The usual way for a pass written in Python: probes in its code watch it, and make it return a no-op."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..model.catalog import Catalog, Mutant, Pass
from ..model.config import PassSpec
from ..model.outcome import Event, SideEffect
from ..model.reason import Doubt, Reason
from .way import Editor, Switch, Watch

if TYPE_CHECKING:
    from ..model.knowledge import Evidence, Knowledge


class ProbeSwitch(Switch):
    """A flag in shared memory, which the probe at the top of the pass reads in each call."""

    returns_noop = True
    works_in_process = True

    @staticmethod
    def is_asked_for(spec: PassSpec) -> bool:
        """Always true, as probes switch the passes of any `[[passes]]` entry that asks for no other way."""
        return True

    def edit(self, mutant: Mutant, catalog: Catalog, editor: Editor) -> None:
        """Has the audit make the mutant as a person would, by the edit of the source that the probe stands for."""
        editor.edit_source(mutant)


class ProbeWatch(Watch):
    """The probes record each call, and compare the IR before and after it."""

    sees_side_effects = True

    @staticmethod
    def can_watch(pass_: Pass) -> bool:
        """Whether the pass has Python source to put the probes in."""
        return bool(pass_.sites)

    def doubt(self, mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Looks for signs that the pass ran where no probe was, or that its result came from a cache."""
        baseline = known.baseline
        if escaping := baseline.tests_that(SideEffect.ESCAPES):
            return Reason(Doubt.RUNS_OUT_OF_SIGHT, escaping[0])
        if handing_over := _tests_that_hand_over(mutant, known):
            return Reason(Doubt.RUNS_IN_OTHER_PROCESS, handing_over[0])
        if with_a_copy := baseline.tests_where(self.pass_.name, Event.STRAY):
            return Reason(Doubt.RUNS_A_COPY, with_a_copy[0])
        if evidence.unswitched:
            return Reason(Doubt.NOT_CALLED_AGAIN, evidence.unswitched)
        # A mutant inside the pass is tried only where it fires, and the others wherever they are reached.
        calls_for_a_trial = Event.FIRED if mutant.kind.is_inside_pass else Event.REACHED
        if not evidence.switched_in and known.usable_tests_where(mutant.name, calls_for_a_trial):
            return Reason(Doubt.SWITCH_NOT_SEEN)
        return None


def _tests_that_hand_over(mutant: Mutant, known: Knowledge) -> list[str]:
    """The tests in which a pipeline may have had another process call the pass, where this mutant does not act."""
    if not mutant.kind.is_in_pipeline:
        return []
    called_directly = set(known.baseline.tests_where(mutant.pass_name, Event.DIRECT))
    return [test for test in known.baseline.tests_that(SideEffect.HANDS_OVER) if test in called_directly]
