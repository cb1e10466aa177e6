"""The lock, and how the mutants stand against it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from ..support.errors import Exit
from .enums import How, Verdict
from .result import Result


@dataclass(frozen=True)
class Proof:
    """The tests that show a mutant to be caught, and how."""

    tests: tuple[str, ...]  # the last catches; it needs the others before it
    how: How
    idle: str | None = None  # a test that shows what the pass returns when it has nothing to do
    is_required_step: bool = False  # the pass is a lowering, so any failure will do

    def is_weaker_than(self, earlier: "Proof") -> bool:
        """Whether it has no assertion where the earlier one had. For a lowering, that is no loss."""
        if self.is_required_step and earlier.is_required_step:
            return False
        return earlier.how is How.ASSERTION and self.how is not How.ASSERTION


@dataclass(frozen=True)
class GapEvidence:
    """How near the tests came to a known gap when it was locked, so that it can be told if it sinks."""

    verdict: Verdict
    test: str | None = None  # one in which it fires, or else is called


@dataclass(frozen=True)
class Lock:
    """What the gate expects of each mutant: that it is caught, by this proof, or that it is a known gap."""

    caught: Mapping[str, Proof] = field(default_factory=dict)
    gaps: Mapping[str, str] = field(default_factory=dict)  # each with its reason
    gap_evidence: Mapping[str, GapEvidence] = field(default_factory=dict)  # for some or all of `gaps`


class GateStatus(Enum):
    """How a mutant stands against the lock."""

    HOLDS = auto()  # its locked proof does, or it is caught and there is no lock
    MOVED = auto()  # another test catches it now
    NEW = auto()  # caught, and not in the lock
    CLOSED = auto()  # a gap that is caught now
    ACCEPTED = auto()  # a known gap
    STALE = auto()  # a locked mutant that its pass no longer has
    UNKNOWN = auto()
    UNCAUGHT = auto()
    WEAKER = auto()  # an assertion caught it, and now only something weaker does
    GONE = auto()  # a locked pass that is no longer found

    @property
    def fails(self) -> bool:
        """Whether one mutant that stands so makes the gate fail."""
        return self in (GateStatus.UNCAUGHT, GateStatus.WEAKER, GateStatus.GONE)


@dataclass(frozen=True)
class GateResult:
    """The answer of `passcov gate`."""

    result: Result  # of the mutants that were proved again or searched for
    statuses: Mapping[str, GateStatus]
    lock: Lock  # after any update, by the names that the result has
    changes: tuple[str, ...] = ()  # what `--update` did
    stored: Lock = field(default_factory=Lock)  # the same lock by ids, as its file is to have it

    @property
    def exit_code(self) -> Exit:
        """How the gate ends. One sure failure wins over an `unknown`."""
        statuses = set(self.statuses.values())
        if self.result.broken_markers or any(status.fails for status in statuses):
            return Exit.NOT_CAUGHT
        return Exit.NO_ANSWER if GateStatus.UNKNOWN in statuses else Exit.DONE
