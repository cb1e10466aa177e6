"""What the project's modules define, and what their names refer to."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..project.modules import Module


@dataclass(frozen=True)
class Symbol:
    """A function, class or variable. One from another library has no `node`."""

    module: str
    name: str  # dotted, for one inside a class or a function
    node: ast.AST | None = field(default=None, compare=False)

    @property
    def reference(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, ast.FunctionDef)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)


def statements(node: ast.AST, into_definitions: bool = False) -> Iterator[ast.stmt]:
    """Those under `node`, through `if`, `try` and the like."""
    for part in ("body", "handlers", "cases", "orelse", "finalbody"):
        for child in getattr(node, part, ()):
            if isinstance(child, ast.stmt):
                yield child
            if into_definitions or not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield from statements(child, into_definitions)


def assignments(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Targets and values, in one scope."""
    for statement in statements(node):
        if isinstance(statement, ast.Assign):
            yield statement.targets[0], statement.value
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            yield statement.target, statement.value


def dotted(node: ast.AST) -> str:
    """`a.b.c`, or nothing for any other expression."""
    if isinstance(node, ast.Attribute):
        return (holder := dotted(node.value)) and f"{holder}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def parameters(function: ast.AST | None) -> list[str]:
    """The positional ones, after `self`."""
    if not isinstance(function, ast.FunctionDef | ast.Lambda):
        return []
    names = [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
    return names[1:] if names[:1] in (["self"], ["cls"]) else names


class Index:
    def __init__(self, modules: Mapping[str, Module]) -> None:
        self.modules = {name: module for name, module in modules.items() if not module.is_script}
        self.definitions: list[Symbol] = []  # at any depth
        self.variables: list[Symbol] = []  # of modules and their classes; the node is the value
        self._names: dict[str, dict[str, Symbol]] = {}
        self._imports: dict[str, dict[str, str]] = {}
        self._stars: dict[str, list[str]] = {}
        self._ancestors: dict[Symbol, list[Symbol]] = {}
        self._references: dict[Symbol, list[Symbol]] = {}
        for module in self.modules.values():
            self._names[module.name] = {}
            self._read_scope(module.name, module.tree, "")
            imported = list(_imported(module, statements(module.tree, into_definitions=True)))
            self._imports[module.name] = dict(imported)
            self._stars[module.name] = [target.removesuffix(".*") for name, target in imported if name == "*"]

    def _read_scope(self, module: str, scope: ast.AST, prefix: str) -> None:
        if not isinstance(scope, ast.FunctionDef):
            for target, value in assignments(scope):
                if isinstance(target, ast.Name):
                    variable = Symbol(module, prefix + target.id, value)
                    self._names[module].setdefault(variable.name, variable)
                    self.variables.append(variable)
        for node in {s.name: s for s in statements(scope) if isinstance(s, ast.FunctionDef | ast.ClassDef)}.values():
            symbol = self._names[module][prefix + node.name] = Symbol(module, prefix + node.name, node)
            self.definitions.append(symbol)
            self._read_scope(module, node, f"{symbol.name}.")

    @cached_property
    def classes(self) -> list[Symbol]:
        return [symbol for symbol in self.definitions if symbol.is_class and "." not in symbol.name]

    @cached_property
    def functions(self) -> list[Symbol]:
        """Of modules and of their classes."""
        return [
            s for s in self.definitions if s.is_function and ("." not in s.name or self.owner(s) in self._class_set)
        ]

    @cached_property
    def _class_set(self) -> set[Symbol]:
        return set(self.classes)

    def owner(self, symbol: Symbol) -> Symbol | None:
        """The class or function that it is defined in."""
        return self._names.get(symbol.module, {}).get(symbol.name.rpartition(".")[0])

    def resolve(self, user: Symbol, expression: ast.AST) -> Symbol | None:
        """What a dotted name means in the code of `user`."""
        name = dotted(expression)
        first, _, rest = name.partition(".")
        if first in ("self", "cls") and (owner := self.owner(user)):
            found = (self._names.get(c.module, {}).get(f"{c.name}.{rest}") for c in self.lineage(owner))
            return next(filter(None, found), None)
        return self._look_up(user.module, name, set()) if name else None

    def _look_up(self, module: str, name: str, visited: set[tuple[str, str]]) -> Symbol | None:
        if (module, name) in visited or len(visited) > 500:
            return None
        visited.add((module, name))
        first, dot, rest = name.partition(".")
        names = self._names[module]
        if found := names.get(name) or names.get(first):
            return found
        if target := self._imports[module].get(first):
            return self._look_up_absolute(target + dot + rest, visited)
        starred = (self._look_up(other, name, visited) for other in self._stars[module] if other in self.modules)
        return next(filter(None, starred), None)

    def _look_up_absolute(self, path: str, visited: set[tuple[str, str]]) -> Symbol | None:
        parts = path.split(".")
        for split in range(len(parts) - 1, 0, -1):
            if (module := ".".join(parts[:split])) in self.modules:
                return self._look_up(module, ".".join(parts[split:]), visited)
        return Symbol(".".join(parts[:-1]), parts[-1]) if len(parts) > 1 else None

    def references(self, symbol: Symbol) -> list[Symbol]:
        """The project's own symbols that its code names."""
        if symbol not in self._references:
            names = {
                dotted(n): n for n in ast.walk(symbol.node or ast.Pass()) if isinstance(n, ast.Name | ast.Attribute)
            }
            found = (self.resolve(symbol, node) for node in names.values())
            self._references[symbol] = list(dict.fromkeys(s for s in found if s and s.node and s != symbol))
        return self._references[symbol]

    def lineage(self, symbol: Symbol) -> list[Symbol]:
        """A class and then its ancestors, each before its own bases."""
        if symbol not in self._ancestors:
            self._ancestors[symbol] = [symbol]  # for a class that shadows its base's name
            written = (b.value if isinstance(b, ast.Subscript) else b for b in getattr(symbol.node, "bases", ()))
            bases = filter(None, (self.resolve(Symbol(symbol.module, ""), base) for base in written))
            chain = [ancestor for base in bases for ancestor in self.lineage(base) if ancestor != symbol]
            self._ancestors[symbol] = [symbol, *reversed(dict.fromkeys(reversed(chain)))]
        return self._ancestors[symbol]

    def method(self, symbol: Symbol, name: str) -> ast.FunctionDef | None:
        """Its own or an inherited one."""
        return next(filter(None, (methods(ancestor).get(name) for ancestor in self.lineage(symbol))), None)


def methods(symbol: Symbol) -> dict[str, ast.FunctionDef]:
    body = symbol.node.body if isinstance(symbol.node, ast.ClassDef) else []
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}


def _imported(module: Module, nodes: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the absolute name of what it binds."""
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            package = module.package.split(".")
            above = package[: len(package) + 1 - node.level] if node.level else []
            for alias in node.names:
                yield alias.asname or alias.name, ".".join(filter(None, [*above, node.module, alias.name]))
