"""Holds a switch against the tests where passcov cannot see it act: it must work, and do nothing else."""

import re
from collections.abc import Mapping

from ..model.catalog import Observer, Pass
from ..model.trial import Event, Purpose, Remark, Trial, TrialRun
from .failure import control_for, unexpected_failures
from .knowledge import Control, Evidence, Experiment, Finding, Knowledge
from .refused_names import REFUSED, is_like_made_up

MADE_UP_NAME = "passcov_no_such_pass"
_MOST_OTHER_NAMES = 8
_PARTICULARS = re.compile(r"0x[0-9a-f]+|\d+")


def against_made_up_name(pass_: Pass, control: Control, messages: Mapping[str, str]) -> Experiment[Finding]:
    """A failure proves nothing if a made-up name causes the same, and no real name leaves that test green."""
    run = yield _trial(pass_, MADE_UP_NAME, control)
    alike = [
        test
        for test, message in messages.items()
        if (outcome := run.outcome_of(test)) and outcome.failed
        if _in_general(outcome.message, pass_.name) == _in_general(message, pass_.name)
    ]
    made_up, alike_at_first = run, alike
    for name in [name for name in pass_.real_names if name != pass_.name][:_MOST_OTHER_NAMES]:
        if alike:
            run = yield _trial(pass_, name, control)
            alike = [test for test in alike if not run.passes(test)]
    if not alike and (yield from is_like_made_up(pass_, messages, made_up, alike_at_first)):
        return Finding(spurious=dict.fromkeys(messages, REFUSED), cross_checked=frozenset(messages))
    reason = "fails in the same way with a made-up name, so the compiler may refuse the switch itself; correct it"
    return Finding(spurious=dict.fromkeys(alike, reason), cross_checked=frozenset(messages))


def unheard(evidence: Mapping[str, Evidence], known: Knowledge) -> list[Pass]:
    """One named pass of each entry whose switch has not been seen to change a test, though a verdict depends on it."""
    named = [
        pass_ for pass_ in known.suite.catalog.passes if pass_.name in evidence and pass_.observer is Observer.NONE
    ]
    waiting = (pass_ for pass_ in named if evidence[pass_.name].switched_in and not pass_.is_unchecked)
    return list({pass_.spec: pass_ for pass_ in waiting if pass_.spec not in known.heard}.values())


def heard_in(evidence: Mapping[str, Evidence], known: Knowledge) -> Finding:
    caught = (name for name, shown in evidence.items() if shown.standing_proof(known))
    return Finding(heard=frozenset(known.suite.catalog.pass_of(name).spec for name in caught))


def listen(pass_: Pass, evidence: Mapping[str, Evidence], known: Knowledge) -> Experiment[Finding]:
    """Looks for any name that changes a test, where the names that were tried change none."""
    everything = Control(known.baseline.runnable)
    others = [name for name in pass_.real_names if name not in evidence]
    for name in [MADE_UP_NAME, *others] if pass_.real_names else ():
        run = yield _trial(pass_, name, everything)
        # A switch that refuses a made-up name, and not the real ones, has asked the compiler.
        is_refused = name == MADE_UP_NAME and any(
            isinstance(n, Remark) and n.about is Event.SWITCHED for n in run.notes
        )
        if is_refused or (yield from _changes_a_test(run, known)):
            return Finding(heard=frozenset([pass_.spec]))
    return Finding()


def _changes_a_test(run: TrialRun, known: Knowledge) -> Experiment[bool]:
    control = control_for(run, run.trial.fresh, known)
    control_run = (yield control.trial()) if control else None
    return control_run is not None and any(
        control_run.passes(o.test) for o in unexpected_failures(run, known) if o.failed
    )


def _trial(pass_: Pass, name: str, control: Control) -> Trial:
    return Trial(Purpose.SWITCH, control.tests, frozenset([pass_.name]), switch_as=name, fresh=control.fresh)


def _in_general(message: str, name: str) -> str:
    """A real name may be an ordinary word of the message too."""
    return _PARTICULARS.sub("", message.replace(MADE_UP_NAME, "").replace(name, ""))
