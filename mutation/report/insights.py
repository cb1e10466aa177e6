"""What follows from a result, beyond its verdicts."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..model.enums import How, Verdict
from ..model.result import MutantResult, PassResult, Result
from ..support.text import count, some_of

_NEARLY_ALL = 0.9
_FEWEST_TO_DOUBT = 3

MOST_UNGROUPED = 60  # passes in a report


def strongest_catcher(mutant: MutantResult) -> str | None:
    """The test of its proof, where the result has one."""
    if mutant.proof and mutant.proof[-1] in mutant.how:
        return mutant.proof[-1]
    return min(mutant.caught_by, key=lambda test: (test in mutant.idle_catchers, mutant.how[test].rank), default=None)


def lacks_assertion(mutant: MutantResult) -> bool:
    """Whether it is caught, but only by tests that break in some other way."""
    return bool(mutant.caught_by) and How.ASSERTION not in mutant.how.values()


def cautions(pass_: PassResult, result: Result) -> Iterator[str]:
    """Why a caught pass is less safe than its verdict sounds."""
    so_far = ", of those that were tried" if result.cut_short else ""
    if lacks_assertion(pass_):
        ways = " or ".join(how for how in How if how in pass_.how.values())
        yield f"No assertion catches it: its tests fail only by {ways}{so_far}. Assert on what it does."
    if pass_.caught_by and set(pass_.caught_by) <= set(pass_.direct):
        yield f"Only tests that call it directly catch it{so_far}, so it could leave the pipeline unnoticed."
    if pass_.idle_catchers and not pass_.is_weakly_caught:  # or else its advice says so
        yield idle_catchers_text(pass_)
    for group in result.cover_for_each_other:
        if pass_.name in group:
            others = " and ".join(name for name in group if name != pass_.name)
            yield f"It and {others} cover for each other: a test fails only when all of them are off."


def idle_catchers_text(mutant: MutantResult) -> str:
    """The caution for a mutant that has idle catchers."""
    subject = "It is weakly caught: it" if mutant.is_weakly_caught else "It"
    tests = some_of(mutant.idle_catchers)
    return f"{subject} changes no IR in {tests}, which may only look at a counter, a log or its name."


def groups_of(passes: Iterable[PassResult]) -> dict[str, list[PassResult]]:
    """By their table, or else their file."""
    groups = defaultdict(list)
    for pass_ in passes:
        groups[pass_.table or pass_.where.rpartition(":")[0] or pass_.where].append(pass_)
    return groups


def misconfiguration(result: Result) -> str | None:
    """Where the configuration cannot be right."""
    uncalled = [pass_ for pass_ in result.passes.values() if pass_.verdict is Verdict.NEVER_CALLED]
    shared = Counter((part.file, line) for pass_ in result.passes.values() for part in pass_.lines for line in part.run)
    # Lines of its own ran, so the tests reach it by another way than the one that is switched.
    entered = [p.name for p in uncalled if any(shared[part.file, line] == 1 for part in p.lines for line in part.run)]
    if 2 * len(entered) > len(uncalled) and 2 * len(uncalled) > len(result.passes):
        return (
            f"Check the configuration first: the code of {count(len(entered), 'pass')}, such as {entered[0]}, ran "
            "though nothing called what is switched off. `method` may name one that the compiler never calls."
        )
    if len(uncalled) >= max(_FEWEST_TO_DOUBT, _NEARLY_ALL * len(result.passes)):
        return (
            f"Check the configuration first: no test calls {len(uncalled):,} of the {len(result.passes):,} passes. "
            "`tests` or `method` may be wrong, or the tests may import another copy of the compiler."
        )
    return None


def on_a_single_test(result: Result) -> list[PassResult]:
    """The passes that one deleted test would leave uncaught. A search that was cut short cannot tell."""
    return [] if result.cut_short else [pass_ for pass_ in result.passes.values() if len(pass_.caught_by) == 1]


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
class Notice:
    text: str
    names: tuple[str, ...] = ()


def remarks(result: Result) -> Iterator[Notice]:
    """What a reader needs to know of the run as a whole."""
    if result.shard:
        yield Notice(f"This is shard {result.shard[0]} of {result.shard[1]}.")
    left_out = defaultdict(list)
    for name, reason in result.left_out.items():
        left_out[reason].append(name)
    weakly_caught = tuple(mutant.name for mutant in result.all_mutants() if mutant.is_weakly_caught)
    so_far = ", of those that were tried" if result.cut_short else ""
    lists = {
        "Red with every pass on, so they prove nothing": result.red,
        "Flaky, so they prove nothing": result.flaky,
        f"Weakly caught, only by tests in which they change no IR{so_far}": weakly_caught,
        **{f"Left out ({reason})": tuple(names) for reason, names in left_out.items()},
    }
    yield from (Notice(text, names) for text, names in lists.items() if names)
    for group in result.cover_for_each_other:
        yield Notice("Mutants that cover for each other, and fail a test only together", group)
    yield from map(Notice, result.warnings)


def doubts(result: Result) -> Iterator[Notice]:
    """The remarks that the gate has no use for: it always stops early, and it fails for a broken marker."""
    if result.cut_short:
        yield Notice("The search was cut short, so more tests may catch a mutant than those listed.")
    elif not result.complete:
        yield Notice("This result is not complete: some passes or mutants did not run.")
    for marker in result.broken_markers:
        yield Notice(f"{marker.test} is marked catches({marker.mutant!r}), and does not: {marker.reason}")
