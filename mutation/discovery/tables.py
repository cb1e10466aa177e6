"""Finds where the items of a live table, such as `RULES = [(Add, fold_add), (Mul, fold_mul)]`, are written.

An entry is a pass in the live table. A row is the tuple in which it stands with its pattern or name: `(Add, fold_add)`.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from ..model.catalog import Locator
from .source import Source, source_of, source_of_module

Literal = ast.List | ast.Tuple | ast.Set

_NEIGHBOURS_COMPARED = 3
_NOT_LITERAL = object()


@dataclass(frozen=True)
class Entry:
    """Something that a table holds: alone, or in a `row` with its pattern or its name."""

    value: Any
    locator: Locator | None
    row: Sequence[Any] | None


@dataclass(frozen=True)
class WrittenItem:
    """The place in the source that an entry of a live table comes from."""

    source: Source
    node: ast.expr  # the whole item; in a dict, the value
    part: ast.expr  # what stands for the entry's value in it

    @property
    def is_deletable(self) -> bool:
        """Whether it is an element of its own, and not the one expression from which a comprehension makes many."""
        return isinstance(self.source.above[self.node], Literal | ast.Dict)

    @cached_property
    def text(self) -> str:
        """Its source without formatting, with its key if it stands in a dict."""
        holder = self.source.above[self.node]
        key = holder.keys[holder.values.index(self.node)] if isinstance(holder, ast.Dict) else None
        return (f"{ast.unparse(key)}: " if key else "") + ast.unparse(self.node)


def written_items(entries: Sequence[Entry], module: ModuleType) -> list[WrittenItem | None]:
    """For each pass that a live table holds, in order, the element of a written list or dict that made it, or None.

    Reports point at that element, and a rule is switched off by leaving it out. A table may be joined from lists in
    several modules, so besides its own `module`, those of the passes' functions are searched too.
    """
    modules: list[ModuleType | None] = [module]
    modules += [sys.modules.get(entry.value.__module__) for entry in entries if isinstance(entry.value, FunctionType)]
    row_finder = _RowFinder(dict.fromkeys(filter(None, modules)))
    found: list[WrittenItem | None] = []
    for index, entry in enumerate(entries):
        item = _by_position(entry, module) or _around_lambda(entry) or row_finder.likeliest(entries, index, found)
        if item:
            row_finder.taken.add(item.node)
        found.append(item)
    return found


def _by_position(entry: Entry, module: ModuleType) -> WrittenItem | None:
    """Finds where a pass of a table is written by its position: `RULES[2]` is the third element of `RULES = [...]`.

    It gives None if the table is not such a literal in `module`, or if the element there does not fit the pass, as when
    the table was changed after it was built.
    """
    source = source_of_module(module)
    if source is None or entry.locator is None or entry.locator.module != module.__name__:
        return None
    (_, variable), *steps = entry.locator.steps
    node: ast.expr | None = source.assigned.get(variable)
    held = getattr(module, variable)
    path = []
    for step, key in steps:
        if step == "call" or node is None:
            return None
        if step == "attribute":  # an object that keeps the list which it was made of
            held = getattr(held, key)
            node = node.args[0] if isinstance(node, ast.Call) and node.args else None
            continue
        parts = _parts_of(node)
        if len(parts) != len(held) or node in source.with_unpacking:
            return None
        node = parts[list(held).index(key) if isinstance(held, Mapping) else key]
        held = held[key]
        path.append(node)
    item_depth = 1 if entry.row is None else 2  # the item is the whole row around the value
    if len(path) < item_depth or not _may_be(path[-1], entry.value, source, module):
        return None
    item = WrittenItem(source, path[-item_depth], path[-1])
    return item if _has_constants_of(item, entry) else None


def _parts_of(node: ast.expr) -> list[ast.expr]:
    """The values of a dict, or the elements of a list or a tuple, as they are written."""
    if isinstance(node, ast.Dict):
        return node.values
    return node.elts if isinstance(node, ast.List | ast.Tuple) else []


def _may_be(part: ast.expr, value: Any, source: Source, module: ModuleType) -> bool:
    """Whether `part`, an expression written in a table, can have given `value`, which the live table holds.

    Position alone does not show that, as the table may have been sorted since. What a call gave cannot be checked, so
    any call fits.
    """
    if isinstance(part, ast.Lambda):
        return isinstance(value, FunctionType) and source.function_of(value.__code__) is part
    return isinstance(part, ast.Call) or _meaning(part, module) is value


def _around_lambda(entry: Entry) -> WrittenItem | None:
    """Finds where a pass of a table is written if it is a lambda, whose code object knows its own position.

    The item is the whole tuple for a rule such as `(Add, lambda node: ...)`, and otherwise the lambda itself.
    """
    value = entry.value
    source = source_of(value.__code__.co_filename) if isinstance(value, FunctionType) else None
    node = source.function_of(value.__code__) if source else None
    if source is None or not isinstance(node, ast.Lambda):
        return None
    above = source.above[node]
    if entry.row is not None:
        return WrittenItem(source, above, node) if isinstance(above, ast.Tuple | ast.List) else None
    return WrittenItem(source, node, node) if isinstance(above, Literal | ast.Dict | ast.ListComp) else None


class _RowFinder:
    """Finds the written row, such as `(Add, fold)`, that a live rule came from, where its position does not tell.

    The rule's function is only named there, and may be named in several rows of several tables.
    """

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        """Prepares to search the source of these `modules`, which is not read until a row is asked for."""
        self._unread = list(modules)
        self._rows_naming: dict[int, list[WrittenItem]] = defaultdict(list)  # by the id of the function that they name
        self._place: dict[ast.expr, tuple[list[ast.expr], int]] = {}  # each row's list, and its index there
        self._parts_of_row: dict[ast.expr, list[WrittenItem]] = defaultdict(list)  # an item for each part of a row
        self._function_of_part: dict[ast.expr, Any] = {}  # the function that a part names
        self.taken: set[ast.expr] = set()  # the rows of the entries so far

    def likeliest(
        self, entries: Sequence[Entry], index: int, found: Sequence[WrittenItem | None]
    ) -> WrittenItem | None:
        """The written row, such as `(Add, fold)`, that most likely made `entries[index]`, one rule of a live table.

        That is the row after the previous rule's, or else the one whose neighbours best fit this rule's neighbours.
        `found` has the answers for the rules before it.
        """
        entry = entries[index]
        if entry.row is None or not isinstance(entry.value, FunctionType):
            return None
        self._read()
        if found and (item := self._after(found[-1], entry)):
            return item

        def merit(item: WrittenItem) -> tuple[int, bool]:
            return -self._misfits_around(item.node, entries, index), item.node not in self.taken

        candidates = [item for item in self._rows_naming[id(entry.value)] if _has_constants_of(item, entry)]
        return max(candidates, key=merit, default=None)

    def _after(self, previous: WrittenItem | None, entry: Entry) -> WrittenItem | None:
        """The row that is written right after `previous`, the row of the rule before, if it fits the live rule `entry`.

        This is the usual case, as a table mostly keeps the order in which it is written.
        """
        if previous is None or previous.node not in self._place:
            return None
        rows, at = self._place[previous.node]
        return self._as_source_of(rows[at + 1], entry) if at + 1 < len(rows) else None

    def _misfits_around(self, row: ast.expr, entries: Sequence[Entry], index: int) -> int:
        """Scores the guess that the written `row` made the live rule `entries[index]`. The lower, the likelier.

        It lines the written list up with the live table at that point, and counts the nearby rows that do not fit the
        rule opposite them.
        """
        rows, at = self._place[row]
        misfits = 0
        for distance in range(-_NEIGHBOURS_COMPARED, _NEIGHBOURS_COMPARED + 1):
            if 0 <= at + distance < len(rows):
                has_entry = 0 <= index + distance < len(entries)
                if not has_entry or not self._as_source_of(rows[at + distance], entries[index + distance]):
                    misfits += 1
        return misfits

    def _as_source_of(self, row: ast.expr, entry: Entry) -> WrittenItem | None:
        """Checks whether a written `row`, such as `("add", fold)`, can have made `entry`, a rule of the live table.

        It must have that rule's function and the same literals. If so, this gives the row with the function's place in
        it, and otherwise None.
        """
        for item in self._parts_of_row[row]:
            is_lambda = isinstance(item.part, ast.Lambda) and _may_be(item.part, entry.value, item.source, sys)
            if (is_lambda or self._function_of_part.get(item.part) is entry.value) and _has_constants_of(item, entry):
                return item
        return None

    def _read(self) -> None:
        """Indexes the elements of every list, tuple and set written in the modules. Later calls find nothing to do."""
        for module in self._unread:
            if source := source_of_module(module):
                for rows in _tables_in(source):
                    for at, row in enumerate(rows):
                        self._place[row] = rows, at
                        self._read_row(row, source, module)
        self._unread = []

    def _read_row(self, row: ast.expr, source: Source, module: ModuleType) -> None:
        """Indexes a written row such as `(Add, fold)`, so that it can be looked up by each function that it names."""
        if not isinstance(row, ast.Tuple | ast.List):
            return
        for part in row.elts:
            item = WrittenItem(source, row, part)
            self._parts_of_row[row].append(item)
            if isinstance(value := _meaning(part, module), FunctionType):
                self._function_of_part[part] = value
                self._rows_naming[id(value)].append(item)


def _tables_in(source: Source) -> Iterator[list[ast.expr]]:
    """The elements of each list, tuple and set that is written in the file, without the starred ones."""
    for node in source.above:
        if isinstance(node, Literal) and (rows := [row for row in node.elts if not isinstance(row, ast.Starred)]):
            yield rows


def _meaning(name: ast.expr, module: ModuleType) -> Any:
    """What a dotted name stands for in the module, or None for any other expression."""
    if isinstance(name, ast.Attribute):
        holder = _meaning(name.value, module)
        return getattr(holder, name.attr, None) if isinstance(holder, ModuleType | type) else None
    return vars(module).get(name.id) if isinstance(name, ast.Name) else None


def _has_constants_of(item: WrittenItem, entry: Entry) -> bool:
    """Whether a written row such as `("add", fold)` agrees with a live one in its length and in each literal.

    This tells apart rows that name the same function. A pass that stands alone in its table has nothing to compare, and
    so agrees.
    """
    if entry.row is None or not isinstance(item.node, ast.Tuple | ast.List):
        return entry.row is None
    written = list(map(_constant, item.node.elts))
    if len(written) != len(entry.row):
        return False
    for value, held in zip(written, entry.row, strict=True):
        if value is not _NOT_LITERAL and not (type(held) is type(value) and held == value):
            return False
    return True


def _constant(node: ast.expr) -> object:
    """The value of a literal, or `_NOT_LITERAL` for any other expression."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _NOT_LITERAL
