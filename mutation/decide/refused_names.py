"""A compiler may refuse a misspelt name of a pass. Tests then fail, and that must not pass for a catch."""

from collections.abc import Mapping
from dataclasses import replace

from ..model.catalog import Pass
from ..model.trial import TrialRun
from .knowledge import Experiment

REFUSED = (
    "fails with this name, which fails the very tests that a made-up one does, so the compiler may not know it; "
    "correct it, or set `known`"
)


def is_like_made_up(pass_: Pass, messages: Mapping[str, str], made_up: TrialRun, alike: list[str]) -> Experiment[bool]:
    """Whether a name that nobody has checked does to the suite just what a made-up one does.

    `messages` are the failures with the name, `made_up` the same trial with a made-up one, and `alike` the tests that
    fail there in the same words. A refusal can differ in its words too, but then quotes the name.
    """
    could_be_refusals = all(test in alike or pass_.name in message for test, message in messages.items())
    if not pass_.is_unchecked or not could_be_refusals or not _failed(made_up).issuperset(messages):
        return False
    whole_suite = replace(made_up.trial, tests=None)
    with_made_up_name = yield whole_suite
    with_own_name = yield replace(whole_suite, switch_as=None)
    return _failed(with_own_name) == _failed(with_made_up_name)


def _failed(run: TrialRun) -> set[str]:
    return {outcome.test for outcome in run.outcomes.values() if outcome.failed}
