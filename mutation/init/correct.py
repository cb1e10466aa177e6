"""Corrects a draft's `method`, `ir` and `pipelines` by what a sample of the tests showed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ..model.trial import Event
from .draft import Draft
from .entry import ProposedEntry
from .index import Index, Symbol
from .name_patterns import WORK_METHODS, runs_passes, surely_rewrites
from .sample import Caller, Observed

_MOST_METHODS = 6
_NEARLY_AS_MANY_PASSES = 0.8


def with_rival_methods(draft: Draft) -> Draft:
    """The draft configuration with which to run a sample of the tests, to learn which method does a pass's work.

    Each entry's `method` is widened from the one guess to all the plausible ones, so that all of them are watched.
    """
    entries = []
    for entry in draft.entries:
        rivals = _rival_methods(entry, draft.index)
        entries.append(replace(entry, keys={**entry.keys, "method": rivals}) if rivals else entry)
    return replace(draft, entries=tuple(entries))


def corrected(draft: Draft, seen: Observed) -> Draft:
    """The draft configuration with its guesses at `method`, `ir` and `pipelines` mended by what tests really did.

    `seen` must come from a sample of the tests that was run on `with_rival_methods(draft)`.
    """
    entries = [_with_called_method(entry, seen, draft.index) for entry in draft.entries]
    entries = [_with_changed_ir(entry, seen) for entry in entries]
    pipelines = draft.pipelines
    if not draft.has_sure_pipelines and (missed := _missed_pipeline(draft, seen)):
        pipelines += (missed,)
    return replace(draft, entries=tuple(entries), pipelines=pipelines)


def _rival_methods(entry: ProposedEntry, index: Index) -> list[str]:
    """The methods that may do the work of the classes in a proposed `[[passes]]` entry, its own guess first.

    The others are those that most of the classes write, and those with a usual name such as `run`. There are none
    unless the entry's `method` is a single name.
    """
    suggested = entry.keys.get("method")
    if not isinstance(suggested, str):
        return []
    classes = [member for member in entry.members if member.is_class]
    if not classes:
        return [suggested]
    written = Counter(name for member in classes for name, node in member.methods.items() if not node.decorator_list)
    common = [name for name, number in written.most_common(_MOST_METHODS) if 2 * number > len(classes)]
    common = [name for name in common if not name.startswith("__")]
    usual = [name for name in WORK_METHODS if index.method(classes[0], name)]
    return list(dict.fromkeys([suggested, *common, *usual]))


def _pass_names(entry: ProposedEntry, seen: Observed) -> set[str]:
    """The names under which the sample of the tests reports the passes of one proposed `[[passes]]` entry."""
    members = {member.full_name for member in entry.members}
    return {pass_.name for pass_ in seen.catalog.passes if not members.isdisjoint(pass_.aliases)}


def _with_called_method(entry: ProposedEntry, seen: Observed, index: Index) -> ProposedEntry:
    """Corrects the `method` of a proposed `[[passes]]` entry to the one that tests called on the most of its classes.

    The guess from the source stays if it was called on nearly as many.
    """
    rivals = _rival_methods(entry, index)
    if not rivals:
        return entry
    names = _pass_names(entry, seen)
    returns = [call for call in seen.returns() if call.pass_name in names]

    def passes_using(method: str) -> int:
        return len({call.pass_name for call in returns if call.function == method})

    def merit(method: str) -> tuple[int, bool, bool, bool]:
        """Of equally used methods, the best was seen both to change an IR and to leave one alone."""
        calls = [call for call in returns if call.function == method]
        has_fired = any(not call.idle for call in calls)
        has_idled = any(call.idle for call in calls)
        return passes_using(method), has_fired, has_idled, method in WORK_METHODS

    suggested = rivals[0]
    best = max(rivals, key=merit)
    if passes_using(suggested) >= _NEARLY_AS_MANY_PASSES * passes_using(best):
        return entry
    keys = {**entry.keys, "method": best}
    if suggested == "match":  # they are rules all the same
        keys["fires"] = "matched"
    return replace(entry, keys=keys)


def _with_changed_ir(entry: ProposedEntry, seen: Observed) -> ProposedEntry:
    """Corrects the `ir` of a proposed `[[passes]]` entry, if tests showed that it points at the wrong argument.

    The sign is that more of its passes changed another argument than were seen to fire. `ir` then lists the changed
    parameters, the commonest first, and last `$1`, the first parameter.
    """
    names = _pass_names(entry, seen)
    changed = Counter(parameter for name, parameter in seen.changed_parameters().items() if name in names)
    if changed.total() <= len(names & seen.passes_where(Event.FIRED)):
        return entry
    parameters = [parameter for parameter, _ in changed.most_common()]
    return replace(entry, keys={**entry.keys, "ir": [*parameters, "$1"]})


def _missed_pipeline(draft: Draft, seen: Observed) -> Symbol | None:
    """A pipeline that the sample of the tests revealed and the draft configuration lacks, or None.

    It is a function that was on the stack for about the most passes. The most must be over twice as many as ran under
    all the draft's pipelines.
    """
    callers = seen.callers()
    covered: set[str] = set()
    for pipeline in draft.pipelines:
        if pipeline.reference in callers:
            covered |= callers[pipeline.reference].passes
    candidates = _possible_pipelines(draft.index, seen, callers)
    most = max((len(caller.passes) for caller in candidates.values()), default=0)
    if most < 2 or most <= 2 * len(covered):
        return None

    def merit(function: Symbol) -> tuple[bool, bool, int]:
        """The best is public and named like a pipeline, then no method, and then the nearest to the passes."""
        is_named_so = runs_passes(function.short_name) or surely_rewrites(function.short_name)
        return is_named_so and not function.is_private, function.is_top_level, -candidates[function].distance

    wide_enough = [
        function for function, caller in candidates.items() if len(caller.passes) >= _NEARLY_AS_MANY_PASSES * most
    ]
    return max(wide_enough, key=merit)


def _possible_pipelines(index: Index, seen: Observed, callers: Mapping[str, Caller]) -> dict[Symbol, Caller]:
    """The functions that may be pipelines, among the `callers` that were on the stack when tests ran a pass.

    They are the project's own, other than passes and the methods of passes.
    """
    aliases = {alias for pass_ in seen.catalog.passes for alias in pass_.aliases}
    candidates = {}
    for function in index.functions:
        outermost = index.owner(function) or function
        if function.reference in callers and outermost.full_name not in aliases:
            candidates[function] = callers[function.reference]
    return candidates
