"""Holds a no-op against the tests: off must be the same as having nothing to do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..model.catalog import Inherited, Pass
from ..model.enums import How, kind_of
from ..model.knowledge import Catch, Control, Knowledge
from ..model.noop import DELETED, INHERITED, OTHER, Basis, Noop, Noops, Shape, after_work, family, without_measures
from ..model.outcome import Event
from ..model.reason import Doubt, Reason
from ..model.site import Site
from ..model.trial import Purpose, Trial, TrialRun
from ..ways import way_of
from .knowledge import Experiment, Finding

_SAMPLE_SECONDS = 2.0
_SAMPLE_TESTS = 20

Key = tuple[str, str]  # the name of a pass, and of one of its functions


def noops_of(mutant: str, known: Knowledge) -> dict[Key, Noop]:
    """The no-ops that the mutant makes its pass return, for those of its functions that some test calls."""
    kind = kind_of(mutant)
    if kind and kind.is_inside_pass:
        return {}
    pass_ = known.suite.catalog.pass_of(mutant)
    noops = {}
    for site in pass_.sites:
        noop = known.baseline.noops.get((pass_.name, site.name))
        if noop and noop.usual:
            noops[pass_.name, site.name] = noop
    return noops


def learnt_noops(pass_: Pass, known: Knowledge) -> dict[Site, Noop]:
    """The no-ops that passcov has chosen for the pass's functions, as against those that it was told."""
    if pass_.spec.noop != "auto" or not way_of(pass_).switch.returns_noop:
        return {}
    noops = noops_of(pass_.name, known)
    learnt = {}
    for site in pass_.sites:
        noop = noops.get((pass_.name, site.name))
        if noop and noop.shape != DELETED and not site.declines_by_super:
            learnt[site] = noop
    return learnt


def is_guess(mutant: str, known: Knowledge) -> bool:
    """Whether a no-op of the mutant had to be guessed, since no test shows what the pass returns when it is idle."""
    return any(noop.basis in (Basis.GUESS, Basis.MAY_BE_LOWERING) for noop in noops_of(mutant, known).values())


def may_fail_by_guess(mutant: str, how: How | None, known: Knowledge) -> bool:
    """Whether a test that fails in this way may do so by a guessed no-op, and not for want of the pass.

    A test's own assertion is not doubted where only flags and counts are guessed. But a guess that may lose or misplace
    code breaks the program, and any test that runs that would notice.
    """
    if not is_guess(mutant, known):
        return False
    if how is not How.ASSERTION:
        return True
    if known.suite.catalog.pass_of(mutant).spec.fires == "matched":  # so an empty result is known to mean "no match"
        return False
    guesses = [noop for noop in noops_of(mutant, known).values() if noop.basis is Basis.GUESS]
    return any(noop.may_break_code for noop in guesses)


def needs_siblings(mutant: str, known: Knowledge) -> bool:
    """Whether the baseline must also watch the other passes of the mutant's `[[passes]]` entry.

    They usually share a convention, so what they return when idle can settle a no-op that is in doubt.
    """
    baseline, pass_ = known.baseline, known.suite.catalog.pass_of(mutant)
    if way_of(pass_).switch.declines or any(noop.builds for noop in noops_of(mutant, known).values()):
        return False
    may_decline_either_way = any({"none", "false"} <= site.returns for site in pass_.sites)
    is_undecided = may_decline_either_way and not baseline.tests_where(pass_.name, Event.IDLE)
    if not is_undecided and not is_guess(mutant, known):
        return False
    return any(baseline.tests_where(name, Event.REACHED) for name in siblings_of(pass_, known))


def siblings_of(pass_: Pass, known: Knowledge) -> list[str]:
    """The other passes of its `[[passes]]` entry, which usually have the same convention."""
    return [other.name for other in known.suite.catalog.passes if other is not pass_ and other.spec == pass_.spec]


# Choosing among the candidates, before the search


def unsettled(mutants: Iterable[str], known: Knowledge) -> list[Key]:
    """The no-ops of these mutants that only an experiment can choose, or bear out. Rules are left to `tables`."""
    noops: dict[Key, Noop] = {}
    for mutant in mutants:
        if not way_of(known.suite.catalog.pass_of(mutant)).switch.declines:
            noops.update(noops_of(mutant, known))
    return [key for key, noop in noops.items() if _needs_trying(noop)]


def _needs_trying(noop: Noop) -> bool:
    """Whether a no-op is unchecked, or has other candidates. A lowering's rivals have been tried."""
    return noop.basis is not Basis.LOWERING and bool(noop.basis is Basis.UNCHECKED or noop.rivals or noop.fallbacks)


@dataclass(frozen=True)
class _Harm:
    """What a candidate for a no-op does to a sample of the tests."""

    failed_idle: list[str]  # they leave the pass idle, so the right no-op fails none of them
    broken_active: list[str]  # the pass works in them, and they fail by more than an assertion

    @property
    def amount(self) -> tuple[int, int]:
        """A key that sorts from the least harm."""
        return len(self.failed_idle), len(self.broken_active)


