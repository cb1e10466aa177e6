"""What a pass returns, as a shape: nested tuples from which a no-op value can be built.

("input",)                       the IR that it was given
("constant", value)              None, a flag, a count, a word
("member", module, class, name)  of an enum
("empty", "list")                a container of results
("parameter", name)              another of its arguments
("tuple", shapes)                such as (graph, changed)
("record", module, class, fields)  such as PassResult(graph, modified)
("other",)                       something that cannot be built
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Shape = tuple[Any, ...]

INPUT: Shape = ("input",)
NONE: Shape = ("constant", None)
FALSE: Shape = ("constant", False)
OTHER: Shape = ("other",)


@dataclass(frozen=True)
class Noop:
    """What one function of a pass returns when it is off, and the kinds of value that it really returns."""

    shape: Shape
    usual: frozenset[str] = frozenset()


Noops = Mapping[tuple[str, str], Noop]  # by the pass's name and the function's


def family(shape: Shape) -> str:
    """Shapes of one family can stand in for each other without breaking a caller."""
    return type(shape[1]).__name__ if shape[0] == "constant" else str(shape[0])
