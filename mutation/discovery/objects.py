"""Looks through decorators and containers, and tells similar objects apart."""

import importlib
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from enum import Enum
from functools import partial, reduce, singledispatchmethod
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..model.catalog import Locator
from ..support.confinement import RefusedError, raising_refusals
from ..support.errors import UsageError, suggestion

_MAX_WRAPPING = 6

# The probes put copies of functions into tables. What is found must be the same with and without them.
ORIGINALS: dict[FunctionType, FunctionType] = {}


class RefusedImportError(UsageError):
    """A module that passcov imported on its own guess has tried to act outside the process."""

    OPENING = "when imported, "  # how its message starts, by which `init` recognises it once it is only text


def import_module(name: str) -> ModuleType:
    """Imports one of the project's modules. Whatever goes wrong becomes a `UsageError`."""
    try:
        with raising_refusals():
            return importlib.import_module(name)
    except KeyboardInterrupt:
        raise
    except RefusedError as refusal:
        for culprit in refusal.importing:
            _forget(culprit)
        raise RefusedImportError(f"{RefusedImportError.OPENING}{refusal}") from None
    except BaseException as error:  # also SystemExit, and pytest's skips
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UsageError(f"the module {name!r} does not import: {cause}") from None


def _forget(name: str) -> None:
    """Takes a module out of `sys.modules` and out of its package, as if it had never been imported.

    This is for a module that tried to act outside the process as it was imported, and was stopped. If it caught that
    error it would otherwise stay, and the next module to import it would seem harmless.
    """
    module = sys.modules.pop(name, None)
    package, _, own_name = name.rpartition(".")
    if module is not None and getattr(sys.modules.get(package), own_name, None) is module:
        delattr(sys.modules[package], own_name)


def load(reference: str) -> Any:
    """The object that `module:dotted.name` names."""
    module, _, dotted = reference.partition(":")
    return reduce(lambda holder, name: attribute(holder, name, reference), dotted.split("."), import_module(module))


def attribute(holder: Any, name: str, reference: str) -> Any:
    """As `getattr`, but a missing name is a `UsageError` about the user's `reference`."""
    if not hasattr(holder, name):
        known = (other for other in dir(holder) if not other.startswith("__"))
        raise UsageError(f"{reference!r} matches nothing: there is no {name!r}{suggestion(name, known)}")
    return getattr(holder, name)


def derives_from(kind: type, base: type) -> bool:
    """As `issubclass`, but also for a `base` that is a `Protocol`, for which that raises."""
    try:
        return issubclass(kind, base)
    except TypeError:
        return base in kind.__mro__


def is_instance(value: Any, base: type) -> bool:
    """As `isinstance`, but also for a `base` that is a `Protocol`."""
    try:
        return isinstance(value, base)
    except TypeError:
        return base in type(value).__mro__


def attributes_of(value: Any) -> dict[str, Any]:
    """An object's own state, read without running any of its code."""
    state: dict[str, Any] = {}
    with suppress(AttributeError, TypeError):
        state.update(object.__getattribute__(value, "__dict__"))
    for kind in type(value).__mro__:
        if "__slots__" in vars(kind):
            for name, slot in vars(kind).items():
                if type(slot).__name__ == "member_descriptor":
                    with suppress(AttributeError):
                        state[name] = slot.__get__(value)
    return state


def captured_by(function: FunctionType) -> dict[str, Any]:
    """What a closure holds: its free variables and its defaults."""
    code = function.__code__
    defaults = function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    state = {**dict(zip(names, defaults, strict=False)), **(function.__kwdefaults__ or {})}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            state[name] = cell.cell_contents
    return state


def unwrap(value: Any, name: str | None = None) -> Any:
    """The function under the decorators and `partial`s of `value`, or else `value` itself.

    `name` is the name under which it was defined, if known. It helps with a decorator that lacks `functools.wraps`.
    """
    layers = []
    for _ in range(_MAX_WRAPPING):
        layers.append(value)
        if isinstance(value, partial | singledispatchmethod):
            value = value.func
        elif isinstance(value, staticmethod | classmethod):
            value = value.__func__
        elif isinstance(value, type | MethodType):
            break
        elif (
            inner := attributes_of(value).get("__wrapped__") or _function_under_bare_wrapper(layers, name)
        ) is not None:
            value = inner
        else:
            break
    return value