def settle(key: Key, known: Knowledge) -> Experiment[Noop]:
    """Chooses one function's no-op by trying each candidate on a sample of the tests.

    The best fails no test in which the pass is idle, and breaks the fewest of the others. Likely candidates that do as
    well stay as its rivals.
    """
    noop, name = known.baseline.noops[key], key[0]
    if noop.basis is Basis.MAY_BE_LOWERING:
        return (yield from _settle_lowering(key, known))
    all_idle, all_active = idle_and_active(name, known)
    idle, active = _sample(all_idle, known), _sample(all_active, known)
    tests = known.baseline.in_order(idle + active)
    likely = _likely_shapes(key, noop, known)
    harms: dict[Shape, _Harm] = {}
    for shape in dict.fromkeys(likely + noop.fallbacks):
        if shape not in likely and _Harm([], []) in harms.values():
            break
        run = yield Trial(Purpose.NOOP, tests, frozenset([name]), noops={key: replace(noop, shape=shape)})
        harms[shape] = _harm_in(run, idle, active)
    least = min(harms.values(), key=lambda harm: harm.amount)
    best, *as_good = (shape for shape, harm in harms.items() if harm.amount == least.amount)
    if best == INHERITED:
        return Noop(INHERITED, usual=noop.usual)
    noop = replace(noop, shape=best, rivals=tuple(shape for shape in as_good if shape in likely), fallbacks=())
    if noop.basis is not Basis.UNCHECKED:
        return noop
    if least.failed_idle:
        control = yield Control(tests).trial()
        if refuting := list(filter(control.passes, least.failed_idle)):
            return replace(noop, basis=Basis.REFUTED, refuted_by=refuting[0])
    is_borne_out = len(idle) > len(least.failed_idle)
    if is_borne_out:
        return replace(noop, basis=Basis.IDLE_CALLS)
    return replace(noop, basis=Basis.GUESS, differs_from_idle=True)


def _settle_lowering(key: Key, known: Knowledge) -> Experiment[Noop]:
    """Finds whether a function that builds something from its IR has a no-op after all, as an analysis has.

    It has if all its tests pass with an empty result. Otherwise it is a lowering, and the empty results stay as rivals,
    so that the proof is a test which fails with any of them. One that builds an IR which no test needs in any form is
    a lowering too.
    """
    noop = known.baseline.noops[key]
    lowering = replace(noop, basis=Basis.LOWERING)
    for shape in noop.rivals:
        emptied = _with_empty_result(noop, shape)
        if (yield from _all_tests_pass(key, emptied, known)):
            is_unused_ir = noop.builds_ir and (yield from _all_tests_pass(key, lowering, known))
            return lowering if is_unused_ir else emptied
    return lowering


def _all_tests_pass(key: Key, noop: Noop, known: Knowledge) -> Experiment[bool]:
    """Whether every test that calls a function passes when it is off and returns this. The cheapest run first."""
    name = key[0]
    called = known.usable_tests_where(name, Event.REACHED)
    cheapest = _sample(called, known)
    for batch in filter(None, (cheapest, set(called).difference(cheapest))):
        tests = known.baseline.in_order(batch)
        run = yield Trial(Purpose.NOOP, tests, frozenset([name]), noops={key: noop}, stop_at_failure=True)
        if not all(map(run.passes, tests)):
            return False
    return True


def _with_empty_result(noop: Noop, shape: Shape) -> Noop:
    """The no-op of a function that seemed to be a lowering, if this empty result will do for it.

    A record is then taken for the report of a pass that did nothing. A text, a list or a plan is work that no test
    looks at.
    """
    if shape[0] == "parts" and not noop.builds_ir:
        return Noop(shape, Basis.IDLE_CALLS, usual=noop.usual)
    return Noop(shape, Basis.GUESS, usual=noop.usual, builds=noop.builds)


def _likely_shapes(key: Key, noop: Noop, known: Knowledge) -> tuple[Shape, ...]:
    """The possible no-ops of a function that are tried in any case. Of two that do equally well, the earlier wins.

    Calling the overridden method is no guess, so it comes before one, unless that method can only raise.
    """
    likely = (noop.shape, *noop.rivals)
    if noop.basis is Basis.GUESS and INHERITED in noop.fallbacks and not _inherited_raises(key, known):
        return (INHERITED, *likely)
    return likely


def _inherited_raises(key: Key, known: Knowledge) -> bool:
    """Whether the method that this one overrides does nothing but raise."""
    name, method = key
    overrides = known.suite.catalog.pass_named[name].overrides
    return any(override.method == method and override.inherited is Inherited.RAISES for override in overrides)


