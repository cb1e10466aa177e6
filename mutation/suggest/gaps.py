"""What the project's own tests show of a pass that they do not wholly catch."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..discovery.source import source_of
from ..explain.case import Case, watched
from ..explain.firings import Firing, rewrites_in
from ..explain.shadows import Shadow
from ..model.catalog import Pass
from ..model.enums import Kind, Verdict
from ..model.result import MutantResult, PassResult
from .patch.edited_suite import Target

_SECONDS_OF_SAMPLING = 10.0
_MOST_TEXTS = 30


@dataclass(frozen=True)
class Gap:
    pass_: Pass
    judged: PassResult
    open: tuple[MutantResult, ...]  # the mutants to catch, the one that matters most first
    targets: tuple[Target, ...]  # those of them that fire in a test which passes
    neighbour: Path | None  # the test file beside which a new one belongs
    texts: tuple[str, ...] = ()  # on which it fires, smallest first
    firing: Firing | None = None
    shadow: Shadow | None = None

    @property
    def can_generate(self) -> bool:
        spec = self.pass_.spec
        is_about_whole_pass = any(mutant.kind in (Kind.OFF, Kind.UNWIRED) for mutant in self.open)
        return is_about_whole_pass and bool(spec.search or (spec.replay and self.texts))


def gap_of(case: Case) -> Gap:
    """Where the pass itself is not caught, its guards and its places add nothing."""
    judged, suite = case.judged, case.trials.suite
    others = (m for m in judged.mutants if judged.verdict is Verdict.CAUGHT or m.kind is Kind.UNWIRED)
    still_open = tuple(mutant for mutant in (judged, *others) if mutant.verdict.is_gap)
    targets = (
        Target(mutant.name, case.pass_, tuple(tests), _source(case.pass_))
        for mutant in still_open
        if mutant.verdict is Verdict.MISSED and (tests := _firing_in(case, mutant))
    )
    nearest = (*_firing_in(case, judged), *case.cheapest_first(judged.called_in), *suite.collection.tests, "")[0]
    neighbour = suite.collection.paths.get(suite.runner.file_of(nearest))
    return Gap(case.pass_, judged, still_open, tuple(targets), Path(neighbour) if neighbour else None)


def _firing_in(case: Case, mutant: MutantResult) -> list[str]:
    return case.cheapest_first(mutant.called_in if mutant.fired_in is None else mutant.fired_in)


def _source(pass_: Pass) -> str:
    spans = ((source_of(span.file), span) for span in pass_.own_code)
    lines = (line for source, span in spans if source for line in source.lines[span.first - 1 : span.last])
    return "\n".join([pass_.text or "", *lines])


async def with_texts(gap: Gap, case: Case) -> Gap:
    """For `replay`."""
    if not (gap.open and case.pass_.spec.replay):
        return gap
    example = case.judged.example
    texts = {example.before} if example else set()
    chosen = case.affordable(case.judged.fired_in, _SECONDS_OF_SAMPLING)
    tests = case.trials.baseline.in_order(chosen)
    async for run in case.trials.run_to_end(watched(tests, capture=[case.pass_.name])):
        texts |= {call.before for call in rewrites_in(run, case.pass_.name)}
    return replace(gap, texts=tuple(sorted(texts, key=lambda text: (len(text), text))[:_MOST_TEXTS]))
