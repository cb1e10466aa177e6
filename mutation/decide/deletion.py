"""Holds a rule's verdict against really deleting its item.

The search makes a rule decline, which a fork can do, while a deletion needs a new process. The two differ where a
matcher stops at the first pattern that matches, and where the code or a test looks at the table itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.config import PassSpec
from ..model.enums import pass_of
from ..model.knowledge import Control, Knowledge
from ..model.noop import DELETED, Noop, Noops, doubled
from ..model.outcome import Event
from ..model.trial import Purpose, Trial, is_test
from .failure import unexpected_failures
from .knowledge import Experiment, Finding
from .limits import hasty_limits
from .minimize import halves
from .noop_check import noops_of

_FEW_RULES = 8  # so few of an entry can each have a process

Group = tuple[Sequence[str], tuple[str, ...]]  # rules to delete together, and the tests to run without them


def is_deletable(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant switches off a rewrite rule that is written as an item of a table, and so can be deleted."""
    rule = known.suite.catalog.pass_named.get(mutant)
    return rule is not None and rule.item is not None


def is_deleted(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant's trials really delete its rule from the table, in place of making it answer "no match"."""
    return any(noop.shape == DELETED for noop in noops_of(mutant, known).values())


def is_in_doubt(mutant: str, known: Knowledge) -> bool:
    """Whether a rule's catches must still be checked by deleting it from its table.

    The search only makes it decline, that is, answer "no match", and nothing has yet shown that to be as good.
    """
    return any(DELETED in noop.rivals for noop in noops_of(mutant, known).values())


def deleting(mutants: Iterable[str], known: Knowledge) -> Noops:
    """The no-ops for a trial in which these rules' items are deleted."""
    rules = map(known.suite.catalog.pass_of, mutants)
    return {(rule.name, rule.sites[0].name): Noop(DELETED) for rule in rules}


def against_deletion(mutant: str, control: Control, catchers: Sequence[str], known: Knowledge) -> Experiment[Finding]:
    """Checks tests that failed while a rule answered "no match", by running them with the rule really deleted.

    The catchers that then pass are struck out. If there are any, all later trials delete the rule.
    """
    trial = Trial(Purpose.NOOP, control.tests, frozenset([mutant]), noops=deleting([mutant], known))
    passing: frozenset[str] = frozenset()
    while True:  # a test may end its process only now, before a catcher has had its turn
        run = yield trial
        passing = passing.union(filter(run.passes, catchers))
        if run.rest == trial.tests or set(run.rest).isdisjoint(catchers):
            break
        trial = replace(trial, tests=run.rest)
    to_delete = frozenset([pass_of(mutant)] if passing else [])
    return Finding(to_delete=to_delete, disproved=passing, cross_checked=frozenset(catchers) - passing)


# For a large table, one trial takes the place of a process for each rule. Before each item stands a decoy, which has
# the same pattern and declines. Where the matcher then still comes to the rule, it has treated the decoy as if that
# were not there, and it would treat the rule so too.


def many_rules(mutants: Iterable[str], known: Knowledge) -> list[list[str]]:
    """The rules to check in bulk with `rules_passed_over`, grouped by `[[passes]]` entry.

    Tests call them, their catches would each need a real deletion, and they are too many for a new process each.
    """
    entries: dict[PassSpec, list[str]] = defaultdict(list)
    for name in dict.fromkeys(map(pass_of, mutants)):
        if is_in_doubt(name, known) and _is_called(name, known):
            entries[known.suite.catalog.pass_named[name].spec].append(name)
    return [rules for rules in entries.values() if len(rules) > _FEW_RULES]


def rules_passed_over(rules: Sequence[str], known: Knowledge) -> Experiment[set[str]]:
    """Finds the rules for which answering "no match" is as good as being deleted, in one trial for all of them.

    Before each rule the table gets a decoy, a copy that never matches. A rule is cleared if the matcher goes on to it
    from its decoy in every test that tries that, and at no harm to the test.
    """
    noops = {key: Noop(doubled(noop.shape)) for rule in rules for key, noop in noops_of(rule, known).items()}
    tests = known.baseline.in_order({test for rule in rules for test in _telling_tests(rule, known)})
    run = yield Trial(Purpose.NOOP, tests, frozenset(rules), watch=True, fresh=True, noops=noops)
    if run.rest:
        return set()
    tried: set[str] = set()
    stopped_at: set[str] = set()
    for test in run.tests:
        outcome = run.outcomes[test]
        is_harmed = known.is_usable(test) and not run.passes(test)
        decoys = {name for name in outcome.events if outcome.saw(name, Event.SWITCHED)}
        tried |= decoys
        stopped_at |= {name for name in decoys if is_harmed or not outcome.saw(name, Event.REACHED)}
    return tried - stopped_at


def _is_called(rule: str, known: Knowledge) -> bool:
    return bool(known.baseline.tests_where(rule, Event.REACHED))


def _telling_tests(rule: str, known: Knowledge) -> list[str]:
    """The tests that can show whether the matcher goes on after this rule answers "no match".

    They are all that call it, since each may use another matcher, but for those that end their process.
    """
    baseline = known.baseline
    return [test for test in baseline.tests_where(rule, Event.REACHED) if not baseline.outcomes[test].ended_process]


def trusting_declines(baseline: Baseline, rules: Collection[str]) -> Baseline:
    """The baseline, changed so that a catch of these rules is believed without a check by really deleting the rule."""
    trusted = {key: replace(noop, rivals=()) for key, noop in baseline.noops.items() if key[0] in rules}
    return baseline.with_noops(trusted)


# A rule that no test catches while it declines, or that no test calls, may still be missed once it is gone.


def deletion_groups(uncaught: Iterable[str], known: Knowledge) -> list[Group]:
    """The uncaught rules to delete together, each group with its tests.

    A rule that may hide another from the matcher is also deleted alone, since the one behind it must be there. That
    goes for one whose trials delete it by now too, as its earlier ones only made it decline.
    """
    rules = [name for name in uncaught if is_deletable(name, known)]
    if not rules:
        return []
    groups: list[Group] = [(rules, known.baseline.runnable)]
    if len(rules) == 1:
        return groups
    for rule in rules:
        callers = tuple(known.usable_tests_where(rule, Event.REACHED))
        if callers and is_in_doubt(rule, known):
            groups.append(([rule], callers))
    return groups


def narrow_deletion(rules: Sequence[str], tests: tuple[str, ...], known: Knowledge) -> Experiment[list[Group]]:
    """One step of finding the uncaught rules whose deletion fails one of the tests. It gives the groups to try next.

    There are none if the tests pass without all these rules. A single rule that fails one is given back as it is.
    """
    failures = yield from _failures(Trial(Purpose.NOOP, tests, frozenset(rules), noops=deleting(rules, known)), known)
    if not failures:
        return []
    if len(rules) == 1:
        return [(rules, tests)]
    tests = _up_to_last(tests, failures)
    # Rules that cover for each other also fail tests when they only decline, and the search has dealt with that.
    by_covers: set[str] = set()
    if searched := frozenset(rule for rule in rules if _is_called(rule, known) or not is_deleted(rule, known)):
        by_covers = yield from _failures(Trial(Purpose.NOOP, tests, searched), known)
    parts: Sequence[Sequence[str]] = halves(rules)
    if failures <= by_covers:
        parts = yield from _apart_from_backups(rules, tuple(test for test in tests if test in failures), known)
    return [(part, tests) for part in parts]


def _apart_from_backups(
    rules: Sequence[str], failed: tuple[str, ...], known: Knowledge
) -> Experiment[list[Sequence[str]]]:
    """Divides rules into a few parts to delete next, such that no part holds a rule and all that can do its work.

    The `failed` tests fail when all the rules decline (answer "no match"), since some do each other's work. Such a test
    may also look a rule up in the table, which shows only in a part that it otherwise survives. Each deletion takes a
    new process, so the parts are found by making the rules decline, which a fork can do.
    """
    firing = [rule for rule in rules if not set(failed).isdisjoint(known.baseline.tests_where(rule, Event.FIRED))]
    if not firing:
        return list(halves(rules))
    parts: list[Sequence[str]] = [[rule for rule in rules if rule not in firing]]
    while firing:
        part = yield from _most_that_can_decline([], firing, failed, known)
        if not part or len(part) == len(rules):  # the failures depend on earlier tests, so these trials tell nothing
            parts += halves(firing)
            break
        parts.append(part)
        firing = [rule for rule in firing if rule not in part]
    return [part for part in parts if part]


def _most_that_can_decline(
    taken: list[str], offered: Sequence[str], tests: tuple[str, ...], known: Knowledge
) -> Experiment[list[str]]:
    """Adds to the `taken` rules as many of those `offered` as can be off with them while all the tests still pass.

    It offers all at once, and each half in turn if that fails.
    """
    declining = frozenset([*taken, *offered])
    run = yield Trial(Purpose.NOOP, tests, declining, stop_at_failure=True, limits=hasty_limits(tests, known))
    if not unexpected_failures(run, known):
        return [*taken, *offered]
    if len(offered) > 1:
        for half in halves(offered):
            taken = yield from _most_that_can_decline(taken, half, tests, known)
    return taken


def _failures(trial: Trial, known: Knowledge) -> Experiment[set[str]]:
    """The tests and files that fail in the trial. It goes on in another process after a test that ends one."""
    failures = set()
    while True:
        run = yield trial
        failures |= {outcome.test for outcome in unexpected_failures(run, known) if outcome.failed}
        if run.rest in ((), trial.tests):
            return failures
        trial = replace(trial, tests=run.rest)


def _up_to_last(tests: tuple[str, ...], failures: Collection[str]) -> tuple[str, ...]:
    """The tests as far as the last that failed. If a file failed, it is all of them, as any may not have run."""
    positions = [index for index, test in enumerate(tests) if test in failures]
    if not positions or not all(map(is_test, failures)):
        return tests
    return tests[: positions[-1] + 1]
