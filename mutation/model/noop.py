"""What a pass returns when it is off, as a shape: nested tuples from which the value can be built.

("input",)                         the IR that it was given
("parameter", name)                another of its arguments
("attribute", name, path)          of an argument, or of the IR that an argument holds, as "graph.nodes"
("length",)                        of its IR
("converted", kind, shape)         one of those two as a "list", a "tuple", or a sequence of the class "module:name"
("constant", value)                None, a flag, a count, a word
("member", module, class, name)    of an enum
("empty", "list")                  a container of results
("parts", kind, keys, shapes)      a "tuple", "list" or "dict", or a record of the class "module:name"; or a
                                   "generator", with what it yields from and what it returns
("other",)                         something that cannot be built
("deleted",)                       no value will do for this rule, so its item is left out of its table
("inherited",)                     what the overridden method gives, as if this override were deleted
("doubled", shape)                 the rule stays on, behind a copy of its item that declines with that shape
("after-work", shape)              the pass stays on, and then returns that shape around the IR that it has made
("repeated",)                      the pass stays on, and is then called on that IR, to show what it returns when idle

A sketch of what it really returned has the same "parts", with a `Field` in place of each plain shape.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from .site import Resets

Shape = tuple[Any, ...]

INPUT: Shape = ("input",)
LENGTH: Shape = ("length",)
NONE: Shape = ("constant", None)
FALSE: Shape = ("constant", False)
TRUE: Shape = ("constant", True)
OTHER: Shape = ("other",)
DELETED: Shape = ("deleted",)
INHERITED: Shape = ("inherited",)
REPEATED: Shape = ("repeated",)
CONFIGURED = {"input": INPUT, "none": NONE, "false": FALSE}  # the values of the key `noop`
LOWERING = "lowering"  # another, which says that there is none
GENERATOR_KEYS = "yields", "returns"


@dataclass(frozen=True)
class Field:
    """One value that a pass returned, and where it may have come from."""

    value: Shape = OTHER  # where it is plain enough to build again
    neutral: Shape = OTHER  # the value of its type that says "nothing"
    same: frozenset[Shape] = frozenset()  # what it was given that equals it
    like: frozenset[Shape] = frozenset()  # arguments of its type
    ir: Shape | None = None  # the argument that it is a new version of
    is_only_kin: bool = False  # to that IR, as a node of another class is, and as a result that wraps it may be
    as_wrapper: Sketch | None = None
    sequence: str = ""  # its class, where both it and the IR are sequences
    is_converted: bool = False  # that is not the IR's class


Sketch = Field | Shape


@dataclass(frozen=True)
class Product:
    """A result that looks like another kind of IR, made from the one that the pass was given."""

    kind: str  # the name of its class
    made_from: Shape = INPUT  # the argument that is the IR
    is_surely_ir: bool = False  # nothing about it suggests a report, or the findings of an analysis
    empty_results: tuple[Shape, ...] = ()  # what it might be with nothing of the input in it
    is_of_items: bool = False  # it is a sequence as the IR is, but of another kind of item
    changed_input: bool = False  # as a pass does that works in place, and as a lowering may by filling caches
    may_be_plan: bool = False  # the caller goes on with the input, and so may only apply this to it


@dataclass(frozen=True)
class Replacement:
    """A result that looks like nodes for the pass's caller to put in, with what the pass might give to replace none."""

    noop: Shape
    rival: Shape | None = None  # the only other no-op that it can have; without one, it may have any
    keeps_nodes: bool = False  # it holds nodes of the IR as they are, so to give nothing would delete them


class Basis(Enum):
    """What a no-op rests on."""

    CERTAIN = auto()  # the configuration, or a source that leaves no choice
    IDLE_CALLS = auto()
    UNCHECKED = auto()  # idle calls differ from it, so the tests must show that this does not matter
    GUESS = auto()
    REFUTED = auto()
    LOWERING = auto()  # it builds another kind of IR and has no no-op, so it hands its input on
    MAY_BE_LOWERING = auto()  # it is one unless the tests pass with an empty result


