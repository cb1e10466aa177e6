"""The fixed vocabulary of results, locks and reports."""

from enum import StrEnum


class Kind(StrEnum):
    """The change that a mutant makes to a pass."""

    OFF = "off"
    UNWIRED = "unwired"
    SLOT = "slot"
    GUARD = "guard"
    BOUNDARY = "boundary"

    @property
    def changes_a_condition(self) -> bool:
        return self in (Kind.GUARD, Kind.BOUNDARY)


class Verdict(StrEnum):
    """What the tests make of a mutant, worst first."""

    NEVER_CALLED = "never-called"
    NEVER_FIRED = "never-fired"
    MISSED = "missed"
    UNKNOWN = "unknown"
    CAUGHT = "caught"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)

    @property
    def is_gap(self) -> bool:
        """Whether it is certain that no test catches the mutant."""
        return self not in (Verdict.CAUGHT, Verdict.UNKNOWN)


class How(StrEnum):
    """How a test fails, the strongest proof first."""

    ASSERTION = "assertion"
    EXCEPTION = "exception"
    CRASH = "crash"
    TIMEOUT = "timeout"

    @property
    def rank(self) -> int:
        return list(How).index(self)

    @property
    def ends_process(self) -> bool:
        return self in (How.CRASH, How.TIMEOUT)


def pass_of(mutant: str) -> str:
    """The pass in a mutant's name."""
    return mutant.partition("@")[0]


def kind_of(mutant: str) -> Kind | None:
    """The kind in a mutant's name, or None if it names none."""
    kind = mutant.partition("@")[2].partition(":")[0] or Kind.OFF
    return Kind(kind) if kind in set(Kind) else None
