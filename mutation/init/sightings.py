"""Says of each pass that a draft finds whether the sample saw it fire, saw it called, or did not see it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from ..model.catalog import Catalog, Pass
from .index import Index
from .name_patterns import METHODS_AFTER_A_MATCH, is_beside_the_ir
from .observations import Call, Change, Effect, Ending, Function, WatchedTest

_TESTS_FOR_A_VERDICT = 8

Place = tuple[str, int, str]  # a function's file, the line of its `def`, and its name


class Sureness(Enum):
    """How `init` knows of a pass."""

    FIRED = "seen to fire"
    CALLED = "seen called, but not to fire"
    INFERRED = "only inferred"


class Sightings:
    """The watched tests in which each pass of a catalog ran."""

    def __init__(self, index: Index, catalog: Catalog, tests: Sequence[WatchedTest]) -> None:
        self._index = index
        self._passes: dict[object, list[Pass]] = defaultdict(list)  # by each name and each place in the source
        for pass_ in catalog.passes:
            for key in (*pass_.aliases[:1], *_places_of(pass_)):
                self._passes[key].append(pass_)
        self._called_by: dict[str, set[str]] = {}
        self._firing: dict[str, list[WatchedTest]] = defaultdict(list)
        for test in tests:
            at_work = {call.function for call in test.calls if _has_fired(call)}
            self._called_by[test.test] = {name for function in test.reached for name in self._names_of(function)}
            for name in {name for function in at_work for name in self._names_of(function)}:
                self._firing[name].append(test)
        self._called = {name for names in self._called_by.values() for name in names}

    def _names_of(self, function: Function) -> Iterator[str]:
        """The names of the passes for which this function does the work."""
        for key in (f"{function.module}.{function.name}", self._place_of(function)):
            yield from (pass_.name for pass_ in self._passes.get(key, ()))
        for pass_ in self._passes.get(function.receiver.replace(":", "."), ()):
            methods = pass_.spec.method or ("__call__",)
            if function.short_name in methods or ("match" in methods and function.short_name in METHODS_AFTER_A_MATCH):
                yield pass_.name

    def _place_of(self, function: Function) -> Place:
        """Where a called function is written. The line that Python gives for it is that of its first decorator."""
        module = self._index.modules.get(function.module)
        definition = self._index.symbol(function.module, function.name)
        line = getattr(definition.node, "lineno", 0) if definition else function.line
        return str(module.file) if module else "", line, function.short_name

    def sureness(self, pass_: Pass) -> Sureness:
        """What the sample saw of a pass."""
        if pass_.name in self._firing:
            return Sureness.FIRED
        return Sureness.CALLED if pass_.name in self._called else Sureness.INFERRED

    def passes_run(self, test: WatchedTest) -> int:
        """How many of the passes a watched test called."""
        return len(self._called_by[test.test])

    def passes_in(self, calls: Iterable[Call]) -> set[str]:
        """The names of the passes of which these are calls."""
        return {name for call in calls for name in self._names_of(call.function)}

    def outside_other_passes(self, calls: Iterable[Call]) -> list[Call]:
        """Those of the calls that no pass has made, directly or through other functions."""
        return [call for call in calls if not any(any(self._names_of(caller)) for caller in call.callers)]

    def cheapest_firing_tests(self) -> dict[str, list[str]]:
        """For each pass that fired in a passing test, the quickest few of those. The cheapest pass comes first."""
        cheapest = {}
        for name, tests in sorted(self._firing.items()):
            if passing := [test for test in tests if test.ending is Ending.PASSED]:
                cheapest[name] = sorted(passing, key=lambda test: test.seconds)[:_TESTS_FOR_A_VERDICT]
        names = sorted(cheapest, key=lambda name: sum(test.seconds for test in cheapest[name]))
        return {name: [test.test for test in cheapest[name]] for name in names}


def _places_of(pass_: Pass) -> list[Place]:
    """The places of the functions that belong to this pass alone.

    A method, which other classes may inherit, is left out unless the pass is that very method.
    """
    own_name = pass_.name.rpartition(".")[2]
    sites = [site for site in pass_.sites if not site.is_method or site.name == own_name]
    return [(site.file, site.first_line, site.name) for site in sites]


def _has_fired(call: Call) -> bool:
    """Whether a pass's call did something to an argument, other than its own object or a context if it has such."""
    likely = [each for each in call.arguments if each.place != "self" and not is_beside_the_ir(each.name)]
    effects = [each.effect for each in likely or call.arguments if each.change is not Change.REBUILT]
    return Effect.PICKED in effects or any(effect.is_work for effect in effects)
