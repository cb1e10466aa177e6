"""What the project's modules define, and what their names refer to. It is read from the source, with no import."""

import ast
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from ..project.modules import Module
from ..support.packages import is_general_module
from .syntax import FunctionNode, assignments, call_receiver_self, dotted, parameters, statements

_MOST_LOOK_UPS = 500  # for one name; a chain of `import *` can branch widely


@dataclass(frozen=True)
class Symbol:
    """A function, class or variable, by the place where it is defined."""

    module: str
    name: str  # dotted, for one inside a class or a function
    # Its definition, or a variable's value. A symbol from another library has none.
    node: ast.AST | None = field(default=None, compare=False)

    @property
    def reference(self) -> str:
        """`module:name`, as a configuration writes it."""
        return f"{self.module}:{self.name}"

    @property
    def full_name(self) -> str:
        """`module.name`, as a catalog writes it among the aliases of a pass."""
        return f"{self.module}.{self.name}"

    @property
    def short_name(self) -> str:
        """The name without that of the class or function around it."""
        return self.name.rpartition(".")[2]

    @property
    def top_package(self) -> str:
        """The first part of its module's name."""
        return self.module.partition(".")[0]

    @property
    def is_private(self) -> bool:
        """Whether its short name starts with an underscore."""
        return self.short_name.startswith("_")

    @property
    def is_top_level(self) -> bool:
        """Whether it stands in its module itself, outside any class or function."""
        return "." not in self.name

    @property
    def is_function(self) -> bool:
        """Whether the project defines it with `def`."""
        return isinstance(self.node, FunctionNode)

    @property
    def is_class(self) -> bool:
        """Whether the project defines it with `class`."""
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_definition(self) -> bool:
        """Whether it is a function or class of the project, and so neither a variable nor another library's."""
        return self.is_function or self.is_class

    @property
    def is_foreign(self) -> bool:
        """Whether it is imported from another library, whose source is not read."""
        return self.node is None

    @property
    def parameters(self) -> list[str]:
        """A function's positional parameters, without `self`."""
        return parameters(self.node)

    @property
    def methods(self) -> dict[str, FunctionNode]:
        """The methods that a class writes itself, by name. `Index.method` also sees inherited ones."""
        if not isinstance(self.node, ast.ClassDef):
            return {}
        return {node.name: node for node in self.node.body if isinstance(node, FunctionNode)}


