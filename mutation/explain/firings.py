"""What a pass does to the IR in a test, and what the later passes make of its absence."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from enum import Enum, auto

from ..model.trial import Event, Sample, TrialRun
from .case import Case, watched


class Fate(Enum):
    """What becomes of a pass's work in a test, when the pass is off."""

    REDONE = auto()  # a later pass arrives at the same IR
    TAKEN_UP = auto()  # other passes fire in its place, and arrive at another
    LASTS = auto()  # the last pass leaves another IR
    LAST = auto()  # no pass runs after it
    UNSEEN = auto()


@dataclass(frozen=True)
class Firing:
    test: str
    diff: tuple[str, ...]  # empty where the IR has no text
    fate: Fate
    by: tuple[str, ...] = ()  # the passes that redo the work, or take it up


async def look_at_firing(case: Case, test: str) -> Firing:
    name, everything = case.pass_.name, frozenset(case.trials.suite.catalog.pass_named)
    on = await case.trials.run(watched([test], capture=everything))
    off = await case.trials.run(watched([test], [name], everything))
    smallest = min(rewrites_in(on, name), key=lambda call: len(call.before) + len(call.after), default=None)
    stand_ins = _fired(off, test, everything) - _fired(on, test, everything)
    fate, by = fate_of(name, calls_in(on), calls_in(off), sorted(stand_ins))
    return Firing(test, diff_of(smallest.before, smallest.after) if smallest else (), fate, by)


def calls_in(run: TrialRun) -> list[Sample]:
    """In the order in which they ended."""
    return [note for note in run.notes if isinstance(note, Sample)]


def rewrites_in(run: TrialRun, name: str) -> list[Sample]:
    """The calls in which this pass changed the IR."""
    return [call for call in calls_in(run) if call.pass_name == name and call.before != call.after]


def _fired(run: TrialRun, test: str, passes: frozenset[str]) -> set[str]:
    outcome = run.outcome_of(test)
    return {name for name in passes if outcome and outcome.saw(name, Event.FIRED)}


def fate_of(
    name: str, on: Sequence[Sample], off: Sequence[Sample], stand_ins: Sequence[str]
) -> tuple[Fate, tuple[str, ...]]:
    """From the calls of all passes in one test, with this one on and off. `stand_ins` fire only when it is off."""
    first = next((i for i, call in enumerate(on) if call.pass_name == name and call.before != call.after), None)
    if first is None:
        return (Fate.TAKEN_UP, tuple(stand_ins)) if stand_ins else (Fate.UNSEEN, ())
    usual_calls = {(call.pass_name, call.before) for call in on}
    usual_texts = {call.after for call in on[first:]}
    unusual = [call for call in off if (call.pass_name, call.before) not in usual_calls]
    # After a call that rejoins the usual run, nothing is unusual until the pass is missed again.
    rejoining = [call for call in unusual if call.before != call.after and call.after in usual_texts]
    if rejoining and unusual[-1] is rejoining[-1]:
        return Fate.REDONE, tuple(dict.fromkeys(call.pass_name for call in rejoining))
    if stand_ins:
        return Fate.TAKEN_UP, tuple(stand_ins)
    if all(call.pass_name == name for call in on[first:]):
        return Fate.LAST, ()
    return Fate.LASTS if unusual else Fate.UNSEEN, ()


def diff_of(before: str, after: str) -> tuple[str, ...]:
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[3:]
    return tuple("..." if line.startswith("@@") else line for line in lines)
