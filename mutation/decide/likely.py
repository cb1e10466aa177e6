"""The tests to try for a mutant before the whole suite, and which of their catches are good enough."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.catalog import Mutant
from ..model.enums import How, pass_of
from ..model.gate import Lock
from ..model.knowledge import Knowledge
from ..model.outcome import Event
from ..model.result import MutantResult, Result
from ..model.suite import Suite

_SHORTEST_NAME = 3


def is_named_like(test: str, pass_name: str) -> bool:
    """Whether the test's id holds the pass's name, whatever the case and punctuation, and with or without "pass"."""
    name = _letters(pass_name.rpartition(".")[2]).removesuffix("pass")
    return len(name) >= _SHORTEST_NAME and name in _letters(test)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def nearby_tests(mutants: Iterable[Mutant], lock: Lock, suite: Suite) -> frozenset[str]:
    """The tests that are likeliest to catch these mutants: in the file of an old proof, or named like the pass.

    It is empty where they are more than half of the suite, since trying them first would then save too little.
    """
    file_of = suite.runner.file_of
    # An edited condition gets a new name, and is likely to be caught where it was under its old one.
    edited_away = defaultdict(list)
    for name in lock.caught.keys() - suite.catalog.mutant_named.keys():
        edited_away[pass_of(name)].append(name)
    passes, files = set(), set()
    for mutant in mutants:
        passes.add(mutant.pass_name)
        for name in lock.caught.keys() & {mutant.name, mutant.pass_name, *edited_away[mutant.pass_name]}:
            files.add(file_of(lock.caught[name].tests[-1]))

    def is_nearby(test: str) -> bool:
        return file_of(test) in files or any(is_named_like(test, name) for name in passes)

    tests = frozenset(filter(is_nearby, suite.collection.tests))
    return tests if 2 * len(tests) <= len(suite.collection.tests) else frozenset()


def idle_tests(mutants: Iterable[Mutant], known: Knowledge) -> frozenset[str]:
    """For each mutant's pass, the cheapest test that is known to show its no-op."""
    chosen = set()
    for mutant in mutants:
        if showing := known.usable_tests_where(mutant.pass_name, Event.IDLE):
            chosen.add(min(showing, key=known.baseline.cost_of))
    return frozenset(chosen)


def sure_catches(result: Result) -> Iterator[MutantResult]:
    """The caught mutants that the rest of the suite could not change: no test could better them or their no-op."""
    for pass_ in result.passes.values():
        for mutant in (pass_, *pass_.mutants):
            rests_on_a_guess = pass_.noop_is_guess and not mutant.kind.is_inside_pass
            if not mutant.proof or rests_on_a_guess:
                continue
            catcher = mutant.proof[-1]
            if mutant.how[catcher] is How.ASSERTION and catcher not in mutant.idle_catchers:
                yield mutant
