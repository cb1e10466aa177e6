"""A few real verdicts, to show that the configuration works."""

from collections.abc import Iterator
from dataclasses import replace

from ..decide.search import Depth
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.result import PassResult
from ..model.trial import Event, Status
from ..runners import RUNNERS
from ..session.run import RunOptions, run_matrix
from ..support.progress import Progress
from .observe import Observed

_MOST_PASSES = 3
_MOST_TESTS = 8  # for each


def first_verdicts(config: Config, seen: Observed, seconds: float, progress: Progress) -> Iterator[PassResult]:
    """Only `caught`: a few tests cannot show that no other test catches a pass."""
    baseline = seen.baseline
    firing = {
        name: sorted(tests, key=lambda test: baseline.cost([test]))[:_MOST_TESTS]
        for name in sorted(seen.passes_where(Event.FIRED))
        if (
            tests := [
                t for t in baseline.tests_where(name, Event.FIRED) if baseline.outcomes[t].status is Status.PASSED
            ]
        )
    }
    # The passes that few tests need are the likeliest to have a test of their own.
    names = sorted(firing, key=lambda name: (len(firing[name]), baseline.cost(firing[name])))[: 2 * _MOST_PASSES]
    sample = baseline.in_order({test for name in names for test in firing[name]})
    if not names:
        return
    arguments = sample if RUNNERS[config.runner].runs_python_tests else config.tests
    config = replace(config, tests=arguments, mutants=(Kind.OFF,))
    result = run_matrix(config, RunOptions(names, Depth.FIRST, seconds, only_tests=frozenset(sample)), progress).result
    yield from [pass_ for pass_ in result.passes.values() if pass_.verdict is Verdict.CAUGHT][:_MOST_PASSES]
