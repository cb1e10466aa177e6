"""The tests to try for a mutant before the whole suite, and which of their catches are good enough."""

import re
from collections.abc import Iterable, Iterator

from ..model.catalog import Mutant
from ..model.enums import How, pass_of
from ..model.gate import Lock
from ..model.result import MutantResult, Result
from ..model.suite import Suite
from ..model.trial import Event
from .knowledge import Knowledge

_SHORTEST_NAME = 3


def is_named_like(test: str, pass_name: str) -> bool:
    name = _letters(pass_name.rpartition(".")[2]).removesuffix("pass")
    return len(name) >= _SHORTEST_NAME and name in _letters(test)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def nearby_tests(mutants: Iterable[Mutant], lock: Lock, suite: Suite) -> frozenset[str]:
    """Those in the file of an old proof, or named like the pass. None where that would save too little."""
    names = {name for mutant in mutants for name in (mutant.name, mutant.pass_name)}
    file_of, everything = suite.runner.file_of, suite.collection.tests
    files = {file_of(lock.caught[name].tests[-1]) for name in names if name in lock.caught}
    passes = set(map(pass_of, names))
    tests = [test for test in everything if file_of(test) in files or any(is_named_like(test, p) for p in passes)]
    return frozenset(tests if 2 * len(tests) <= len(everything) else ())


def idle_tests(mutants: Iterable[Mutant], known: Knowledge) -> frozenset[str]:
    """For each pass, the cheapest test that is known to show its no-op."""
    baseline = known.baseline
    showing = (filter(known.is_usable, baseline.tests_where(mutant.pass_name, Event.IDLE)) for mutant in mutants)
    return frozenset(
        filter(None, (min(tests, key=lambda test: baseline.cost([test]), default=None) for tests in showing))
    )


def sure_catches(result: Result) -> Iterator[MutantResult]:
    """Those that no other test could better, and whose no-op no other test could correct."""
    for pass_ in result.passes.values():
        for mutant in (pass_, *pass_.mutants):
            is_sure = mutant.kind.is_inside_pass or not pass_.noop_is_guess
            test = mutant.proof[-1] if mutant.proof else ""
            if is_sure and mutant.how.get(test) is How.ASSERTION and test not in mutant.idle_catchers:
                yield mutant
