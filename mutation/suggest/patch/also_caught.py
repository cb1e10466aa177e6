"""Finds out what else a patch catches: a test that was written for one mutant may catch others too."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ...decide.search import Depth
from ...engine.matrix import fill_matrix
from ...engine.trials import TrialRunner
from ...model.enums import Verdict, pass_of
from ...support.errors import NoAnswerError
from .edited_suite import EditedSuite
from .edits import Edit


@dataclass
class AlsoCaught:
    edits: dict[str, Edit] = field(default_factory=dict)  # by the mutant that each catches
    unknown: dict[str, str] = field(default_factory=dict)  # the mutants that got no verdict, and why


def also_caught(suite: EditedSuite, edits: Collection[Edit], mutants: Collection[str]) -> AlsoCaught:
    """Judges the mutants as `passcov run` would, by the edited and the new tests alone."""
    found = AlsoCaught()
    for batch in _one_for_each_test(edits):
        left = [mutant for mutant in mutants if mutant not in found.edits]
        if not left:
            break
        try:
            judged = suite.run(batch, partial(_judge, suite, batch, left))
        except NoAnswerError as error:
            judged = AlsoCaught(unknown=dict.fromkeys(left, str(error)))
        found.edits |= judged.edits
        found.unknown |= judged.unknown
    found.unknown = {mutant: reason for mutant, reason in found.unknown.items() if mutant not in found.edits}
    return found


def _one_for_each_test(edits: Iterable[Edit]) -> Iterator[list[Edit]]:
    """With two edits in one test, a failure would not tell which of them catches."""
    waiting = list(dict.fromkeys(edits))
    while waiting:
        batch = list({edit.test: edit for edit in waiting}.values())
        yield batch
        waiting = [edit for edit in waiting if edit not in batch]


async def _judge(
    suite: EditedSuite, edits: Collection[Edit], mutants: Collection[str], runner: TrialRunner
) -> AlsoCaught:
    edit_of = {test: edit for edit in edits for test in suite.cases_that_count(edit, runner)}
    runner.keep_to(frozenset(edit_of))
    wanted = {*mutants, *map(pass_of, mutants)}  # a result has no mutant without its pass
    listed = [mutant for mutant in runner.suite.catalog.mutants if mutant.name in wanted]
    result = await fill_matrix(runner, listed, Depth.FIRST, checks_markers=False)
    judged = {each.name: each for whole in result.passes.values() for each in (whole, *whole.mutants)}
    found = AlsoCaught()
    for mutant in filter(judged.__contains__, mutants):
        if judged[mutant].verdict is Verdict.CAUGHT:
            found.edits[mutant] = edit_of[judged[mutant].proof[-1]]
        elif judged[mutant].verdict is Verdict.UNKNOWN:
            found.unknown[mutant] = str(judged[mutant].reason)
    return found
