"""Finds the tests that fail with one mutant and pass without it, and proves one."""

from collections.abc import Callable

from ..decide.evidence import FailedControl, MetWholeSuite, News, Ran, Tried, updated
from ..decide.failure import control_for, read_failures, to_follow_up, without_fatal_tests
from ..decide.knowledge import Finding
from ..decide.order import opens_the_suite, read_in_order, shows_nothing_new
from ..decide.proof import next_experiment
from ..decide.verdict import noop_doubt
from ..model.knowledge import Control, Evidence
from ..model.trial import Purpose, Trial, TrialRun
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

    def learn(self, news: News) -> None:
        """Adds to the mutant's evidence. A finding may also say something of the suite, which every mutant shares."""
        if isinstance(news, Finding):
            self._trials.learn(news)
        self._evidence = updated(self._evidence, news)

    async def try_tests(
        self,
        tests: tuple[str, ...] | None,
        fresh: bool = False,
        until: Callable[[], bool] | None = None,
        is_urgent: bool = False,
        is_in_order: bool = False,
    ) -> None:
        """Runs the tests (None for all) with the mutant, and gives their failures a control.

        With `until`, it stops after a catch that makes that true. `is_in_order` says that each test has before it all
        those that could matter to it. That goes without saying for the suite's first tests.
        """
        mutants = frozenset([self._evidence.mutant])
        may_stop = until is not None
        trial = Trial(Purpose.SEARCH, tests, mutants, fresh=fresh, is_urgent=is_urgent, stop_at_failure=may_stop)
        is_in_order = is_in_order or opens_the_suite(tests, self._trials.known)
        async for run in self._trials.run_to_end(trial):
            await self._take_in(run, fresh, is_in_order)
            if until and until():
                return
            if may_stop:  # the rest lacks the earlier tests, and only a crash would excuse that
                is_in_order = False

    async def prove(self) -> None:
        """Proves the best catch that stands. Those that do not are struck out on the way."""
        while not noop_doubt(self._evidence, self._trials.known):
            experiment = next_experiment(self._evidence, self._trials.known)
            if experiment is None:
                return
            self.learn(await self._trials.conduct(experiment))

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
        came_first = trials.has_control(control)
        control_run = await trials.control(control, run.trial.is_urgent)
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
