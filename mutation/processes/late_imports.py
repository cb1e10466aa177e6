"""Chooses the libraries to import once for many trials, and the trials that may have them."""

from collections import Counter
from collections.abc import Iterable

from ..model.suite import Suite
from ..model.trial import Purpose, Trial

_WORTH_A_SERVER = 10  # modules
_MOST_ROUNDS = 4


class LateImportTally:
    """Counts the installed modules that the trials of one server have imported as their tests ran."""

    def __init__(self) -> None:
        self._trials: Counter[str] = Counter()  # in the order of the imports
        self._tried: set[str] = set()
        self._rounds = 0
        self.preloaded: tuple[str, ...] = ()

    def add(self, modules: Iterable[str]) -> None:
        """Counts the imports of one trial."""
        self._trials.update(modules)

    def take_repeated(self) -> tuple[str, ...]:
        """The modules that several trials have imported, if they are enough to preload. None is given twice."""
        repeated = tuple(name for name, count in self._trials.items() if count > 1 and name not in self._tried)
        if len(repeated) < _WORTH_A_SERVER or self._rounds == _MOST_ROUNDS:
            return ()
        self._tried.update(repeated)
        self._rounds += 1
        return repeated


def may_be_preloaded(trial: Trial, suite: Suite) -> bool:
    """Whether a trial may find libraries imported that its tests would import themselves.

    Only the search and its controls may. A verdict rests on a proof or on a run of the suite, which import their own.
    """
    if trial.purpose not in (Purpose.SEARCH, Purpose.CONTROL) or trial.tests is None:
        return False
    is_short = 2 * len(trial.tests) < len(suite.collection.tests)
    is_special = trial.watch or trial.judges_session or trial.detours or trial.hidden or suite.hidden
    return is_short and not is_special and suite.runner.runs_tests_in_process
