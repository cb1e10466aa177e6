"""Finds out what else the additions catch: a test that was written for one mutant may catch others too."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ..decide.search import Depth
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner
from ..model.addition import Addition
from ..model.enums import Verdict
from ..support.errors import NoAnswerError
from .edited_suite import EditedSuite


@dataclass
class AlsoCaught:
    """The verdicts of open mutants on the edited suite. Those that are in neither field stay open."""

    additions: dict[str, Addition] = field(default_factory=dict)  # by the mutant that each catches
    unknown: dict[str, str] = field(default_factory=dict)  # the mutants that got no verdict, and why


def also_caught(suite: EditedSuite, additions: Iterable[Addition], mutants: Collection[str]) -> AlsoCaught:
    """Finds which of these mutants are caught by the checks and tests (additions) that were written for others.

    It judges them as `passcov run` would, by the edited and the new tests alone.
    """
    if not suite.known.suite.runner.takes_pytest_arguments:
        # A new file is a pytest test, which this suite will not hold.
        additions = [addition for addition in additions if not addition.is_new_file]
    found = AlsoCaught()
    for batch in _one_for_each_test(additions):
        left = [mutant for mutant in mutants if mutant not in found.additions]
        if not left:
            break
        try:
            judged = suite.run(batch, partial(_judge, suite, batch, left))
        except NoAnswerError as error:
            judged = AlsoCaught(unknown=dict.fromkeys(left, str(error)))
        found.additions |= judged.additions
        found.unknown |= judged.unknown
    found.unknown = {mutant: reason for mutant, reason in found.unknown.items() if mutant not in found.additions}
    return found


def _one_for_each_test(additions: Iterable[Addition]) -> Iterator[list[Addition]]:
    """Splits the added checks into batches in which no two share a test, so that a failure tells which one catches."""
    waiting = list(dict.fromkeys(additions))
    while waiting:
        batch = list({addition.test: addition for addition in waiting}.values())
        yield batch
        waiting = [addition for addition in waiting if addition not in batch]


async def _judge(
    suite: EditedSuite, additions: Collection[Addition], mutants: Collection[str], trials: TrialRunner
) -> AlsoCaught:
    """Judges the mutants by only the tests that have these added checks, and says which check catches each.

    `trials` runs the suite with the additions made.
    """
    addition_in = {test: addition for addition in additions for test in suite.cases_that_count(addition, trials)}
    trials.keep_to(frozenset(addition_in))
    catalog = trials.suite.catalog
    # A mutant in a pipeline shares trials with its pass. For one inside, the pass may only hang these few tests.
    sharing = [mutant for mutant in catalog.mutants if mutant.name in mutants and mutant.kind.is_in_pipeline]
    wanted = {*mutants, *(mutant.pass_name for mutant in sharing)}
    listed = [mutant for mutant in catalog.mutants if mutant.name in wanted]
    result = await fill_matrix(trials, listed, Depth.FIRST, checks_markers=False)
    found = AlsoCaught()
    for judged in result.all_mutants():
        if judged.name not in mutants:
            continue
        if judged.verdict is Verdict.CAUGHT:
            found.additions[judged.name] = addition_in[judged.proof[-1]]
        elif judged.verdict is Verdict.UNKNOWN:
            found.unknown[judged.name] = str(judged.reason)
    return found
