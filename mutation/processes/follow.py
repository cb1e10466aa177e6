"""Gives a ready process its order, and follows the trial to its end."""

import asyncio
from dataclasses import replace

from ..model.catalog import Catalog
from ..model.trial import Event, Limits, Live, Outcome, TrialRun
from ..protocol.messages import Finished, Order, Started
from ..protocol.shared_flags import SharedFlags
from ..support.errors import NoAnswerError
from .connection import Connection
from .process import TestProcess
from .supervisor import Supervisor

_SECONDS_BETWEEN_TESTS = 30.0  # for starting, and for the last teardown


async def follow(
    connection: Connection, process: TestProcess, order: Order, catalog: Catalog, live: Live, ends_session: bool
) -> TrialRun:
    trial, shared = order.trial, SharedFlags(order.folder, catalog)
    files = {file.test: file for file in process.collection.files} if trial.fresh else {}
    outcomes: dict[str, Outcome] = {}
    started: Started | None = None
    has_failed = False

    def record(outcome: Outcome) -> None:
        outcomes[outcome.test] = outcome
        live.on_outcome(outcome)

    def not_yet_run() -> tuple[str, ...]:
        return started.tests[len(outcomes) : shared.limit or None] if started else ()

    def catch_up() -> None:
        nonlocal has_failed
        for outcome in shared.outcomes.new_records():
            record(outcome)
            has_failed |= outcome.failed
        running = "" if has_failed and trial.stop_at_failure else next(iter(not_yet_run()), "")
        if running != supervisor.current:
            supervisor.now_running(running)

    live.outcomes, live.started, live.end_after = outcomes, asyncio.get_running_loop().time(), shared.end_after
    connection.send(order)
    limits = trial.limits or Limits()
    with Supervisor(
        connection, replace(limits, seconds={**limits.seconds, "": _SECONDS_BETWEEN_TESTS}), catch_up
    ) as supervisor:
        while isinstance(message := await connection.receive(), Started):
            started = message
            catch_up()
    live.started = None
    if not supervisor.has_struck:  # or else a test that just made it would pass the blame to the next
        catch_up()
    finished: Finished | None = message
    if finished and ends_session:
        await connection.clean_up()
    connection.end(has_children=finished is None or finished.has_children)
    if finished is None and supervisor.current:
        # A mutant with no probe leaves no event behind.
        lasting = (name for name in trial.mutants if catalog.switch_of(name).is_lasting)
        unprobed = {name: Event.SWITCHED.value for name in lasting if not catalog.pass_of(name).spec.trace}
        record(replace(supervisor.casualty(), events={**shared.take_events(), **unprobed}))
    if started is None and not any(file.failed for file in files.values()):
        raise NoAnswerError(f"a test process ended before it ran a test\n{process.last_output()}")
    return TrialRun(
        trial,
        {**files, **outcomes},
        rest=not_yet_run(),
        stand_ins=started.stand_ins if started else {},
        notes=tuple(shared.notes.new_records()),
        lines=frozenset(shared.lines_run() if trial.watch else ()),
        peak_memory=max(supervisor.peak_memory, finished.peak_memory if finished else 0),
    )
