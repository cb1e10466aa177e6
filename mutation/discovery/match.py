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
from .objects import Leaf, attribute, import_module, is_container, items_of, load, unwrap
from .source import Definition, Source, name_of, source_of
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
    value: Any  # a function, a class, an object, or a `Written`
    locator: Locator | None
    label: str
    module: str
    spec: PassSpec
    table: str | None = None  # the container that it is an item of
    row: Sequence[Any] | None = None  # where it stands with a pattern or a name
    item: WrittenItem | None = None
    pattern: str = ""  # of `find`

    @property
    def is_in_list(self) -> bool:
        """Whether its label is a position, such as `PASSES[2]`, for want of a key or a variable."""
        return "[" in self.label


def search(spec: PassSpec, faults: Faults) -> list[Match]:
    matches = []
    for pattern in spec.find:
        module_pattern, _, name = pattern.partition(":")
        with faults.blaming(pattern):
            modules = list(_modules(module_pattern, spec.optional, faults))
            found = [
                replace(match, pattern=pattern)
                for module in modules
                for match in _in_module(module, name, spec, must_exist="*" not in module_pattern)
            ]
            if not found and not spec.optional and (modules or not faults.causes):
                methods = " or ".join(spec.method)
                hint = f" with a method {methods}" if spec.method else "; classes and objects need `method`"
                raise UsageError(f"`find = {pattern!r}` matches nothing{hint}")
            matches += found
    return matches


def _modules(pattern: str, optional: bool, faults: Faults) -> Iterator[ModuleType]:
    if "*" not in pattern:
        with faults.blaming(pattern):
            yield import_module(pattern)
        return
    package = pattern.partition("*")[0].rpartition(".")[0]
    if not package:
        raise UsageError(f"`find` must name a package before any *, unlike {pattern!r}")
    names = {
        ".".join([package, *file.relative_to(folder).with_suffix("").parts]).removesuffix(".__init__")
        for folder in getattr(import_module(package), "__path__", ())
        for file in Path(folder).rglob("*.py")
    }
    for name in sorted(names):
        if fnmatchcase(name, pattern) and not name.endswith("__main__") and all(map(str.isidentifier, name.split("."))):
            with suppress(UsageError) if optional else faults.blaming(name):
                yield import_module(name)


def _in_module(module: ModuleType, name: str, spec: PassSpec, must_exist: bool) -> Iterator[Match]:
    source = source_of(getattr(module, "__file__", None) or "")
    variables, _, kept_as = name.rpartition(".")
    if "*" in variables and "*" not in kept_as and not spec.decorated_by:
        for holder in _holders(module, source, variables, spec):
            yield from _in_module(module, f"{holder}.{kept_as}", spec, must_exist=False)
        return
    if "*" in name:
        yield from (_decorated if spec.decorated_by else _wildcard)(module, source, name, spec)
        return
    dotted = name.removesuffix("()")
    node = source.named(dotted) if source else None
    written = Written(module.__name__, source, node) if source and node else None
    try:
        value, locator = _follow(module, dotted)
    except UsageError:
        if written:
            yield Match(written, None, name, module.__name__, spec)
        elif must_exist:
            raise
        return
    if name.endswith("()"):
        value, locator = _call(value, f"{module.__name__}:{name}"), locator.then("call")
    elif written and _hides(value, written):
        value = written
    if not is_container(value) or _has_method(value, spec):
        yield Match(value, locator, dotted.rpartition(".")[2], module.__name__, spec)
        return
    found = [
        (match, Entry(match.value, match.locator, _row_of(leaf, spec)))
        for leaf in items_of(value, locator, dotted)
        if not _is_pattern(leaf, spec)
        for match in _from_registry(leaf.value, leaf.locator, leaf.label, module.__name__, spec)
    ]
    for (match, entry), item in zip(found, written_items([entry for _, entry in found], module), strict=True):
        yield replace(match, table=dotted, row=entry.row, item=item)


