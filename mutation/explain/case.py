"""One pass's verdict, with the test processes still there for experiments on it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..config_file.load import with_kinds
from ..decide.search import Depth
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner
from ..model.catalog import Pass
from ..model.config import Config
from ..model.enums import Kind, pass_of
from ..model.result import PassResult, Result
from ..model.trial import Purpose, Trial
from ..support.errors import UsageError


@dataclass(frozen=True)
class Case:
    """A pass that has its verdict, and the means to run more trials on it."""

    pass_: Pass
    result: Result
    trials: TrialRunner

    @property
    def judged(self) -> PassResult:
        """The pass's own entry in the result."""
        return self.result.passes[self.pass_.name]

    def cheapest_first(self, tests: Iterable[str] | None) -> list[str]:
        """These tests in the order of their cost, without those that are red or flaky."""
        usable = filter(self.trials.known.is_usable, tests or ())
        return sorted(usable, key=lambda test: (self.trials.baseline.cost([test]), test))

    def affordable(self, tests: Iterable[str] | None, seconds: float) -> list[str]:
        """The cheapest tests that run in about this long together, and at least one."""
        chosen: list[str] = []
        for test in self.cheapest_first(tests):
            seconds -= self.trials.baseline.outcomes[test].seconds
            if chosen and seconds < 0:
                break
            chosen.append(test)
        return chosen


def for_whole_pass(config: Config, name: str, *kinds: Kind) -> Config:
    """The configuration for asking about the pass `name`: with only the mutants that remove it, and `kinds`.

    Raises UsageError where `name` is that of another mutant.
    """
    if name != pass_of(name):
        raise UsageError(f"{name!r} is a mutant; name its pass, {pass_of(name)!r}, or ask `passcov which`")
    kept = [kind for kind in config.mutants if kind.is_like_off_in_pipelines]
    return with_kinds(config, (*kept, *kinds))


async def open_case(trials: TrialRunner, name: str, depth: Depth) -> Case:
    """Searches for the catchers of the pass that the user calls `name`, and gives its case."""
    catalog = trials.suite.catalog
    pass_ = catalog.pass_named[catalog.resolve(name)]
    mutants = [mutant for mutant in catalog.mutants_of([pass_.name]) if mutant.kind.removes_pass]
    result = await fill_matrix(trials, mutants, depth, checks_markers=False)
    return Case(pass_, result, trials)


def cases_in(result: Result, trials: TrialRunner) -> list[Case]:
    """A case for each pass of a finished search."""
    return [Case(trials.suite.catalog.pass_named[name], result, trials) for name in result.passes]


def watched(tests: Iterable[str], off: Iterable[str] = (), capture: Iterable[str] = ()) -> Trial:
    """An experiment that records calls and firings in these tests, and the IR around the passes in `capture`."""
    return Trial(
        Purpose.EXPERIMENT, tuple(tests), frozenset(off), watch=True, capture=frozenset(capture), shares_cores=True
    )