def _function_under_bare_wrapper(wrappers: list[Any], name: str | None) -> FunctionType | None:
    """The function under a decorator that does not use `functools.wraps`, or None.

    `wrappers` are the layers that were unwrapped so far, outermost first. The function is sought among what the last
    one holds. It is recognised by being called `name`, or because its own name in its module now means a wrapper.
    """
    wrapper = wrappers[-1]
    if isinstance(wrapper, FunctionType) and wrapper.__code__.co_name == name:
        return None
    layer = [wrapper]
    for _ in range(_MAX_WRAPPING):
        layer = [held for holder in layer for held in _callables_in(holder)]
        for held in layer:
            if isinstance(held, FunctionType) and not any(held is outer for outer in wrappers):
                own_name = held.__code__.co_name
                if own_name == name or any(held.__globals__.get(own_name) is outer for outer in wrappers):
                    return held
    return None


def _callables_in(holder: Any) -> list[Any]:
    """The callables, other than classes, that a closure or an object holds. One may be the function that it wraps."""
    state = captured_by(holder) if isinstance(holder, FunctionType) else attributes_of(holder)
    return [held for held in state.values() if callable(held) and not isinstance(held, type)]


def implementations(value: Any) -> list[FunctionType]:
    """The functions that `value` chooses from by type, if it is a dispatcher such as `singledispatch`, and else none.

    They are read from a dict of types that it keeps in its attributes or its closure, and that has its own function.
    """
    layer = [value]
    for _ in range(_MAX_WRAPPING):
        held: list[Any] = []
        for holder in layer:
            state = attributes_of(holder)
            if isinstance(holder, FunctionType):
                state |= captured_by(holder)
            held += state.values()
        for table in filter(_is_dispatch_table, held):
            functions = [unwrap(function) for function in table.values()]
            if unwrap(value) in functions:
                return list(dict.fromkeys(functions))
        layer = [item for item in held if isinstance(item, FunctionType)]
    return []


def _is_dispatch_table(value: Any) -> bool:
    """Whether it is a dict from types, or tuples of types, to functions."""
    if type(value) not in (dict, MappingProxyType) or not value:
        return False
    return all(_is_types(key) and callable(item) for key, item in value.items())


def _is_types(key: object) -> bool:
    return isinstance(key, type) or (type(key) is tuple and all(map(_is_types, key)))


def is_container(value: Any) -> bool:
    """Whether a registry could be this value: a mapping, a sequence or a set, but no text or range."""
    return isinstance(value, Mapping | Sequence | Set) and not isinstance(value, str | bytes | range | bytearray)


class Leaf(NamedTuple):
    """Something that nested containers hold, and that is no container itself."""

    value: Any
    locator: Locator | None
    label: str  # a key, or else a variable and index
    holder: Any  # the container that it stands in
    depth: int  # the number of containers around it


def leaves(value: Any, locator: Locator | None, label: str) -> Iterator[tuple[Any, Locator | None, str]]:
    """Each value in nested lists and dicts, with the path to it and a name for it. See `items_of`."""
    return (leaf[:3] for leaf in items_of(value, locator, label))


def items_of(value: Any, locator: Locator | None, label: str, above: tuple[Any, ...] = ()) -> Iterator[Leaf]:
    """Each value that nested lists, tuples, sets and dicts hold, in order, with the path to it and a name for it.

    `locator` and `label` are the path and the name of `value` itself. What it holds is named by its key, by the string
    beside it in `("fold", fold)`, or else by position, as `PASSES[2]`. `above` are the containers around `value`.
    """
    if not is_container(value):
        if type(value) is FunctionType:
            value = ORIGINALS.get(value, value)
        yield Leaf(value, locator, label, above[-1] if above else None, len(above))
        return
    if any(value is outer for outer in above):
        return
    holders = *above, value
    if isinstance(value, Set):
        value = sorted(value, key=trait)
        locator = None  # no key leads to a member of a set
    items = list(value.items() if isinstance(value, Mapping) else enumerate(value))
    words = [item for _, item in items if isinstance(item, str)]
    for key, item in items:
        if isinstance(value, Mapping):
            inner = _label_of_key(key)
        elif isinstance(value, tuple) and len(words) == 1 and len(items) <= 3:  # ("name", pass)
            inner = words[0]
        else:
            inner = label if len(items) == 1 and above else f"{label}[{key}]"
        step = locator.then("item", key) if locator and type(key) in (str, int) else None
        yield from items_of(item, step, inner, holders)


