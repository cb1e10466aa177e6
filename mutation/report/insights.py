"""What follows from a result, beyond its verdicts."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..result import MutantResult, PassResult, Result
from ..words import How


def strongest_catcher(mutant: MutantResult) -> str | None:
    """The test of its proof, where the result has one."""
    if mutant.proof and mutant.proof[-1] in mutant.how:
        return mutant.proof[-1]
    return min(mutant.caught_by, key=lambda test: mutant.how[test].rank, default=None)


def lacks_assertion(mutant: MutantResult) -> bool:
    """Whether it is caught, but only by tests that break in some other way."""
    return bool(mutant.caught_by) and How.ASSERTION not in mutant.how.values()


def cautions(found: PassResult, result: Result) -> Iterator[str]:
    """Why a caught pass is less safe than its verdict sounds."""
    so_far = ", of those that were tried" if result.cut_short else ""
    if lacks_assertion(found):
        ways = " or ".join(how for how in How if how in found.how.values())
        yield f"No assertion catches it: its tests fail only by {ways}{so_far}. Assert on what it does."
    if found.caught_by and set(found.caught_by) <= set(found.direct):
        yield f"Only tests that call it directly catch it{so_far}, so it could leave the pipeline unnoticed."
    for group in result.cover_for_each_other:
        if found.name in group:
            others = " and ".join(name for name in group if name != found.name)
            yield f"It and {others} cover for each other: a test fails only when all of them are off."


def on_a_single_test(result: Result) -> list[PassResult]:
    """The passes that one deleted test would leave uncaught. A search that was cut short cannot tell."""
    return [] if result.cut_short else [found for found in result.passes.values() if len(found.caught_by) == 1]


def small_suite(result: Result) -> dict[str, list[str]]:
    """Few tests that catch all that the suite catches, in an order to run them in, and the mutants of each.

    A test that a catcher needs before it is among them, though it may catch nothing.
    """
    catches: dict[str, list[str]] = defaultdict(list)
    weakness: Counter[str] = Counter()
    for mutant in result.all_mutants():
        for test in mutant.caught_by:
            catches[test].append(mutant.name)
            weakness[test] += mutant.how[test].rank
    chosen = _cover(catches, {test: (weakness[test], result.tests.get(test, 0.0)) for test in catches})
    chains = [m.proof for m in result.all_mutants() if len(m.proof) > 1 and m.proof[-1] in chosen]
    return {test: catches.get(test, []) for chain in (*chains, chosen) for test in chain}


def _cover(catches: Mapping[str, list[str]], cost: Mapping[str, tuple[int, float]]) -> list[str]:
    """Greedy set cover, without the tests that later choices made needless. `cost` breaks ties."""
    queue = [(-len(mutants), cost[test], test) for test, mutants in catches.items()]
    heapq.heapify(queue)
    times_caught: Counter[str] = Counter()
    chosen = []
    while queue:
        promised, _, test = heapq.heappop(queue)
        gain = sum(mutant not in times_caught for mutant in catches[test])
        if gain == -promised:
            chosen.append(test)
            times_caught.update(catches[test])
        elif gain:
            heapq.heappush(queue, (-gain, cost[test], test))
    for test in chosen[::-1]:
        if all(times_caught[mutant] > 1 for mutant in catches[test]):
            chosen.remove(test)
            times_caught.subtract(catches[test])
    return chosen


@dataclass(frozen=True)
class Remark:
    text: str
    names: tuple[str, ...] = ()


def remarks(result: Result) -> Iterator[Remark]:
    """What a reader needs to know of the run as a whole."""
    if result.shard:
        yield Remark(f"This is shard {result.shard[0]} of {result.shard[1]}.")
    left_out = defaultdict(list)
    for name, reason in result.left_out.items():
        left_out[reason].append(name)
    lists = {
        "Red with every pass on, so they prove nothing": result.red,
        "Flaky, so they prove nothing": result.flaky,
        **{f"Left out ({reason})": tuple(names) for reason, names in left_out.items()},
    }
    yield from (Remark(text, names) for text, names in lists.items() if names)
    for group in result.cover_for_each_other:
        yield Remark("Mutants that cover for each other, and fail a test only together", group)
    yield from map(Remark, result.warnings)


def doubts(result: Result) -> Iterator[Remark]:
    """The remarks that the gate has no use for: it always stops early, and it fails for a broken marker."""
    if result.cut_short:
        yield Remark("The search was cut short, so more tests may catch a mutant than those listed.")
    elif not result.complete:
        yield Remark("This result is not complete: some passes or mutants did not run.")
    for marker in result.broken_markers:
        yield Remark(f"{marker.test} is marked catches({marker.mutant!r}), and does not: {marker.reason}")
