"""The interface of a way: how a pass is switched off, and how it is watched."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from ..model.catalog import Catalog, Mutant, Pass
from ..model.config import PassSpec

if TYPE_CHECKING:  # A test's child processes load this package, and judge nothing.
    from ..model.knowledge import Evidence, Knowledge
    from ..model.reason import Reason


@dataclass(frozen=True)
class Settings:
    """Environment variables, and flags for the test runner."""

    variables: tuple[tuple[str, str], ...] = ()
    flags: tuple[str, ...] = ()


class Loader(Protocol):
    """Imports the project's code for a switch that is a Python function. Only a test process has one."""

    @property
    def load(self) -> Callable[[str], Any]:
        """Gives the object that a `module:name` refers to."""

    @property
    def import_module(self) -> Callable[[str], Any]:
        """Gives the module of that name."""


class Editor(Protocol):
    """What a person can do to make a mutant without passcov. The audit does it, and runs the plain test command."""

    def edit_source(self, mutant: Mutant) -> None:
        """Changes the compiler's source, as the mutant's kind says."""

    def set_switch(self, settings: Settings) -> None:
        """Gives the test command these variables and flags."""

    def refuse(self, why: str) -> NoReturn:
        """Gives up on a mutant that nobody could make by hand."""


class Switch:
    """How one pass is switched off. A subclass overrides the answers that differ for it."""

    # The probes make the pass return a no-op in place of running. They can also leave out single calls of it.
    returns_noop = False
    # That no-op is the "no" of a table's matcher. It is settled for the whole table, and stands for deleting the item.
    declines = False
    # It holds for a whole trial, and cannot change from one test to the next.
    is_lasting = False
    # It must be set before the test process starts, so a fork will not do.
    needs_new_process = False
    # The test process enters it. A fork does so after the tests were imported, which can be too late.
    is_entered = False
    # A running Python program can set it for itself, as `pytest --passcov-off` and `passcov.disabled` do.
    works_in_process = False

    def __init__(self, pass_: Pass) -> None:
        self.pass_ = pass_

    @staticmethod
    def is_asked_for(spec: PassSpec) -> bool:
        """Whether this `[[passes]]` entry has the keys that choose this switch."""
        raise NotImplementedError

    @property
    def takes_several(self) -> bool:
        """Whether several passes of its entry can be off at once."""
        return True

    @property
    def can_be_set_late(self) -> bool:
        """Whether it can still be set for one test, when earlier tests have run in the process."""
        return True

    def settings(self, names: Sequence[str]) -> Settings:
        """What a process must be started with, for the compiler to leave out the passes that it calls `names`."""
        return Settings()

    def entered(self, loader: Loader, switch_as: str | None = None) -> AbstractContextManager[None]:
        """The context under which the pass is off, for a switch that `is_entered`.

        With `switch_as`, the compiler is given that name in place of the pass's own.
        """
        raise NotImplementedError

    def edit(self, mutant: Mutant, catalog: Catalog, editor: Editor) -> None:
        """Has the audit's editor do what a person would do to make this mutant without passcov."""
        raise NotImplementedError

    def doubt(self, watch: Watch, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Why this switch may not have worked, for a mutant that no test caught. None if nothing suggests that."""
        return None


class Watch:
    """How the calls and firings of one pass are seen. A subclass overrides the answers that differ for it."""

    # It tells which tests call the pass. Otherwise any test may.
    sees_calls = True
    # It sits in the test's own process, where files, ports and child processes are seen too.
    sees_side_effects = False
    # It is the compiler's own report. Only that shows that the switch acted, and it may be wrong about firing.
    is_self_reported = False

    def __init__(self, pass_: Pass) -> None:
        self.pass_ = pass_

    @staticmethod
    def can_watch(pass_: Pass) -> bool:
        """Whether this watch has what it needs to see the pass."""
        raise NotImplementedError

    def caveat(self, known: Knowledge) -> Reason | None:
        """What a result must warn of, once for all the passes that are watched in this way."""
        return None

    def obstacle(self, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Why the mutant can get no verdict at all, not even `caught`, as when the pass ran though it was off."""
        return None

    def doubt(self, mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
        """What it may have missed, for a mutant that no test caught. None if that mutant is surely a gap."""
        raise NotImplementedError


@dataclass(frozen=True)
class Way:
    """A switch and a watch. They are chosen apart, since a compiler's own switch may come with a trace or with none."""

    switch: Switch
    watch: Watch

    @property
    def can_join_idle_group(self) -> bool:
        """Whether the pass can be off in a test together with all the others that are idle there.

        Those groups change from test to test. A lasting switch cannot, so it needs a trial that has one group for
        all its tests, and a report of the compiler's that says where it has acted.
        """
        if not self.switch.is_lasting:
            return True
        return self.watch.is_self_reported and self.switch.takes_several

    def doubt(self, mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
        """Why a mutant that no test caught cannot be called a gap, as far as that lies in its switch or its watch."""
        return self.switch.doubt(self.watch, evidence, known) or self.watch.doubt(mutant, evidence, known)


def set_by_hand(settings: Settings, pass_: Pass, editor: Editor) -> None:
    """Has the audit run the plain test command with the compiler's own switch, unless that works only under passcov."""
    if pass_.spec.prepare:
        editor.refuse("its switch needs `prepare`, which the plain test command does not call")
    editor.set_switch(settings)
