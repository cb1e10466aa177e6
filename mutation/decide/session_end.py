"""A test session can fail as a whole though no test does, as when a plugin finds a snapshot unused.

No test catches such a mutant, so there is nothing to put into the lock. But the suite notices it, so it is no gap.
Only a session that has run every test can tell.
"""

from collections.abc import Mapping, Sequence

from ..model.enums import pass_of
from ..model.knowledge import Control, Evidence, Knowledge
from ..model.reason import Doubt, Reason
from ..model.trial import Purpose, Trial, TrialRun
from ..ways import way_of
from .groups import covered_by_off
from .knowledge import Experiment
from .minimize import halves


def has_end_checks(known: Knowledge) -> bool:
    """Whether a session's end could tell anything. With a red test it fails in any case."""
    return bool(known.suite.collection.end_checks) and not known.baseline.red


def is_whole_session(trial: Trial, known: Knowledge) -> bool:
    """Whether this trial of the search runs every test, in a suite whose end is worth seeing."""
    if trial.purpose is not Purpose.SEARCH or not trial.mutants or not has_end_checks(known):
        return False
    return trial.tests in (None, known.baseline.runnable)


def failures_at_end(evidence: Mapping[str, Evidence], known: Knowledge) -> Experiment[dict[str, Reason]]:
    """Finds the uncaught mutants that fail the session, by bisection, and says how each does.

    Most have been through a whole session by now, in the all-off trial, and then nothing runs. The others get
    new processes, in which a session ends with no restraint.
    """
    if not has_end_checks(known):
        return {}
    groups = _still_to_check(evidence, known)
    control = _ControlSession(known)
    has_one_failed = any(evidence[name].session_passed is False for group in groups for name in group)
    if has_one_failed and not (yield from control.passes()):
        return {}
    failures = {}
    while groups:
        mutants = groups.pop()
        run = yield Trial(Purpose.SEARCH, known.baseline.runnable, frozenset(mutants), fresh=True)
        if run.session_passed:
            continue
        if not (yield from control.passes()):
            return {}
        if len(mutants) > 1:
            groups += halves(mutants)
        elif failure := _how_session_failed(run, known):
            failures[mutants[0]] = failure
    return failures


def _still_to_check(evidence: Mapping[str, Evidence], known: Knowledge) -> list[Sequence[str]]:
    """The mutants that would be gaps and have not passed a whole session, in groups that can be on together."""
    catalog = known.suite.catalog
    uncaught = [name for name, shown in evidence.items() if shown.switched_in and not shown.catchers(known)]
    cleared = {name for name in uncaught if evidence[name].session_passed}
    cleared.update(name for name in covered_by_off(uncaught, known) if evidence[pass_of(name)].session_passed)
    groups: dict[str | bool, list[str]] = {}
    for name in uncaught:
        if name in cleared:
            continue
        if way_of(catalog.pass_of(name)).switch.takes_several:
            # A pass that is off would hide its finer mutants, so those form a group of their own.
            groups.setdefault(catalog.mutant_named[name].kind.stands_for_pass, []).append(name)
        else:
            groups[name] = [name]
    return list(groups.values())


class _ControlSession:
    """The whole session with every pass on, which runs only when it is first needed."""

    def __init__(self, known: Knowledge) -> None:
        self._trial = Control(known.baseline.runnable, fresh=True).trial()
        self._run: TrialRun | None = None

    def passes(self) -> Experiment[bool]:
        """Whether the session ends well without a mutant. If not, its end can prove nothing."""
        if self._run is None:
            self._run = yield self._trial
            # The process that others are forked from may have run it, and that one's session must go on.
            if self._run.exit_code is None:
                self._run = yield self._trial
        return self._run.session_passed


def _how_session_failed(run: TrialRun, known: Knowledge) -> Reason | None:
    """How a session failed with one mutant. None where a test that proves nothing has spoilt it."""
    failed = [outcome.test for outcome in run.outcomes.values() if outcome.failed]
    if usable := [test for test in failed if known.is_usable(test)]:
        return Reason(Doubt.FAILS_ONLY_IN_SESSION, usable[0])
    if failed:
        return None
    plugins = known.suite.collection.end_checks
    if run.exit_code is None:
        return Reason(Doubt.SESSION_CUT_SHORT, names=plugins)
    return Reason(Doubt.SESSION_FAILS, names=plugins, detail=str(run.exit_code))
