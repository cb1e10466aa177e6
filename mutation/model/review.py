"""A change, and what its own tests make of the passes."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from ..support.errors import Exit
from .enums import Verdict
from .result import Result


class PassChange(StrEnum):
    ADDED = "new"
    EDITED = "edited"


@dataclass(frozen=True)
class Scope:
    since: str
    tests: tuple[str, ...]
    passes: Mapping[str, PassChange]
    untied_files: tuple[str, ...]  # changed, and with no test or pass to show for it


@dataclass(frozen=True)
class Review:
    scope: Scope
    result: Result
    claimed: tuple[str, ...] = ()  # the mutants that the tests' `catches` markers name
    obstacle: str | None = None  # why the tests could show nothing

    @property
    def uncaught(self) -> list[str]:
        """The new passes that none of the tests catches."""
        passes = self.result.passes
        return (
            [] if self.obstacle else [name for name in self._new if name not in passes or passes[name].verdict.is_gap]
        )

    @property
    def undecided(self) -> list[str]:
        unknown = {mutant.name for mutant in self.result.all_mutants() if mutant.verdict is Verdict.UNKNOWN}
        return [name for name in dict.fromkeys([*self._new, *self.claimed]) if self.obstacle or name in unknown]

    @property
    def exit_code(self) -> Exit:
        if self.uncaught or self.result.broken_markers:
            return Exit.NOT_CAUGHT
        return Exit.NO_ANSWER if self.undecided else Exit.DONE

    @property
    def _new(self) -> list[str]:
        return [name for name, edit in self.scope.passes.items() if edit is PassChange.ADDED]
