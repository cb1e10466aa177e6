"""Runs a change's own tests against the passes."""

from dataclasses import replace

from ..decide.markers import claims
from ..decide.search import Depth
from ..model.enums import Kind, Verdict, pass_of
from ..model.result import Result
from ..model.review import Review, Scope
from ..model.suite import Collected
from ..support.errors import NoAnswerError, NoPassingTestError
from .matrix import fill_matrix
from .trials import TrialRunner


async def review_change(runner: TrialRunner, scope: Scope) -> Review:
    suite, catalog = runner.suite, runner.suite.catalog
    nothing = Result(passes={}, complete=False, order=tuple(catalog.pass_named))
    if suite.collection == Collected():
        raise NoAnswerError("the budget ran out before the tests were collected")
    # Among the changed files alone, it is no error to find no test.
    if suite.only_files is None or any(file.failed for file in suite.collection.files):
        suite.require_tests()
    if not scope.tests:
        return Review(scope, nothing)
    runner.keep_to(frozenset(scope.tests))
    claimed = tuple(claims(runner.suite))
    mutants = [m for m in catalog.mutants if m.kind is Kind.OFF or m.pass_name in scope.passes or m.name in claimed]
    try:
        result = await fill_matrix(runner, mutants, Depth.ALL)
    except NoPassingTestError as error:
        return Review(scope, nothing, claimed, obstacle=str(error))
    asked_about = {*scope.passes, *map(pass_of, claimed)}
    unreached = {n for n, p in result.passes.items() if p.verdict is Verdict.NEVER_CALLED and n not in asked_about}
    passes = {name: pass_ for name, pass_ in result.passes.items() if name not in unreached}
    left_out = dict.fromkeys(sorted(unreached), f"no test that has changed since {scope.since} calls it")
    return Review(
        scope, replace(result, passes=passes, complete=False, left_out=left_out | dict(result.left_out)), claimed
    )
