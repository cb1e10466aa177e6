"""Joins the results of shards, and unites those of different suites."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import chain
from typing import TypeVar

from ..model.enums import How, Verdict
from ..model.result import Lines, MutantResult, PassResult, Result
from ..model.shard import WHOLE, Shard
from ..support.errors import UsageError

Judged = TypeVar("Judged", bound=MutantResult)
Item = TypeVar("Item")

# Caught anywhere is caught, and a gap is certain only if no suite is in doubt.
_PRECEDENCE = [Verdict.CAUGHT, Verdict.UNKNOWN, Verdict.MISSED, Verdict.NEVER_FIRED, Verdict.NEVER_CALLED]


def merge(results: Mapping[str, Result]) -> Result:
    """One result for all of these, which are keyed by a name for messages, such as their file's.

    Raises `UsageError` unless they are of the same sources, and each run has all its shards among them.
    """
    _require_same_source(results)
    _require_same_inputs(results)
    runs = _grouped_by_run(results.values())
    for shards in runs:
        _require_every_shard(shards)
    united = _with_united_passes(list(results.values()))
    for result in results.values():
        united = _with_findings_of(result, united)
    united = replace(united, complete=all(map(_is_complete, runs)), marks=_united_marks(list(results.values())))
    return united if len(runs) == 1 else replace(united, suite=None, configuration=None)


def _require_same_source(results: Mapping[str, Result]) -> None:
    """Refuses results of different commits, or of different edits to one."""
    (first_name, first), *others = results.items()
    for name, result in others:
        if result.source != first.source:
            raise UsageError(
                f"{name} is from another commit or other sources ({result.source}) than {first_name} ({first.source})"
            )


def _require_same_inputs(results: Mapping[str, Result]) -> None:
    """Refuses results whose tests found different contents in a file that git does not track."""
    first_seen: dict[str, tuple[str, str]] = {}
    for name, result in results.items():
        for file, digest in result.inputs.items():
            first_name, first_digest = first_seen.setdefault(file, (name, digest))
            if digest != first_digest:
                raise UsageError(f"{name} is from other sources than {first_name}: their tests read another {file}")


def _shard_of(result: Result) -> Shard:
    return Shard(*result.shard) if result.shard else WHOLE


def _grouped_by_run(results: Iterable[Result]) -> list[list[Result]]:
    """The shards of each run. Results are of one run if they have the same configuration and number of shards."""
    runs: dict[tuple[str | None, int], list[Result]] = defaultdict(list)
    for result in results:
        runs[result.suite, _shard_of(result).total].append(result)
    return list(runs.values())


def _require_every_shard(shards: Sequence[Result]) -> None:
    """Refuses the results of one run if a shard is missing among them."""
    total = _shard_of(shards[0]).total
    present = {_shard_of(shard).number for shard in shards}
    if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in present]:
        raise UsageError(f"shard {', '.join(missing)} is missing")


def _is_complete(shards: Sequence[Result]) -> bool:
    """Whether the results of one run together have every pass, and no list that was cut short."""
    if not shards[0].shard:
        return any(result.complete for result in shards)
    ran = {name for shard in shards for name in shard.passes}
    found = {name for shard in shards for name in shard.order if name not in shard.required}
    return ran >= found and not any(shard.cut_short for shard in shards)


def _with_united_passes(results: Sequence[Result]) -> Result:
    """Starts the merged result: a copy of the first, with the passes of all in pipeline order, and no shard number."""
    united = _united_passes(results)
    listed = _distinct(chain(result.order, result.passes) for result in results)
    order = _distinct([listed, united])
    passes = {name: united[name] for name in order if name in united}
    # The patch for all gaps goes, since only those of one run were proved together.
    return replace(results[0], passes=passes, order=order, shard=None, patch=None)


def _with_findings_of(other: Result, united: Result) -> Result:
    """Adds to the merged result what another says apart from its passes: red and flaky tests, warnings and the like.

    Adding one twice changes nothing.
    """
    markers = {*united.broken_markers, *other.broken_markers}
    judged = {mutant.name for mutant in united.all_mutants()}
    left_out = {**united.left_out, **other.left_out}
    return replace(
        united,
        cut_short=united.cut_short or other.cut_short,
        red=_sorted_union([united.red, other.red]),
        flaky=_sorted_union([united.flaky, other.flaky]),
        tests=_sorted_table([united.tests, other.tests]),
        broken_markers=tuple(sorted(markers, key=astuple)),
        cover_for_each_other=_distinct([united.cover_for_each_other, other.cover_for_each_other]),
        left_out=_without(left_out, judged),
        required=tuple(name for name in _distinct([united.required, other.required]) if name not in judged),
        warnings=_distinct([united.warnings, other.warnings]),
        replay=united.replay if united.replay == other.replay else None,
        inputs=_sorted_table([united.inputs, other.inputs]),
    )


def _united_marks(results: Sequence[Result]) -> dict[str, str]:
    """The marks that hold in every suite. A test that one suite skips and another runs can still fail."""
    marks = _sorted_table(result.marks for result in results)
    for result in results:
        marks = _without(marks, result.tests.keys() - result.marks.keys())
    return marks


def _without(table: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {key: value for key, value in table.items() if key not in keys}


def _united_passes(results: Sequence[Result]) -> dict[str, PassResult]:
    """Each pass with what all the results say of it, by name.

    Passes are matched by id, since two suites may hold one rule at different positions, or different rules at one.
    A rule whose name another has taken goes by its id.
    """
    versions_by_id: dict[str, list[PassResult]] = defaultdict(list)
    for result in results:
        for pass_ in result.passes.values():
            versions_by_id[pass_.id].append(pass_)
    passes: dict[str, PassResult] = {}
    for id_, versions in versions_by_id.items():
        name = id_ if versions[0].name in passes else versions[0].name
        passes[name] = _unite_pass([_renamed(version, name) for version in versions])
    return passes


def _renamed(pass_: PassResult, name: str) -> PassResult:
    """The pass under this name, which also starts the names of its mutants."""
    mutants = tuple(replace(mutant, name=name + mutant.name.removeprefix(pass_.name)) for mutant in pass_.mutants)
    return replace(pass_, name=name, mutants=mutants)


def _unite_pass(versions: Sequence[PassResult]) -> PassResult:
    """One entry for what several results say of a pass and of its mutants."""
    versions_by_mutant: dict[str, list[MutantResult]] = defaultdict(list)
    for version in versions:
        for mutant in version.mutants:
            versions_by_mutant[mutant.name].append(mutant)
    lines = _unite_lines(part for version in versions for part in version.lines)
    examples = [version.example for version in versions if version.example]
    return replace(
        _unite_mutant(versions),
        mutants=tuple(map(_unite_mutant, versions_by_mutant.values())),
        lines=lines,
        example=next(iter(examples), None),
        direct=_sorted_union(version.direct for version in versions),
    )


def _unite_lines(parts: Iterable[Lines]) -> tuple[Lines, ...]:
    """The coverage of each file, in which a statement has run if it ran in any result."""
    run: dict[str, set[int]] = defaultdict(set)
    missing: dict[str, set[int]] = defaultdict(set)
    for part in parts:
        run[part.file].update(part.run)
        missing[part.file].update(part.missing)
    return tuple(Lines(file, tuple(sorted(run[file])), tuple(sorted(missing[file] - run[file]))) for file in run)


def _unite_mutant(versions: Sequence[Judged]) -> Judged:
    """The version of a mutant's entry whose verdict prevails, with the tests of all of them."""
    how: dict[str, How] = {}
    for version in versions:
        for test, failure in version.how.items():
            if test not in how or failure.rank < how[test].rank:
                how[test] = failure
    called_in = _union_if_seen([version.called_in for version in versions])
    fired_in = _union_if_seen([version.fired_in for version in versions])
    prevailing = min(versions, key=_precedence)
    if prevailing.difference:  # the IR is known to differ in these tests, also if another suite could not compare it
        fired_in = _sorted_union(version.fired_in or () for version in versions)
    return replace(
        prevailing,
        called_in=called_in,
        fired_in=fired_in,
        cut_short=any(version.cut_short for version in versions),
        pooled_in=_sorted_union(version.pooled_in for version in versions),
        caught_by=tuple(sorted(how)),
        how=dict(sorted(how.items())),
        idle_catchers=_sorted_union(version.idle_catchers for version in versions),
    )


def _precedence(version: MutantResult) -> tuple[int, int, bool]:
    """Sorts first the version whose verdict prevails: of catches the strongest, and of gaps one that shows its IRs."""
    strongest = min((how.rank for how in version.how.values()), default=0)
    return _PRECEDENCE.index(version.verdict), strongest, version.difference is None


def _union_if_seen(lists: Sequence[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    """All the tests in the lists. None if one list is None, since that suite may have more of them."""
    return None if None in lists else _sorted_union(filter(None, lists))


def _distinct(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    """The items of all the groups, each once, in the order in which they first come."""
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _sorted_union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(sorted(_distinct(groups)))


def _sorted_table(tables: Iterable[Mapping[str, Item]]) -> dict[str, Item]:
    """The entries of all the tables, sorted by key. Of two for one key, the later counts."""
    joined: dict[str, Item] = {}
    for table in tables:
        joined.update(table)
    return dict(sorted(joined.items()))
