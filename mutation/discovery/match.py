"""Follows the `find` of a `[[passes]]` entry to the things that it names."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..model.catalog import Locator
from ..model.config import PassSpec
from ..support.errors import UsageError
from .faults import Faults
from .function_body import is_predicate
from .objects import (
    ORIGINALS,
    Leaf,
    attribute,
    derives_from,
    import_module,
    is_container,
    is_instance,
    items_of,
    load,
    unwrap,
)
from .source import Source, locate, source_of_module
from .syntax import Definition, name_of
from .tables import Entry, WrittenItem, written_items

_LONGEST_ROW = 4


@dataclass(frozen=True)
class Written:
    """A definition that only the source shows: one inside a function, or one that its decorator swallowed."""

    module: str
    source: Source
    node: Definition


@dataclass(frozen=True)
class Match:
    """One thing that a `find` pattern has matched, and how it was reached."""

    value: Any  # a function, a class, an object, or a `Written`
    locator: Locator | None  # the path by which another process can reach the value
    label: str  # its variable, its key, or its position in a list
    module: str
    spec: PassSpec
    table: str | None = None  # the container that it is an item of
    row: Sequence[Any] | None = None  # the tuple in which it stands with a pattern or a name, as `(Add, fold)`
    item: WrittenItem | None = None  # where that item of the container is written
    pattern: str = ""  # the pattern of `find` that matched it

    @property
    def is_in_list(self) -> bool:
        """Whether its label is a position, such as `PASSES[2]`, for want of a key or a variable."""
        return "[" in self.label


def search(spec: PassSpec, faults: Faults) -> list[Match]:
    """All that the `find` patterns of one `[[passes]]` entry match, in their order. A thing may be matched again."""
    matches = []
    for pattern in spec.find:
        with faults.blaming(pattern):
            matches += _matches_of(pattern, spec, faults)
    return matches


def _matches_of(pattern: str, spec: PassSpec, faults: Faults) -> list[Match]:
    """What one `module:name` pattern of `find` matches.

    To match nothing is an error, unless the entry is `optional`, or no module imported and `faults` has the cause.
    """
    module_pattern, _, name = pattern.partition(":")
    modules = list(_modules(module_pattern, spec.optional, faults))
    found: list[Match] = []
    for module in modules:
        found += _in_module(module, name, spec, must_exist="*" not in module_pattern)
    if not found and not spec.optional and (modules or not faults.causes):
        methods = " or ".join(spec.method)
        hint = f" with a method {methods}" if spec.method else "; classes and objects need `method`"
        raise UsageError(f"`find = {pattern!r}` matches nothing{hint}")
    return [replace(match, pattern=pattern) for match in found]


def _modules(pattern: str, optional: bool, faults: Faults) -> Iterator[ModuleType]:
    """Imports the module of that name, or all the modules of a package that match a pattern with `*`.

    A failed import goes to `faults`. If the `[[passes]]` entry is `optional`, one that `*` led to is ignored.
    """
    if "*" not in pattern:
        with faults.blaming(pattern):
            yield import_module(pattern)
        return
    package = pattern.partition("*")[0].rpartition(".")[0]
    if not package:
        raise UsageError(f"`find` must name a package before any *, unlike {pattern!r}")
    names = set()
    for folder in getattr(import_module(package), "__path__", ()):
        for file in Path(folder).rglob("*.py"):
            parts = file.relative_to(folder).with_suffix("").parts
            names.add(".".join([package, *parts]).removesuffix(".__init__"))
    for name in sorted(names):
        if fnmatchcase(name, pattern) and not name.endswith("__main__") and all(map(str.isidentifier, name.split("."))):
            with suppress(UsageError) if optional else faults.blaming(name):
                yield import_module(name)


def _in_module(module: ModuleType, name: str, spec: PassSpec, must_exist: bool) -> Iterator[Match]:
    """What `name`, the part of a `find` pattern after the colon, matches in one module.

    It may be a plain name, a wildcard such as `fold_*`, or an attribute of many objects, as in `*.patterns`. With
    `must_exist`, a plain name that the module lacks is an error.
    """
    source = source_of_module(module)
    variables, _, attribute_name = name.rpartition(".")
    if "*" in variables and "*" not in attribute_name and not spec.decorated_by:
        for holder in _objects_matching(module, source, variables, spec):
            yield from _in_module(module, f"{holder}.{attribute_name}", spec, must_exist=False)
    elif "*" not in name:
        yield from _named(module, source, name, spec, must_exist)
    elif spec.decorated_by:
        yield from _decorated(module, source, name, spec)
    else:
        yield from _wildcard(module, source, name, spec)


def _named(module: ModuleType, source: Source | None, name: str, spec: PassSpec, must_exist: bool) -> Iterator[Match]:
    """What a name without `*` in `find` stands for: one pass, or all the passes in a list or a dict.

    `name()` is called first. A definition that no variable leads to, such as a nested function, is matched by its
    source alone. With `must_exist`, a name that is in neither the module nor its source is an error.
    """
    dotted = name.removesuffix("()")
    node = source.named(dotted) if source else None
    written = Written(module.__name__, source, node) if source and node else None
    try:
        value, locator = _follow(module, dotted)
    except UsageError:
        if written:
            yield Match(written, locator=None, label=name, module=module.__name__, spec=spec)
        elif must_exist:
            raise
        return
    if name.endswith("()"):
        value = _call(value, f"{module.__name__}:{name}")
        locator = locator.then("call")
    elif written and _is_hidden_by_decorator(value, written):
        value = written
    if not is_container(value) or _has_method(value, spec):
        yield Match(value, locator, dotted.rpartition(".")[2], module.__name__, spec)
    else:
        yield from _in_table(value, locator, dotted, module, spec)


def _in_table(table: Any, locator: Locator, name: str, module: ModuleType, spec: PassSpec) -> Iterator[Match]:
    """The passes in `table`, a list or a dict that `find` reached as `name`, each with the place where it is written.

    That place lets reports point at a rule, and lets passcov switch the rule off by leaving it out of its table.
    """
    matches = []
    for leaf in items_of(table, locator, name):
        if not _is_pattern(leaf, spec) and (match := _from_registry(leaf, module.__name__, spec)):
            matches.append(replace(match, table=name, row=_row_of(leaf, spec)))
    entries = [Entry(match.value, match.locator, match.row) for match in matches]
    for match, item in zip(matches, written_items(entries, module), strict=True):
        yield replace(match, item=item)


def _objects_matching(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[str]:
    """The names of the objects that the first part of a `find` such as `*.patterns` stands for.

    They are sought among the module's variables, and among those of its classes, as `Class.name`.
    """
    prefixes = [""]
    if "." not in pattern:
        for name, value in vars(module).items():
            if isinstance(value, type) and value.__module__ == module.__name__:
                prefixes.append(f"{name}.")
    for prefix in prefixes:
        for holder in _wildcard(module, source, prefix + pattern, spec):
            if not isinstance(holder.value, type):
                yield prefix + holder.label


def _row_of(leaf: Leaf, spec: PassSpec) -> Sequence[Any] | None:
    """The row around a value of a table, such as `(Add, fold)` around `fold`, or None if the value stands alone.

    A row is a short tuple or list within the table that puts one pass beside its pattern, name or settings. One with
    several callables is taken for a group of passes, unless they are rules and only one is a function that rewrites.
    """
    row = leaf.holder
    if leaf.depth < 2 or not isinstance(row, tuple | list) or not 1 < len(row) <= _LONGEST_ROW:
        return None
    is_rule_with_callable_pattern = spec.fires == "matched" and _rule_in(row) is not None
    return row if sum(map(callable, row)) == 1 or is_rule_with_callable_pattern else None


def _rule_in(row: Sequence[Any]) -> FunctionType | None:
    """The function of a row that is its rule: the only one, or the only one that is no predicate. Else None."""
    functions = [ORIGINALS.get(part, part) for part in row if isinstance(part, FunctionType)]
    if len(functions) > 1:
        functions = [function for function in functions if not _only_asks(function)]
    return functions[0] if len(functions) == 1 else None


def _only_asks(function: FunctionType) -> bool:
    located = locate(function)
    return located is not None and is_predicate(located[1])


def _is_pattern(leaf: Leaf, spec: PassSpec) -> bool:
    """Whether a value in a table of rules is no pass but what a rule matches, as `Add` is in `(Add, fold)`."""
    row = _row_of(leaf, spec) if spec.fires == "matched" and not spec.method else None
    if row is None or not isinstance(row[-1], FunctionType):
        return False
    return leaf.value is not _rule_in(row)


def _follow(module: ModuleType, dotted: str) -> tuple[Any, Locator]:
    """The value of a dotted name in the module, and the path by which another process can reach it."""
    value: Any = module
    locator = Locator(module.__name__)
    for part in dotted.split("."):
        value = attribute(value, part, f"{module.__name__}:{dotted}")
        locator = locator.then("attribute", part)
    if isinstance(value, ModuleType):  # a submodule that hides the function of its own name
        return _follow(value, dotted.rpartition(".")[2])
    return value, locator


def _is_hidden_by_decorator(value: Any, written: Written) -> bool:
    """Whether a decorator has replaced a definition with a `value` from which there is no way back to it.

    A decorator that registers a function and returns None does so. The pass is then known by its source alone.
    """
    if not getattr(written.node, "decorator_list", None):
        return False
    if isinstance(written.node, ast.ClassDef):
        return not (isinstance(value, type) and value.__module__ == written.module)
    inner = unwrap(value, name_of(written.node))
    return not (isinstance(inner, FunctionType) and written.source.function_of(inner.__code__) is written.node)


def _call(function: Any, name: str) -> Any:
    """Calls a function of the user's without arguments. A failure is a `UsageError` about `name`."""
    try:
        return function()
    except Exception as error:
        raise UsageError(f"calling {name} failed: {type(error).__name__}: {error}") from None


