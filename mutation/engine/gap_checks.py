"""The last checks of a mutant that no test has caught: that it was really switched off, and that nothing noticed."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from ..decide.deletion import Group, deletion_groups, narrow_deletion
from ..decide.evidence import FailedSession, NotCalledAgain, SwitchedEarlier
from ..decide.knowledge import Finding
from ..decide.plan import Plan
from ..decide.search import Depth, needs_early_switch, tests_to_retry
from ..decide.session_end import failures_at_end
from ..decide.switch_check import prove_switch, switches_with_a_proof, unproved_switches
from ..model.knowledge import Evidence
from .catches import CatchFinder
from .trials import TrialRunner, together


async def retry_unswitched(trials: TrialRunner, finder: CatchFinder, plan: Plan, depth: Depth) -> None:
    """Runs by itself each test in which the mutant should have taken effect, and has not.

    The first in which it still does not is noted, and gets a new process. If the mutant acts there, forks cannot be
    trusted, and the search starts over.
    """
    for test in tests_to_retry(finder.evidence, plan, trials.known, depth):
        await finder.try_tests((test,))
        if test in finder.evidence.switched_in or not trials.known.is_usable(test):
            continue
        if trials.known.can_fork and trials.suite.config.isolation != "fork":
            await finder.try_tests((test,), fresh=True)
            trials.learn(Finding(forks_mislead=test in finder.evidence.switched_in))
        finder.learn(NotCalledAgain(test))
        return


async def retry_with_early_switch(trials: TrialRunner, finder: CatchFinder) -> None:
    """Gives an uncaught mutant the suite in a new process, if forks may have set its switch too late to matter."""
    if needs_early_switch(finder.evidence, trials.known):
        finder.learn(SwitchedEarlier())
        await finder.try_tests(trials.baseline.runnable, fresh=True)
        trials.learn(Finding(forks_mislead=finder.has_catcher))


async def try_deletion(trials: TrialRunner, finders: Mapping[str, CatchFinder]) -> None:
    """Finds and proves the tests that notice an uncaught rule only when its item is really deleted."""
    uncaught = [name for name, finder in finders.items() if not finder.has_catcher]

    async def missed_when_deleted(groups: Sequence[Group]) -> list[str]:
        """Bisects the groups side by side, since each of their trials takes a new process."""
        return list(chain.from_iterable(await together(narrow(rules, tests) for rules, tests in groups)))

    async def narrow(rules: Sequence[str], tests: tuple[str, ...]) -> list[str]:
        groups = await trials.conduct(narrow_deletion(rules, tests, trials.known))
        return list(rules) if groups and len(rules) == 1 else await missed_when_deleted(groups)

    async def search_by_deleting(rule: str) -> None:
        finders[rule].learn(Finding(to_delete=frozenset([rule])))
        await finders[rule].try_tests(trials.baseline.runnable)
        await finders[rule].prove()

    missed = await missed_when_deleted(deletion_groups(uncaught, trials.known))
    await together(map(search_by_deleting, dict.fromkeys(missed)))


async def check_session_end(trials: TrialRunner, finders: Mapping[str, CatchFinder]) -> None:
    """Finds the uncaught mutants that fail the test session as a whole."""
    evidence = {name: finder.evidence for name, finder in finders.items()}
    failures = await trials.conduct(failures_at_end(evidence, trials.known))
    for name, reason in failures.items():
        finders[name].learn(FailedSession(reason))


async def check_switches(trials: TrialRunner, evidence: Mapping[str, Evidence], mutants: Collection[str]) -> None:
    """Finds out whether the compiler's own switch reaches it at all, for those of the mutants that nothing watches."""
    trials.learn(switches_with_a_proof(evidence, trials.known))
    for pass_ in unproved_switches({name: evidence[name] for name in mutants}, trials.known):
        trials.learn(await trials.conduct(prove_switch(pass_, evidence, trials.known)))
