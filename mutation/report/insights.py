"""What follows from a result, beyond its verdicts."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from ..model.enums import How, Verdict
from ..model.result import MutantResult, PassResult, Result
from ..support.text import count, some_of
from .messages import noun_for

_SUSPECT_SHARE_UNCALLED = 0.9
_SUSPECT_NUMBER_UNCALLED = 3
_MOST_FILES = 30

MOST_UNGROUPED = 60  # passes in a report


def strongest_catcher(mutant: MutantResult) -> str | None:
    """The one catcher to name for a mutant: that of its proof, or else the one whose failure says the most."""
    if mutant.proof and mutant.proof[-1] in mutant.how:
        return mutant.proof[-1]
    return min(mutant.caught_by, key=lambda test: (test in mutant.idle_catchers, mutant.how[test].rank), default=None)


def lacks_assertion(mutant: MutantResult) -> bool:
    """Whether a mutant is caught, but only by tests that raise, crash or time out. A lowering needs no more."""
    return bool(mutant.caught_by) and not mutant.is_required_step and How.ASSERTION not in mutant.how.values()


def cautions(pass_: PassResult, result: Result) -> Iterator[str]:
    """Sentences for the web page on why a pass is less well tested than its verdict sounds."""
    so_far = _so_far(result.cut_short or pass_.cut_short)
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


def _so_far(is_cut_short: bool) -> str:
    """The words that limit a claim about all catchers, where the search did not try every test."""
    return ", of those that were tried" if is_cut_short else ""


def idle_catchers_text(mutant: MutantResult) -> str:
    """The warning that some tests catch the mutant although the pass changes no IR in them."""
    subject = "It is weakly caught: it" if mutant.is_weakly_caught else "It"
    tests = some_of(mutant.idle_catchers)
    return f"{subject} changes no IR in {tests}, which may only look at a counter, a log or its name."


def groups_of(passes: Collection[PassResult]) -> dict[str, list[PassResult]]:
    """Groups passes under the name of their table, or else of their file, for a report that has too many to list.

    Where the files are too many as well, as when each pass has its own, a folder stands for them.
    """
    files = {pass_.name: pass_.where.rpartition(":")[0] or pass_.where for pass_ in passes if not pass_.table}
    if len(set(files.values())) > _MOST_FILES:
        files = {name: f"{PurePath(file).parent}/" for name, file in files.items()}
    groups = defaultdict(list)
    for pass_ in passes:
        groups[pass_.table or files[pass_.name]].append(pass_)
    return groups


def has_gap(pass_: PassResult) -> bool:
    """Whether the pass is a gap, or one of its other mutants is."""
    return any(mutant.verdict.is_gap for mutant in (pass_, *pass_.mutants))


def misconfiguration(result: Result) -> str | None:
    """A warning where so many passes are never called that the configuration is more likely at fault."""
    uncalled = [pass_ for pass_ in result.passes.values() if pass_.verdict is Verdict.NEVER_CALLED]
    # Where lines of its own ran, the tests reach a pass by another way than the one that is switched.
    entered = _whose_own_lines_ran(uncalled, result)
    if 2 * len(entered) > len(uncalled) and 2 * len(uncalled) > len(result.passes):
        return (
            f"Check the configuration first: the code of {count(len(entered), 'pass')}, such as {entered[0]}, ran "
            "though nothing called what is switched off. `tests` may lack their tests, or `method` may name one that "
            "the compiler never calls."
        )
    if len(uncalled) >= max(_SUSPECT_NUMBER_UNCALLED, _SUSPECT_SHARE_UNCALLED * len(result.passes)):
        everything = noun_for(result.passes.values()).counted(len(result.passes))
        return (
            f"Check the configuration first: no test calls {len(uncalled):,} of the {everything}. "
            "`tests` or `method` may be wrong, or the tests may import another copy of the compiler."
        )
    return None


def _whose_own_lines_ran(passes: Iterable[PassResult], result: Result) -> list[str]:
    """The names of those passes of which a line ran that belongs to no other pass of the result.

    For a pass that seems never to be called, that is a sign that passcov watches the wrong method of it.
    """
    owners = Counter(line for pass_ in result.passes.values() for line in _lines_run(pass_))
    return [pass_.name for pass_ in passes if any(owners[line] == 1 for line in _lines_run(pass_))]


def _lines_run(pass_: PassResult) -> list[tuple[str, int]]:
    """The file and number of each line of the pass's own code that the tests ran."""
    return [(part.file, line) for part in pass_.lines for line in part.run]


