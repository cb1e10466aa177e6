"""A change, and what its own tests make of the passes."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from ..support.errors import Exit
from .enums import Verdict
from .result import Result


class PassChange(StrEnum):
    """What a change has done to a pass."""

    ADDED = "new"
    EDITED = "edited"


@dataclass(frozen=True)
class Scope:
    """The tests and the passes that a change since a commit concerns."""

    since: str
    tests: tuple[str, ...]
    passes: Mapping[str, PassChange]
    untied_files: tuple[str, ...]  # changed, and with no test or pass to show for it


@dataclass(frozen=True)
class Review:
    """The answer of `passcov review`."""

    scope: Scope
    result: Result
    claimed: tuple[str, ...] = ()  # the mutants that the tests' `catches` markers name
    obstacle: str | None = None  # why the tests could show nothing

    @property
    def uncaught(self) -> list[str]:
        """The passes that the change adds, and none of its tests catches. Empty if the tests could show nothing."""
        if self.obstacle:
            return []
        passes = self.result.passes
        return [name for name in self._new_passes if name not in passes or passes[name].verdict.is_gap]

    @property
    def undecided(self) -> list[str]:
        """The new passes, and the mutants that the tests' `catches` markers name, for which there is no verdict."""
        in_question = list(dict.fromkeys([*self._new_passes, *self.claimed]))
        if self.obstacle:
            return in_question
        unknown = {mutant.name for mutant in self.result.all_mutants() if mutant.verdict is Verdict.UNKNOWN}
        return [name for name in in_question if name in unknown]

    @property
    def exit_code(self) -> Exit:
        """How the review ends. One sure failure wins over what is undecided."""
        if self.uncaught or self.result.broken_markers:
            return Exit.NOT_CAUGHT
        return Exit.NO_ANSWER if self.undecided else Exit.DONE

    @property
    def _new_passes(self) -> list[str]:
        return [name for name, change in self.scope.passes.items() if change is PassChange.ADDED]
