"""What a pass does to the IR in a test, and what the later passes make of its absence."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import dropwhile

from ..model.notes import Sample
from ..model.outcome import Event
from ..model.trial import TrialRun
from ..protocol.shown_ir import RESULT
from ..report.listings import ir_diff
from .case import Case, watched


class Fate(Enum):
    """What becomes of a pass's work in a test, when the pass is off."""

    REDONE = auto()  # a later pass arrives at the same IR
    VANISHES = auto()  # the compiler's output is the same, and no pass is seen to fire in its place
    TAKEN_UP = auto()  # other passes fire in its place, and arrive at another
    LASTS = auto()  # the last pass leaves another IR
    LAST = auto()  # no pass runs after it
    UNSEEN = auto()  # no other pass fires in its place, and the IR's text shows no more


@dataclass(frozen=True)
class Firing:
    """What a pass does in one test that does not notice it."""

    test: str
    diff: tuple[str, ...]  # empty where the IR has no text
    fate: Fate
    by: tuple[str, ...] = ()  # the passes that redo the work, or take it up
    printed: Sample | None = None  # the whole IR around the change, where a native compiler has printed it
    is_of_output: bool = False  # the diff is of the compiler's output without and with the pass


async def look_at_firing(case: Case, test: str) -> Firing:
    """Shows the change that a test fails to notice, by running it with the pass on and then off.

    The answer has the pass's smallest rewrite there as a diff, and says whether other passes do that work without it.
    """
    if case.pass_.spec.trace:
        return await _look_through_trace(case, test)
    name = case.pass_.name
    all_passes = frozenset(case.trials.suite.catalog.pass_named)
    on = await case.trials.run(watched([test], capture=all_passes))
    off = await case.trials.run(watched([test], off=[name], capture=all_passes))
    smallest = min(rewrites_in(on, name), key=lambda call: len(call.before) + len(call.after), default=None)
    diff = diff_between(smallest.before, smallest.after) if smallest else ()
    stand_ins = _passes_that_fired(off, test, all_passes) - _passes_that_fired(on, test, all_passes)
    fate, by = fate_of(name, _calls_in(on), _calls_in(off), sorted(stand_ins))
    return Firing(test, diff, fate, by)


async def _look_through_trace(case: Case, test: str) -> Firing:
    """Does `look_at_firing` for a compiler that prints its own IR. Its output then tells what becomes of the work."""
    name = case.pass_.name
    all_passes = frozenset(case.trials.suite.catalog.pass_named)
    on = await case.trials.run(watched([test], capture=[name]))
    off = await case.trials.run(watched([test], off=[name], capture=[name]))
    stand_ins = tuple(sorted(_passes_that_fired(off, test, all_passes) - _passes_that_fired(on, test, all_passes)))
    outputs_on, outputs_off = _outputs_in(on), _outputs_in(off)
    if not outputs_on:
        fate = Fate.TAKEN_UP if stand_ins else Fate.UNSEEN
    elif outputs_on == outputs_off:
        fate = Fate.REDONE if stand_ins else Fate.VANISHES
    else:
        fate = Fate.TAKEN_UP if stand_ins else Fate.LASTS
    if smallest := min(rewrites_in(on, name), key=lambda call: len(call.before) + len(call.after), default=None):
        return Firing(test, diff_between(smallest.before, smallest.after), fate, stand_ins, printed=smallest)
    # A test that fails without the pass does not get to its later calls.
    diff = next(filter(None, map(diff_between, outputs_off, outputs_on)), ())
    return Firing(test, diff, fate, stand_ins, is_of_output=bool(diff))


def _outputs_in(run: TrialRun) -> list[str]:
    """What each call of a native compiler gave in a trial, if it says."""
    return [call.after for call in _calls_in(run) if call.pass_name == RESULT]


def _calls_in(run: TrialRun) -> list[Sample]:
    """The IR's text before and after each call of a pass that the trial recorded, in the order in which they ended."""
    return [note for note in run.notes if isinstance(note, Sample)]


def rewrites_in(run: TrialRun, name: str) -> list[Sample]:
    """The calls in which the pass `name` changed the IR, of those whose IR the trial was asked to record."""
    return [call for call in _calls_in(run) if _is_rewrite_by(name, call)]


def _is_rewrite_by(name: str, call: Sample) -> bool:
    return call.pass_name == name and call.before != call.after


def _passes_that_fired(run: TrialRun, test: str, passes: frozenset[str]) -> set[str]:
    """Those of the passes that fired in this test of the run."""
    outcome = run.outcome_of(test)
    return {name for name in passes if outcome and outcome.saw(name, Event.FIRED)}


def fate_of(
    name: str, on: Sequence[Sample], off: Sequence[Sample], stand_ins: Sequence[str]
) -> tuple[Fate, tuple[str, ...]]:
    """What becomes of the work of the pass `name` when it is off, and which passes take it over.

    `on` and `off` are the calls of all passes in one test, with this one on and off. The `stand_ins` are the passes
    that fire only when it is off. A call in `off` is unusual if its pass never gets that input in `on`. The work counts
    as redone if the last unusual call rewrites the IR into one that `on` has too.
    """
    from_first_rewrite = list(dropwhile(lambda call: not _is_rewrite_by(name, call), on))
    usual_inputs = {(call.pass_name, call.before) for call in on}
    usual_outputs = {call.after for call in from_first_rewrite}
    unusual = [call for call in off if (call.pass_name, call.before) not in usual_inputs]
    # After a call that rejoins the usual run, nothing is unusual until the pass is missed again.
    rejoining = [call for call in unusual if call.before != call.after and call.after in usual_outputs]
    if rejoining and unusual[-1] is rejoining[-1]:
        return Fate.REDONE, tuple(dict.fromkeys(call.pass_name for call in rejoining))
    if stand_ins:
        return Fate.TAKEN_UP, tuple(stand_ins)
    if not from_first_rewrite:
        return Fate.UNSEEN, ()
    if all(call.pass_name == name for call in from_first_rewrite):
        return Fate.LAST, ()
    return (Fate.LASTS if unusual else Fate.UNSEEN), ()


def diff_between(one: str, other: str) -> tuple[str, ...]:
    """How the text of one IR differs from another's, as the lines of a diff with `...` between its hunks."""
    lines = ir_diff(one, other, context=1)[1:]
    return tuple("..." if line.startswith("@@") else line for line in lines)
