"""Where `PASS@unwired` can only repeat `PASS`, so that the trials of the one answer for the other.

The two differ only in a call that no pipeline makes: `off` switches it, and `unwired` lets it run. The baseline shows
the tests that make such a call with every pass on. A test may also make one only when the pass's work is missing, as a
fallback, so each trial of `off` reports those too.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..model.catalog import Mutant
from ..model.enums import pass_of
from ..model.knowledge import Evidence, Knowledge
from ..model.notes import Detour
from ..model.outcome import Event
from ..model.trial import TrialRun, is_test
from ..ways import way_of


def with_direct_calls(run: TrialRun, known: Knowledge) -> Knowledge:
    """What is known after a run in which a pass's `off` may have switched calls that no pipeline made."""
    passes_off = run.trial.all_mutants.intersection(known.suite.catalog.pass_named)
    if not passes_off or not known.suite.catalog.pipelines:
        return known
    in_detours = [note.outcome for note in run.notes if isinstance(note, Detour)]
    switched = dict(known.switched_directly)
    for outcome in (*run.outcomes.values(), *in_detours):
        direct = [name for name in passes_off.intersection(outcome.events) if outcome.saw(name, Event.DIRECT)]
        # The events of a process that died while collecting are lost with it.
        is_unseen = outcome.ended_process and outcome.test in run.files
        for name in passes_off if is_unseen else direct:
            switched[name] = switched.get(name, frozenset()) | {outcome.test}
    return replace(known, switched_directly=switched)


def tests_with_direct_calls(pass_name: str, known: Knowledge) -> set[str]:
    """The tests and files that have been seen to call the pass other than through a pipeline."""
    baseline = known.baseline
    at_import = [file.test for file in baseline.files if file.saw(pass_name, Event.DIRECT)]
    return {*baseline.tests_where(pass_name, Event.DIRECT), *at_import, *known.switched_directly.get(pass_name, ())}


def repeats_off(mutant: Mutant, known: Knowledge, tests: Collection[str] | None = None) -> bool:
    """Whether the mutant has been the same as its pass's `off` in every run so far, as only pipelines call the pass.

    With `tests`, only their calls count, and those at import. Only the probes tell who made a call that they switch.
    A rule's item is left out, as `off` may come to delete it.
    """
    if not mutant.kind.is_like_off_in_pipelines:
        return False
    pass_ = known.suite.catalog.pass_of(mutant.name)
    if not way_of(pass_).switch.returns_noop or pass_.item or pass_.listing:
        return False
    if known.suite.acts_at_import([mutant.name]) != known.suite.acts_at_import([pass_.name]):
        return False
    reaching_only_off = set(known.baseline.tests_where(pass_.name, Event.REACHED))
    reaching_only_off.difference_update(known.baseline.tests_where(mutant.name, Event.REACHED))
    differing = reaching_only_off | tests_with_direct_calls(pass_.name, known)
    if tests is None:
        return not differing
    return differing.isdisjoint(tests) and all(map(is_test, differing))


def twins_of_off(mutants: Collection[Mutant], known: Knowledge) -> list[Mutant]:
    """Those of the mutants that need no trial, since they repeat an `off` that is among them."""
    names = {mutant.name for mutant in mutants}
    return [mutant for mutant in mutants if mutant.pass_name in names and repeats_off(mutant, known)]


def answered_by_off(mutant: str, tests: Iterable[str], off: Evidence, known: Knowledge) -> list[str]:
    """Those of the tests that have run with the pass's `off`, and would have ended the same with this mutant.

    A catch is left out if an earlier test of its trial called the pass directly, as it may come of what that one left.
    """
    direct = tests_with_direct_calls(pass_of(mutant), known)
    answered = []
    for test in tests:
        catch = off.catches.get(test)
        in_question = catch.control.up_to(test).tests if catch else (test,)
        if direct.isdisjoint(in_question):
            answered.append(test)
    return answered