def _holders(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[str]:
    """The names of the objects that keep a table: in the module's variables, and in those of its classes."""
    classes = [
        n for n, value in vars(module).items() if isinstance(value, type) and value.__module__ == module.__name__
    ]
    for prefix in ("", *(f"{name}." for name in classes if "." not in pattern)):
        for holder in _wildcard(module, source, prefix + pattern, spec):
            if not isinstance(holder.value, type):
                yield prefix + holder.label


def _row_of(leaf: Leaf, spec: PassSpec) -> Sequence[Any] | None:
    """A row holds one pass, and a pattern, a name or settings."""
    row = leaf.holder
    if leaf.depth < 2 or not isinstance(row, tuple | list) or not 1 < len(row) <= _LONGEST_ROW:
        return None
    functions = sum(isinstance(part, FunctionType) for part in row)
    return row if sum(map(callable, row)) == 1 or (functions == 1 and spec.fires == "matched") else None


def _is_pattern(leaf: Leaf, spec: PassSpec) -> bool:
    """In a rule's row, a class or a callable object before the function is what it matches."""
    row = _row_of(leaf, spec) if spec.fires == "matched" and not spec.method else None
    has_function = row is not None and isinstance(row[-1], FunctionType)
    return has_function and not isinstance(leaf.value, FunctionType)


def _follow(module: ModuleType, dotted: str) -> tuple[Any, Locator]:
    value: Any = module
    locator = Locator(module.__name__)
    for part in dotted.split("."):
        value, locator = attribute(value, part, f"{module.__name__}:{dotted}"), locator.then("attribute", part)
    if isinstance(value, ModuleType):  # a submodule that hides the function of its own name
        return _follow(value, dotted.rpartition(".")[2])
    return value, locator


def _hides(value: Any, written: Written) -> bool:
    """Whether a decorator put something in the definition's place from which there is no way back to it."""
    if not getattr(written.node, "decorator_list", None):
        return False
    if isinstance(written.node, ast.ClassDef):
        return not (isinstance(value, type) and value.__module__ == written.module)
    inner = unwrap(value, name_of(written.node))
    return not (isinstance(inner, FunctionType) and written.source.function_of(inner.__code__) is written.node)


def _call(function: Any, name: str) -> Any:
    try:
        return function()
    except Exception as error:
        raise UsageError(f"calling {name} failed: {type(error).__name__}: {error}") from None


def _from_registry(value: Any, locator: Locator | None, label: str, module: str, spec: PassSpec) -> Iterator[Match]:
    if isinstance(value, FunctionType) and spec.fires != "matched" and _takes_nothing(value):
        # A pass needs an IR, so this is a lazy registry's loader. Only a rule can do without one.
        value, locator = _call(value, f"the loader of {label!r}"), locator and locator.then("call")
    if _has_method(value, spec) or (callable(value) and not (spec.method and isinstance(value, type))):
        yield Match(value, locator, label, module, spec)


def _takes_nothing(function: FunctionType) -> bool:
    """`inspect.signature` would evaluate the annotations, which may name what only a type checker imports."""
    code = getattr(inspect.unwrap(function), "__code__", function.__code__)
    return not (
        code.co_argcount or code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    )


def _has_method(value: Any, spec: PassSpec) -> bool:
    return any(callable(getattr(value, method, None)) for method in spec.method)


def _wildcard(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[Match]:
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
    if isinstance(value, type):
        is_kind = issubclass(value, base) and value is not base if base else bool(spec.method)
        methods = [getattr(value, method, None) for method in spec.method or ("__call__",)]
        works = any(callable(method) and not getattr(method, "__isabstractmethod__", False) for method in methods)
        return is_kind and works and value.__module__ == module.__name__
    if base:
        return isinstance(value, base) and source is not None and _binds(source, name)
    inner = unwrap(value)
    if spec.method or not isinstance(inner, FunctionType | MethodType):
        return False
    is_made_here = "<locals>" in inner.__qualname__ and source is not None and _binds(source, name)
    return inner.__module__ == module.__name__ or is_made_here


def _binds(source: Source, name: str) -> bool:
    """Whether the module itself defines or assigns the name, and does not merely import it."""
    return source.named(name) is not None or name in source.stored_names


def _decorated(module: ModuleType, source: Source | None, pattern: str, spec: PassSpec) -> Iterator[Match]:
    if source is None or spec.decorated_by is None:
        return
    wanted = spec.decorated_by.rpartition(":")[2].rpartition(".")[2]
    for node, qualified in source.qualified_names.items():
        decorators = [item.func if isinstance(item, ast.Call) else item for item in getattr(node, "decorator_list", ())]
        # Under `import x as y`, the module's variable still knows the decorator's own name.
        spellings = [ast.unparse(decorator).rpartition(".")[2] for decorator in decorators]
        names = {*spellings, *(getattr(vars(module).get(word), "__name__", None) for word in spellings)}
        if wanted in names and fnmatchcase(qualified.replace(".<locals>", ""), pattern):
            value = vars(module).get(qualified)
            written = Written(module.__name__, source, node)
            locator = Locator(module.__name__).then("attribute", qualified) if value is not None else None
            yield Match(written if _hides(value, written) else value, locator, name_of(node), module.__name__, spec)
