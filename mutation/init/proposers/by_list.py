"""Proposes the passes that stand in a list or dict, or are handed to a manager as in `manager.add_pass(fold)`."""

import ast
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from ..entry import ProposedEntry
from ..entry_keys import by_work_method, entries_naming_each, guess_keys
from ..index import Index, Symbol
from ..name_patterns import (
    head_noun,
    looks_like_pass,
    manages_passes,
    may_name_passes,
    may_rewrite,
    runs_passes,
    share,
    surely_names_passes,
    surely_rewrites,
)
from ..syntax import LITERALS, assignments, calls, dotted, literal_items, names_in, operands, statements


def propose(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """Entries for each list of passes. They name the list's variable where that works, and otherwise each pass."""
    claimed = set(known)
    for written in _written_lists(index):
        if not written.lists_passes():
            continue
        unclaimed = [member for member in written.members if member not in claimed]
        claimed.update(unclaimed)
        if unclaimed == written.members and (entry := written.entry_naming_variable()):
            yield entry
        else:
            yield from entries_naming_each(index, written.reason, unclaimed)


@dataclass(frozen=True)
class _WrittenList:
    """A list, tuple, set or dict in the source, or the arguments of a call, which may be a list of passes."""

    index: Index
    holder: Symbol  # the variable, function or module in whose code it stands
    name: str  # the names around it, whose words hint at what it holds
    literal: ast.expr

    @property
    def reason(self) -> str:
        """The comment above its entry."""
        return f"Listed in {self.holder.full_name}".rstrip(".")  # a module's symbol has an empty name

    @property
    def _is_whole_variable(self) -> bool:
        """Whether the list is the whole value of a variable of a module or a class, so that `find` can name it."""
        return self.holder.node is self.literal

    @cached_property
    def _items(self) -> list[ast.expr]:
        return list(literal_items(self.literal))

    @cached_property
    def members(self) -> list[Symbol]:
        """The project's classes among its items, and the functions that could be given an IR, each once."""
        symbols = dict.fromkeys(filter(None, map(self._symbol_of, self._items)))
        return [symbol for symbol in symbols if symbol.is_class or symbol.parameters]

    def _symbol_of(self, item: ast.expr) -> Symbol | None:
        """The function or class behind an item, which may be written as `f`, `C(...)` or `partial(f, ...)`."""
        if not isinstance(item, ast.Call):
            return self.index.resolve(self.holder, item)
        if dotted(item.func).endswith("partial") and item.args:
            return self._symbol_of(item.args[0])
        called = self.index.resolve(self.holder, item.func)
        return called if called and called.is_class else None

    def lists_passes(self) -> bool:
        """Whether the names say that this is a list of passes. The less its own name says, the more its items' must."""
        members = self.members
        usable = len(members)
        if self._is_whole_variable:  # `find` can reach a lambda only through a variable
            usable += sum(isinstance(item, ast.Lambda) for item in self._items)
        if usable == 0 or 2 * usable < len(self._items):
            return False
        noun = head_noun(self.name)
        if surely_names_passes(noun) and not noun.startswith("opt"):  # "opts" may be options
            return True
        if may_name_passes(self.name):
            fitting = share(members, lambda member: looks_like_pass(member) or may_rewrite(member.name))
            return fitting > 0.5 or (noun == "pipeline" and len(members) > 1)
        return len(members) > 1 and share(members, lambda member: surely_rewrites(member.name)) > 0.6

    def entry_naming_variable(self) -> ProposedEntry | None:
        """An entry whose `find` is the list's variable, if it has one and the same keys suit all of its items."""
        if not self._is_whole_variable or not all(map(self._is_own_code, self._items)):
            return None
        keys = {}
        if self.members:
            methods = list(by_work_method(self.index, self.members))
            if len(methods) != 1:
                return None
            keys = guess_keys(self.index, self.members, methods[0])
        return ProposedEntry(self.reason, (*self.members, self.holder), keys, registries=(self.holder.reference,))

    def _is_own_code(self, item: ast.expr) -> bool:
        """Whether an item is a lambda, or is known to stand for something that the project defines."""
        if isinstance(item, ast.Lambda):
            return True
        symbol = self._symbol_of(item)
        return symbol is not None and not symbol.is_foreign


def _written_lists(index: Index) -> Iterator[_WrittenList]:
    """Every place in the project that may list passes: first variables, then functions, then calls."""
    for variable in index.variables:
        yield from _lists_in_value(index, variable, variable.short_name, variable.node)
    for function in index.functions:
        yield from _lists_in_function(index, function)
    modules = [Symbol(name, "", module.tree) for name, module in index.modules.items()]
    for holder in modules + index.functions:
        yield from _handed_over(index, holder)


def _lists_in_value(index: Index, holder: Symbol, name: str, value: ast.AST | None) -> Iterator[_WrittenList]:
    """The lists that an expression is made of: literals, the parts of a sum, and the arguments of `PassManager(...)`.

    `holder` is the variable or function in whose code it stands. `name` has the words around it, which hint at whether
    it lists passes.
    """
    for part in operands(value):
        if isinstance(part, LITERALS):
            yield _WrittenList(index, holder, name, part)
        elif isinstance(part, ast.Call) and manages_passes(dotted(part.func)):
            arguments = part.args + [keyword.value for keyword in part.keywords]
            yield _WrittenList(index, holder, f"{name} {dotted(part.func)}", ast.List(arguments))


def _lists_in_function(index: Index, function: Symbol) -> Iterator[_WrittenList]:
    """The lists that a function assigns to a variable, loops over or returns."""
    assert function.node
    for target, value in assignments(function.node):
        name = dotted(target)
        if runs_passes(function.short_name) and _calls_each_item(function.node, name):
            name = "passes"  # whatever the variable is called, that is what it holds
        yield from _lists_in_value(index, function, name, value)
    for statement in statements(function.node):
        if isinstance(statement, ast.For):
            name = f"{dotted(statement.target)} {function.short_name}"
            yield from _lists_in_value(index, function, name, statement.iter)
        elif isinstance(statement, ast.Return):
            yield from _lists_in_value(index, function, function.short_name, statement.value)


def _calls_each_item(function: ast.AST, variable: str) -> bool:
    """Whether a function has a loop over this variable that calls its items."""
    for loop in ast.walk(function):
        if isinstance(loop, ast.For) and variable in names_in(loop.iter):
            called = {dotted(call.func) for call in calls(loop)}
            if called & names_in(loop.target):
                return True
    return False


def _handed_over(index: Index, holder: Symbol) -> Iterator[_WrittenList]:
    """The arguments of each call such as `manager.add_pass(f)` or `PASSES.append(f)`, as a list that may hold passes.

    `holder` is the module or function whose statements are searched.
    """
    assert holder.node
    for statement in statements(holder.node):
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            name = _name_of_receiver(statement.value)
            if surely_names_passes(head_noun(name)):
                yield _WrittenList(index, holder, name, ast.List(statement.value.args))


def _name_of_receiver(call: ast.Call) -> str:
    """The name that tells what a call is given: the list's in `PASSES.append(f)`, and otherwise the function's."""
    match call.func:
        case ast.Attribute(value=container, attr="append" | "extend"):
            return dotted(container)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""
