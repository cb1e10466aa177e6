"""Settles what a table's matcher takes for "no", by holding each value against really deleting the items."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ..model.baseline import Baseline
from ..model.catalog import Catalog, Pass
from ..model.config import PassSpec
from ..model.enums import How, pass_of
from ..model.knowledge import Knowledge
from ..model.noop import DELETED, FALSE, INPUT, NONE, Basis, Noop, Noops, Shape
from ..model.outcome import Event, Outcome, Status
from ..model.trial import Purpose, Trial, TrialRun
from ..ways import way_of
from .knowledge import Experiment
from .noop import declining

_MOST_RULES = 8
_ADDRESS = re.compile(r"0x[0-9a-f]+")
# What the probes record when a rule returns each value. They record nothing for None, which is never a firing.
_EVENT_OF = {FALSE: Event.RETURNED_FALSE, INPUT: Event.RETURNED_INPUT}
_ANY_RESULT = Event.RETURNED_FALSE | Event.RETURNED_INPUT | Event.RETURNED_OTHER

Declines = Sequence[Shape]  # the values that mean "no"; the first is what a rule that is off returns


@dataclass(frozen=True)
class _Effect:
    """All that can be seen of one run of a test: how it ends, and which other rules and passes get their turn."""

    ending: tuple[Status, How | None]
    message: str = ""
    called: frozenset[str] = frozenset()


def tables_to_settle(mutants: Iterable[str], known: Knowledge) -> list[list[Pass]]:
    """The rules of each entry that has one of these mutants, unless the user has set its `noop`."""
    catalog = known.suite.catalog
    passes = map(catalog.pass_of, mutants)
    wanted = {pass_.spec for pass_ in passes if pass_.spec.noop == "auto" and way_of(pass_).switch.declines}
    if not wanted:
        return []
    tables: dict[PassSpec, list[Pass]] = defaultdict(list)
    for pass_ in catalog.passes:
        if pass_.spec in wanted and way_of(pass_).switch.declines:
            tables[pass_.spec].append(pass_)
    return list(tables.values())


def settle_table(rules: Sequence[Pass], known: Knowledge) -> Experiment[Declines | None]:
    """Finds the values with which a sample of the rules has the same effect on its tests as deleting those items.

    If none has, the first of the answer is `DELETED`. It is None where no test reaches an item that can be deleted.
    """
    sample = _sample(rules, known)
    if not sample:
        return None
    tests = known.baseline.in_order(set(sample.values()))
    ignored = _told_apart_by_position(known.suite.catalog).union(sample)

    def effects_with(shape: Shape) -> Experiment[dict[str, _Effect]]:
        noops = {(rule.name, rule.sites[0].name): Noop(shape) for rule in rules if rule.name in sample}
        run = yield Trial(Purpose.NOOP, tests, frozenset(sample), watch=True, noops=noops)
        return _effects(run, ignored)

    when_deleted = yield from effects_with(DELETED)
    # Where deleting shows in no test, any harmless value does as well, and says nothing about the others.
    is_telling = any(_shows_a_change(test, effect, ignored, known) for test, effect in when_deleted.items())
    assumed = rules[0].declines_with
    alike: list[Shape] = []
    for shape in dict.fromkeys([*assumed, NONE, FALSE, INPUT]):
        if alike and not is_telling:
            break
        if (yield from effects_with(shape)) == when_deleted:
            alike.append(shape)
    if not alike:
        return [DELETED, *assumed]
    if not is_telling:
        alike += assumed
    return alike


def _sample(rules: Sequence[Pass], known: Knowledge) -> dict[str, str]:
    """Chooses a few rules to delete, to learn what their matcher takes for "no match", with a cheap test for each.

    In that test the rule gives a result, or at least is tried. Rules that few tests need are taken first, since they do
    the least harm.
    """
    deletable = [rule.name for rule in rules if rule.item]
    for events in (Event.RETURNED_OTHER, _ANY_RESULT, Event.REACHED):
        tests_of = {name: known.usable_tests_where(name, events) for name in deletable}
        with_tests = [name for name in deletable if tests_of[name]]
        with_tests.sort(key=lambda name: len(tests_of[name]))
        if with_tests:
            return {name: min(tests_of[name], key=known.baseline.cost_of) for name in with_tests[:_MOST_RULES]}
    return {}


def _told_apart_by_position(catalog: Catalog) -> frozenset[str]:
    """The passes that only their place in a list tells from others, so that deleting an item mixes them up."""
    return frozenset(p.name for p in catalog.passes if p.identity.locators and p.identity.traits is None)


def _shows_a_change(test: str, effect: _Effect, ignored: Collection[str], known: Knowledge) -> bool:
    """Whether the test ends otherwise than in the baseline, or comes to a rule that it did not come to there."""
    usual = _effect(known.baseline.outcomes[test], ignored)
    return effect.ending != usual.ending or not effect.called <= usual.called


def _effects(run: TrialRun, ignored: Collection[str]) -> dict[str, _Effect]:
    return {test: _effect(run.outcomes[test], ignored) for test in run.tests}


def _effect(outcome: Outcome, ignored: Collection[str]) -> _Effect:
    """The effect of one run of a test, without the `ignored` passes. Of a crash or a hang, only that counts."""
    ending = outcome.status, outcome.how
    if outcome.ended_process:
        return _Effect(ending)
    called = frozenset(name for name in outcome.events if name == pass_of(name) and outcome.saw(name, Event.REACHED))
    return _Effect(ending, _ADDRESS.sub("", outcome.message), called.difference(ignored))


def with_declines(baseline: Baseline, rules: Sequence[Pass], declines: Declines) -> Baseline:
    """The baseline, now that it is settled what these rules' matcher takes for "no".

    The rules get their no-op. Any other result is a firing, which the probes may have assumed otherwise.
    """
    baseline = baseline.with_noops(_noops(rules, declines[0]))
    firing = _results_other_than(declines)
    if firing == _results_other_than(rules[0].declines_with):
        return baseline
    names = {rule.name for rule in rules}
    outcomes = {test: _with_firings(outcome, names, firing) for test, outcome in baseline.outcomes.items()}
    files = tuple(_with_firings(file, names, firing) for file in baseline.files)
    return replace(baseline, outcomes=outcomes, files=files)


def _results_other_than(declines: Declines) -> Event:
    """The recorded kinds of result that mean a rule has fired, under a matcher that takes `declines` for "no match"."""
    events = _ANY_RESULT
    for shape in declines:
        events &= ~_EVENT_OF.get(shape, Event.NOTHING)
    return events


def _with_firings(outcome: Outcome, rules: Collection[str], firing: Event) -> Outcome:
    """Corrects which of these rules fired in a test, now that `firing` says which results count as a match."""
    events = dict(outcome.events)
    for mutant, bits in outcome.events.items():
        if pass_of(mutant) not in rules or not bits & _ANY_RESULT.value:
            continue
        events[mutant] = bits | Event.FIRED.value if bits & firing.value else bits & ~Event.FIRED.value
    return replace(outcome, events=events)


def _noops(rules: Sequence[Pass], shape: Shape) -> Noops:
    """The no-op of each of these rules, where `shape` is what their matcher takes for "no match", or `DELETED`."""
    noops = {}
    for rule in rules:
        noop = declining(rule, shape)
        if shape == DELETED and rule.item is None:  # a rule that a loop makes has no item, so it can only decline
            noop = declining(rule, rule.declines_with[0], Basis.GUESS)
        noops[rule.name, rule.sites[0].name] = noop
    return noops
