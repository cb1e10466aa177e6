"""Runs some tests with one mutant."""

from ..model.trial import Outcome, Patience, Purpose, Trial
from ..support.errors import UsageError, suggestion
from .baseline import settle_noops, take_baseline_of
from .trials import TrialRunner


async def replay(runner: TrialRunner, name: str, tests: tuple[str, ...]) -> list[Outcome]:
    suite = runner.suite
    mutant = suite.catalog.resolve(name)
    suite.require_tests()
    for test in tests:
        if test not in suite.collection.tests:
            raise UsageError(f"there is no test {test!r}{suggestion(test, suite.collection.tests)}")
    await take_baseline_of(runner, [Trial(Purpose.BASELINE, tests)])
    await settle_noops(runner, [mutant])
    run = await runner.run(Trial(Purpose.EXPERIMENT, tests, frozenset([mutant]), patience=Patience.LONG))
    return [outcome for test, outcome in run.outcomes.items() if test in tests or outcome.failed]
