"""What a result must warn of: things that limit its verdicts, or that look like a mistake in the configuration."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from ..model.baseline import Baseline
from ..model.enums import How, pass_of
from ..model.knowledge import Evidence, Knowledge
from ..model.notes import Remark
from ..model.outcome import Event
from ..model.reason import Caveat, Reason
from ..model.trial import WatchLevel
from ..ways import watches_of, way_of
from .noop_check import is_guess
from .unlisted import names_passed_over

_OF_WATCH_LEVEL = {
    WatchLevel.STRUCTURE: Caveat.IRS_NOT_PRINTED,
    WatchLevel.CALLS: Caveat.IRS_NOT_LOOKED_AT,
    WatchLevel.UNTUNED: Caveat.NOT_TUNED,
}


def caveats(passes: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge) -> Iterator[Reason]:
    """The warnings for a result with these passes."""
    for module, cause in known.suite.catalog.unfound:
        yield Reason(Caveat.MODULE_NOT_SEARCHED, names=(module,), detail=cause)
    for warning in known.baseline.warnings:
        yield Reason(Caveat.OF_COMPILER, detail=warning)
    yield from names_passed_over(known)
    yield from _unseen_firings(passes, known.baseline)
    if uncompared := _passes_not_compared(evidence):
        yield Reason(Caveat.IRS_NOT_COMPARED, names=uncompared)
    yield from _unnoticed_errors(passes, evidence, known)
    if guessed := tuple(name for name in passes if is_guess(name, known)):
        yield Reason(Caveat.NOOP_GUESSED, names=guessed)
    yield from _suspect_switches(passes, evidence, known)
    yield from _of_the_suite(known)


def _unseen_firings(passes: Collection[str], baseline: Baseline) -> Iterator[Reason]:
    """One warning for each cause that kept the probes from seeing whether some passes fire."""
    passes_with_cause: dict[str, list[str]] = defaultdict(list)
    for name, cause in sorted(_remarks(baseline, Event.BLIND).items()):
        if name in passes and not baseline.tests_where(name, Event.FIRED):
            passes_with_cause[cause].append(name)
    for cause, names in passes_with_cause.items():
        yield Reason(Caveat.FIRING_UNSEEN, names=tuple(names), detail=cause)


def _passes_not_compared(evidence: Mapping[str, Evidence]) -> tuple[str, ...]:
    """The passes with an uncaught mutant inside them of which it is not known whether it changes the IR."""
    passes = set()
    for name, found in evidence.items():
        if found.comparison and found.comparison.obstacle and not found.catches:
            passes.add(pass_of(name))
    return tuple(sorted(passes))


def _unnoticed_errors(passes: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge) -> Iterator[Reason]:
    """A warning for each pass that is not seen to fire, but raises in a green test.

    It may be broken, and its error caught. Where its firing could not be seen, the warning makes no claim about that.
    """
    for name, error in _remarks(known.baseline, Event.RAISED).items():
        if name not in passes or known.baseline.tests_where(name, Event.FIRED):
            continue
        raising = known.usable_tests_where(name, Event.RAISED)
        is_error_expected = not evidence[name].catches.keys().isdisjoint(raising)  # as by `pytest.raises`
        may_have_fired = bool(known.baseline.tests_where(name, Event.BLIND))
        has_shown_its_work = may_have_fired and bool(evidence[name].catches)
        if raising and not is_error_expected and not has_shown_its_work:
            caveat = Caveat.RAISES_WITH_FIRING_UNSEEN if may_have_fired else Caveat.RAISES_UNNOTICED
            yield Reason(caveat, raising[0], (name,), error)


def _remarks(baseline: Baseline, about: Event) -> dict[str, str]:
    """What the probes last said in words about this event, such as the error that a pass raised, by the pass's name."""
    return {note.pass_name: note.text for note in baseline.notes if isinstance(note, Remark) and note.about is about}


def _suspect_switches(passes: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge) -> Iterator[Reason]:
    """Signs that the switch of passes which nothing watches does not reach the compiler, or is refused by it."""
    judged = [pass_ for pass_ in known.suite.catalog.passes if pass_.name in passes]
    unwatched = [pass_ for pass_ in judged if not way_of(pass_).watch.sees_calls]
    if len(unwatched) > 1 and not any(evidence[pass_.name].catches for pass_ in unwatched):
        yield Reason(Caveat.NO_NAMED_PASS_CAUGHT)
    for pass_ in unwatched:
        hows = {catch.how for catch in evidence[pass_.name].catches.values()}
        if pass_.is_unchecked and hows and How.ASSERTION not in hows:
            yield Reason(Caveat.NAME_ONLY_BREAKS_TESTS, names=(pass_.name,))


def _of_the_suite(known: Knowledge) -> Iterator[Reason]:
    """The warnings that are about the tests, and about no pass."""
    baseline = known.baseline
    for watch in watches_of(known.suite.catalog):
        if caveat := watch.caveat(known):
            yield caveat
    if baseline.watch_level in _OF_WATCH_LEVEL:
        yield Reason(_OF_WATCH_LEVEL[baseline.watch_level])
    if baseline.disturbed:
        yield Reason(Caveat.PASS_ONLY_WITHOUT_PASSCOV, names=tuple(sorted(baseline.disturbed)))
    if known.has_met_collision:
        yield Reason(Caveat.TESTS_COLLIDED)
