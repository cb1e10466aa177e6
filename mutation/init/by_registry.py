"""Finds passes that are registered: by a decorator, in a list or dict, or in a table of rules."""

import ast
from collections.abc import Iterator, Sequence, Set

from . import name_patterns
from .findings import Finding, behaviour, looks_like_pass, named_findings, share, work_method
from .index import Index, Symbol, assignments, dotted, parameters, statements

_LITERALS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


def decorated(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    users: dict[tuple[str, Symbol], list[Symbol]] = {}
    for symbol in index.definitions:
        owner = index.owner(symbol)
        for decorator in () if owner and owner.is_class else getattr(symbol.node, "decorator_list", ()):
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            if meant := index.resolve(symbol, called):
                name = meant.short_name if meant.is_function else dotted(called).rpartition(".")[2]
                users.setdefault((name, meant), []).append(symbol)
    claimed = set(known)
    for (name, decorator), symbols in sorted(users.items(), key=lambda item: -len(item[1])):
        members = [symbol for symbol in symbols if symbol not in claimed]
        if not members or not _registers_passes(index, name, decorator, symbols):
            continue
        claimed.update(members)
        for found in _by_method(index, members):
            keys = {"decorated_by": name, **behaviour(index, found[1], found[0])}
            others = tuple(symbol for symbol in symbols if symbol not in found[1])
            yield Finding(f"Definitions under @{name}", tuple(found[1]), keys, (), True, others)


def _by_method(index: Index, members: Sequence[Symbol]) -> list[tuple[str | None, list[Symbol]]]:
    groups: dict[str | None, list[Symbol]] = {}
    for member in members:
        method = work_method(index, member) if member.is_class else None
        if method or member.is_function:
            groups.setdefault(method, []).append(member)
    return list(groups.items())


def _registers_passes(index: Index, name: str, decorator: Symbol, users: Sequence[Symbol]) -> bool:
    if name.startswith("pass_") or share(users, lambda user: user.is_class or parameters(user.node)) < 0.5:
        return False
    if name_patterns.surely_names_passes(name_patterns.head_noun(name)):
        return True
    names = [name_patterns.head_noun(name), *_stores(decorator)]
    if any(map(name_patterns.may_name_passes, names)) or name_patterns.surely_rewrites(names[0]):
        is_sure = any(map(name_patterns.surely_names_passes, names))
        return (
            is_sure or share(users, lambda user: looks_like_pass(user) or name_patterns.may_rewrite(user.name)) >= 0.5
        )
    return "register" in name and share(users, lambda user: name_patterns.surely_rewrites(user.name)) > 0.6


def _stores(decorator: Symbol) -> Iterator[str]:
    """The names of the containers into which a decorator puts what it is given."""
    if not decorator.is_function:
        yield from [decorator.name] if decorator.node and not decorator.is_class else []
        return
    nodes = list(ast.walk(decorator.node or ast.Pass()))
    given = {name for node in nodes for name in parameters(node)}
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Subscript(value=store)], value=stored)
                | ast.Call(func=ast.Attribute(value=store, attr="append" | "add" | "insert"), args=[*_, stored])
            ) if given.intersection(map(dotted, _items(stored))):
                yield ast.unparse(store)


def listed(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    """Lists and dicts in variables, and those that a function builds or loops over."""
    claimed = set(known)
    for holder, name, literal in _literals(index):
        items = list(_items(literal))
        meant = [_meant(index, holder, item) for item in items]
        members = list(dict.fromkeys(s for s in meant if s and (s.is_class or parameters(s.node))))
        lambdas = [item for item in items if isinstance(item, ast.Lambda)]
        is_variable = holder.node is literal
        if not _lists_passes(name, members, len(items), len(lambdas) if is_variable else 0):
            continue
        new = [member for member in members if member not in claimed]
        claimed.update(new)
        reason = f"Listed in {holder.module}.{holder.name}".rstrip(".")
        is_plain = all(isinstance(i, ast.Lambda) or (s and s.node) for i, s in zip(items, meant, strict=True))
        methods = _by_method(index, new)
        if is_variable and is_plain and new == members and len(methods) <= 1 and (methods or not new):
            keys = behaviour(index, members, methods[0][0]) if methods else {}
            yield Finding(reason, (*members, holder), keys, registries=(holder.reference,))
        else:
            yield from named_findings(index, reason, new)


def _literals(index: Index) -> Iterator[tuple[Symbol, str, ast.expr]]:
    """Each with the variable or function that holds it, and the name that it goes by."""
    for variable in index.variables:
        yield from _literals_in(variable, variable.short_name, variable.node)
    for function in index.functions:
        assert function.node
        for target, value in assignments(function.node):
            is_run = name_patterns.runs_passes(function.short_name) and _calls_each_of(function.node, dotted(target))
            yield from _literals_in(function, "passes" if is_run else dotted(target), value)
        for statement in statements(function.node):
            if isinstance(statement, ast.For):
                yield from _literals_in(function, f"{dotted(statement.target)} {function.short_name}", statement.iter)
            elif isinstance(statement, ast.Return):
                yield from _literals_in(function, function.short_name, statement.value)
    modules = (Symbol(name, "", module.tree) for name, module in index.modules.items())
    for holder in (*modules, *index.functions):
        yield from _handed_over(holder)


def _calls_each_of(function: ast.AST, variable: str) -> bool:
    for loop in (node for node in ast.walk(function) if isinstance(node, ast.For)):
        called = {dotted(node.func) for node in ast.walk(loop) if isinstance(node, ast.Call)} - {""}
        if variable in map(dotted, ast.walk(loop.iter)) and not called.isdisjoint(map(dotted, ast.walk(loop.target))):
            return True
    return False


def _handed_over(holder: Symbol) -> Iterator[tuple[Symbol, str, ast.expr]]:
    """The arguments of calls such as `manager.add_pass(f)` and `PASSES.append(f)`."""
    for statement in statements(holder.node or ast.Pass()):
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=store, attr="append" | "extend"), args=arguments)):
                name = dotted(store)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=arguments)):
                pass
            case _:
                continue
        if name_patterns.surely_names_passes(name_patterns.head_noun(name)):
            yield holder, name, ast.List(arguments)


