"""The definitions under each decorator, such as `@node_rewriter(...)`."""

import ast
import sys
from collections.abc import Iterator

from ..index import Index, Symbol
from ..syntax import dotted
from .family import Family, Tie


def find(index: Index) -> Iterator[Family]:
    """A family for each decorator that is not the standard library's, the most used first."""
    uses: dict[tuple[Symbol, str], list[Symbol]] = {}
    for definition in index.definitions:
        for written in getattr(definition.node, "decorator_list", ()):
            expression = written.func if isinstance(written, ast.Call) else written
            symbol = index.resolve(Symbol(definition.module, ""), expression)
            if symbol and not _is_general(symbol, expression):
                name = symbol.short_name if symbol.is_function else dotted(expression).rpartition(".")[2]
                uses.setdefault((symbol, name), []).append(definition)
    for (symbol, name), decorated in sorted(uses.items(), key=lambda use: -len(use[1])):
        # In `@PASSES.register`, it is the variable's name that tells.
        telling = name if symbol.is_definition or symbol.is_foreign else symbol.short_name
        reason = f"Definitions under @{name}"
        yield Family(Tie.DECORATOR, symbol, telling, reason, tuple(decorated), {"decorated_by": name})


def _is_general(decorator: Symbol, expression: ast.expr) -> bool:
    """Whether a decorator is the standard library's, or an attribute of a function as in `@simplify.register`."""
    if decorator.is_foreign:
        return decorator.top_package in sys.stdlib_module_names
    return decorator.is_function and isinstance(expression, ast.Attribute) and expression.attr != decorator.short_name
