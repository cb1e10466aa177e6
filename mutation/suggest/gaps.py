"""What the project's own tests show of a pass that they do not wholly catch."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..discovery.source import source_of
from ..explain.case import Case, watched
from ..explain.firings import Firing, rewrites_in
from ..explain.shadows import Shadow
from ..model.catalog import Pass
from ..model.enums import Verdict
from ..model.outcome import Event
from ..model.result import MutantResult, PassResult

_SECONDS_OF_SAMPLING = 10.0
_MOST_TEXTS = 30


@dataclass(frozen=True)
class Target:
    """A mutant that makes a difference in some passing tests, none of which notices. A check can be added to those."""

    mutant: str
    pass_: Pass
    tests: tuple[str, ...]  # cheapest first
    source: str  # of the pass
    is_inside: bool = False  # it changes a piece of the pass's own code


@dataclass(frozen=True)
class Gap:
    """One pass, with its mutants that no test catches, if it has any."""

    pass_: Pass
    judged: PassResult
    open: tuple[MutantResult, ...]  # the mutants to catch, the one that matters most first
    targets: tuple[Target, ...]  # those of them that fire in a test which passes
    neighbour: Path | None  # the test file beside which a new one belongs
    texts: tuple[str, ...] = ()  # of the IRs on which it fires, smallest first
    firing: Firing | None = None
    shadow: Shadow | None = None
    inside: MutantResult | None = None  # the one mutant inside the pass that the user has asked about

    @property
    def subject(self) -> MutantResult:
        """The pass or the mutant that the user has asked about."""
        return self.inside or self.judged

    @property
    def mutants(self) -> tuple[MutantResult, ...]:
        """All the pass's mutants that were asked about, whether they are open or not."""
        return (self.inside,) if self.inside else (self.judged, *self.judged.mutants)


def gap_of(case: Case) -> Gap:
    """What `suggest` needs to write tests for a judged pass: its uncaught mutants, and the tests where they fire."""
    still_open = _open_mutants(case)
    source = _source(case.pass_)
    targets = []
    for mutant in still_open:
        if mutant.verdict is Verdict.MISSED and (tests := _tests_where_it_fires(case, mutant)):
            targets.append(Target(mutant.name, case.pass_, tuple(tests), source, mutant.kind.is_inside_pass))
    inside = case.subject if case.inside else None
    return Gap(case.pass_, case.judged, still_open, tuple(targets), _nearest_test_file(case), inside=inside)


def _open_mutants(case: Case) -> tuple[MutantResult, ...]:
    """The uncaught mutants of a pass that `suggest` should write a check for.

    Until the pass itself is caught, those that drop it from one place in a pipeline add nothing. Nor do those inside a
    pass that no test calls.
    """
    judged = case.judged
    mutants = [judged, *judged.mutants]
    if case.inside:
        mutants = [case.subject]
    elif judged.verdict is Verdict.NEVER_CALLED:
        mutants = [mutant for mutant in mutants if mutant.kind.removes_pass]
    elif judged.verdict is not Verdict.CAUGHT:
        mutants = [mutant for mutant in mutants if mutant.kind.removes_pass or mutant.kind.is_inside_pass]
    return tuple(mutant for mutant in mutants if mutant.verdict.is_gap)


def _tests_where_it_fires(case: Case, mutant: MutantResult) -> list[str]:
    """The passing tests in which the mutant fires, cheapest first. Where firing cannot be seen, all that reach it."""
    if mutant.kind.is_inside_pass:
        return _tests_where_ir_may_differ(case, mutant)
    return case.cheapest_first(mutant.called_in if mutant.fired_in is None else mutant.fired_in)


def _tests_where_ir_may_differ(case: Case, mutant: MutantResult) -> list[str]:
    """The passing tests in which a mutant inside the pass changes the IR, or may do so, cheapest first.

    A search that ended at the first difference has left the costlier tests uncompared.
    """
    acting = case.cheapest_first(case.trials.baseline.tests_where(mutant.name, Event.FIRED))
    if mutant.fired_in is None:
        return acting or case.cheapest_first(mutant.called_in)
    if not case.result.cut_short:
        return case.cheapest_first(mutant.fired_in)
    cost_of = case.trials.baseline.cost_of
    compared_up_to = max(map(cost_of, mutant.fired_in), default=0.0)
    uncompared = [test for test in acting if cost_of(test) >= compared_up_to]
    return case.cheapest_first({*mutant.fired_in, *uncompared})


def _nearest_test_file(case: Case) -> Path | None:
    """The test file beside which a new test of this pass belongs.

    It is that of the cheapest test in which the pass fires, or else of one that calls it, or else of any test.
    """
    suite = case.trials.suite
    tests = _tests_where_it_fires(case, case.judged) or case.cheapest_first(case.judged.called_in)
    nearest = next(iter(tests or suite.collection.tests), "")
    file = suite.collection.paths.get(suite.runner.file_of(nearest))
    return Path(file) if file else None


def _source(pass_: Pass) -> str:
    """The pass's source, whose words are preferred in an assertion. For a rule, its entry in its table comes first."""
    lines = [pass_.text or ""]
    for span in pass_.own_code:
        if source := source_of(span.file):
            lines += source.lines[span.first - 1 : span.last]
    return "\n".join(lines)


async def with_texts(gap: Gap, case: Case) -> Gap:
    """The gap with the texts of the smallest IRs on which its pass fires, as inputs for a new test.

    They are only gathered where `replay` is configured, the user's function that runs a pass on an IR's text.
    """
    if not (gap.open and case.pass_.spec.replay):
        return gap
    example = case.judged.example
    texts = {example.before} if example else set()
    chosen = case.affordable(case.judged.fired_in, _SECONDS_OF_SAMPLING)
    tests = case.trials.baseline.in_order(chosen)
    async for run in case.trials.run_to_end(watched(tests, capture=[case.pass_.name])):
        texts |= {call.before for call in rewrites_in(run, case.pass_.name)}
    smallest_first = sorted(texts, key=lambda text: (len(text), text))
    return replace(gap, texts=tuple(smallest_first[:_MOST_TEXTS]))
