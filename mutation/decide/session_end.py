"""A test session can fail as a whole though no test does, as when a plugin finds a snapshot unused.

No test catches such a mutant, so there is nothing to put into the lock. But the suite notices it, so it is no gap.
Only a session that has run every test can tell.
"""

from collections.abc import Mapping, Sequence

from ..model.enums import Kind, kind_of, pass_of
from ..model.trial import Purpose, Trial, TrialRun
from .knowledge import Control, Evidence, Experiment, Knowledge
from .search import halves, stood_for


def has_end_checks(known: Knowledge) -> bool:
    """Whether a session's end could tell anything. With a red test it fails in any case."""
    return bool(known.suite.collection.end_checks) and not known.baseline.red


def is_whole_session(trial: Trial, known: Knowledge) -> bool:
    """Whether this trial of the search runs every test, in a suite whose end is worth seeing."""
    if trial.purpose is not Purpose.SEARCH or not trial.mutants or not has_end_checks(known):
        return False
    return trial.tests in (None, known.baseline.runnable)


def failures_at_end(evidence: Mapping[str, Evidence], known: Knowledge) -> Experiment[dict[str, str]]:
    """The uncaught mutants that fail the session, each with the evidence in words.

    Most have been through a whole session by now, in the all-off trial, and then nothing runs. The others get
    new processes, in which a session ends with no restraint.
    """
    groups = _still_to_check(evidence, known) if has_end_checks(known) else []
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
        elif failure := _in_words(run, known):
            failures[mutants[0]] = failure
    return failures


def _still_to_check(evidence: Mapping[str, Evidence], known: Knowledge) -> list[Sequence[str]]:
    """The mutants that would be gaps and have not passed a whole session, in groups that can be on together."""
    uncaught = [name for name, shown in evidence.items() if shown.switched_in and not shown.catchers(known)]
    cleared = {name for name in uncaught if evidence[name].session_passed}
    cleared.update(name for name in stood_for(uncaught) if evidence[pass_of(name)].session_passed)
    groups: dict[object, list[str]] = {}
    for name in uncaught:
        if name in cleared:
            continue
        takes_several = known.suite.catalog.pass_of(name).spec.takes_several
        # A pass that is off would hide its finer mutants.
        is_off = kind_of(name) is Kind.OFF
        groups.setdefault(is_off if takes_several else name, []).append(name)
    return list(groups.values())


class _ControlSession:
    """The whole session with every pass on, which runs only when it is first needed."""

    def __init__(self, known: Knowledge) -> None:
        self._trial = Control(known.baseline.runnable, fresh=True).trial()
        self._run: TrialRun | None = None

    def passes(self) -> Experiment[bool]:
        if self._run is None:
            self._run = yield self._trial
            # The process that others are forked from may have run it, and that one's session must go on.
            if self._run.exit_code is None:
                self._run = yield self._trial
        return self._run.session_passed


def _in_words(run: TrialRun, known: Knowledge) -> str | None:
    """How a session failed with one mutant. None where a test that proves nothing has spoilt it."""
    if failed := [outcome.test for outcome in run.outcomes.values() if outcome.failed]:
        usable = [test for test in failed if known.is_usable(test)]
        return f"{usable[0]} failed without it in a whole session, and in no other trial" if usable else None
    ending = "does not come to its end" if run.exit_code is None else f"ends with exit code {run.exit_code}"
    checks = " or ".join(known.suite.collection.end_checks)
    return (
        f"no test fails without it, but the session then {ending}, and not otherwise; "
        f"make in a test the check that {checks} makes after the last one"
    )
