"""Settles what a table's matcher takes for "no", by holding each value against really deleting the items."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.catalog import Pass
from ..model.config import PassSpec
from ..model.noop import DELETED, FALSE, INPUT, NONE, Basis, Noop, Noops, Shape
from ..model.trial import Event, Outcome, Purpose, Trial, TrialRun
from .knowledge import Experiment, Knowledge
from .noop import declining

_MOST_RULES = 8
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_GAVE = {FALSE: Event.RETURNED_FALSE, INPUT: Event.RETURNED_INPUT, NONE: Event.NOTHING}
_ANY = Event.RETURNED_FALSE | Event.RETURNED_INPUT | Event.RETURNED_OTHER

Declines = Sequence[Shape]  # the values that mean "no"; the first is what a rule that is off returns


def tables_to_settle(mutants: Iterable[str], known: Knowledge) -> list[list[Pass]]:
    """The rules of each entry that has one of these mutants. A `noop` that the user set wins."""
    catalog = known.suite.catalog
    wanted = {pass_.spec for pass_ in map(catalog.pass_of, mutants) if pass_.is_rule and pass_.spec.noop == "auto"}
    tables: dict[PassSpec, list[Pass]] = defaultdict(list)
    for pass_ in catalog.passes if wanted else ():
        if pass_.is_rule and pass_.spec in wanted:
            tables[pass_.spec].append(pass_)
    return list(tables.values())


def settle_table(rules: Sequence[Pass], known: Knowledge) -> Experiment[Declines | None]:
    """None where no test reaches an item that can be deleted."""
    sample = _sample(rules, known)
    if not sample:
        return None
    tests, names = known.baseline.in_order(set(sample.values())), frozenset(sample)

    def with_value(shape: Shape) -> Trial:
        noops = {(rule.name, rule.sites[0].name): Noop(shape) for rule in rules if rule.name in names}
        return Trial(Purpose.NOOP, tests, names, watch=True, noops=noops)

    # Deleting an item moves the passes that only their position tells apart.
    passes = known.suite.catalog.passes
    ignored = names.union(p.name for p in passes if p.identity.locators and p.identity.traits is None)
    reference = _effects((yield with_value(DELETED)), ignored)
    as_usual = {test: _effect(known.baseline.outcomes[test], ignored) for test in reference}
    # Where deleting shows in no test, any harmless value does as well, and says nothing about the others.
    is_telling = any(
        reference[test][0] != effect[0] or reference[test][2] - effect[2] for test, effect in as_usual.items()
    )
    assumed = rules[0].declines_with
    alike: list[Shape] = []
    for shape in dict.fromkeys([*assumed, NONE, FALSE, INPUT]):
        if (is_telling or not alike) and _effects((yield with_value(shape)), ignored) == reference:
            alike.append(shape)
    if not alike:
        return [DELETED, *assumed]
    return alike if is_telling else [*alike, *assumed]


def with_declines(baseline: Baseline, rules: Sequence[Pass], declines: Declines) -> Baseline:
    """Any result that does not mean "no" is a firing."""
    names = {rule.name for rule in rules}
    firing = _ANY & ~Event(sum({_GAVE.get(shape, Event.NOTHING) for shape in declines}))
    assumed = _ANY & ~Event(sum({_GAVE[shape] for shape in rules[0].declines_with}))
    baseline = replace(baseline, noops={**baseline.noops, **_noops(rules, declines[0])})
    if firing == assumed:
        return baseline

    def corrected(outcome: Outcome) -> Outcome:
        events = {
            name: bits & ~Event.FIRED.value | Event.FIRED.value * bool(bits & firing.value)
            for name, bits in outcome.events.items()
            if name.partition("@")[0] in names and bits & _ANY.value
        }
        return replace(outcome, events={**outcome.events, **events})

    outcomes = {test: corrected(outcome) for test, outcome in baseline.outcomes.items()}
    return replace(baseline, outcomes=outcomes, files=tuple(map(corrected, baseline.files)))


def _noops(rules: Sequence[Pass], shape: Shape) -> Noops:
    """A rule that a loop makes has no item to delete, so it can only decline."""

    def noop(rule: Pass) -> Noop:
        is_left = shape == DELETED and rule.item is None
        return declining(rule, rule.declines_with[0], Basis.GUESS) if is_left else declining(rule, shape)

    return {(rule.name, rule.sites[0].name): noop(rule) for rule in rules}


def _sample(rules: Sequence[Pass], known: Knowledge) -> dict[str, str]:
    """Some rules, each with a cheap test that it gives a result in. Those that few tests need do the least harm."""
    baseline = known.baseline
    for events in (Event.RETURNED_OTHER, _ANY, Event.REACHED):
        written = (rule.name for rule in rules if rule.item)
        tests = {name: list(filter(known.is_usable, baseline.tests_where(name, events))) for name in written}
        if found := sorted(filter(tests.__getitem__, tests), key=lambda name: len(tests[name]))[:_MOST_RULES]:
            return {name: min(tests[name], key=lambda test: baseline.cost([test])) for name in found}
    return {}


Effect = tuple[object, str, frozenset[str]]


def _effects(run: TrialRun, ignored: Collection[str]) -> Mapping[str, Effect]:
    return {test: _effect(run.outcomes[test], ignored) for test in run.tests}


def _effect(outcome: Outcome, ignored: Collection[str]) -> Effect:
    """How the test ends, and which other rules and passes get their turn."""
    if outcome.ended_process:
        return (outcome.status, outcome.how), "", frozenset()
    others = (name for name, bits in outcome.events.items() if bits & Event.REACHED.value and "@" not in name)
    return (outcome.status, outcome.how), _ADDRESS.sub("", outcome.message), frozenset(others).difference(ignored)
