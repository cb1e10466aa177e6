"""What is left for a pass that is only a name, with no trace: nothing shows its calls."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..model.catalog import Mutant, Pass
from ..model.reason import Doubt, Reason
from .way import Watch

if TYPE_CHECKING:
    from ..model.knowledge import Evidence, Knowledge


class NoWatch(Watch):
    """Sees nothing, so every test must be tried, and only a test that changes shows that the switch works."""

    sees_calls = False

    @staticmethod
    def can_watch(pass_: Pass) -> bool:
        """Always true, as this is what is left for a pass that neither probes nor a trace can see."""
        return True

    def doubt(self, mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Why an uncaught pass is not surely a gap: its switch was never seen set, or changes no test for any name."""
        if not evidence.switched_in:
            return Reason(Doubt.SWITCH_NOT_SEEN)
        if self.pass_.spec not in known.working_switches:
            return Reason(Doubt.SWITCH_CHANGES_NOTHING)
        return None
