"""The subclasses of each base class, as in `class Inline(FunctionPass)`."""

from collections.abc import Iterator, Sequence

from ..index import Index, Symbol
from ..name_patterns import words
from ..syntax import is_abstract, names_in
from .family import Family, Tie


def find(index: Index) -> Iterator[Family]:
    """A family for each base class, the most general first."""
    for base in sorted(index.subclasses, key=lambda base: len(index.lineage(base))):
        classes = tuple(index.subclasses[base])
        yield Family(Tie.BASE, base, base.name, f"Subclasses of {base.name}", classes, {"type": base.reference})


def can_run(index: Index, base: Symbol, symbol: Symbol, methods: Sequence[str]) -> bool:
    """Whether a subclass of `base` is a pass that can be run, given that `methods` do the work of such passes."""
    if symbol.is_private or _is_only_a_base(index, base, symbol, methods):
        return False
    if bodies := [body for method in methods if (body := index.method(symbol, method))]:
        return not all(map(is_abstract, bodies))
    # The project does not write the method, so it can only come from another library, and not from `ABC` or such.
    return any(holder.is_foreign and holder in index.subclasses for holder in index.lineage(base))


def is_only_derived_from(index: Index, symbol: Symbol) -> bool:
    """Whether nothing but its subclasses names a class, so that the project never makes, lists or registers it."""
    if getattr(symbol.node, "decorator_list", None):
        return False
    family = {symbol, *index.subclasses.get(symbol, ())}
    modules = {name for name, module in index.modules.items() if symbol.name in module.text}
    nearby = [each for each in index.functions + index.variables if each.module in modules]
    return not any(symbol in index.references(user) for user in nearby if index.owner(user) not in family)


def _is_only_a_base(index: Index, base: Symbol, symbol: Symbol, methods: Sequence[str]) -> bool:
    """Whether a class is only there for its subclasses to build on, and so is no pass itself.

    One with subclasses is still a pass if it writes one of `methods`, or an abstract method of the base, unless it is
    named like a base or leaves a part of the work to them.
    """
    if symbol not in index.subclasses:
        return False
    if "base" in words(symbol.name) or _leaves_work_to_subclasses(index, symbol):
        return True
    return not any(name in methods or is_abstract(index.method(base, name)) for name in symbol.methods)


def _leaves_work_to_subclasses(index: Index, symbol: Symbol) -> bool:
    """Whether a class uses a method that only its subclasses write."""
    used = {name for method in symbol.methods.values() for name in names_in(method)}
    written_below = {name for subclass in index.subclasses[symbol] for name in subclass.methods}
    hooks = [index.method(symbol, name) for name in written_below if f"self.{name}" in used]
    return any(hook is None or is_abstract(hook) for hook in hooks)