def _from_registry(leaf: Leaf, module: str, spec: PassSpec) -> Match | None:
    """The match for one value in a list or a dict of passes, or None if that value cannot be a pass.

    A function without parameters is taken for a loader, as in `{"fold": lambda: Fold}`, and is called to get the pass.
    """
    value, locator = leaf.value, leaf.locator
    if isinstance(value, FunctionType) and spec.fires != "matched" and _takes_nothing(value):
        # A pass needs an IR, so this is a lazy registry's loader. Only a rule can do without one.
        value = _call(value, f"the loader of {leaf.label!r}")
        locator = locator and locator.then("call")
    is_class_without_method = bool(spec.method) and isinstance(value, type)
    if _has_method(value, spec) or (callable(value) and not is_class_without_method):
        return Match(value, locator, leaf.label, module, spec)
    return None


def _takes_nothing(function: FunctionType) -> bool:
    """Whether the function has no parameters.

    `inspect.signature` would evaluate the annotations, which may name what only a type checker imports.
    """
    code = getattr(inspect.unwrap(function), "__code__", function.__code__)
    return not (
        code.co_argcount or code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    )


def _has_method(value: Any, spec: PassSpec) -> bool:
    """Whether the value has one of the methods that the key `method` of its `[[passes]]` entry names."""
    return any(callable(getattr(value, method, None)) for method in spec.method)


