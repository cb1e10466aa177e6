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
        """The cheapest of these tests that together run in about `seconds`. The first is taken however slow it is."""
        chosen: list[str] = []
        for test in self.cheapest_first(tests):
            seconds -= self.trials.baseline.outcomes[test].seconds
            if chosen and seconds < 0:
                break
            chosen.append(test)
        return chosen


def for_whole_pass(config: Config, name: str, *kinds: Kind) -> Config:
    """The configuration for explaining or testing the pass `name` as a whole, with no time spent on its parts.

    It keeps only the kinds of mutant that remove a whole pass, and adds `kinds`. Raises UsageError where `name` is that
    of a mutant and not of a pass.
    """
    if name != pass_of(name):
        raise UsageError(f"{name!r} is a mutant; name its pass, {pass_of(name)!r}, or ask `passcov which`")
    kept = [kind for kind in config.mutants if kind.is_like_off_in_pipelines]
    return with_kinds(config, (*kept, *kinds))


async def open_case(trials: TrialRunner, name: str, depth: Depth) -> Case:
    """Gets the verdict of the pass that the user calls `name`, and gives it with the means for more trials on it.

    `depth` says how many of the tests that catch it are looked for.
    """
    catalog = trials.suite.catalog
    pass_ = catalog.pass_named[catalog.resolve(name)]
    mutants = [mutant for mutant in catalog.mutants_of([pass_.name]) if mutant.kind.removes_pass]
    result = await fill_matrix(trials, mutants, depth, checks_markers=False)
    return Case(pass_, result, trials)


def cases_in(result: Result, trials: TrialRunner) -> list[Case]:
    """Each pass of a finished run, with its verdict and the means to run more trials on it."""
    return [Case(trials.suite.catalog.pass_named[name], result, trials) for name in result.passes]


def watched(tests: Iterable[str], off: Iterable[str] = (), capture: Iterable[str] = ()) -> Trial:
    """A trial that records which passes these tests call and which fire, with the passes in `off` switched off.

    For the passes in `capture`, it also records the IR's text before and after each call.
    """
    return Trial(
        Purpose.EXPERIMENT, tuple(tests), frozenset(off), watch=True, capture=frozenset(capture), shares_cores=True
    )