class Index:
    """The symbols of a project's modules, and the imports, base classes and references that link them."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        """Reads the definitions, variables and imports of these modules, other than the scripts among them."""
        self.modules = {name: module for name, module in modules.items() if not module.is_script}
        self.definitions: list[Symbol] = []  # functions and classes, at any depth
        self.variables: list[Symbol] = []  # of modules and of classes
        self.imported_names: set[str] = set()  # all that one of the modules imports by name
        # These three have an item for each module.
        self._symbols: dict[str, dict[str, Symbol]] = {}  # by name
        self._imports: dict[str, dict[str, str]] = {}  # from the name that is bound to an absolute name
        self._star_imports: dict[str, list[str]] = {}
        # These two are filled as they are asked for.
        self._lineages: dict[Symbol, list[Symbol]] = {}
        self._references: dict[Symbol, list[Symbol]] = {}
        for module in self.modules.values():
            self._symbols[module.name] = {}
            self._read_scope(module.name, module.tree, "")
            imported = list(imports_of(module))
            self._imports[module.name] = dict(imported)
            self.imported_names.update(target.rpartition(".")[2] for _, target in imported)
            self._star_imports[module.name] = [target.removesuffix(".*") for name, target in imported if name == "*"]

    def _read_scope(self, module: str, scope: ast.AST, prefix: str) -> None:
        """Records what a module, class or function defines, at any depth. `prefix` goes before each name."""
        if not isinstance(scope, FunctionNode):
            for target, value in assignments(scope):
                if isinstance(target, ast.Name):
                    variable = Symbol(module, prefix + target.id, value)
                    self._symbols[module].setdefault(variable.name, variable)
                    self.variables.append(variable)
        # Of two definitions with one name, the later one counts.
        nodes = {node.name: node for node in statements(scope) if isinstance(node, FunctionNode | ast.ClassDef)}
        for name, node in nodes.items():
            symbol = Symbol(module, prefix + name, node)
            self._symbols[module][symbol.name] = symbol
            self.definitions.append(symbol)
            if isinstance(scope, ast.ClassDef) and isinstance(node, FunctionNode):
                call_receiver_self(node)
            self._read_scope(module, node, f"{symbol.name}.")

    @cached_property
    def classes(self) -> list[Symbol]:
        """The top-level classes."""
        return [symbol for symbol in self.definitions if symbol.is_class and symbol.is_top_level]

    @cached_property
    def functions(self) -> list[Symbol]:
        """The top-level functions, and the methods of the top-level classes."""
        classes = set(self.classes)
        functions = (symbol for symbol in self.definitions if symbol.is_function)
        return [function for function in functions if function.is_top_level or self.owner(function) in classes]

    @cached_property
    def subclasses(self) -> dict[Symbol, list[Symbol]]:
        """For each base class, the project's or another library's, the classes that derive from it at any distance."""
        subclasses: dict[Symbol, list[Symbol]] = {}
        for symbol in self.classes:
            for base in self.ancestors(symbol):
                if base.is_class or (base.is_foreign and not is_general_module(base.module)):
                    subclasses.setdefault(base, []).append(symbol)
        return subclasses

    def symbol(self, module: str, name: str) -> Symbol | None:
        """What a module of the project itself defines or assigns under this dotted name."""
        return self._symbols.get(module, {}).get(name)

    def look_up(self, module: str, name: str) -> Symbol | None:
        """What a name stands for in a module of the project, which may have imported it."""
        return self._look_up(module, name, set())

    def package_of(self, symbol: Symbol) -> str:
        """The innermost package that holds one of the project's symbols."""
        return self.modules[symbol.module].package

    def owner(self, symbol: Symbol) -> Symbol | None:
        """The class or function in which a symbol is defined, if any."""
        return self._symbols.get(symbol.module, {}).get(symbol.name.rpartition(".")[0])

    def resolve(self, user: Symbol, expression: ast.AST) -> Symbol | None:
        """The symbol that a plain or dotted name stands for in the code of `user`, if that can be told."""
        name = dotted(expression)
        if not name:
            return None
        first, _, rest = name.partition(".")
        if first in ("self", "cls") and (owner := self.owner(user)):
            return self._attribute(owner, rest)
        return self._look_up(user.module, name, set())

    def _attribute(self, owner: Symbol, name: str) -> Symbol | None:
        """The method or variable of this name that a class defines or inherits."""
        for holder in self.lineage(owner):
            if found := self._symbols.get(holder.module, {}).get(f"{holder.name}.{name}"):
                return found
        return None

    def _look_up(self, module: str, name: str, visited: set[tuple[str, str]]) -> Symbol | None:
        """The symbol that a name stands for in a module, following imports.

        `visited` holds the modules and names that were tried so far, since modules may import from each other.
        """
        if (module, name) in visited or len(visited) > _MOST_LOOK_UPS:
            return None
        visited.add((module, name))
        first, dot, rest = name.partition(".")
        symbols = self._symbols[module]
        if found := symbols.get(name) or symbols.get(first):
            return found
        if target := self._imports[module].get(first):
            return self._look_up_absolute(target + dot + rest, visited)
        for other in self._star_imports[module]:
            if other in self.modules and (found := self._look_up(other, name, visited)):
                return found
        return None

    def _look_up_absolute(self, path: str, visited: set[tuple[str, str]]) -> Symbol | None:
        """The symbol that an import's target such as `package.module.name` stands for, or None.

        If the path starts with no module of the project, the symbol is another library's, and has no syntax node.
        """
        parts = path.split(".")
        if len(parts) == 1:
            return None
        for length in range(len(parts) - 1, 0, -1):
            module = ".".join(parts[:length])
            if module in self.modules:
                return self._look_up(module, ".".join(parts[length:]), visited)
        return Symbol(".".join(parts[:-1]), parts[-1])

    def references(self, symbol: Symbol) -> list[Symbol]:
        """The other symbols of the project that a symbol's code names, each once."""
        if symbol.node is None:
            return []
        if symbol not in self._references:
            names = {dotted(node): node for node in ast.walk(symbol.node) if isinstance(node, ast.Name | ast.Attribute)}
            resolved = dict.fromkeys(self.resolve(symbol, node) for node in names.values())
            own = (other for other in resolved if other and not other.is_foreign)
            self._references[symbol] = [other for other in own if other != symbol]
        return self._references[symbol]

    def helpers_of(self, passes: Set[Symbol]) -> set[Symbol]:
        """What these passes are made of: their methods, and the functions that they reach at any distance.

        A class is followed only from its own module, since any other is more likely a part of the IR than a helper.
        """
        helpers = {function for function in self.functions if self.owner(function) in passes}
        pending = [symbol for symbol in passes if symbol.is_definition]
        while pending:
            user = pending.pop()
            for used in self.references(user):
                is_helper = used.is_function or (used.is_class and used.module == user.module)
                if is_helper and used not in helpers:
                    helpers.add(used)
                    pending.append(used)
        return helpers

    def lineage(self, symbol: Symbol) -> list[Symbol]:
        """A class and then its ancestors, each before its own bases: about the order in which Python seeks a method."""
        if symbol not in self._lineages:
            # This ends the recursion for a class that has the name of its own base.
            self._lineages[symbol] = [symbol]
            ancestors = [ancestor for base in self._bases(symbol) for ancestor in self.lineage(base)]
            # An ancestor that several bases share keeps its last place.
            last_first = dict.fromkeys(ancestor for ancestor in reversed(ancestors) if ancestor != symbol)
            self._lineages[symbol] = [symbol, *reversed(last_first)]
        return self._lineages[symbol]

    def ancestors(self, symbol: Symbol) -> list[Symbol]:
        """The classes from which a class derives, the nearest first."""
        return self.lineage(symbol)[1:]

    def _bases(self, symbol: Symbol) -> Iterator[Symbol]:
        """The bases that a class statement lists, as far as they can be resolved. `Base[T]` counts as `Base`."""
        for written in getattr(symbol.node, "bases", ()):
            name = written.value if isinstance(written, ast.Subscript) else written
            if base := self.resolve(Symbol(symbol.module, ""), name):
                yield base

    def method(self, symbol: Symbol, name: str) -> FunctionNode | None:
        """The method of this name that a class writes, or inherits from a class of the project."""
        for holder in self.lineage(symbol):
            if method := holder.methods.get(name):
                return method
        return None


def imports_of(module: Module) -> Iterator[tuple[str, str]]:
    """Each name that an import anywhere in the module binds, with the absolute name of what it is bound to."""
    for node in statements(module.tree, into_definitions=True):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top_package = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top_package, top_package)
        elif isinstance(node, ast.ImportFrom):
            package = module.package.split(".")
            start = package[: len(package) + 1 - node.level] if node.level else []
            for alias in node.names:
                parts = filter(None, [*start, node.module, alias.name])
                yield alias.asname or alias.name, ".".join(parts)
