"""Functions or classes that the source ties together, so that if some are passes, the others are too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..index import Symbol


class Tie(Enum):
    """What the members of a family share."""

    BASE = auto()
    DECORATOR = auto()
    TABLE = auto()  # of patterns and functions
    LIST = auto()
    HOOK = auto()  # a method of the IR's nodes, which they override


@dataclass(frozen=True, eq=False)
class Family:
    """Such a group. Whether it consists of passes is not known yet."""

    tie: Tie
    holder: Symbol  # the base, the decorator, or the variable or function that has the list
    name: str  # the words by which its authors call it
    reason: str  # the comment above its entry, such as "Subclasses of Pass"
    members: tuple[Symbol, ...]
    keys: Mapping[str, Any] = field(default_factory=dict)  # those that follow from the tie alone
    variables: tuple[Symbol, ...] = ()  # that hold it, lambdas and all
    registries: tuple[str, ...] = ()  # what `find` says for those variables
