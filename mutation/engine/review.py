"""Runs a change's own tests against the passes."""

from collections.abc import Collection
from dataclasses import replace

from ..decide.markers import claims
from ..decide.search import Depth
from ..model.catalog import Mutant
from ..model.enums import Verdict, pass_of
from ..model.reason import Omission, Reason
from ..model.result import Result
from ..model.review import Review, Scope
from ..model.suite import Collected, Suite
from ..report.result import leaving_out
from ..support.errors import NoAnswerError, NoPassingTestError
from .matrix import fill_matrix
from .trials import TrialRunner


async def review_change(trials: TrialRunner, scope: Scope) -> Review:
    """Finds what the tests of a change catch: every pass as a whole, and all mutants of the passes that it touches."""
    _require_collection(trials.suite)
    catalog = trials.suite.catalog
    nothing = Result(passes={}, complete=False, order=tuple(catalog.pass_named))
    if not scope.tests:
        return Review(scope, nothing)
    trials.keep_to(frozenset(scope.tests))
    claimed = tuple(claims(trials.suite))

    def is_wanted(mutant: Mutant) -> bool:
        return mutant.kind.stands_for_pass or mutant.pass_name in scope.passes or mutant.name in claimed

    try:
        result = await fill_matrix(trials, list(filter(is_wanted, catalog.mutants)), Depth.ALL)
    except NoPassingTestError as error:
        return Review(scope, nothing, claimed, obstacle=str(error))
    asked_about = set(scope.passes).union(map(pass_of, claimed))
    return Review(scope, _without_unreached(result, asked_about, scope.since), claimed)


def _require_collection(suite: Suite) -> None:
    """Raises unless the tests were collected. Among the changed files alone, it is no error to find none."""
    if suite.collection == Collected():
        raise NoAnswerError("the budget ran out before the tests were collected")
    if suite.only_files is None or any(file.failed for file in suite.collection.files):
        suite.require_tests()


def _without_unreached(result: Result, asked_about: Collection[str], since: str) -> Result:
    """Leaves out the passes that the change's tests never call, and that it has nothing else to do with."""
    never_called = {name for name, pass_ in result.passes.items() if pass_.verdict is Verdict.NEVER_CALLED}
    unreached = never_called.difference(asked_about)
    passes = {name: pass_ for name, pass_ in result.passes.items() if name not in unreached}
    reason = Reason(Omission.NOT_CALLED_BY_CHANGED_TESTS, detail=since)
    return leaving_out(replace(result, passes=passes, complete=False), dict.fromkeys(sorted(unreached), reason))
