"""Proposes classes and functions that are named like passes, though nothing was seen to list or to run them.

A pass that was left out of its pipeline by mistake is among these.
"""

from collections import Counter
from collections.abc import Iterator, Set

from ..entry import ProposedEntry
from ..entry_keys import entries_naming_each
from ..index import Index, Symbol
from ..name_patterns import (
    head_noun,
    is_home_of_passes,
    manages_passes,
    may_rewrite,
    names_ir,
    runs_passes,
    surely_names_passes,
    surely_rewrites,
)
from ..syntax import dotted, is_abstract


def propose_classes(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """Entries for classes with a name such as `LayoutPass`. Where no pass is known, one such as `Inliner` will do."""
    members = []
    for symbol in index.classes:
        if symbol in known or symbol.is_private or _is_only_for_other_classes(index, symbol):
            continue
        rewrites = surely_rewrites(symbol.name) and not manages_passes(symbol.name)
        if head_noun(symbol.name) == "pass" or (rewrites and not known):
            members.append(symbol)
    return entries_naming_each(index, "Classes that are named like passes", members)


def _is_only_for_other_classes(index: Index, symbol: Symbol) -> bool:
    """Whether a class is a base, a metaclass or abstract."""
    if symbol in index.subclasses or any(map(is_abstract, symbol.methods.values())):
        return True
    return any(dotted(base).endswith(("type", "Meta")) for base in getattr(symbol.node, "bases", ()))


def propose_functions(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """Entries for functions that look like passes, and are neither a pipeline nor the helper of a pass."""
    candidates = list(_candidates(index, known))
    passes = {*known, *candidates}
    named_like_pipelines = [function for function in candidates if runs_passes(function.name)]
    pipelines = {function for function in named_like_pipelines if not passes.isdisjoint(index.references(function))}
    helpers = index.helpers_of(passes - pipelines)
    members = [function for function in candidates if function not in helpers and function not in pipelines]
    return entries_naming_each(index, "Functions that look like passes, though no pipeline names them", members)


def _candidates(index: Index, known: Set[Symbol]) -> Iterator[Symbol]:
    """The public top-level functions that look like passes, in themselves or by their likeness to the `known` passes.

    Once some passes are known, a function needs stronger signs, or a fitting name together with the package and the
    first parameter of several of them.
    """
    conventions = Counter(_convention(index, symbol) for symbol in known if symbol.is_function and symbol.parameters)
    for function in index.functions:
        if function in known or not function.is_top_level or function.is_private or not function.parameters:
            continue
        has_peers = conventions[_convention(index, function)] > 1
        looks_so = _is_surely_pass(function) if known else _is_likely_pass(function)
        if looks_so or (has_peers and _has_fitting_name(function)):
            yield function


def _convention(index: Index, function: Symbol) -> tuple[str, str]:
    """What the passes of one compiler tend to share: their package, and the name of their first parameter."""
    return index.package_of(function), function.parameters[0]


def _has_fitting_name(function: Symbol) -> bool:
    """Whether a function's name may be that of a pass: it has a fitting verb, or its module is named after it."""
    return may_rewrite(function.name) or function.module.endswith(f".{function.name}")


def _is_surely_pass(function: Symbol) -> bool:
    """Whether a function's name, its first parameter and its module all say that it is a pass."""
    return surely_rewrites(function.name) and names_ir(function.parameters[0]) and surely_names_passes(function.module)


def _is_likely_pass(function: Symbol) -> bool:
    """Whether a function looks enough like a pass to be proposed in a project where none has been found yet.

    The signs are a name such as `fold_constants`, a first parameter such as `graph`, and a module such as `transforms`.
    The name and one other will do, or both others and a name that merely fits.
    """
    takes_ir = names_ir(function.parameters[0])
    is_at_home = is_home_of_passes(function.module)
    if surely_rewrites(function.name):
        return takes_ir or is_at_home
    return takes_ir and is_at_home and _has_fitting_name(function)
