"""Accounts for every function that a pipeline calls: it is a pass, a lowering, or left out for a reason."""

from collections import Counter
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, field

from .entry_keys import StepsBySymbol
from .index import Index, Symbol
from .name_patterns import is_home_of_passes, says_it_reads, says_it_rewrites
from .observations import Effect, is_a_class
from .siblings import Siblings, applied_in_turn, gives_value, threaded_in
from .steps import Step, carriers_of, is_defined_by
from .syntax import calls
from .wrappers import calls_its_argument

_PASSES_OF_A_CONVENTION = 2
_MAKES_SOMETHING_ELSE = "returns something other than the IR"


@dataclass
class OtherSteps:
    """What one pipeline calls beside the passes that are known already."""

    passes: list[Symbol] = field(default_factory=list)
    lowerings: list[Symbol] = field(default_factory=list)
    left_out: dict[Symbol, str] = field(default_factory=dict)  # each with the reason


def functions_called_by(index: Index, function: Symbol) -> list[Symbol]:
    """The project's functions that a function's source calls with some argument, in the order in which they stand."""
    assert function.node
    in_order = sorted(calls(function.node), key=lambda call: (call.lineno, -call.col_offset))
    called = (index.resolve(function, call.func) for call in in_order if call.args or call.keywords)
    return list(dict.fromkeys(each for each in called if each and each.is_function and each != function))