@dataclass(frozen=True)
class Noop:
    """What one function of a pass returns when it is off."""

    shape: Shape
    basis: Basis = Basis.CERTAIN
    rivals: tuple[Shape, ...] = ()  # as likely, so a catch must hold with them too
    fallbacks: tuple[Shape, ...] = ()  # less likely, for where it breaks the callers
    usual: frozenset[str] = frozenset()  # the families of what it really returns
    refuted_by: str | None = None  # a test
    builds: str = ""  # the class of its result, if that is another kind of thing than its IR
    builds_ir: bool = False  # nothing about that result suggests a report, so it is work even if no test needs it
    replaces: bool = False  # its work is to return nodes for its caller to put in, and it has no way to decline
    may_misplace: bool = False  # as a guess, even the IR that it gives may not be what its caller puts in that place
    differs_from_idle: bool = False  # idle calls may return another value, and no test shows that to be harmless
    needs_idle_call: bool = False  # no test has one, and only that can show it to be right
    resets: Resets = ()  # which it makes first, since its driver may stop by `self.changed`

    @property
    def resets_made(self) -> Resets:
        """Its resets, unless it stands for deleting the method or its rule."""
        return () if self.shape in (INHERITED, DELETED) else self.resets

    @property
    def may_break_code(self) -> bool:
        """Whether, as a guess, it is more than reset flags and counts, and so may leave a wrong program behind."""
        loses_text = self.shape == ("constant", "")
        return self.may_misplace or self.differs_from_idle or loses_text or _is_emptied(self.shape)


Noops = Mapping[tuple[str, str], Noop]  # by the pass's name and the function's


def in_a_list(shape: Shape) -> Shape:
    """Describes a list with this one item, as `[node]` is for a rule that may give several nodes for one."""
    return "parts", "list", (0,), (shape,)


def yielding(items: Shape) -> Shape:
    """Describes a generator that yields from this value, or nothing for None, and returns nothing."""
    return "parts", "generator", GENERATOR_KEYS, (items, NONE)


def doubled(declining: Shape) -> Shape:
    """Describes a trial in which a rewrite rule stays on, and a decoy is put before it in its table.

    The decoy has the rule's pattern and always returns `declining`, which means "no match". If the matcher still comes
    to the rule, then making a rule decline is as good as deleting it. See `decide.deletion`.
    """
    return "doubled", declining


def is_doubled(shape: Shape) -> bool:
    """Whether this no-op leaves its rule on, behind a decoy that declines, as `doubled` describes."""
    return shape[:1] == ("doubled",)


def after_work(shape: Shape) -> Shape:
    """Describes a trial in which a pass does its work, and only its flags, counts and the like are a guessed no-op's.

    A test that passes then does not fail by that guess. See `decide.noop_check.against_guess`.
    """
    return "after-work", shape


def is_after_work(shape: Shape) -> bool:
    """Whether this no-op leaves its pass on, as `after_work` describes."""
    return shape[:1] == ("after-work",)


def without_measures(shape: Shape) -> Shape:
    """This no-op with 0 for a number that it is, or that it has in a plain tuple.

    An idle call's number may be a size or a position, which is wrong for any other input.
    """
    match shape:
        case ("parts", "tuple", keys, parts):
            return "parts", "tuple", keys, tuple(map(without_measures, parts))
        case ("constant", value) if type(value) is int:
            return "constant", 0
    return shape


def _is_emptied(shape: Shape) -> bool:
    """Whether this no-op is or holds an empty collection, or is a generator that neither yields nor returns."""
    match shape:
        case ("parts", _, _, parts):
            return shape == yielding(NONE) or any(map(_is_emptied, parts))
        case ("empty", _):
            return True
    return False


def family(sketch: Sketch) -> str:
    """The rough type of a value that a pass returns, such as "bool", "tuple", or "input" for a version of its IR.

    `sketch` describes the value, in the forms at the top of this module. A no-op of a family that the pass never really
    returns may break its callers, and so is doubted.
    """
    if isinstance(sketch, Field):
        if sketch.ir:
            return "input"
        return family(sketch.value if sketch.neutral == OTHER else sketch.neutral)
    if sketch[0] == "converted":
        return "input"
    if sketch[0] == "constant":
        return type(sketch[1]).__name__
    return str(sketch[1] if sketch[0] == "parts" else sketch[0])
