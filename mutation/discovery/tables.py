"""Finds where the items of a live table are written."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from ..model.catalog import Locator
from .source import Source, source_of

Literal = ast.List | ast.Tuple | ast.Set

_NEIGHBOURS = 3
_NOT_PLAIN = object()


@dataclass(frozen=True)
class Entry:
    """Something that a table holds: alone, or in a `row` with its pattern or its name."""

    value: Any
    locator: Locator | None
    row: Sequence[Any] | None


@dataclass(frozen=True)
class WrittenItem:
    source: Source
    node: ast.expr  # the whole item; in a dict, the value
    part: ast.expr  # what stands for the entry's value in it

    @property
    def is_deletable(self) -> bool:
        """As against the one expression from which a comprehension makes many."""
        return isinstance(self.source.above[self.node], Literal | ast.Dict)

    @cached_property
    def text(self) -> str:
        holder = self.source.above[self.node]
        key = holder.keys[holder.values.index(self.node)] if isinstance(holder, ast.Dict) else None
        return (f"{ast.unparse(key)}: " if key else "") + ast.unparse(self.node)


def written_items(entries: Sequence[Entry], module: ModuleType) -> list[WrittenItem | None]:
    """`entries` are in the table's order. A table may be joined from lists in several modules."""
    holders = (value for entry in entries if isinstance(value := entry.value, FunctionType))
    modules = dict.fromkeys([module, *filter(None, (sys.modules.get(holder.__module__) for holder in holders))])
    mentions = _Mentions(modules)
    found: list[WrittenItem | None] = []
    for index, entry in enumerate(entries):
        item = _by_position(entry, module) or _around_lambda(entry) or mentions.likeliest(entries, index, found)
        mentions.taken.update([item.node] if item else [])
        found.append(item)
    return found


def _by_position(entry: Entry, module: ModuleType) -> WrittenItem | None:
    """Where the variable's own literal is the whole table."""
    source = source_of(getattr(module, "__file__", None) or "")
    if source is None or entry.locator is None or entry.locator.module != module.__name__:
        return None
    (_, variable), *steps = entry.locator.steps
    node: ast.expr | None = source.assigned.get(variable)
    held, path = getattr(module, variable), []
    for step, key in steps:
        if step == "call" or node is None:
            return None
        if step == "attribute":  # an object that keeps the list which it was made of
            held, node = getattr(held, key), node.args[0] if isinstance(node, ast.Call) and node.args else None
            continue
        parts = (
            node.values if isinstance(node, ast.Dict) else node.elts if isinstance(node, ast.List | ast.Tuple) else []
        )
        if len(parts) != len(held) or node in source.with_unpacking:
            return None
        node, held = parts[list(held).index(key) if isinstance(held, Mapping) else key], held[key]
        path.append(node)
    if len(path) < 1 + (entry.row is not None) or not _may_be(path[-1], entry.value, source, module):
        return None
    item = WrittenItem(source, path[-2 if entry.row is not None else -1], path[-1])
    return item if _has_constants_of(item, entry) else None


def _may_be(part: ast.expr, value: Any, source: Source, module: ModuleType) -> bool:
    """The table may have been sorted since it was written."""
    if isinstance(part, ast.Lambda):
        return isinstance(value, FunctionType) and source.function_of(value.__code__) is part
    return isinstance(part, ast.Call) or _meaning(part, module) is value


def _around_lambda(entry: Entry) -> WrittenItem | None:
    value = entry.value
    source = source_of(value.__code__.co_filename) if isinstance(value, FunctionType) else None
    node = source.function_of(value.__code__) if source else None
    if source is None or not isinstance(node, ast.Lambda):
        return None
    above = source.above[node]
    if entry.row is not None:
        return WrittenItem(source, above, node) if isinstance(above, ast.Tuple | ast.List) else None
    return WrittenItem(source, node, node) if isinstance(above, Literal | ast.Dict | ast.ListComp) else None


class _Mentions:
    """The rows that name a function. One function may stand in several, of this table and of others."""

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        self._modules, self._is_read = modules, False
        self._rows: dict[int, list[WrittenItem]] = defaultdict(list)
        self._place: dict[ast.expr, tuple[list[ast.expr], int]] = {}
        self._meant: dict[ast.expr, list[WrittenItem]] = defaultdict(list)
        self._values: dict[ast.expr, Any] = {}
        self.taken: set[ast.expr] = set()

    def likeliest(
        self, entries: Sequence[Entry], index: int, found: Sequence[WrittenItem | None]
    ) -> WrittenItem | None:
        entry = entries[index]
        if entry.row is None or not isinstance(entry.value, FunctionType):
            return None
        self._read()
        if found and found[-1] and (place := self._place.get(found[-1].node)):
            for row in place[0][place[1] + 1 : place[1] + 2]:
                if item := self._holding(row, entry):
                    return item

        def merit(item: WrittenItem) -> tuple[int, bool]:
            rows, at = self._place[item.node]
            near = (n for n in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if 0 <= at + n < len(rows))
            fits = (0 <= index + n < len(entries) and self._holding(rows[at + n], entries[index + n]) for n in near)
            return -sum(not fit for fit in fits), item.node not in self.taken

        return max(
            (item for item in self._rows[id(entry.value)] if _has_constants_of(item, entry)), key=merit, default=None
        )

    def _holding(self, row: ast.expr, entry: Entry) -> WrittenItem | None:
        for item in self._meant[row]:
            is_lambda = isinstance(item.part, ast.Lambda) and _may_be(item.part, entry.value, item.source, sys)
            if (is_lambda or self._values.get(item.part) is entry.value) and _has_constants_of(item, entry):
                return item
        return None

    def _read(self) -> None:
        for module in () if self._is_read else self._modules:
            if source := source_of(getattr(module, "__file__", None) or ""):
                for rows in _tables_in(source):
                    for at, row in enumerate(rows):
                        self._place[row] = rows, at
                        self._read_row(row, source, module)
        self._is_read = True

    def _read_row(self, row: ast.expr, source: Source, module: ModuleType) -> None:
        for part in row.elts if isinstance(row, ast.Tuple | ast.List) else ():
            self._meant[row].append(item := WrittenItem(source, row, part))
            if isinstance(value := _meaning(part, module), FunctionType):
                self._values[part] = value
                self._rows[id(value)].append(item)


def _tables_in(source: Source) -> Iterator[list[ast.expr]]:
    for node in source.above:
        if isinstance(node, Literal) and (rows := [row for row in node.elts if not isinstance(row, ast.Starred)]):
            yield rows


def _meaning(name: ast.expr, module: ModuleType) -> Any:
    if isinstance(name, ast.Attribute):
        holder = _meaning(name.value, module)
        return getattr(holder, name.attr, None) if isinstance(holder, ModuleType | type) else None
    return vars(module).get(name.id) if isinstance(name, ast.Name) else None


def _has_constants_of(item: WrittenItem, entry: Entry) -> bool:
    if entry.row is None or not isinstance(item.node, ast.Tuple | ast.List):
        return entry.row is None
    written = list(map(_constant, item.node.elts))
    return len(written) == len(entry.row) and all(
        value is _NOT_PLAIN or (type(held) is type(value) and held == value)
        for value, held in zip(written, entry.row, strict=True)
    )


def _constant(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _NOT_PLAIN