def _label_of_key(key: Any) -> str:
    """The name for a pass that a dict holds under this key, which may be a class or another object."""
    if isinstance(key, str):
        return key
    return str(getattr(key, "__name__", None) or trait(key))


def module_variables(packages: Set[str]) -> Iterator[tuple[Any, Locator | None, str]]:
    """What the variables of the imported modules in these top-level packages hold, test modules aside.

    Each value comes with the path to it and a name for it. A plain list, tuple or dict gives its contents instead.
    """
    for name, module in sorted(sys.modules.items()):
        last = name.rpartition(".")[2]
        if name.partition(".")[0] in packages and not (last.startswith("test_") or last == "conftest"):
            for variable, value in list(getattr(module, "__dict__", {}).items()):
                if not variable.startswith("__"):
                    locator = Locator(name).then("attribute", variable)
                    plain = type(value) in (list, tuple, dict)  # any other container might do work to list itself
                    yield from leaves(value, locator, variable) if plain else [(value, locator, variable)]


def trait(value: Any, depth: int = 2) -> str:
    """A short description of a value that is the same in every process, as its `id` and often its `repr` are not.

    Passes that share their code, such as `Unroll(2)` and `Unroll(4)`, are told apart by such descriptions of their
    attributes. `depth` is how far it looks into what the value holds.
    """
    if type(value) in (type(None), bool, int, float, str, bytes) or isinstance(value, Enum):
        return repr(value)[:200]
    if isinstance(value, FunctionType):
        held = [trait(item, depth - 1) for item in captured_by(value).values()] if depth else []
        return f"{value.__qualname__}:{value.__code__.co_firstlineno}{held}"
    if isinstance(value, MethodType):
        return f"{type(value.__self__).__qualname__}.{trait(value.__func__, 0)}"
    if isinstance(value, type) or type(value) is type(len):
        return str(value.__qualname__)
    if type(value) in (tuple, frozenset) and depth:
        parts = [trait(item, depth - 1) for item in value]
        return str(parts if type(value) is tuple else sorted(parts))
    functions = [trait(held, 0) for held in functions_in(value, depth=1)] if depth else []
    return f"{type(value).__qualname__}{functions or ''}"


def functions_in(value: Any, depth: int = 2) -> Iterator[FunctionType | MethodType]:
    """The functions and methods that an object keeps in its attributes, or in theirs."""
    if isinstance(value, type | ModuleType):
        return
    for held in attributes_of(value).values():
        if isinstance(held, FunctionType | MethodType):
            yield held
        elif depth > 1:
            yield from functions_in(held, depth - 1)


def sharing_parts(value: Any, candidates: Sequence[Any]) -> Any:
    """The candidate of which `value` is a shallow copy, or None if that is not clear.

    This lets a copy of a pass object count as that pass. The original is the only candidate that shares with `value` an
    attribute's object which no other candidate has.
    """
    parts = {id(part) for part in attributes_of(value).values() if hasattr(part, "__dict__") and not callable(part)}
    held = [parts.intersection(map(id, attributes_of(candidate).values())) for candidate in candidates]
    counts = Counter(part for own in held for part in own)
    found = [candidate for candidate, own in zip(candidates, held, strict=True) if 1 in map(counts.get, own)]
    return found[0] if len(found) == 1 else None


def plain(value: Any) -> object:
    """A description of a value, to be hashed into the id of a pass that holds it.

    Unlike what `trait` gives, it has no line numbers, so that an edit elsewhere in the file does not change the id.
    """
    if type(value) in (tuple, list):
        return [plain(item) for item in value[:_MAX_WRAPPING] if type(item) is not list]
    return getattr(value, "__qualname__", None) if callable(value) else trait(value, depth=0)
