"""Gives a ready process its order, and follows the trial to its end."""

import asyncio
from dataclasses import replace

from ..model.catalog import Catalog
from ..model.outcome import Event, Outcome
from ..model.trial import Limits, Live, Trial, TrialRun
from ..protocol.messages import Finished, Order, Started
from ..protocol.shared_flags import SharedFlags
from ..support.errors import NoAnswerError
from ..ways import way_of_mutant
from .connection import Connection
from .process import Collector
from .supervisor import NO_TEST, Supervisor

_SECONDS_BETWEEN_TESTS = 30.0  # for starting, and for the last teardown


async def follow(
    connection: Connection, process: Collector, order: Order, catalog: Catalog, live: Live, ends_session: bool
) -> TrialRun:
    """Runs one trial in the process behind `connection`, ends that process, and gives what came of the trial.

    That process is `process` itself, or a fork of it. `order` is the message that tells it the trial and its folders,
    and `live` shows the caller each outcome as it comes. With `ends_session`, the process first ends its test session
    as the runner would. If it dies or breaks a limit, the test that was running fails.
    """
    trial = order.trial
    shared = SharedFlags(order.folder, catalog)
    follower = _Follower(connection, trial, shared, live)
    finished = await follower.run(order)
    if finished and ends_session:
        await connection.clean_up()
    connection.end(has_children=finished is None or finished.has_children)

    if finished:
        process.late_imports.add(finished.late_imports)
    supervisor = follower.supervisor
    if finished is None and supervisor.current:
        events = {**shared.take_events(), **_unreported_switches(trial, catalog)}
        follower.record(replace(supervisor.fatal_outcome(), events=events))
    started = follower.started
    files = {file.test: file for file in process.collection.files} if trial.fresh else {}
    if started is None and not any(file.failed for file in files.values()):
        raise NoAnswerError(f"a test process ended before it ran a test\n{process.last_output()}")

    lines = shared.lines_run() if trial.watch else ()
    own_peak = finished.peak_memory if finished else 0
    return TrialRun(
        trial,
        {**files, **follower.outcomes},
        rest=follower.not_yet_run(),
        stand_ins=started.stand_ins if started else {},
        notes=tuple(shared.notes.new_records()),
        lines=frozenset(lines),
        peak_memory=max(supervisor.peak_memory, own_peak),
    )


class _Follower:
    """Keeps up with a trial while it runs: which tests have ended, and which is running.

    The test process sends no message for each test. It writes the outcomes to the shared flags, where they outlast a
    crash, and this reads them whenever the supervisor is about to look at the process.
    """

    def __init__(self, connection: Connection, trial: Trial, shared: SharedFlags, live: Live) -> None:
        """`shared` is the memory to which the test process writes, and `live` the caller's view of the trial."""
        self._connection = connection
        self._trial = trial
        self._shared = shared
        self._live = live
        self._has_failed = False
        self.outcomes: dict[str, Outcome] = {}
        self.started: Started | None = None
        limits = trial.limits or Limits()
        seconds = {**limits.seconds, NO_TEST: _SECONDS_BETWEEN_TESTS}
        self.supervisor = Supervisor(connection, replace(limits, seconds=seconds), self._catch_up)

    async def run(self, order: Order) -> Finished | None:
        """Sends the trial to the test process, and collects outcomes until it ends.

        Gives the process's closing message, or None if it crashed or was ended at a limit.
        """
        live = self._live
        live.outcomes = self.outcomes
        live.started = asyncio.get_running_loop().time()
        live.end_after = self._shared.end_after
        self._connection.send(order)
        with self.supervisor:
            while isinstance(message := await self._connection.receive(), Started):
                self.started = message
                self._catch_up()
        live.started = None
        if not self.supervisor.has_ended_process:  # or else a test that just made it would pass the blame to the next
            self._catch_up()
        finished: Finished | None = message
        return finished

    def record(self, outcome: Outcome) -> None:
        """Keeps the outcome, and passes it on to whoever watches the trial."""
        self.outcomes[outcome.test] = outcome
        self._live.on_outcome(outcome)

    def not_yet_run(self) -> tuple[str, ...]:
        """The trial's tests that have no outcome yet, in order, less any that the caller has since called off."""
        if self.started is None:
            return ()
        end = self._shared.limit or None
        return self.started.tests[len(self.outcomes) : end]

    def _catch_up(self) -> None:
        """Reads the outcomes that the test process has written since the last call, and moves on to the next test.

        The supervisor is told which test that is, so that it applies the right time limit and blames the right test for
        a crash.
        """
        for outcome in self._shared.outcomes.new_records():
            self.record(outcome)
            self._has_failed |= outcome.failed
        has_stopped = self._has_failed and self._trial.stop_at_failure
        running = NO_TEST if has_stopped else next(iter(self.not_yet_run()), NO_TEST)
        if running != self.supervisor.current:
            self.supervisor.now_running(running)


def _unreported_switches(trial: Trial, catalog: Catalog) -> dict[str, int]:
    """Marks as switched off the passes of a trial that died, where only the test process would have said so.

    Such a pass is off for the whole trial, as by a flag or a variable, and the compiler writes no trace of it. Without
    the mark, the crash would seem to have happened with the mutant not in effect.
    """
    events = {}
    for mutant in trial.mutants:
        way = way_of_mutant(mutant, catalog)
        if way.switch.is_lasting and not way.watch.is_self_reported:
            events[mutant] = Event.SWITCHED.value
    return events
