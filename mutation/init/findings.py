"""A group of passes that are written alike, and what their source says about how to configure them."""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import name_patterns
from .index import Index, Symbol, dotted, methods, parameters, statements

Item = TypeVar("Item")


@dataclass(frozen=True)
class Finding:
    reason: str  # a phrase, such as "Subclasses of Pass"
    members: tuple[Symbol, ...]
    keys: Mapping[str, Any] = field(default_factory=dict)  # of its `[[passes]]` entry, all but `find`
    registries: tuple[str, ...] = ()  # where `find` can name these in place of the members
    by_wildcard: bool = False  # `keys` pick the members out of their modules
    bystanders: tuple[Symbol, ...] = ()  # what a wildcard would match too


def share(items: Collection[Item], test: Callable[[Item], object]) -> float:
    return sum(bool(test(item)) for item in items) / len(items) if items else 0.0


def looks_like_pass(symbol: Symbol) -> bool:
    """By its name, or by where it is kept."""
    is_at_home = name_patterns.is_home_of_passes(symbol.module) and not name_patterns.is_question(symbol.short_name)
    return name_patterns.surely_rewrites(symbol.short_name) or is_at_home


def work_method(index: Index, symbol: Symbol) -> str | None:
    """The method that does a class's work, where no base class declares one."""
    own = [name for name in name_patterns.WORK_METHODS if name in methods(symbol)]
    inherited = [name for name in name_patterns.WORK_METHODS if index.method(symbol, name)]
    public = [name for name, node in methods(symbol).items() if name[0] != "_" and not node.decorator_list]
    visits = ["visit"] if any(name.startswith("visit") for name in public) else []
    return next(iter(own or inherited or visits or (public if len(public) == 1 else [])), None)


def named_findings(index: Index, reason: str, members: Iterable[Symbol]) -> Iterator[Finding]:
    """For functions and classes that are to be named one by one: a finding for each set of keys."""
    groups: dict[tuple[str | None, str | None], list[Symbol]] = {}
    for member in members:
        method = work_method(index, member) if member.is_class else None
        if method or member.is_function:
            groups.setdefault((method, ir_path(index, [member], method)), []).append(member)
    for (method, _), group in groups.items():
        yield Finding(reason, tuple(group), behaviour(index, group, method))


def behaviour(index: Index, members: Sequence[Symbol], method: str | None) -> dict[str, Any]:
    """The keys `method`, `ir` and `fires`, where their defaults would not do."""
    if method == "visit" and not _bodies(index, members, method):
        # The inherited `visit` is another library's. With each of its own handlers off, it changes nothing.
        own = (name for member in members for ancestor in index.lineage(member) for name in methods(ancestor))
        return {"method": sorted({name for name in own if name.startswith("visit")}), "noop": "input"}
    keys: dict[str, Any] = {"method": method} if method else {}
    # A visitor changes a tree in place, and hands back the node that it was given.
    if method != "visit" and share(_bodies(index, members, method), _declines) > 0.6:
        return keys | {"fires": "matched"}
    path = None if method == "match" else ir_path(index, members, method)
    return keys | ({"ir": path} if path else {})


def _bodies(index: Index, members: Sequence[Symbol], method: str | None) -> list[ast.FunctionDef]:
    nodes = (index.method(member, method) if method and member.is_class else member.node for member in members)
    return [node for node in nodes if isinstance(node, ast.FunctionDef)]


def _declines(function: ast.FunctionDef) -> bool:
    """Whether it is a rule: it gives a replacement for a node, or nothing."""
    values = [s.value for s in statements(function) if isinstance(s, ast.Return)]
    plain = [value for value in values if value is None or isinstance(value, ast.Constant)]
    gives_up = plain or not isinstance(function.body[-1], ast.Return | ast.Raise)
    takes_node = any(name_patterns.head_noun(name) in ("node", "op", "expr") for name in parameters(function))
    return bool(takes_node and gives_up and len(plain) < len(values))


def ir_path(index: Index, members: Sequence[Symbol], method: str | None) -> str | None:
    """Where most of them have their IR; None for the first parameter."""
    paths = Counter(_ir_of(index, member, body) for member in members for body in _bodies(index, [member], method))
    return paths.most_common(1)[0][0] if paths else None


def _ir_of(index: Index, member: Symbol, body: ast.FunctionDef) -> str | None:
    names = parameters(body)
    if best := _likeliest_ir(names):
        is_clear = name_patterns.ir_rank(names[0]) is None or names[0] in ("ctx", "context")
        return f"${names.index(best) + 1}" if is_clear and best != names[0] else None
    is_required = len(names) > len(body.args.defaults)
    stored = [node for ancestor in index.lineage(member) for node in _state(ancestor)] if member.is_class else []
    if (best := _likeliest_ir(stored)) and not (is_required and names[0] == "state"):
        return f"self.{best}"
    if names[:1] == ["state"]:
        used = [
            node.attr for node in ast.walk(body) if isinstance(node, ast.Attribute) and dotted(node.value) == "state"
        ]
        return (best := _likeliest_ir(used)) and f"state.{best}"
    return None


def _state(symbol: Symbol) -> Iterator[str]:
    """The attributes that a class is given when it is made."""
    if not isinstance(symbol.node, ast.ClassDef):
        return
    constructor = methods(symbol).get("__init__")
    if constructor is None:
        yield from (dotted(s.target) for s in symbol.node.body if isinstance(s, ast.AnnAssign))
        return
    for statement in statements(constructor):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Name):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if isinstance(target, ast.Attribute) and dotted(target.value) == "self":
                yield target.attr


def _likeliest_ir(names: Iterable[str]) -> str | None:
    ranked = [(rank, name) for name in names if (rank := name_patterns.ir_rank(name)) is not None]
    return min(ranked)[1] if ranked else None
