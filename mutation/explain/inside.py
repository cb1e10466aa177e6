"""What there is to say of a mutant inside a pass: its line, where its condition holds, and what keeps tests from it."""

from dataclasses import dataclass, field

from ..discovery.source import source_of
from ..model.enums import Verdict
from ..model.outcome import Event
from ..model.result import MutantResult
from .blocked_branches import BlockedBranch, branch_that_blocks
from .case import Case
from .shadows import Shadow
from .skipped_tests import MarkedTests, marked_tests


@dataclass(frozen=True)
class InsideExplanation:
    """Why one mutant inside a pass has its verdict."""

    judged: MutantResult
    code: str  # its line, as it is written
    tests: tuple[str, ...]  # those that the verdict is about, cheapest first
    acts_in: tuple[str, ...]  # the tests in which it makes the pass take another path, cheapest first
    blocked_by: BlockedBranch | None = None  # what keeps every test from its line
    shadows: tuple[Shadow, ...] = ()  # other passes without which its condition would hold
    marked: MarkedTests = field(default_factory=MarkedTests)


def explain_inside(case: Case, judged: MutantResult) -> InsideExplanation:
    """As much of the reason for the verdict of a mutant inside the case's pass as is known with no further trial."""
    trials = case.trials
    mutant = trials.suite.catalog.mutant_named[judged.name]
    source = source_of(mutant.file)
    acts_in = trials.baseline.tests_where(mutant.name, Event.FIRED)
    tests = judged.caught_by or judged.fired_in or acts_in or judged.called_in
    is_unreached = judged.verdict is Verdict.NEVER_CALLED
    return InsideExplanation(
        judged,
        code=source.lines[mutant.line - 1].strip() if source else "",
        tests=tuple(case.cheapest_first(tests)),
        acts_in=tuple(sorted(acts_in, key=lambda test: (trials.baseline.cost_of(test), test))),
        blocked_by=branch_that_blocks(mutant.file, mutant.line, trials.baseline.lines) if is_unreached else None,
        marked=marked_tests(mutant.name, trials.known, lifted={}),
    )
