"""Adds the passes whose names only the trace gives, from a baseline that the command goes on to use."""

from collections.abc import Iterable

from ..decide.unlisted import with_required
from ..discovery.learnt import with_learnt_passes
from ..model.baseline import Baseline
from ..support.errors import NoAnswerError
from .baseline import take_baseline
from .trials import TrialRunner

_NO_PASS = (
    "no pass found: no test's trace has a line `called NAME` that `exclude` leaves; "
    "check that the compiler gets PASSCOV_TRACE, and writes to it"
)


async def learn_passes(trials: TrialRunner, given: Baseline | None = None, may_split: bool = True) -> Baseline | None:
    """Completes the catalog by the suite's baseline, and gives that baseline, so that no second one is needed.

    It takes one unless it is `given`. Where the configuration learns no names, it does nothing, and gives `given`.
    """
    if not trials.suite.catalog.learners:
        return given
    await take_baseline(trials, may_split, given=given)
    await learn_from_baseline(trials)
    if not trials.suite.catalog.passes:
        raise NoAnswerError(_NO_PASS)
    return trials.baseline


async def learn_passes_in_time(
    trials: TrialRunner, names: Iterable[str] = (), given: Baseline | None = None, may_split: bool = True
) -> Baseline | None:
    """Does `learn_passes` within the budget. If that runs out, the passes that are listed can still be `unknown`.

    It raises if there are none, or if they lack one of the `names` that the user has asked about.
    """
    async with trials.until_deadline():
        baseline = await learn_passes(trials, given, may_split)
        if not all(map(trials.suite.catalog.try_resolve, names)):  # the compiler may have said why it is missing
            for warning in trials.baseline.warnings:
                trials.progress.tell(warning)
        return baseline
    catalog = trials.suite.catalog
    if not catalog.passes or not all(map(catalog.try_resolve, names)):
        raise NoAnswerError("the budget ran out before the baseline had named the passes")
    return given


async def learn_from_baseline(trials: TrialRunner) -> None:
    """Adds to the catalog the passes that the present baseline has traced, which may be of a few tests only."""
    suite, baseline = trials.suite, trials.baseline
    catalog = with_learnt_passes(suite.catalog, baseline.unlisted_names, suite.config.mutants)
    await trials.extend(with_required(catalog, baseline))


async def add_passes(trials: TrialRunner, names: Iterable[str]) -> None:
    """Adds to the catalog those of the compiler's names that are new, and that the configuration is to learn."""
    suite = trials.suite
    await trials.extend(with_learnt_passes(suite.catalog, names, suite.config.mutants))