def on_a_single_test(result: Result) -> list[PassResult]:
    """The passes that one deleted test would leave uncaught. A search that was cut short cannot tell."""
    if result.cut_short:
        return []
    return [pass_ for pass_ in result.passes.values() if len(pass_.caught_by) == 1 and not pass_.cut_short]


def small_suite(result: Result) -> dict[str, list[str]]:
    """Chooses a few tests that together catch all that the suite catches, for the web page to offer as a quick suite.

    Each has the mutants that it catches, and they are in an order to run them in. A test that a catcher needs before it
    is among them, though it may catch nothing.
    """
    catches: dict[str, list[str]] = defaultdict(list)
    weakness: Counter[str] = Counter()
    for mutant in result.all_mutants():
        for test in mutant.caught_by:
            catches[test].append(mutant.name)
            weakness[test] += mutant.how[test].rank
    cost = {test: (weakness[test], result.tests.get(test, 0.0)) for test in catches}
    chosen = _cover(catches, cost)
    in_order: list[str] = []
    for mutant in result.all_mutants():
        if len(mutant.proof) > 1 and mutant.proof[-1] in chosen:
            in_order += mutant.proof
    return {test: catches.get(test, []) for test in in_order + chosen}


def _cover(catches: Mapping[str, list[str]], cost: Mapping[str, tuple[int, float]]) -> list[str]:
    """Chooses few tests that together catch all the mutants in `catches`. Among equals, the lowest `cost` wins.

    This is greedy set cover, after which the tests that later choices made needless are dropped.
    """
    queue = [(-len(mutants), cost[test], test) for test, mutants in catches.items()]
    heapq.heapify(queue)
    times_caught: Counter[str] = Counter()
    chosen = []
    while queue:
        # A test's gain only ever falls. So one that still gains what it was queued with is the best.
        queued_gain, _, test = heapq.heappop(queue)
        gain = sum(mutant not in times_caught for mutant in catches[test])
        if gain == -queued_gain:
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
    """A sentence about a run, or a heading with the tests or mutants that come under it."""

    text: str
    names: tuple[str, ...] = ()


def remarks(result: Result) -> Iterator[Notice]:
    """What a reader needs to know of the run as a whole."""
    if result.shard:
        yield Notice(f"This is shard {result.shard[0]} of {result.shard[1]}.")
    if result.red:
        yield Notice("Red with every pass on, so they prove nothing", result.red)
    if result.flaky:
        yield Notice("Flaky, so they prove nothing", result.flaky)
    weakly_caught = tuple(mutant.name for mutant in result.all_mutants() if mutant.is_weakly_caught)
    if weakly_caught:
        yield Notice(
            f"Weakly caught, only by tests in which they change no IR{_so_far(result.cut_short)}", weakly_caught
        )
    if unlisted := [pass_.name for pass_ in result.passes.values() if pass_.cut_short]:
        yield Notice(
            f"One catch is enough for a lowering, so more tests may catch {some_of(unlisted)} than those listed. "
            "`passcov which` finds them all."
        )
    if result.required:
        passes = count(len(result.required), "pass")
        yield Notice(f"Left out {passes} that the compiler always runs: {some_of(result.required)}.")
    left_out = defaultdict(list)
    for name, reason in result.left_out.items():
        if name not in result.required:
            left_out[reason].append(name)
    for reason, names in left_out.items():
        yield Notice(f"Left out ({reason})", tuple(names))
    for group in result.cover_for_each_other:
        yield Notice("Mutants that cover for each other, and fail a test only together", group)
    yield from map(Notice, result.warnings)


def doubts(result: Result) -> Iterator[Notice]:
    """Notices on why a result may not tell everything, and on each test that belies its `catches` marker.

    The gate's report leaves these out: the gate always stops early, and a broken marker is one of its failures.
    """
    if result.cut_short:
        yield Notice("The search was cut short, so more tests may catch a mutant than those listed.")
    elif not result.complete:
        yield Notice("This result is not complete: some passes or mutants did not run.")
    for marker in result.broken_markers:
        yield Notice(f"{marker.test} is marked catches({marker.mutant!r}), and does not: {marker.reason}")
