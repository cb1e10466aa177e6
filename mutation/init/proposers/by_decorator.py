"""Proposes the functions and classes under a decorator that registers passes, such as `@node_rewriter(...)`."""

import ast
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from ..entry import ProposedEntry
from ..entry_keys import by_work_method, guess_keys
from ..index import Index, Symbol
from ..name_patterns import (
    head_noun,
    looks_like_pass,
    may_name_passes,
    may_rewrite,
    share,
    surely_names_passes,
    surely_rewrites,
)
from ..syntax import dotted, literal_items, parameters


@dataclass(frozen=True)
class _Decorator:
    """A decorator, by its name for the key `decorated_by`."""

    name: str
    symbol: Symbol  # for `@RULES.register`, this is the variable `RULES`


def propose(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """A `[[passes]]` entry for each decorator that registers passes, without those that are already `known`.

    The decorator with the most uses gets the first pick.
    """
    uses = _uses_of_decorators(index)
    claimed = set(known)
    for decorator in sorted(uses, key=lambda decorator: -len(uses[decorator])):
        decorated = uses[decorator]
        unclaimed = [symbol for symbol in decorated if symbol not in claimed]
        if not unclaimed or not _registers_passes(decorator, decorated):
            continue
        claimed.update(unclaimed)
        for method, members in by_work_method(index, unclaimed).items():
            keys = {"decorated_by": decorator.name, **guess_keys(index, members, method)}
            bystanders = tuple(symbol for symbol in decorated if symbol not in members)
            reason = f"Definitions under @{decorator.name}"
            yield ProposedEntry(reason, tuple(members), keys, by_wildcard=True, bystanders=bystanders)


def _uses_of_decorators(index: Index) -> dict[_Decorator, list[Symbol]]:
    """For each decorator, the functions and classes that stand under it. Methods do not count."""
    uses: dict[_Decorator, list[Symbol]] = {}
    for definition in index.definitions:
        owner = index.owner(definition)
        if owner and owner.is_class:
            continue
        for written in getattr(definition.node, "decorator_list", ()):
            expression = written.func if isinstance(written, ast.Call) else written
            if symbol := index.resolve(definition, expression):
                name = symbol.short_name if symbol.is_function else dotted(expression).rpartition(".")[2]
                uses.setdefault(_Decorator(name, symbol), []).append(definition)
    return uses


def _registers_passes(decorator: _Decorator, decorated: Sequence[Symbol]) -> bool:
    """Whether what stands under a decorator are passes, going by its name, by where it puts them, and by theirs."""
    if decorator.name.startswith("pass_"):  # as in `@pass_context`, where the word is a verb
        return False
    if share(decorated, lambda symbol: symbol.is_class or symbol.parameters) < 0.5:  # they could not be given an IR
        return False
    noun = head_noun(decorator.name)
    names = [noun, *_registries_of(decorator.symbol)]
    if any(map(surely_names_passes, names)):
        return True
    if any(map(may_name_passes, names)) or surely_rewrites(noun):
        return share(decorated, lambda symbol: looks_like_pass(symbol) or may_rewrite(symbol.name)) >= 0.5
    return "register" in decorator.name and share(decorated, lambda symbol: surely_rewrites(symbol.name)) > 0.6


def _registries_of(decorator: Symbol) -> Iterator[str]:
    """The names of the containers into which a decorator puts what it is given, as in `PASSES.append(function)`.

    Such a name can show that the decorator registers passes, where its own name does not.
    """
    if decorator.node is None or decorator.is_class:
        return
    if not decorator.is_function:  # a variable, as in `@RULES.register`
        yield decorator.name
        return
    nodes = list(ast.walk(decorator.node))
    given = {name for node in nodes for name in parameters(node)}  # also to its inner functions
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Subscript(value=registry)], value=stored)
                | ast.Call(func=ast.Attribute(value=registry, attr="append" | "add" | "insert"), args=[*_, stored])
            ):
                if any(dotted(item) in given for item in literal_items(stored)):
                    yield ast.unparse(registry)
