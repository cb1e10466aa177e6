"""Finds passes by their names, for where no test shows any: none ran, or the compiler works in another process."""

from collections.abc import Collection, Iterator, Sequence

from .families.family import Family, Tie
from .index import Index, Symbol
from .name_patterns import is_about_passes, is_called_pass, says_it_reads, says_it_rewrites, says_it_runs_passes, words
from .siblings import applied_in_turn
from .syntax import required_parameters

_MANY = 6


def families_by_name(
    index: Index, families: Sequence[Family], known: Collection[Symbol], driver: Symbol | None
) -> list[Family]:
    """The families whose names say that they are passes. Beside `known` passes, the names must leave little doubt."""
    if driver:
        stages = [driver, *(each for each in index.references(driver) if each.is_function)]
        named = {each for stage in stages for each in index.references(stage)}
        sure = [family for family in families if _is_sure(family) and not named.isdisjoint(family.members)]
        direct = {*index.references(driver), driver}
        used = [family for family in families if family.tie is Tie.LIST and family.holder in direct]
        return sure if known else used + sure
    packages = {symbol.top_package for symbol in known if "." in symbol.module}
    nearby = [family for family in families if not packages or packages & {each.top_package for each in family.members}]
    sure = [family for family in nearby if _is_sure(family)]
    if known:
        return sure + [family for family in nearby if _is_large_and_at_home(family)]
    return sure + [family for family in nearby if _is_likely(family, bool(sure))]


def _is_sure(family: Family) -> bool:
    return family.tie is not Tie.HOOK and is_called_pass(family.name)


def _is_large_and_at_home(family: Family) -> bool:
    """Whether many classes under a base such as `Transformation` lie where passes do, though none was seen to fire."""
    if family.tie is not Tie.BASE or _is_sure(family) or not is_about_passes("".join(words(family.name)[-1:])):
        return False
    at_home = sum(is_about_passes(member.module) for member in family.members)
    return at_home >= _MANY and 3 * at_home > 2 * len(family.members)


def _is_likely(family: Family, has_sure_ones: bool) -> bool:
    """Whether a family's name and those of its members together say that they are passes."""
    if family.tie is Tie.TABLE:
        return True
    if family.tie is Tie.HOOK:
        return says_it_rewrites(family.name)
    if _is_sure(family) or (has_sure_ones and family.tie is Tie.BASE):
        return False
    fitting = sum(says_it_rewrites(member.name) or is_about_passes(member.module) for member in family.members)
    if is_about_passes(family.name):
        return 2 * fitting >= len(family.members)
    rewriting = sum(says_it_rewrites(member.name) for member in family.members)
    return rewriting > 1 and 2 * rewriting > len(family.members)


def functions_by_name(index: Index, driver: Symbol | None) -> Iterator[tuple[str, list[Symbol]]]:
    """The steps of the driver or of what is named like a pipeline, or else what is named like a pass, with reasons."""
    pipelines = [driver] if driver else [each for each in index.functions if says_it_runs_passes(each.short_name)]
    has_found = False
    for pipeline in pipelines:
        applied = applied_in_turn(index, pipeline)
        steps = [step for step in applied if not says_it_reads(step.short_name) and step not in pipelines]
        if len(steps) > 1 or driver:
            has_found = True
            yield f"Called by {pipeline.full_name}", steps
    if has_found:
        return
    public = [symbol for symbol in index.definitions if symbol.is_top_level and not symbol.is_private]
    named = list(filter(_is_named_like_a_pass, public))
    usable = [symbol for symbol in named if symbol.parameters or (symbol.is_class and symbol not in index.subclasses)]
    helpers = index.helpers_of(set(usable))
    yield "Named like passes", [symbol for symbol in usable if symbol not in helpers]


def _is_named_like_a_pass(symbol: Symbol) -> bool:
    """Whether its own name says so, or it is a function in a module such as `passes`, and no query."""
    if says_it_rewrites(symbol.name) or is_called_pass(symbol.name):
        return True
    may_take_an_ir = symbol.is_function and bool(required_parameters(symbol.node))
    return may_take_an_ir and is_called_pass(symbol.module) and not says_it_reads(symbol.name)


def holds_passes(symbol: Symbol) -> bool:
    """Whether the objects of a class are made of a list of passes, as those of a `Sequential` are."""
    constructor = Symbol(symbol.module, "", symbol.methods.get("__init__"))
    return any(says_it_runs_passes(name) for name in constructor.parameters[:1])