class StepJudge:
    """Judges the steps of pipelines by what they were seen to do, and else by their source."""

    def __init__(self, index: Index, seen: StepsBySymbol, passes: Sequence[Step], siblings: Siblings) -> None:
        """`passes` are the steps that fired and were taken for passes."""
        self._index = index
        self._seen = seen
        self._siblings = siblings
        self._passes = passes
        self._kinds = {step.kind for step in passes if is_a_class(step.kind)}
        named_calls = (call for step in passes for call in step.calls if call.named_by is not None)
        self._carriers = {carrier for call in named_calls for carrier in carriers_of(call)}

    def judge(self, pipeline: Symbol, steps: Collection[Symbol], on_its_ir: Set[Symbol], is_driver: bool) -> OtherSteps:
        """Sorts some of the steps of a pipeline. Those `on_its_ir` are handed the same variable as its passes."""
        applied = applied_in_turn(self._index, pipeline)
        threaded = threaded_in(self._index, pipeline)
        amid_passes = self._amid_passes([step for step, is_threaded in applied.items() if is_threaded])
        others = OtherSteps()
        for symbol in steps:
            is_beside = self._siblings.is_at_home(symbol) or symbol.module == pipeline.module
            is_near = is_beside or is_driver or symbol in amid_passes
            why: str | None
            if any(step.is_a_utility for step in self._seen.get(symbol, ())):
                why = "a helper that many functions use"
            elif self._behaves_like_its_passes(symbol, pipeline):
                why = None
            elif symbol in on_its_ir:
                why = self._why_no_pass(symbol, applied[symbol], is_near)
            else:
                why = self._why_no_pass_on_another_value(symbol, pipeline, symbol in threaded)
            if symbol in on_its_ir and self._is_lowering(symbol, applied[symbol]):
                others.lowerings.append(symbol)
            elif why:
                others.left_out[symbol] = why
            else:
                others.passes.append(symbol)
        return others

    def _amid_passes(self, in_order: Sequence[Symbol]) -> Sequence[Symbol]:
        """Those of a pipeline's steps that come after one that is a pass, and before another."""
        positions = [position for position, step in enumerate(in_order) if self._siblings.is_pass(step)]
        return in_order[positions[0] : positions[-1]] if positions else ()

    def _behaves_like_its_passes(self, symbol: Symbol, pipeline: Symbol) -> bool:
        """Whether a pipeline was seen to call a function with the same kinds of IR and result as two of its passes.

        That holds whatever the source calls that IR, and whether or not the function had anything to do.
        """
        of_pipeline = [step for step in self._passes if _is_run_by(step, pipeline)]
        steps = [step for step in self._seen.get(symbol, ()) if _is_run_by(step, pipeline)]
        if not steps or not self._siblings.is_at_home(symbol) or not self._siblings.may_be_pass(symbol):
            return False
        if any(step.function in self._carriers for step in steps) or calls_its_argument(symbol):
            return False
        ways = Counter(way for step in of_pipeline for way in _ways_of(step) if is_a_class(way[0]))
        return all(ways[way] >= _PASSES_OF_A_CONVENTION for step in steps for way in _ways_of(step))

    def _why_no_pass_on_another_value(self, symbol: Symbol, pipeline: Symbol, is_threaded: bool) -> str | None:
        """Why a step is left out that is given something else, which may be an earlier or a later form of the IR.

        It takes more to be a pass here, since a pipeline also fills tables, and calls the front end.
        """
        steps = self._seen.get(symbol, ())
        if says_it_reads(symbol.short_name):
            return "named like a check or a query"
        if calls_its_argument(symbol) or not self._carriers.isdisjoint(step.function for step in steps):
            return "runs whatever it is handed"
        if any(step.makes_something_else or step.builds_nodes for step in steps):
            return _MAKES_SOMETHING_ELSE
        is_in_its_package = f"{symbol.module}.".startswith(f"{self._index.package_of(pipeline)}.")
        is_offered = symbol.is_top_level and not symbol.is_private and symbol.module != pipeline.module
        is_named = says_it_rewrites(symbol.short_name) or is_home_of_passes(symbol.module)
        if any(step.has_fired for step in steps):
            is_pass = is_offered and (is_in_its_package or is_named)
            return None if is_pass else "changes something other than the IR of the passes"
        hands_back = is_threaded or any(step.effects[Effect.KEPT] for step in steps)
        works_in_place = bool(steps) and self._siblings.is_at_home(symbol) and not gives_value(symbol)
        if is_offered and ((is_in_its_package and (is_threaded or works_in_place)) or (is_named and hands_back)):
            return None
        return "not seen to change the IR"

    def _is_lowering(self, symbol: Symbol, is_threaded: bool) -> bool:
        """Whether a function was seen to turn one kind of IR into another.

        Both are IRs if passes take them, or if the result `is_threaded`: it becomes the pipeline's IR.
        """
        if says_it_reads(symbol.short_name):
            return False
        steps = self._seen.get(symbol, ())
        changes = {(step.kind, call.result) for step in steps for call in step.calls if call.result != step.kind}
        if is_threaded and changes and all(step.makes_something_else for step in steps):
            return all(is_a_class(given) and is_a_class(result) for given, result in changes)
        return any(given in self._kinds and result in self._kinds for given, result in changes)

    def _why_no_pass(self, symbol: Symbol, is_threaded: bool, is_near: bool) -> str | None:
        """Why a step of a pipeline is left out. `is_threaded` says that its result becomes the pipeline's IR."""
        steps = self._seen.get(symbol, ())
        if any(step.makes_something_else or step.builds_nodes for step in steps) or self._siblings.is_a_measure(symbol):
            return _MAKES_SOMETHING_ELSE
        if not self._carriers.isdisjoint(step.function for step in steps):
            return "runs whatever it is handed"
        if any(step.has_fired for step in steps) and not says_it_reads(symbol.short_name):
            return None
        if says_it_reads(symbol.short_name) and not (is_threaded and is_near):
            return "named like a check or a query"
        if not is_near and not says_it_rewrites(symbol.short_name):
            return "not seen to change the IR, and lies apart from the passes"
        if not is_threaded and gives_value(symbol) and not any(step.effects[Effect.KEPT] for step in steps):
            return _MAKES_SOMETHING_ELSE
        return None


def _is_run_by(step: Step, pipeline: Symbol) -> bool:
    return any(owner and is_defined_by(owner, pipeline) for owner in step.owners)


def _ways_of(step: Step) -> set[tuple[str, str]]:
    """The kind of IR that a step takes, with each kind of result that it has given."""
    return {(step.kind, call.result) for call in step.calls}