def _harm_in(run: TrialRun, idle: Sequence[str], active: Sequence[str]) -> _Harm:
    """Finds the tests that a possible no-op broke in this run, among those where the pass is `idle` or `active`.

    An active test may rightly fail by an assertion, as the pass's work is missing.
    """
    failed_idle = [test for test in idle if not run.passes(test) and test not in run.rest]
    broken_active = []
    for test in active:
        outcome = run.outcome_of(test)
        fails_by_assertion = outcome is not None and outcome.how is How.ASSERTION
        if not run.passes(test) and not fails_by_assertion:
            broken_active.append(test)
    return _Harm(failed_idle, broken_active)


def idle_and_active(name: str, known: Knowledge) -> tuple[list[str], list[str]]:
    """Divides the usable tests that call the pass into those in which it surely does nothing, and the rest."""
    called = known.usable_tests_where(name, Event.REACHED)
    idle = set(known.baseline.tests_where(name, Event.IDLE))
    idle -= set(known.baseline.tests_where(name, Event.FIRED | Event.BLIND | Event.RAISED))
    return [test for test in called if test in idle], [test for test in called if test not in idle]


def _sample(tests: Sequence[str], known: Knowledge) -> list[str]:
    """The cheapest of the tests, as many as are quick to run, and at least one."""
    sample = sorted(tests, key=known.baseline.cost_of)[:_SAMPLE_TESTS]
    while len(sample) > 1 and known.baseline.cost(sample) >= _SAMPLE_SECONDS:
        sample.pop()
    return sample


# Holding a catch against the no-ops that did as well


def rival_noops(mutant: str, known: Knowledge) -> list[Noops]:
    """The other no-ops that are as likely as the mutant's own, each as a trial takes it. A catch must hold with all."""
    return [{key: replace(noop, shape=rival)} for key, noop in noops_of(mutant, known).items() for rival in noop.rivals]


def against_rivals(mutant: str, control: Control, catchers: Sequence[str], known: Knowledge) -> Experiment[Finding]:
    """Finds the catches that are spurious, because the test passes with a no-op that is just as likely.

    Such a test fails by the value, and not for want of the pass.
    """
    passing: set[str] = set()
    for noops in rival_noops(mutant, known):
        run = yield Trial(Purpose.NOOP, control.tests, frozenset([mutant]), fresh=control.fresh, noops=noops)
        passing.update(filter(run.passes, catchers))
    spurious = {test: Reason(Doubt.NOOP_AMBIGUOUS, test) for test in passing}
    return Finding(spurious=spurious, cross_checked=frozenset(catchers))


# Holding a catch against a no-op that is a guess


def can_check_guess(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant's no-op is a guess of which an experiment can tell whether it is what a test fails by.

    That takes a guess at something beside the IR, such as a flag or a count. Where the IR itself may be the wrong thing
    to return, there is nothing to try.
    """
    pass_ = known.suite.catalog.pass_of(mutant)
    if not is_guess(mutant, known) or way_of(pass_).switch.declines:
        return False
    if any(site.is_lazy or site.name == "<lambda>" for site in pass_.sites):
        return False
    noops = noops_of(mutant, known).values()
    if any(noop.shape in (INHERITED, DELETED, OTHER) for noop in noops):  # it stands for no value
        return False
    guesses = [noop for noop in noops if noop.basis in (Basis.GUESS, Basis.MAY_BE_LOWERING)]
    if any(noop.builds or noop.replaces or noop.may_misplace for noop in guesses):  # its work is in its result
        return False
    return not any(family(noop.shape) in ("input", "parameter") for noop in guesses)


def against_guess(mutant: str, control: Control, catches: Sequence[Catch], known: Knowledge) -> Experiment[Finding]:
    """Finds the catches that are spurious, because the test may fail by a guessed no-op or by one of its rivals.

    The pass does its work, and returns the guessed flags and counts with the new IR. A test that passes then can do
    with those, and so fails without the pass for want of its work.
    """
    finding = yield from against_rivals(mutant, control, [catch.test for catch in catches], known)
    standing = [catch for catch in catches if catch.test not in finding.spurious]
    doubted = [catch for catch in standing if may_fail_by_guess(mutant, catch.how, known)]
    if not doubted:
        return finding
    failing = []
    for noops in _guesses_after_work(noops_of(mutant, known)):
        run = yield Trial(Purpose.NOOP, control.tests, frozenset([mutant]), fresh=control.fresh, noops=noops)
        failing += [catch for catch in doubted if not run.passes(catch.test)]
    guessed = {catch.test: Reason(Doubt.NOOP_GUESSED, catch.test, how=catch.how) for catch in failing}
    return replace(finding, spurious={**finding.spurious, **guessed})


def _guesses_after_work(noops: Noops) -> list[Noops]:
    """For each trial, how a pass's functions do their work and then return their no-ops around the new IR.

    A number in a no-op may be a size that happens to suit the new IR, and not the old. So it is also tried as 0.
    """
    as_they_are = {key: replace(noop, shape=after_work(noop.shape)) for key, noop in noops.items()}
    with_zeros = {key: replace(noop, shape=after_work(without_measures(noop.shape))) for key, noop in noops.items()}
    return [as_they_are] if with_zeros == as_they_are else [as_they_are, with_zeros]
