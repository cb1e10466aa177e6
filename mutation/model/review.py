"""A change, and what its own tests make of it and of the passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ..support.errors import Exit
from .enums import Verdict
from .gate import GapEvidence
from .reason import Doubt
from .result import MutantResult, Result, Undo


class PassChange(StrEnum):
    """What a change has done to a pass."""

    ADDED = "new"
    WIRED = "new in the pipeline"
    EDITED = "edited"


@dataclass(frozen=True)
class Scope:
    """What a change concerns, as far as that is known before any test runs. Files are as the user would write them."""

    since: str
    tests: tuple[str, ...] = ()  # new, edited, or with changed data
    passes: Mapping[str, PassChange] = field(default_factory=dict)
    mutants: tuple[str, ...] = ()  # to try besides each pass's `off`
    on_changed_lines: frozenset[str] = frozenset()  # those of them that are inside passes, on lines of the change
    python_files: tuple[str, ...] = ()  # the compiler's changed source, which can be undone
    native_files: tuple[str, ...] = ()  # and that which takes an old build
    new_names: frozenset[str] = frozenset()  # the words that the Python source has gained
    untied_files: tuple[str, ...] = ()  # changed, no source of the compiler, and with no test to show for it
    hidden_inputs: frozenset[str] = frozenset()  # those of them, by their whole paths, that some test may still use
    nearby_tests: tuple[str, ...] = ()  # those of the files that import what has changed
    known_gaps: Mapping[str, GapEvidence] = field(default_factory=dict)  # of the lock, in code that has changed

    @property
    def new_passes(self) -> list[str]:
        """The passes that the compiler did not run before, and that a test must therefore catch."""
        return [name for name, change in self.passes.items() if change is not PassChange.EDITED]


@dataclass(frozen=True)
class LostCatcher:
    """A test that caught these passes before the change, which has given it a skip or an xfail."""

    test: str
    mark: str
    passes: tuple[str, ...]


@dataclass(frozen=True)
class SunkGap:
    """A known gap whose test, as the lock names it, no longer gets as far as it did."""

    mutant: str
    was: GapEvidence
    verdict: Verdict  # in that test


@dataclass(frozen=True)
class IdleTest:
    """A test function that is named or marked for a pass, and never fires it."""

    test: str
    pass_name: str
    is_marked: bool
    calls_it: bool


@dataclass(frozen=True)
class Review:
    """The answer of `passcov review`."""

    scope: Scope
    result: Result  # with its `undo`
    claimed: tuple[str, ...] = ()  # the mutants that the tests' `catches` markers name
    obstacle: str | None = None  # why the change's tests could show nothing
    other_tests: int = 0  # how many tests outside the change ran too, since they could have cleared it
    idle_tests: tuple[IdleTest, ...] = ()
    lost_catchers: tuple[LostCatcher, ...] = ()
    sunk_gaps: tuple[SunkGap, ...] = ()

    @property
    def undo(self) -> Undo:
        """Whether the tests need the change."""
        assert self.result.undo
        return self.result.undo

    @property
    def uncaught(self) -> list[str]:
        """The new passes that no test catches. Empty if the change's own tests could show nothing."""
        if self.obstacle:
            return []
        return [name for name in self.scope.new_passes if self._verdict_of(name).is_gap]

    @property
    def undecided(self) -> list[str]:
        """The new passes, and the mutants that the tests' `catches` markers name, for which there is no verdict."""
        in_question = dict.fromkeys([*self.scope.new_passes, *self.claimed])
        if self.obstacle:
            return [name for name in in_question if self._verdict_of(name) is not Verdict.CAUGHT]
        return [name for name in in_question if self._verdict_of(name) is Verdict.UNKNOWN]

    @property
    def gaps_on_changed_lines(self) -> list[MutantResult]:
        """The mutants inside passes, on the change's own lines, that its tests do not catch."""
        mutants = (mutant for mutant in self.result.all_mutants() if mutant.name in self.scope.on_changed_lines)
        return [mutant for mutant in mutants if mutant.verdict is not Verdict.CAUGHT]

    @property
    def exit_code(self) -> Exit:
        """How the review ends. One sure failure wins over what is undecided."""
        if self.uncaught or self.result.broken_markers or self.undo.verdict is Verdict.MISSED:
            return Exit.NOT_CAUGHT
        is_undo_open = self.undo.verdict is Verdict.UNKNOWN and self.undo.reason_code != Doubt.NATIVE_CHANGE
        return Exit.NO_ANSWER if self.undecided or is_undo_open else Exit.DONE

    def _verdict_of(self, name: str) -> Verdict:
        verdicts = (mutant.verdict for mutant in self.result.all_mutants() if mutant.name == name)
        return next(verdicts, Verdict.UNKNOWN)
