"""Finds the passes that are methods of the IR itself, as in `graph.fold_constants()`.

Most methods that change an IR build it up, and must be told what to add. A pass needs nothing but the IR.
"""

from collections import defaultdict
from collections.abc import Sequence, Set

from .index import Index, Symbol
from .name_patterns import says_it_reads, says_it_runs_passes
from .observations import Effect, Function
from .steps import Step
from .syntax import required_parameters

_FEWEST_METHODS = 3  # of one class; any may have a pair such as `lock` and `unlock`


def rewriting_methods(index: Index, steps: Sequence[Step], passes: Set[Symbol]) -> dict[Symbol, tuple[Symbol, ...]]:
    """The methods by which an IR was seen to rewrite itself, for each class that has several.

    That must be the IR of the known `passes`, if there are any. A method that runs a pass counts towards the several,
    but is left out.
    """
    of_passes = [step for step in steps if step.symbol in passes]
    kinds_of_ir = {step.kind for step in of_passes if step.has_fired and step.place != "self"}
    rewriting = list(filter(_rewrites_its_object, steps))
    on_the_ir = [step for step in rewriting if not passes or step.kind in kinds_of_ir]
    runners = _callers_of([*of_passes, *rewriting])
    methods = {}
    for ir_class, own_steps in _by_class(index, on_the_ir, passes).items():
        definitions = {step.definition for step in own_steps}
        if len(definitions) >= _FEWEST_METHODS:
            working = [step.definition for step in own_steps if step.definition and step.function not in runners]
            methods[ir_class] = tuple(dict.fromkeys(working))
    return methods


def _callers_of(steps: Sequence[Step]) -> set[Function | None]:
    """The functions that run any of these steps, other than by recursion. None stands for a test."""
    callers: set[Function | None] = set()
    for step in steps:
        callers |= step.owners - {step.function}
    return callers


def _by_class(index: Index, methods: Sequence[Step], passes: Set[Symbol]) -> dict[Symbol, list[Step]]:
    """Groups methods by the class that defines them, and leaves out those of the classes that are `passes`."""
    by_class: dict[Symbol, list[Step]] = defaultdict(list)
    for step in methods:
        definer = index.owner(step.definition) if step.definition else None
        if definer and definer not in passes and step.receiver not in passes:
            by_class[definer].append(step)
    return by_class


def _rewrites_its_object(step: Step) -> bool:
    """Whether a test or a pipeline has called this public method, which needs no argument, and it changed `self`."""
    method = step.definition
    if method is None or method.is_private or says_it_reads(method.short_name) or required_parameters(method.node):
        return False
    is_run_as_a_pass = any(owner is None or says_it_runs_passes(owner.short_name) for owner in step.owners)
    return is_run_as_a_pass and step.place == "self" and bool(step.effects[Effect.CHANGED])
