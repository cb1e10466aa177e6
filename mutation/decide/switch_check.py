"""Holds a compiler's own switch against the tests, where nothing watches the pass: it must work, and do no more."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..model.catalog import Pass
from ..model.config import PassSpec
from ..model.knowledge import Control, Evidence, Knowledge
from ..model.notes import Remark
from ..model.outcome import Event
from ..model.reason import Doubt, Reason
from ..model.trial import Purpose, Trial, TrialRun
from ..ways import way_of
from .failure import control_for, unexpected_failures
from .knowledge import Experiment, Finding

MADE_UP_NAME = "passcov_no_such_pass"
_MOST_OTHER_NAMES = 8
_NUMBERS = re.compile(r"0x[0-9a-f]+|\d+")


# A compiler may refuse the switch itself, or a misspelt name. Tests then fail, and that must not pass for a catch.


def against_made_up_name(pass_: Pass, control: Control, messages: Mapping[str, str]) -> Experiment[Finding]:
    """Finds the catches that are spurious, because a made-up name fails the test just as the pass's own does.

    `messages` has the failure of each catcher in the control's tests. A test is cleared if some other real name
    leaves it green, since the compiler then does accept the switch.
    """
    checked = frozenset(messages)
    made_up = yield _trial(pass_, MADE_UP_NAME, control)
    alike = [test for test, message in messages.items() if _fails_alike(made_up, test, message, pass_.name)]
    fail_with_any_name = alike
    other_names = [name for name in pass_.real_names if name != pass_.name]
    for name in other_names[:_MOST_OTHER_NAMES]:
        if fail_with_any_name:
            run = yield _trial(pass_, name, control)
            fail_with_any_name = [test for test in fail_with_any_name if not run.passes(test)]
    if fail_with_any_name:
        spurious = {test: Reason(Doubt.SWITCH_REFUSED, test) for test in fail_with_any_name}
        return Finding(spurious=spurious, cross_checked=checked)
    if (yield from _is_like_made_up(pass_, messages, made_up, alike)):
        return Finding(spurious={test: Reason(Doubt.NAME_REFUSED, test) for test in messages}, cross_checked=checked)
    return Finding(cross_checked=checked)


def _fails_alike(made_up: TrialRun, test: str, message: str, name: str) -> bool:
    """Whether the test fails with the made-up name in the words of `message`, but for the name and any numbers."""
    outcome = made_up.outcome_of(test)
    if outcome is None or not outcome.failed:
        return False
    return _in_general(outcome.message, name) == _in_general(message, name)


def _in_general(message: str, name: str) -> str:
    """A failure's message in a form that can be compared between trials with a real and a made-up name of a pass.

    It drops numbers and both names. The real `name` goes from every message, since it may also be an ordinary word.
    """
    return _NUMBERS.sub("", message.replace(MADE_UP_NAME, "").replace(name, ""))


def _is_like_made_up(pass_: Pass, messages: Mapping[str, str], made_up: TrialRun, alike: list[str]) -> Experiment[bool]:
    """Whether a name that nobody has checked does to the whole suite just what a made-up one does.

    `messages` are the failures with the name, `made_up` the same trial with a made-up one, and `alike` the tests that
    fail there in the same words. A refusal can differ in its words too, but then quotes the name.
    """
    could_be_refusals = all(test in alike or pass_.name in message for test, message in messages.items())
    if not pass_.is_unchecked or not could_be_refusals or not made_up.failures.issuperset(messages):
        return False
    whole_suite = replace(made_up.trial, tests=None)
    with_made_up_name = yield whole_suite
    with_own_name = yield replace(whole_suite, switch_as=None)
    return with_own_name.failures == with_made_up_name.failures


# A switch that never reaches the compiler would make every pass a gap. So some name must be seen to change a test.


def switches_with_a_proof(evidence: Mapping[str, Evidence], known: Knowledge) -> Finding:
    """Finds the entries whose switch surely works, because one of their passes is caught."""
    caught = [name for name, shown in evidence.items() if shown.standing_proof(known)]
    return Finding(working_switches=frozenset(known.suite.catalog.pass_of(name).spec for name in caught))


def unproved_switches(evidence: Mapping[str, Evidence], known: Knowledge) -> list[Pass]:
    """One pass of each entry whose switch has not been seen to change a test, though a verdict depends on that."""
    pass_of_entry: dict[PassSpec, Pass] = {}
    for pass_ in known.suite.catalog.passes:
        if pass_.name not in evidence or pass_.spec in known.working_switches:
            continue
        would_be_gap = evidence[pass_.name].switched_in and not pass_.is_unchecked
        if would_be_gap and not way_of(pass_).watch.sees_calls:
            pass_of_entry[pass_.spec] = pass_
    return list(pass_of_entry.values())


def prove_switch(pass_: Pass, evidence: Mapping[str, Evidence], known: Knowledge) -> Experiment[Finding]:
    """Gives the pass's switch the names that have not been tried, until one shows that it reaches the compiler."""
    if not pass_.real_names:
        return Finding()
    everything = Control(known.baseline.runnable)
    untried_names = [name for name in pass_.real_names if name not in evidence]
    for name in [MADE_UP_NAME, *untried_names]:
        run = yield _trial(pass_, name, everything)
        # A switch that refuses a made-up name, and not the real ones, has asked the compiler.
        is_refused = name == MADE_UP_NAME and _has_switch_failed(run)
        if is_refused or (yield from _changes_a_test(run, known)):
            return Finding(working_switches=frozenset([pass_.spec]))
    return Finding()


def _has_switch_failed(run: TrialRun) -> bool:
    """Whether the test process reported that the switch could not be set."""
    return any(isinstance(note, Remark) and note.about is Event.SWITCHED for note in run.notes)


def _changes_a_test(run: TrialRun, known: Knowledge) -> Experiment[bool]:
    """Whether some test that failed in this run passes its control."""
    control = control_for(run, run.trial.fresh, known)
    if control is None:
        return False
    control_run = yield control.trial()
    failed = [outcome.test for outcome in unexpected_failures(run, known) if outcome.failed]
    return any(map(control_run.passes, failed))


def _trial(pass_: Pass, name: str, control: Control) -> Trial:
    """The control's tests, with the compiler told to leave out the pass called `name` in place of this one."""
    return Trial(Purpose.SWITCH, control.tests, frozenset([pass_.name]), switch_as=name, fresh=control.fresh)
