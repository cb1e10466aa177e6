"""A compiler that is a table of rewrite rules. To make a rule decline is not always the same as to delete its item."""

from dataclasses import dataclass

from passcov.model.catalog import Catalog, Item, Pass
from passcov.model.config import Config, PassSpec
from passcov.model.enums import Kind
from passcov.model.noop import DELETED, NONE, is_doubled
from passcov.model.outcome import Event
from passcov.model.suite import Collected, Suite
from passcov.runners import RUNNERS

from .table import COMPILER_FILE, ROOT, START_SECONDS, Compilation, Table, mutants_for, site_of

_REWROTE = Event.REACHED | Event.FIRED | Event.RETURNED_OTHER


@dataclass(frozen=True)
class RuleTable(Table):
    """A suite under pytest, in which each test has a matcher rewrite one node. `passes` are the rules, in order.

    The matcher tries the rules whose pattern matches (the row's `calls`), until one returns something other than None.
    All the rules that would rewrite the node (its `fires`) make the same of it, so a later one can stand in for an
    earlier one. A test's `catches` counts only for the *deciding* rule, the last that its matcher usually tries.
    """

    def suite(self, jobs, **config):
        """A rule for each pass, with an item that can be deleted, and with `off` for its only mutant."""
        spec = PassSpec(find=("compiler:RULES",), fires="matched")
        rules = tuple(_rule(name, line, spec) for line, name in enumerate(self.passes, 1))
        catalog = Catalog(rules, mutants_for(rules, [Kind.OFF]))
        collection = Collected(tuple(self.rows), seconds=START_SECONDS)
        return Suite(Config(ROOT, (spec,), **config), RUNNERS["pytest"], jobs, catalog, collection)

    def deleted_by(self, trial):
        """Those of the trial's mutants whose no-op is to be deleted."""
        return frozenset(rule for rule in trial.mutants if _shape_of(rule, trial.noops) == DELETED)

    def compile(self, row, settings):
        """Runs the test's matcher, with the probes in the rules."""
        events = {}
        is_rewritten = False
        for rule in self._matching(row, settings.deleted):
            shape = _shape_of(rule, settings.noops)
            seen = Event.NOTHING
            if is_doubled(shape):  # a decoy stands before the rule, and declines in its place
                events[rule] = Event.SWITCHED.value
                if _ends_the_match(row, shape[1]):
                    break
                seen = Event.SWITCHED
            is_off = rule in settings.on and not is_doubled(shape)
            is_rewritten = rule in row.fires and not is_off
            if is_off:
                seen |= Event.SWITCHED
            if settings.watch:
                seen |= _REWROTE if is_rewritten else Event.REACHED
            if seen:
                events[rule] = seen.value
            if is_rewritten or _ends_the_match(row, shape if is_off else NONE):
                break
        return Compilation(self._lost(row, is_rewritten), events)

    def _matching(self, row, deleted=()):
        """The rules that are in the table and whose pattern matches the test's node, in the table's order."""
        return [rule for rule in self.passes if rule in row.calls and rule not in deleted]

    def _lost(self, row, is_rewritten):
        """The deciding rule if the node has come out otherwise than usual, and else none."""
        tried = self.tried(row)
        if not tried or is_rewritten == (tried[-1] in row.fires):
            return frozenset()
        return frozenset(tried[-1:])

    # The truth

    def tried(self, row, deleted=()):
        """The rules that the test's matcher tries, in a table without probes from which some items may be deleted."""
        tried = []
        for rule in self._matching(row, deleted):
            tried.append(rule)
            if rule in row.fires or row.stops_at_first_match:
                break
        return tried

    def mutants_of(self, name):
        """Only `off`, since there is no pipeline."""
        return (name,)

    def reaches(self, row, mutant):
        """Whether the test's matcher comes to the rule."""
        return mutant in self.tried(row)

    def failure_by_hand(self, row, mutant):
        """How the test fails with the rule's item deleted, or None if it does not."""
        is_rewritten = not row.fires.isdisjoint(self.tried(row, deleted=[mutant]))
        if failure := row.failure_without(self._lost(row, is_rewritten)):
            return failure
        return "assertion" if mutant in row.looks_up else None


def _rule(name, line, spec):
    """The rule that is written on this line, and declines by returning None."""
    site = site_of(name, line)
    item = Item(COMPILER_FILE, site.position)
    return Pass(name, (), COMPILER_FILE, line, spec, (site,), table="RULES", declines_with=(NONE,), item=item)


def _shape_of(rule, noops):
    """What the rule is to return when it is off."""
    noop = noops.get((rule, rule))
    return noop.shape if noop else NONE


def _ends_the_match(row, shape):
    """Whether the test's matcher tries no further rule after one that declines with this shape.

    A rule that is to be deleted, in a process that has its item after all, returns None.
    """
    return row.stops_at_first_match or shape not in (NONE, DELETED)
