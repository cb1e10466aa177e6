"""Joins the results of shards, and unites those of different suites."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from ..model.enums import How, Verdict
from ..model.result import Lines, MutantResult, PassResult, Result
from ..support.errors import UsageError

Judged = TypeVar("Judged", bound=MutantResult)

# Caught anywhere is caught, and a gap is certain only if no suite is in doubt.
_PRECEDENCE = [Verdict.CAUGHT, Verdict.UNKNOWN, Verdict.MISSED, Verdict.NEVER_FIRED, Verdict.NEVER_CALLED]


def merge(results: Mapping[str, Result]) -> Result:
    """`results` are keyed by a name for messages, such as their file's."""
    (first_name, first), *others = results.items()
    for name, result in others:
        if result.source != first.source:
            raise UsageError(
                f"{name} is from another commit or other sources ({result.source}) than {first_name} ({first.source})"
            )
    _require_same_inputs(results)
    suites: dict[tuple[str | None, int], list[Result]] = defaultdict(list)
    for result in results.values():
        suites[result.suite, result.shard[1] if result.shard else 1].append(result)
    for (_, total), shards in suites.items():
        present = {shard.shard[0] if shard.shard else 1 for shard in shards}
        if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in present]:
            raise UsageError(f"shard {', '.join(missing)} is missing")
    united = _unite(list(results.values()))
    is_whole = all(_is_whole(shards) for shards in suites.values())
    return replace(united, complete=is_whole, suite=first.suite if len(suites) == 1 else None)


def _require_same_inputs(results: Mapping[str, Result]) -> None:
    """Refuses results whose tests found different contents in a file that git does not track."""
    first_seen: dict[str, tuple[str, str]] = {}
    for name, result in results.items():
        for file, digest in result.inputs.items():
            first_name, first_digest = first_seen.setdefault(file, (name, digest))
            if digest != first_digest:
                raise UsageError(f"{name} is from other sources than {first_name}: their tests read another {file}")


def _is_whole(shards: Sequence[Result]) -> bool:
    if not shards[0].shard:
        return any(result.complete for result in shards)
    ran = {name for shard in shards for name in shard.passes}
    return ran == set(shards[0].order) and not any(shard.cut_short for shard in shards)


def _unite(results: Sequence[Result]) -> Result:
    passes: dict[str, PassResult] = {}
    for versions in _by_id(results):
        # Two suites may hold one rule at different positions, or different rules at one.
        name = versions[0].id if versions[0].name in passes else versions[0].name
        passes[name] = _unite_pass([_named(version, name) for version in versions])
    order = _distinct([*(chain(result.order, result.passes) for result in results), passes])
    passes = {name: passes[name] for name in order if name in passes}
    judged = {mutant.name for pass_ in passes.values() for mutant in (pass_, *pass_.mutants)}
    return replace(
        results[0],
        passes=passes,
        cut_short=any(result.cut_short for result in results),
        red=tuple(sorted(_distinct(result.red for result in results))),
        flaky=tuple(sorted(_distinct(result.flaky for result in results))),
        tests=dict(sorted({test: seconds for result in results for test, seconds in result.tests.items()}.items())),
        broken_markers=tuple(sorted(_distinct(r.broken_markers for r in results), key=lambda m: (m.test, m.mutant))),
        cover_for_each_other=_distinct(result.cover_for_each_other for result in results),
        left_out={name: why for result in results for name, why in result.left_out.items() if name not in judged},
        warnings=_distinct(result.warnings for result in results),
        replay=results[0].replay if len({result.replay for result in results}) == 1 else None,
        inputs=dict(sorted(item for result in results for item in result.inputs.items())),
        shard=None,
        patch=None,  # only those of one run were proved together
        order=order,
    )


def _by_id(results: Sequence[Result]) -> Iterable[list[PassResult]]:
    versions: dict[str, list[PassResult]] = defaultdict(list)
    for pass_ in (pass_ for result in results for pass_ in result.passes.values()):
        versions[pass_.id].append(pass_)
    return versions.values()


def _named(pass_: PassResult, name: str) -> PassResult:
    mutants = tuple(replace(mutant, name=name + mutant.name.removeprefix(pass_.name)) for mutant in pass_.mutants)
    return replace(pass_, name=name, mutants=mutants)


Item = TypeVar("Item")


def _distinct(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _unite_pass(versions: Sequence[PassResult]) -> PassResult:
    mutants: dict[str, list[MutantResult]] = defaultdict(list)
    run: dict[str, set[int]] = defaultdict(set)
    statements: dict[str, set[int]] = defaultdict(set)
    for version in versions:
        for mutant in version.mutants:
            mutants[mutant.name].append(mutant)
        for part in version.lines:
            run[part.file].update(part.run)
            statements[part.file].update(part.run, part.missing)
    return replace(
        _unite_mutant(versions),
        mutants=tuple(map(_unite_mutant, mutants.values())),
        lines=tuple(Lines(file, tuple(sorted(run[file])), tuple(sorted(statements[file] - run[file]))) for file in run),
        example=next((version.example for version in versions if version.example), None),
        direct=tuple(sorted(_distinct(version.direct for version in versions))),
    )


def _unite_mutant(versions: Sequence[Judged]) -> Judged:
    def strength(version: Judged) -> tuple[int, int]:
        return _PRECEDENCE.index(version.verdict), min((how.rank for how in version.how.values()), default=0)

    def tests(lists: list[tuple[str, ...] | None]) -> tuple[str, ...] | None:
        return None if None in lists else tuple(sorted(_distinct(filter(None, lists))))

    how: dict[str, How] = {}
    for test, way in sorted((item for v in versions for item in v.how.items()), key=lambda i: (i[0], i[1].rank)):
        how.setdefault(test, way)
    return replace(
        min(versions, key=strength),
        called_in=tests([version.called_in for version in versions]),
        fired_in=tests([version.fired_in for version in versions]),
        caught_by=tuple(how),
        how=how,
        idle_catchers=tuple(sorted(_distinct(version.idle_catchers for version in versions))),
    )