def _wildcard(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[Match]:
    """The passes among the variables, of the module or of an object in it, whose names match the pattern."""
    prefix, _, last = pattern.rpartition(".")
    holder, locator = _follow(module, prefix) if prefix else (module, Locator(module.__name__))
    base = load(spec.type) if spec.type else None
    if base is not None and not isinstance(base, type):
        raise UsageError(f"`type = {spec.type!r}` is not a class")
    for name in list(vars(holder)):
        if not fnmatchcase(name, last) or (name.startswith("_") and not last.startswith("_")):
            continue
        value = getattr(holder, name, None)
        if _is_wanted(value, name, module, source, spec, base) and (not spec.where or load(spec.where)(value)):
            yield Match(value, locator.then("attribute", name), name, module.__name__, spec)


def _is_wanted(
    value: Any, name: str, module: ModuleType, source: Source | None, spec: PassSpec, base: type | None
) -> bool:
    """Whether the variable `name`, which a `*` in `find` has matched, holds a pass of this module.

    `base` is the class that the entry's key `type` names, if any. What the module only imports is no pass of its own,
    and neither is an abstract class.
    """
    if isinstance(value, type):
        is_kind = derives_from(value, base) and value is not base if base else bool(spec.method)
        methods = [getattr(value, method, None) for method in spec.method or ("__call__",)]
        works = any(callable(method) and not getattr(method, "__isabstractmethod__", False) for method in methods)
        return is_kind and works and value.__module__ == module.__name__
    if base:
        return is_instance(value, base) and source is not None and _binds(source, name)
    inner = unwrap(value)
    if spec.method or not isinstance(inner, FunctionType | MethodType):
        return False
    is_made_here = "<locals>" in inner.__qualname__ and source is not None and _binds(source, name)
    return inner.__module__ == module.__name__ or is_made_here


def _decorator_names(node: Definition, module: ModuleType) -> set[str | None]:
    """The names by which the key `decorated_by` may refer to the decorators of this definition.

    Each decorator counts by its last word as written, and by its function's real name. The two differ under
    `from m import x as y`.
    """
    names: set[str | None] = set()
    for decorator in getattr(node, "decorator_list", ()):
        function = decorator.func if isinstance(decorator, ast.Call) else decorator
        word = ast.unparse(function).rpartition(".")[2]
        names |= {word, getattr(vars(module).get(word), "__name__", None)}
    return names


def _binds(source: Source, name: str) -> bool:
    """Whether the module itself defines or assigns the name, and does not merely import it."""
    return source.named(name) is not None or name in source.stored_names


def _decorated(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[Match]:
    """The definitions, nested ones too, that match the pattern and have the entry's `decorated_by`."""
    if source is None or spec.decorated_by is None:
        return
    wanted = spec.decorated_by.rpartition(":")[2].rpartition(".")[2]
    for node, qualified in source.qualified_names.items():
        names = _decorator_names(node, module)
        if wanted in names and fnmatchcase(qualified.replace(".<locals>", ""), pattern):
            value = vars(module).get(qualified)
            written = Written(module.__name__, source, node)
            locator = Locator(module.__name__).then("attribute", qualified) if value is not None else None
            matched = written if _is_hidden_by_decorator(value, written) else value
            yield Match(matched, locator, name_of(node), module.__name__, spec)
