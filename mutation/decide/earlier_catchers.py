"""When it pays to look for catchers that come earlier in the suite.

Catches are confirmed by one run of the suite, as far as the last mutant's catcher. The cheapest catcher may stand
behind the slowest tests, and another that is nearly as cheap before them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ..model.baseline import Baseline
from .plan import BATCH_SECONDS, FORK_SECONDS

_SHARES_TRIED = (3 / 4, 1 / 2, 1 / 4, 1 / 8)  # of the run's time, to which it might be cut
_TRIALS_FOR_A_CATCH = 4  # tests that pass, the one that fails, and its control


@dataclass(frozen=True)
class Shortening:
    """A place in the suite at which the run could end, and what to try for the mutants that are caught only later."""

    last_position: int
    tests: Mapping[str, Sequence[str]]
    seconds_saved: float


def best_shortening(
    caught_at: Mapping[str, int], suspects: Mapping[str, Sequence[str]], baseline: Baseline
) -> Shortening | None:
    """The shortening that is expected to save the most, or None if none saves much.

    `caught_at` has the position of each mutant's earliest catcher, and `suspects` the tests that have not run with it.
    """
    elapsed = list(accumulate(outcome.seconds for outcome in baseline.outcomes.values()))
    whole = max((elapsed[position] for position in caught_at.values()), default=0.0)
    possible = []
    for share in _SHARES_TRIED:
        last_position = sum(seconds <= share * whole for seconds in elapsed) - 1
        late = {name: suspects[name] for name, position in caught_at.items() if position > last_position}
        if late and last_position >= 0:
            possible.append(_shortening(last_position, whole - elapsed[last_position], late, baseline))
    worthwhile = [option for option in possible if option and option.seconds_saved > BATCH_SECONDS]
    return max(worthwhile, key=lambda option: option.seconds_saved, default=None)


def _shortening(
    last_position: int, spared: float, late: Mapping[str, Sequence[str]], baseline: Baseline
) -> Shortening | None:
    """What it takes to end the run there, and spare so many seconds. None if a `late` mutant has no test for that.

    The tests are the cheapest ones, and cost at most half of what is spared, since they may all pass.
    """
    allowance = spared / 2 / len(late)
    tests = {}
    price = 0.0
    for name, suspects in late.items():
        early = sorted((test for test in suspects if baseline.position[test] <= last_position), key=baseline.cost_of)
        spent = list(accumulate(FORK_SECONDS + baseline.cost_of(test) for test in early))
        tests[name] = [test for test, seconds in zip(early, spent, strict=True) if seconds <= allowance]
        if not tests[name]:
            return None
        price += _TRIALS_FOR_A_CATCH * spent[0]
    return Shortening(last_position, tests, spared - price)
