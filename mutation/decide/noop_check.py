"""Holds a no-op against the tests: off must be the same as having nothing to do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..model.catalog import Inherited
from ..model.enums import How, kind_of
from ..model.gate import Proof
from ..model.noop import INHERITED, Basis, Noop, Noops, Shape
from ..model.trial import Event, Purpose, Returned, Trial, TrialRun
from .knowledge import Control, Experiment, Finding, Knowledge
from .noop import learn_noops

_SAMPLE_SECONDS = 2.0
_SAMPLE_TESTS = 20

Key = tuple[str, str]


def noops_of(mutant: str, known: Knowledge) -> dict[Key, Noop]:
    """Of the functions that the mutant switches off, and that some test calls."""
    kind, pass_ = kind_of(mutant), known.suite.catalog.pass_of(mutant)
    keys = [] if kind and kind.is_inside_pass else [(pass_.name, site.name) for site in pass_.sites]
    return {key: noop for key in keys if (noop := known.baseline.noops.get(key)) and noop.usual}


def is_guess(mutant: str, known: Knowledge) -> bool:
    return any(noop.basis is Basis.GUESS for noop in noops_of(mutant, known).values())


def needs_siblings(mutant: str, known: Knowledge) -> bool:
    """Whether what the other passes of its entry return when idle might change its no-op."""
    catalog, pass_ = known.suite.catalog, known.suite.catalog.pass_of(mutant)
    has_two_ways = any({"none", "false"} <= site.returns for site in pass_.sites)
    is_open = is_guess(mutant, known) or (has_two_ways and not known.baseline.tests_where(pass_.name, Event.IDLE))
    siblings = (other.name for other in catalog.passes if other is not pass_ and other.spec == pass_.spec)
    return is_open and not pass_.is_rule and any(known.baseline.tests_where(name, Event.REACHED) for name in siblings)


def rival_noops(mutant: str, known: Knowledge) -> list[Noops]:
    noops = noops_of(mutant, known).items()
    return [{key: replace(noop, shape=rival)} for key, noop in noops for rival in noop.rivals]


def unsettled(mutants: Iterable[str], known: Knowledge) -> list[Key]:
    """The no-ops that only an experiment can choose, or bear out."""
    own_code = (mutant for mutant in mutants if not known.suite.catalog.pass_of(mutant).is_rule)
    noops = {key: noop for mutant in own_code for key, noop in noops_of(mutant, known).items()}
    return [key for key, noop in noops.items() if noop.basis is Basis.UNCHECKED or noop.rivals or noop.fallbacks]


def settle(key: Key, known: Knowledge) -> Experiment[Noop]:
    """Tries each candidate. The best fails no test in which the pass is idle, and breaks the fewest of the others."""
    noop, name = known.baseline.noops[key], key[0]
    idle, active = (_sample(tests, known) for tests in _idle_and_active(name, known))
    tests = known.baseline.in_order([*idle, *active])
    likely = noop.shape, *noop.rivals
    # Deleting an override is no guess, so it wins a tie with one, unless the inherited method can only raise.
    if noop.basis is Basis.GUESS and INHERITED in noop.fallbacks and not _inherited_raises(key, known):
        likely = INHERITED, *likely
    harm: dict[Shape, tuple[list[str], list[str]]] = {}
    for shape in dict.fromkeys([*likely, *noop.fallbacks]):
        if shape not in likely and ([], []) in harm.values():
            break
        run = yield Trial(Purpose.NOOP, tests, frozenset([name]), noops={key: replace(noop, shape=shape)})
        broken = [test for test in active if not run.passes(test) and _how(run, test) is not How.ASSERTION]
        harm[shape] = [test for test in idle if not run.passes(test) and test not in run.rest], broken
    least = min(harm.values(), key=_amount)
    best, *others = (shape for shape in harm if _amount(harm[shape]) == _amount(least))
    if best == INHERITED:
        return Noop(INHERITED, usual=noop.usual)
    noop = replace(noop, shape=best, rivals=tuple(shape for shape in others if shape in likely), fallbacks=())
    if noop.basis is not Basis.UNCHECKED:
        return noop
    control = (yield Control(tests).trial()) if least[0] else None
    if refuted_by := next((test for test in least[0] if control and control.passes(test)), None):
        return replace(noop, basis=Basis.REFUTED, refuted_by=refuted_by)
    return replace(noop, basis=Basis.IDLE_CALLS if len(idle) > len(least[0]) else Basis.GUESS)


def _inherited_raises(key: Key, known: Knowledge) -> bool:
    name, method = key
    overrides = known.suite.catalog.pass_named[name].overrides
    return any(override.method == method and override.inherited is Inherited.RAISES for override in overrides)


def against_rivals(mutant: str, control: Control, catchers: Sequence[str], known: Knowledge) -> Experiment[Finding]:
    """A test that passes with a no-op that is just as likely fails by the value, and not for want of the pass."""
    passing: set[str] = set()
    for noops in rival_noops(mutant, known):
        run = yield Trial(Purpose.NOOP, control.tests, frozenset([mutant]), fresh=control.fresh, noops=noops)
        passing.update(filter(run.passes, catchers))
    reason = "fails with one likely no-op and passes with another; set `noop`"
    return Finding(spurious=dict.fromkeys(passing, reason), cross_checked=frozenset(catchers))


def idle_tests_for(proofs: Mapping[str, Proof], known: Knowledge) -> dict[str, str]:
    """For each proof whose own tests would lead the gate to another no-op: a test that shows it this one."""
    catalog, baseline = known.suite.catalog, known.baseline
    without = learn_noops(catalog, (note for note in baseline.notes if isinstance(note, Returned) and not note.idle))
    tests = {}
    for mutant, proof in proofs.items():
        pass_ = catalog.pass_of(mutant)
        is_enough = all(
            (other := without[key]).shape == noop.shape
            and not other.rivals
            and (other.basis is Basis.CERTAIN or proof.how is How.ASSERTION)
            for key, noop in noops_of(mutant, known).items()
        )
        if not (is_enough or pass_.is_rule) and set(proof.tests).isdisjoint(
            baseline.tests_where(pass_.name, Event.IDLE)
        ):
            siblings = (other.name for other in catalog.passes if other.spec == pass_.spec)
            if test := next(filter(None, (_showing_noop(name, known) for name in (pass_.name, *siblings))), None):
                tests[mutant] = test
    return tests


def _showing_noop(name: str, known: Knowledge) -> str | None:
    showing = list(filter(known.is_usable, known.baseline.tests_where(name, Event.IDLE)))
    only_idle = set(_idle_and_active(name, known)[0]).intersection(showing)
    return min(only_idle or showing, key=lambda test: (known.baseline.cost([test]), test), default=None)


def _idle_and_active(name: str, known: Knowledge) -> tuple[list[str], list[str]]:
    called = [test for test in known.baseline.tests_where(name, Event.REACHED) if known.is_usable(test)]
    idle = set(known.baseline.tests_where(name, Event.IDLE))
    idle -= set(known.baseline.tests_where(name, Event.FIRED | Event.BLIND | Event.RAISED))
    return [test for test in called if test in idle], [test for test in called if test not in idle]


def _sample(tests: Sequence[str], known: Knowledge) -> list[str]:
    """The cheapest, and at least one."""
    ordered = sorted(tests, key=lambda test: known.baseline.cost([test]))[:_SAMPLE_TESTS]
    return [
        test
        for count, test in enumerate(ordered, 1)
        if count == 1 or known.baseline.cost(ordered[:count]) < _SAMPLE_SECONDS
    ]


def _how(run: TrialRun, test: str) -> How | None:
    outcome = run.outcome_of(test)
    return outcome.how if outcome else None


def _amount(harm: tuple[list[str], list[str]]) -> tuple[int, int]:
    return len(harm[0]), len(harm[1])
