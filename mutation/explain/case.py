"""One pass's verdict, with the test processes still there for experiments on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..config_file.load import with_kinds, with_kinds_of
from ..decide.search import Depth
from ..engine.learning import learn_passes_in_time
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner
from ..model.catalog import Pass
from ..model.config import Config
from ..model.enums import Kind, kind_of, pass_of
from ..model.result import MutantResult, PassResult, Result
from ..model.trial import Purpose, Trial
from ..support.errors import UsageError


@dataclass(frozen=True)
class Case:
    """A pass that has its verdict, and the means to run more trials on it."""

    pass_: Pass
    result: Result
    trials: TrialRunner
    inside: str | None = None  # the one mutant inside the pass that the user has asked about

    @property
    def name(self) -> str:
        """The name of the mutant that the case is about, which is the pass's own unless another was asked for."""
        return self.inside or self.pass_.name

    @property
    def subject(self) -> MutantResult:
        """The result's entry for the mutant that the case is about."""
        return next(mutant for mutant in (self.judged, *self.judged.mutants) if mutant.name == self.name)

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


def for_one_case(config: Config, name: str, kinds: Sequence[Kind]) -> Config:
    """The configuration for explaining or testing a pass, or one mutant inside it, with no time spent on anything else.

    For a pass, it keeps only the kinds of mutant that remove it whole, and adds `kinds`. Raises UsageError where `name`
    is that of a mutant in a pipeline, which is dealt with under its pass.
    """
    kind = kind_of(name)
    if kind is None or kind.is_inside_pass:
        return with_kinds_of(with_kinds(config, ()), [name])
    if name != pass_of(name):
        raise UsageError(
            f"{name!r} is no mutant inside a pass; name its pass, {pass_of(name)!r}, or ask `passcov which`"
        )
    kept = [kind for kind in config.mutants if kind.is_like_off_in_pipelines]
    return with_kinds(config, (*kept, *kinds))


async def open_case(trials: TrialRunner, name: str, depth: Depth) -> Case:
    """Gets the verdict of the pass or the mutant that the user calls `name`, with the means for more trials on it.

    A pass comes with those of the mutants inside it that the configuration has. `depth` says how many of the tests that
    catch each are looked for.
    """
    baseline = await learn_passes_in_time(trials, [name])
    catalog = trials.suite.catalog
    named = catalog.mutant_named[catalog.resolve(name)]
    inside = named.name if named.kind.is_inside_pass else None
    mutants = catalog.mutants_of([named.pass_name])
    if inside:
        mutants = [mutant for mutant in mutants if mutant is named or mutant.kind.stands_for_pass]
    else:
        mutants = [mutant for mutant in mutants if mutant.kind.removes_pass or mutant.kind.is_inside_pass]
    result = await fill_matrix(trials, mutants, depth, checks_markers=False, baseline=baseline)
    return Case(catalog.pass_of(named.name), result, trials, inside)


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
