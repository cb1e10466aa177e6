"""What passes made of their IRs in a test, and how two runs of it compare."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .notes import Rewrite
from .reason import Reason
from .result import Difference


@dataclass(frozen=True)
class Work:
    """What some passes did in one run of one test."""

    rewrites: tuple[Rewrite, ...] = ()  # in the order in which the calls ended, each different one once
    unrecorded: Mapping[str, Reason] = field(default_factory=dict)  # the passes of which some may be missing, and why


@dataclass(frozen=True)
class Comparison:
    """Whether a pass leaves another IR with a mutant inside it than without."""

    differs_in: frozenset[str] = frozenset()
    example: Difference | None = None
    obstacle: Reason | None = None  # why the IRs of some test could not be compared
    is_cut_short: bool = False  # it ended at the first difference, so more tests may have one
