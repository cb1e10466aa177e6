"""Runs some tests with one mutant, for `passcov replay`."""

from ..model.outcome import Outcome
from ..model.trial import Patience, Purpose, Trial
from ..support.errors import UsageError, suggestion
from .baseline import settle_noops, take_baseline_of
from .learning import learn_from_baseline
from .trials import TrialRunner


async def replay(trials: TrialRunner, name: str, tests: tuple[str, ...]) -> list[Outcome]:
    """How the tests end with the mutant of this name, and any file that it keeps from being collected.

    They run without it first, which shows the pass's no-op.
    """
    suite = trials.suite
    if not suite.catalog.learners:  # so that a wrong name costs no run
        suite.catalog.resolve(name)
    suite.require_tests()
    for test in tests:
        if test not in suite.collection.tests:
            raise UsageError(f"there is no test {test!r}{suggestion(test, suite.collection.tests)}")
    await take_baseline_of(trials, [Trial(Purpose.BASELINE, tests)])
    await learn_from_baseline(trials)
    mutant = trials.suite.catalog.resolve(name)
    await settle_noops(trials, [mutant])
    run = await trials.run(Trial(Purpose.EXPERIMENT, tests, frozenset([mutant]), patience=Patience.LONG))
    return [outcome for test, outcome in run.outcomes.items() if test in tests or outcome.failed]
