"""What `init` asks of the process in which it watches the tests, and what that process saw."""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from ..model.config import Config

# How libraries say, from native code, that they found no device.
_NO_DEVICE = re.compile(
    r"\bno (nvidia|cuda|gpu|opencl|hip|rocm)\b|\b(cuda|gpu)s? (is |are )?(not |un)available|not compiled with cuda"
    r"|cuda driver|libcuda\.so|platform_not_found|device_not_found",
    re.IGNORECASE,
)


class Function(NamedTuple):
    """A function or method of the project, as it was called."""

    module: str
    name: str  # qualified, as `Inliner.run`
    line: int = 0  # where its definition starts
    receiver: str = ""  # for a method, the class of `self` as `module:name`, which may only inherit it

    @property
    def short_name(self) -> str:
        """The name without that of its class."""
        return self.name.rpartition(".")[2]


class Effect(Enum):
    """What one call did with one of the values that it was given."""

    CHANGED = auto()  # in place
    REPLACED = auto()  # it returned a new and different value of the same kind
    KEPT = auto()  # it returned the value itself, or an equal copy
    PICKED = auto()  # it returned a part of the value, as a getter does
    WRAPPED = auto()  # it returned something that holds the value, as a constructor does
    NONE = auto()  # it left the value alone, and returned nothing like it

    @property
    def is_work(self) -> bool:
        """Whether this is what a pass does to its IR when it fires."""
        return self in (Effect.CHANGED, Effect.REPLACED)


class Change(IntEnum):
    """How far a call has changed a value in place, from the least to the most."""

    NONE = 0
    REBUILT = 1  # it replaced a list by another with the same items, as an idle `block.ops = kept` does
    GROWN = 2  # it added to the end, and left all that the value held
    EDITED = 3


@dataclass(frozen=True)
class Argument:
    """A value with parts that a call was given, and so perhaps an IR."""

    place: str  # as the key `ir` would say it: `$1`, `self` or `self.graph`
    name: str  # of the parameter or the attribute
    kind: str  # its most general class, or that of its items
    effect: Effect
    came_from: Function | None = None  # the call that last had this very object, or returned it
    is_collection: bool = False  # it is a list of values of that kind or the like, and not one of them
    is_returned: bool = False  # the result is this very value
    change: Change = Change.NONE


@dataclass(frozen=True)
class Call:
    """One call that returned."""

    function: Function
    arguments: tuple[Argument, ...]
    result: str  # the kind of what it returned, or one of `NOTHING`, `FLAG` and `PLAIN`
    callers: tuple[Function, ...] = ()  # the project's functions on the stack, the nearest first
    # Which of the callers has the function's name, or that of its object's class, in its code: one past the last if a
    # test has, and None if none has, as where it came out of a list.
    named_by: int | None = None
    is_internal: bool = False  # another method of the same object called it


NOTHING = "None"
FLAG = "flag"  # a truth value or a count
PLAIN = "plain"  # a text, or another value without parts


def is_a_class(kind: str) -> bool:
    """Whether a kind of value is one of the compiler's classes, and no plain list or dict."""
    return ":" in kind


class Ending(Enum):
    """How a watched test ended."""

    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    TOO_SLOW = auto()
    CRASHED = auto()
    CONNECTS = auto()
    NEEDS_DEVICE = auto()


def missing_device(message: str) -> str | None:
    """The words by which an error says that no device was found, if it does."""
    found = _NO_DEVICE.search(message)
    return found[0] if found else None


@dataclass(frozen=True)
class WatchedTest:
    """One test, and the calls that were looked at while it ran."""

    test: str  # pytest's argument for it
    ending: Ending
    seconds: float = 0.0  # about what it takes unwatched
    calls: tuple[Call, ...] = ()
    reached: frozenset[Function] = frozenset()  # also those that were not looked at
    detail: str = ""  # the address, the device, or the error with which it failed

    @property
    def functions_at_work(self) -> set[Function]:
        """The functions that were seen to change what they were given, or to return another version of it."""
        return {call.function for call in self.calls if any(argument.effect.is_work for argument in call.arguments)}


@dataclass(frozen=True)
class Start:
    """The first message to the process."""

    arguments: tuple[str, ...]  # pytest's
    modules: dict[str, str]  # the names of the project's modules, by their files
    favoured: frozenset[str]  # the modules whose calls are looked at however costly the looking has become


@dataclass(frozen=True)
class Collect:
    """Asks for the tests of one file, or of the arguments that the process started with. `Collected` answers."""

    file: str | None


@dataclass(frozen=True)
class Collected:
    """The tests that were found, each as pytest's argument for it, and why some could not be."""

    tests: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Watch:
    """Asks to run one collected test for at most so long. `WatchedTest` answers."""

    test: str
    seconds: float
    aimed_at: str | None = None  # the module of a known pass, if the test is watched only to see that fire


@dataclass(frozen=True)
class StillImporting:
    """Says that the watched test was in an import when its time was up, and so has been given that time again."""


@dataclass(frozen=True)
class Find:
    """Asks for the passes of a draft. A `Catalog` or a `UsageError` answers, or None after a crash."""

    config: Config
