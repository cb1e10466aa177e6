"""The way for an entry with `switch`: the compiler leaves the pass out under a context manager of its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ..model.catalog import Catalog, Mutant
from ..model.config import PassSpec
from ..model.outcome import SideEffect
from ..model.reason import Doubt, Reason
from .way import Editor, Loader, Switch, Watch

if TYPE_CHECKING:
    from ..model.knowledge import Evidence, Knowledge


class ContextSwitch(Switch):
    """The context manager that the entry's `switch` function gives. A test process enters it for a whole trial."""

    is_lasting = True
    is_entered = True
    works_in_process = True

    @staticmethod
    def is_asked_for(spec: PassSpec) -> bool:
        """Whether the `[[passes]]` entry has the key `switch`."""
        return bool(spec.switch)

    @contextmanager
    def entered(self, loader: Loader, switch_as: str | None = None) -> Iterator[None]:
        """Calls `switch` with the pass's object, or else with each of its names, and enters what that gives."""
        assert self.pass_.spec.switch
        if locator := self.pass_.locator:
            subjects = [locator.follow(loader.import_module(locator.module))]
        elif switch_as:
            subjects = [switch_as]
        else:
            subjects = list(self.pass_.switch_names)
        switch = loader.load(self.pass_.spec.switch)
        with ExitStack() as contexts:
            for subject in subjects:
                contexts.enter_context(switch(subject))
            yield

    def edit(self, mutant: Mutant, catalog: Catalog, editor: Editor) -> None:
        """Tells the audit that this mutant cannot be made by hand, since only passcov enters the context."""
        editor.refuse("its `switch` is a function, which stands for no edit of the source")

    def doubt(self, watch: Watch, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Looks for signs that the pass ran in spite of the context, or in a process that had not entered it."""
        if any(map(known.is_usable, evidence.fired_anyway)):
            return Reason(Doubt.FIRES_WHILE_OFF)
        if watch.sees_calls or evidence.is_inherited or not evidence.switched_in:
            return None
        if with_children := known.baseline.tests_that(SideEffect.RUNS_PYTHON):
            return Reason(Doubt.SWITCH_MISSES_CHILDREN, with_children[0])
        return None
