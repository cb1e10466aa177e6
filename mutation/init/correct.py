"""Corrects a draft by what a sample of the tests showed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..model.trial import Event
from . import name_patterns
from .draft import Draft
from .findings import Finding
from .index import Index, Symbol, methods
from .observe import Observed

_MOST_METHODS = 6
_NEARLY_AS_MANY = 0.8


def widened(draft: Draft, index: Index) -> Draft:
    """With every method that might do the work, so that one run shows which are called."""
    findings = (
        replace(f, keys={**f.keys, "method": rivals}) if (rivals := _rivals(f, index)) else f for f in draft.findings
    )
    return replace(draft, findings=tuple(findings))


def corrected(draft: Draft, seen: Observed, index: Index) -> Draft:
    findings = tuple(_with_ir(_with_method(finding, seen, index), seen) for finding in draft.findings)
    pipelines = draft.pipelines if draft.has_sure_pipelines else tuple(_pipelines(draft, seen, index))
    return replace(draft, findings=findings, pipelines=pipelines)


def _rivals(finding: Finding, index: Index) -> list[str]:
    chosen = finding.keys.get("method")
    if not isinstance(chosen, str):
        return []
    classes = [member for member in finding.members if member.is_class]
    written = Counter(name for member in classes for name, node in methods(member).items() if not node.decorator_list)
    common = (name for name, number in written.most_common(_MOST_METHODS) if 2 * number > len(classes))
    inherited = (name for name in name_patterns.WORK_METHODS if any(index.method(c, name) for c in classes[:1]))
    return list(dict.fromkeys([chosen, *(name for name in common if name[:2] != "__"), *inherited]))


def _names(finding: Finding, seen: Observed) -> set[str]:
    members = {f"{member.module}.{member.name}" for member in finding.members}
    return {pass_.name for pass_ in seen.catalog.passes if not members.isdisjoint(pass_.aliases)}


def _with_method(finding: Finding, seen: Observed, index: Index) -> Finding:
    """The one that is called for the most of them, unless the source has suggested one that does nearly as well."""
    rivals, names = _rivals(finding, index), _names(finding, seen)
    called, idle, active = (_counts(seen.methods(kind), rivals, names) for kind in (None, True, False))
    most = max(called.values(), default=0)
    if not most or called[rivals[0]] >= _NEARLY_AS_MANY * most:
        return finding
    best = max(
        rivals,
        key=lambda name: (called[name], bool(active[name]), bool(idle[name]), name in name_patterns.WORK_METHODS),
    )
    keys = {**finding.keys, "method": best}
    return replace(finding, keys=keys | {"fires": "matched"} if rivals[0] == "match" else keys)


def _counts(by_method: Mapping[str, set[str]], rivals: list[str], names: set[str]) -> dict[str, int]:
    return {method: len(names.intersection(by_method.get(method, ()))) for method in rivals}


def _with_ir(finding: Finding, seen: Observed) -> Finding:
    names = _names(finding, seen)
    changed = Counter(parameter for name, parameter in seen.changed_parameters().items() if name in names)
    if changed.total() <= len(names & seen.passes_where(Event.FIRED)):
        return finding
    return replace(finding, keys={**finding.keys, "ir": [*(parameter for parameter, _ in changed.most_common()), "$1"]})


def _pipelines(draft: Draft, seen: Observed, index: Index) -> Iterator[Symbol]:
    """Those that were read from the source, unless the passes ran under another function of the project instead."""
    callers = seen.callers()
    own = {f"{alias.rpartition('.')[0]}:{alias.rpartition('.')[2]}" for p in seen.catalog.passes for alias in p.aliases}
    functions = {f.reference: f for f in index.functions if f.reference in callers and f.reference not in own}
    functions = {name: f for name, f in functions.items() if (index.owner(f) or f).reference not in own}
    covered = set().union(*(callers[found.reference][0] for found in draft.pipelines if found.reference in callers))
    yield from draft.pipelines
    most = max((len(callers[name][0]) for name in functions), default=0)
    if most < 2 or 2 * len(covered) >= most:
        return

    def merit(name: str) -> tuple[bool, bool, float]:
        function = functions[name]
        is_named_so = name_patterns.runs_passes(function.short_name) or name_patterns.surely_rewrites(
            function.short_name
        )
        return is_named_so and function.short_name[0] != "_", "." not in function.name, -callers[name][1]

    yield functions[max((name for name in functions if len(callers[name][0]) >= _NEARLY_AS_MANY * most), key=merit)]