def _literals_in(holder: Symbol, name: str, value: ast.AST | None) -> Iterator[tuple[Symbol, str, ast.expr]]:
    if isinstance(value, _LITERALS):
        yield holder, name, value
    elif isinstance(value, ast.BinOp):
        for side in (value.left, value.right):
            yield from _literals_in(holder, name, side)
    elif isinstance(value, ast.Call) and name_patterns.manages_passes(dotted(value.func)):
        arguments = [*value.args, *(keyword.value for keyword in value.keywords)]
        yield holder, f"{name} {dotted(value.func)}", ast.List(arguments)


def _items(node: ast.expr) -> Iterator[ast.expr]:
    """What nested literals hold, less names and flags."""
    if isinstance(node, _LITERALS):
        for child in node.values if isinstance(node, ast.Dict) else node.elts:
            yield from _items(child)
    elif not isinstance(node, ast.Constant):
        yield node.value if isinstance(node, ast.Starred) else node


def _meant(index: Index, holder: Symbol, item: ast.expr) -> Symbol | None:
    """The function or class behind `f`, `C(...)` and `partial(f, ...)`."""
    if not isinstance(item, ast.Call):
        return index.resolve(holder, item)
    if dotted(item.func).endswith("partial") and item.args:
        return _meant(index, holder, item.args[0])
    called = index.resolve(holder, item.func)
    return called if called and called.is_class else None


def _lists_passes(name: str, members: Sequence[Symbol], size: int, lambdas: int) -> bool:
    if (len(members) + lambdas) * 2 < size or not (members or lambdas):
        return False
    noun = name_patterns.head_noun(name)
    if name_patterns.surely_names_passes(noun) and not noun.startswith("opt"):
        return True
    if name_patterns.may_name_passes(name):
        fitting = share(members, lambda member: looks_like_pass(member) or name_patterns.may_rewrite(member.name))
        return fitting > 0.5 or (noun == "pipeline" and len(members) > 1)
    return len(members) > 1 and share(members, lambda member: name_patterns.surely_rewrites(member.name)) > 0.6


def rule_tables(index: Index, _: Set[Symbol]) -> Iterator[Finding]:
    """Variables such as `Matcher([(pattern, function), ...])`, whose object keeps the list in an attribute."""
    tables: dict[Symbol, list[tuple[Symbol, str]]] = {}
    for variable in index.variables:
        for call in _operands(variable.node) if "." not in variable.name else ():
            kind = index.resolve(variable, call.func)
            rows = call.args[0].elts if call.args and isinstance(call.args[0], ast.List | ast.Tuple) else []
            is_table = share(rows, lambda row: isinstance(row, ast.Tuple) and len(row.elts) == 2) > 0.5
            if kind and is_table and name_patterns.may_name_passes(kind.name) and (kept := _kept_as(index, kind)):
                tables.setdefault(kind, []).append((variable, f"{variable.reference}.{kept}"))
                break
    for kind, found in tables.items():
        variables, references = zip(*found, strict=True)
        yield Finding(f"The rules in each {kind.name}", variables, {"fires": "matched"}, registries=references)


def _operands(value: ast.AST | None) -> Iterator[ast.Call]:
    if isinstance(value, ast.BinOp):
        yield from _operands(value.left)
        yield from _operands(value.right)
    elif isinstance(value, ast.Call):
        yield value


def _kept_as(index: Index, kind: Symbol) -> str | None:
    """The attribute in which a class keeps its first argument."""
    constructor = index.method(kind, "__init__")
    if constructor is None or not parameters(constructor):
        return None
    for target, value in assignments(constructor):
        if isinstance(target, ast.Attribute) and parameters(constructor)[0] in map(dotted, ast.walk(value)):
            return target.attr
    return None
