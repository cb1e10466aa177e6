"""Finds the tests that fail with one mutant and pass without it, and proves one."""

from collections.abc import Callable, Sequence

from ..decide.evidence import FailedControl, MetWholeSuite, News, Ran, SharedWithOff, Tried, updated
from ..decide.failure import control_for, read_failures, to_follow_up, without_fatal_tests
from ..decide.knowledge import Finding
from ..decide.order import opens_the_suite, read_in_order, shows_nothing_new
from ..decide.proof import next_check, next_experiment
from ..decide.unwired import answered_by_off
from ..decide.verdict import noop_doubt
from ..model.knowledge import Control, Evidence
from ..model.trial import Priority, Purpose, Trial, TrialRun
from .trials import TrialRunner


class CatchFinder:
    """Runs the trials of one mutant, and holds the evidence that they give."""

    def __init__(self, trials: TrialRunner, mutant: str) -> None:
        self._trials = trials
        self._evidence = Evidence(mutant)

    @property
    def evidence(self) -> Evidence:
        """What is known of the mutant so far. It changes only through `learn`."""
        return self._evidence

    @property
    def has_catcher(self) -> bool:
        """Whether some test that counts has failed with the mutant. It may not be proved yet."""
        return bool(self._evidence.catchers(self._trials.known))

    @property
    def has_failed_a_test(self) -> bool:
        """Whether a test has failed by the mutant, even if that is no catch."""
        return self.has_catcher or bool(self._evidence.spurious)

    def learn(self, news: News) -> None:
        """Adds to the mutant's evidence. A finding may also say something of the suite, which every mutant shares."""
        if isinstance(news, Finding):
            self._trials.learn(news)
        self._evidence = updated(self._evidence, news)

    def take_over(self, tests: Sequence[str], off: Evidence) -> tuple[str, ...]:
        """Gives an `unwired` mutant what its pass's `off` has shown in these tests. Gives those still in doubt."""
        answered = frozenset(answered_by_off(self._evidence.mutant, tests, off, self._trials.known))
        self.learn(SharedWithOff(answered, off))
        return tuple(test for test in tests if test not in answered)

    async def try_tests(
        self,
        tests: tuple[str, ...] | None,
        fresh: bool = False,
        until: Callable[[], bool] | None = None,
        priority: Priority = Priority.VERDICT,
        is_in_order: bool = False,
    ) -> None:
        """Runs the tests (None for all) with the mutant, and gives their failures a control.

        With `until`, it stops after a catch that makes that true. `is_in_order` says that each test has before it all
        those that could matter to it. That goes without saying for the suite's first tests.
        """
        mutants = frozenset([self._evidence.mutant])
        may_stop = until is not None and not self._trials.suite.runner.runs_tests_together
        trial = Trial(Purpose.SEARCH, tests, mutants, fresh=fresh, priority=priority, stop_at_failure=may_stop)
        is_in_order = is_in_order or opens_the_suite(tests, self._trials.known)
        async for run in self._trials.run_to_end(trial):
            await self._take_in(run, fresh, is_in_order)
            if until and until():
                return
            if may_stop:  # the rest lacks the earlier tests, and only a crash would excuse that
                is_in_order = False

    async def check_catches(self) -> None:
        """Strikes out the catches that come of how the pass was switched off, and tells the idle ones from the rest."""
        while not noop_doubt(self._evidence, self._trials.known):
            experiment = next_check(self._evidence, self._trials.known)
            if experiment is None:
                return
            self.learn(await self._trials.conduct(experiment))

    async def prove(self, awaits_detour: bool = False) -> None:
        """Proves the best catch that stands. Those that do not are struck out on the way.

        With `awaits_detour`, it leaves to the run of the suite what that can prove. It must then be called again.
        """
        while not noop_doubt(self._evidence, self._trials.known):
            step = next_experiment(self._evidence, self._trials.known, awaits_detour)
            if step is None:
                return
            self.learn(step if isinstance(step, Finding) else await self._trials.conduct(step))

    async def _take_in(self, run: TrialRun, fresh: bool, is_in_order: bool) -> None:
        """Learns from a run with the mutant, and follows its failures up, unless they are all known catches."""
        self.learn(Ran(run))
        if is_in_order:
            self.learn(read_in_order(run, self._evidence))
        is_old_news = is_in_order and shows_nothing_new(run, self._evidence, self._trials.known)
        if not is_old_news:
            for part in to_follow_up(run, self._trials.known):
                if control := control_for(part, fresh, self._trials.known):
                    await self._follow_up(part, control)
        self.learn(Tried(run.outcomes))

    async def _follow_up(self, run: TrialRun, control: Control) -> None:
        """Runs the control of a run that had failures, and whatever else it takes to tell what they mean."""
        trials = self._trials
        if run.trial.priority is Priority.FIRST_CATCH:
            trials.renew_control(control)
        came_first = trials.has_control(control)
        control_run = await trials.control(control, run.trial.priority)
        reading = read_failures(run, self._evidence.mutant, control, control_run, trials.known, came_first)
        self.learn(reading.finding)
        for test in reading.try_elsewhere:
            if test in self._evidence.failed_control:
                continue
            self.learn(FailedControl(test))
            if passing := await trials.passing_control(test, control.up_to(test), control_run):
                await self._try_where_it_passes(test, passing)
        if reading.needs_whole_suite and not self._evidence.met_whole_suite:
            self.learn(MetWholeSuite())
            await self.try_tests(trials.baseline.runnable, control.fresh)
        if reading.try_again:
            await self.try_tests(reading.try_again.tests, reading.try_again.fresh)

    async def _try_where_it_passes(self, test: str, passing: Control) -> None:
        """Runs a test with the mutant under the conditions in which it passes without.

        An earlier test may turn out to end the process with this mutant. It is then left out, and the rest run again.
        """
        tried = None
        while test not in self._evidence.catches:
            tests = without_fatal_tests(test, passing, self._evidence)
            if tests == tried:
                return
            tried = tests
            await self.try_tests(tests, passing.fresh)


class AsideFinder(CatchFinder):
    """Runs more tests with a mutant while its verdict is being reached, and keeps what they show until that is done.

    The checks of a verdict strike catches out and mark the rest as confirmed, so none may slip in between their steps.
    """

    def __init__(self, trials: TrialRunner, evidence: Evidence) -> None:
        """`evidence` is what is known of the mutant so far."""
        super().__init__(trials, evidence.mutant)
        self._evidence = evidence
        self.news: list[News] = []

    def learn(self, news: News) -> None:
        """Adds to its own copy of the evidence, and keeps the news for the mutant's real finder."""
        self.news.append(news)
        super().learn(news)
