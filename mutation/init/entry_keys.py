"""Guesses an entry's keys `method`, `ir` and `fires` from the source of its members."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .entry import ProposedEntry
from .index import Index, Symbol
from .name_patterns import WORK_METHODS, head_noun, ir_rank, names_ir, share
from .syntax import assignments, dotted, parameters, statements


def entries_naming_each(index: Index, reason: str, members: Iterable[Symbol]) -> Iterator[ProposedEntry]:
    """Proposes `[[passes]]` entries whose `find` names these functions and classes one by one.

    Those that need the same `method` and `ir` share an entry. `reason` becomes the comment above each.
    """
    groups: dict[tuple[str | None, str | None], list[Symbol]] = {}
    for member, method in _with_work_methods(index, members):
        ir = _ir_key(index, [member], method)
        groups.setdefault((method, ir), []).append(member)
    for (method, _), group in groups.items():
        yield ProposedEntry(reason, tuple(group), guess_keys(index, group, method))


def by_work_method(index: Index, members: Iterable[Symbol]) -> dict[str | None, list[Symbol]]:
    """Groups classes by the method that does their work, and functions under None. Anything else is left out."""
    groups: dict[str | None, list[Symbol]] = {}
    for member, method in _with_work_methods(index, members):
        groups.setdefault(method, []).append(member)
    return groups


def _with_work_methods(index: Index, members: Iterable[Symbol]) -> Iterator[tuple[Symbol, str | None]]:
    """The `members` that can be run as passes: each function with None, and each class with the method to call."""
    for member in members:
        if member.is_function:
            yield member, None
        elif member.is_class and (method := _work_method(index, member)):
            yield member, method


def _work_method(index: Index, symbol: Symbol) -> str | None:
    """Guesses from the names of a class's methods which of them runs it as a pass, or gives None.

    A usual name such as `run` comes first, then `visit` for a visitor, and then the only public method.
    """
    methods = symbol.methods
    if own := [name for name in WORK_METHODS if name in methods]:
        return own[0]
    if inherited := [name for name in WORK_METHODS if index.method(symbol, name)]:
        return inherited[0]
    public = [name for name, node in methods.items() if not name.startswith("_") and not node.decorator_list]
    if any(name.startswith("visit") for name in public):
        return "visit"
    return public[0] if len(public) == 1 else None


def guess_keys(index: Index, members: Sequence[Symbol], method: str | None) -> dict[str, Any]:
    """Guesses the keys of a `[[passes]]` entry for these functions or classes, where the defaults would not do.

    `method` is the one that does the work of the classes, and None for functions.
    """
    functions = _work_functions(index, members, method)
    if method == "visit" and not functions:
        # The inherited `visit` is another library's. With each of the project's handlers off, it changes nothing.
        return {"method": _visit_handlers(index, members), "noop": "input"}
    keys: dict[str, Any] = {"method": method} if method else {}
    # A visitor can look like a rule, but it changes a tree in place and hands back the node that it was given.
    if method != "visit" and share(functions, _is_rule) > 0.6:
        keys["fires"] = "matched"
    elif method != "match" and (ir := _ir_key(index, members, method)):
        keys["ir"] = ir
    return keys


def _visit_handlers(index: Index, classes: Sequence[Symbol]) -> list[str]:
    """The names of the `visit...` methods that these classes write, or inherit within the project."""
    holders = {holder for symbol in classes for holder in index.lineage(symbol)}
    return sorted({name for holder in holders for name in holder.methods if name.startswith("visit")})


def _work_functions(index: Index, members: Sequence[Symbol], method: str | None) -> list[ast.FunctionDef]:
    """The code that does each member's work: a function itself, or `method` of a class, if the project has it."""
    functions = []
    for member in members:
        node = index.method(member, method) if method and member.is_class else member.node
        if isinstance(node, ast.FunctionDef):
            functions.append(node)
    return functions


def _is_rule(function: ast.FunctionDef) -> bool:
    """Whether a function is written like a rule: it takes a node, and either gives a replacement or declines."""
    if not any(head_noun(name) in ("node", "op", "expr") for name in parameters(function)):
        return False
    returned = [statement.value for statement in statements(function) if isinstance(statement, ast.Return)]
    constants = [value for value in returned if value is None or isinstance(value, ast.Constant)]
    can_run_off_its_end = not isinstance(function.body[-1], ast.Return | ast.Raise)
    can_decline = bool(constants) or can_run_off_its_end
    can_replace = len(constants) < len(returned)
    return can_decline and can_replace


def _ir_key(index: Index, members: Sequence[Symbol], method: str | None) -> str | None:
    """The value of the key `ir`, which says where a pass has its IR, that suits the most of these passes.

    None stands for the default, the first parameter. `method` does the work of those that are classes.
    """
    places: Counter[str | None] = Counter()
    for member in members:
        for function in _work_functions(index, [member], method):
            places[_place_of_ir(index, member, function)] += 1
    return places.most_common(1)[0][0] if places else None


def _place_of_ir(index: Index, member: Symbol, function: ast.FunctionDef) -> str | None:
    """Guesses from names where the pass `member`, whose work `function` does, has its IR.

    The answer is a value for the key `ir`, such as `$2`, `self.graph` or `state.graph`. None stands for the first
    parameter, which is also the answer when no name gives a hint.
    """
    names = parameters(function)
    if parameter := _likeliest_ir(names):
        first_will_do = names_ir(names[0]) and names[0] not in ("ctx", "context")
        if first_will_do or parameter == names[0]:
            return None
        return f"${names.index(parameter) + 1}"
    takes_state = names[:1] == ["state"]
    needs_state = takes_state and len(names) > len(function.args.defaults)
    if member.is_class and not needs_state:
        stored = [name for holder in index.lineage(member) for name in _given_attributes(holder)]
        if attribute := _likeliest_ir(stored):
            return f"self.{attribute}"
    if takes_state and (attribute := _likeliest_ir(_attributes_used(function, "state"))):
        return f"state.{attribute}"
    return None


def _attributes_used(function: ast.FunctionDef, variable: str) -> Iterator[str]:
    """The attributes that a function uses on one variable, such as "graph" for `state.graph`."""
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and dotted(node.value) == variable:
            yield node.attr


def _given_attributes(symbol: Symbol) -> Iterator[str]:
    """The attributes that an object of this class is given when it is made: by `self.x = x`, or as its fields."""
    if not isinstance(symbol.node, ast.ClassDef):
        return
    constructor = symbol.methods.get("__init__")
    if constructor is None:
        yield from (dotted(field.target) for field in symbol.node.body if isinstance(field, ast.AnnAssign))
        return
    for target, value in assignments(constructor):
        if isinstance(value, ast.Name) and isinstance(target, ast.Attribute) and dotted(target.value) == "self":
            yield target.attr


def _likeliest_ir(names: Iterable[str]) -> str | None:
    """The name that most sounds like an IR, or None if none does."""
    ranked = [(ir_rank(name), name) for name in names if names_ir(name)]
    return min(ranked)[1] if ranked else None
