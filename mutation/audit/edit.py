"""The edit that a person would make for a mutant."""

import ast
import os
from collections.abc import Callable, Mapping, Sequence

from ..model.catalog import Catalog, Mutant, Pass, Switch
from ..model.enums import Kind
from ..protocol.trace import FILE_VARIABLE, OFF_VARIABLE, off_list
from .deletion import delete_listing, delete_rule, delete_slot
from .early_return import insert_return, noop_of
from .text import CannotEditError, Edit, File, Files, edit_of

# The no-ops in a pass's result. It may take a run to get them, so they are asked for only where they are needed.
Learnt = Callable[[], Mapping[str, str]]


def edit_for(mutants: Sequence[Mutant], catalog: Catalog, learnt: Learnt) -> Edit:
    """The edit for one mutant, or for several of one pass together. For `unwired`, the catalog must have the slots."""
    if catalog.switch_of(mutants[0].name) in (Switch.LAUNCH, Switch.TRACE):
        return _by_its_own_switch(mutants[0], catalog)
    files, has_noop = Files(), False
    for mutant in mutants:
        has_noop |= _change(files, mutant, catalog, learnt)
    return edit_of(files.values(), has_noop)


def _change(files: Files, mutant: Mutant, catalog: Catalog, learnt: Learnt) -> bool:
    """Makes one mutant's changes, and says whether they hold a no-op of passcov's choice."""
    pass_ = catalog.pass_of(mutant.name)
    if mutant.kind is Kind.OFF:
        return not delete_rule(files, pass_) and _empty(files, pass_, catalog, learnt)
    if mutant.kind.is_inside_pass:
        _change_condition(files[mutant.file], mutant)
        return False

    def noop() -> list[str]:
        return noop_of(files[pass_.sites[0].file], pass_.sites[0], pass_, learnt()) if pass_.sites else []

    slots = [other for other in catalog.mutants_of([pass_.name]) if other.kind is Kind.SLOT]
    has_noop = False
    for slot in slots if mutant.kind is Kind.UNWIRED else [mutant]:
        has_noop |= delete_slot(files, slot, pass_, noop)
    return has_noop


def _by_its_own_switch(mutant: Mutant, catalog: Catalog) -> Edit:
    pass_ = catalog.pass_of(mutant.name)
    if pass_.spec.prepare:
        raise CannotEditError("its switch needs `prepare`, which the plain test command does not call")
    if catalog.switch_of(mutant.name) is Switch.TRACE:
        return Edit(variables=((FILE_VARIABLE, os.devnull), (OFF_VARIABLE, off_list([mutant.name], catalog))))
    variables, flags = pass_.spec.switched_off(pass_.switch_names)
    return Edit(variables=tuple(variables), arguments=tuple(flags))


def _empty(files: Files, pass_: Pass, catalog: Catalog, learnt: Learnt) -> bool:
    """Whether the value that it then returns is passcov's choice."""
    if pass_.switch is not Switch.PROBE:
        raise CannotEditError("its `switch` is a function, which stands for no edit of the source")
    if pass_.obstacle:
        raise CannotEditError(pass_.obstacle)
    needs_value = pass_.spec.noop == "auto" and any(site.returns != {"none"} or site.is_lazy for site in pass_.sites)
    for site in pass_.sites:
        insert_return(files[site.file], site, pass_, catalog, learnt() if needs_value else {})
    if pass_.listing and needs_value and not learnt():  # it always fires, so the run deleted its item too
        delete_listing(files, pass_.listing)
        for file in files.values():
            file.drop_reports()  # without the item, no test need reach the `return`
    return needs_value or pass_.spec.noop != "auto"


def _change_condition(file: File, mutant: Mutant) -> None:
    assert mutant.position
    node = file.node_at(mutant.position)
    if mutant.kind is Kind.GUARD:
        binds_a_name = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
        file.replace(node, f"(({file.source(node)}) and False)" if binds_a_name else "False")
        return
    text = file.source(node) if isinstance(node, ast.Name | ast.Constant | ast.Attribute) else f"({file.source(node)})"
    chain = file.parent[node]
    assert isinstance(chain, ast.Compare)
    moved = f"{text} {'+' if mutant.shift > 0 else '-'} 1"
    if node is chain.comparators[-1]:
        file.replace(node, moved)
        return
    # In `a < b < c`, the other comparison keeps its `b`.
    (start, end), (first, last) = file.span(chain), file.span(node)
    file.replace(chain, f"({file.text[start:first]}{moved} and {text}{file.text[last:end]})")
