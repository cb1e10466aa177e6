"""Finds the helpers of passes among the steps that were taken for passes themselves."""

from collections.abc import Sequence, Set

from .entry_keys import StepsBySymbol
from .index import Index, Symbol
from .steps import Step


def objects_inside_passes(loose: Sequence[Step], passes: Set[Symbol], seen: StepsBySymbol) -> list[Step]:
    """The objects among the `loose` passes, which are in no family, that never ran but inside another pass."""
    functions = {step.function for symbol in passes for step in seen.get(symbol, ())}
    objects = [step for step in loose if step.function.receiver and not step.is_internal]
    return [step for step in objects if step.runs_only_inside(functions)]


def functions_under_helpers(index: Index, passes: Set[Symbol], sure: Set[Symbol], seen: StepsBySymbol) -> list[Step]:
    """The functions among the passes that only a private helper of a `sure` pass runs, in that pass's own module.

    Tests may call a `_cse` that does the work of `cse`, which makes it look like a pipeline, and its steps like passes.
    """
    helpers: set[tuple[str, str]] = set()  # each by its module and its name
    for pass_ in sure:
        beside_it = [used for used in index.references(pass_) if used.module == pass_.module]
        helpers.update((used.module, used.name) for used in beside_it if used.is_private)

    def is_under_helpers(step: Step) -> bool:
        owners = [owner for owner in step.owners if owner and owner != step.function]
        are_helpers = (owner.module == step.module and (owner.module, owner.name) in helpers for owner in owners)
        return bool(owners) and all(are_helpers)

    steps = [step for symbol in passes - sure if symbol.is_function for step in seen.get(symbol, ())]
    return list(filter(is_under_helpers, steps))
