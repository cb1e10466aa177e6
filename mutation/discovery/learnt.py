"""Passes that nothing lists, so that their names are learnt from the trace."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..decide.unlisted import learner_of
from ..kinds.interface import FoundPass
from ..model.catalog import Catalog, Learner, Pass, is_matched
from ..model.enums import Kind
from ..model.namesakes import rule_names
from .mutants import MutantList
from .named import in_its_table


def with_learnt_passes(catalog: Catalog, names: Iterable[str], kinds: Sequence[Kind]) -> Catalog:
    """The catalog with a pass for each of the compiler's `names` that is new, and that a `[[passes]]` entry learns.

    They get these `kinds` of mutant. The passes keep the order of the names. Rules come after them, sorted.
    """
    learnt = []
    for name in rule_names(names, catalog.traced):
        if learner := learner_of(name, catalog):
            learnt.append(_pass_named(name, learner))
    learnt.sort(key=lambda pass_: pass_.stable_id or "")
    passes = dict(catalog.pass_named)
    mutants = MutantList(kinds)
    for pass_ in learnt:
        if pass_.name in passes:  # a rule goes by its id where its name is taken
            pass_ = replace(pass_, name=pass_.stable_id or pass_.name)
        if pass_.name not in passes:
            passes[pass_.name] = pass_
            mutants.add(FoundPass(pass_))
    if not mutants.mutants:
        return catalog
    return replace(catalog, passes=tuple(passes.values()), mutants=(*catalog.mutants, *mutants.mutants))


def _pass_named(traced_name: str, learner: Learner) -> Pass:
    """The pass that the compiler calls so, as one of this entry's."""
    spec = learner.spec
    name = traced_name.removeprefix(f"{spec.table}:") if spec.table else traced_name
    is_required = is_matched(name, learner.required)
    return in_its_table(Pass(name, (), learner.file, learner.line, spec, is_required=is_required, is_learnt=True))
