"""Gives a ready process its order, and follows the trial to its end."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..catalog import Catalog
from ..errors import NoAnswerError
from ..probe.board import Board
from ..trials import Finished, Noops, Order, Outcome, Seen, Started, Trial, TrialRun
from .peer import Peer
from .station import Station
from .supervisor import Limits, Supervisor
from .workspace import Workspace, remove

_SECONDS_BETWEEN_TESTS = 30.0  # for starting, and for the last teardown


@dataclass
class Live:
    """A view of a trial while it runs."""

    on_outcome: Callable[[Outcome], None] = lambda _: None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    board: Board | None = None
    started: float | None = None


async def follow(
    peer: Peer,
    station: Station,
    workspace: Workspace,
    catalog: Catalog,
    noops: Noops,
    trial: Trial,
    limits: Limits,
    live: Live,
    pool_size: int,
) -> TrialRun:
    is_fork = peer is not await station.peer()
    files = {} if is_fork else {file.test: file for file in station.collection.files}
    # Children that a fresh process started while collecting report to that process's board.
    folder = workspace.new_folder(workspace.folder) if is_fork else station.folder
    temp = workspace.new_folder(workspace.temp)
    board = live.board = Board(str(folder), catalog)
    live.started = time.monotonic()
    outcomes = live.outcomes
    tests: tuple[str, ...] | None = None
    has_failed = False

    def record(outcome: Outcome) -> None:
        outcomes[outcome.test] = outcome
        live.on_outcome(outcome)

    def catch_up() -> None:
        nonlocal has_failed
        for outcome in board.outcomes.new_records():
            record(outcome)
            has_failed |= outcome.failed
        is_over = 0 < board.limit <= len(outcomes) or (has_failed and trial.stop_at_failure)
        running = tests[len(outcomes)] if tests and len(outcomes) < len(tests) and not is_over else ""
        if running != supervisor.current:
            supervisor.now_running(running)

    # A fresh process is the last resort of a test that fails in a fork, so it gets the whole machine.
    peer.send(Order(trial, str(folder), str(temp), noops, pool_size if is_fork and trial.shares_cores else None))
    per_test = replace(limits, seconds=lambda test: limits.seconds(test) if test else _SECONDS_BETWEEN_TESTS)
    with Supervisor(peer, per_test, catch_up) as supervisor:
        while isinstance(message := await peer.receive(), Started):
            tests = message.tests
            catch_up()
    if not supervisor.has_struck:  # or else a test that just made it would pass the blame to the next
        catch_up()
    finished: Finished | None = message
    peer.end(has_children=finished is None or finished.has_children)
    if finished is None and supervisor.current:
        # A mutant with no probe, such as one that a `switch` makes, leaves no sighting behind.
        unprobed = {name: Seen.SWITCHED.value for name in trial.mutants if catalog.is_switched_outside(name)}
        record(replace(supervisor.casualty(), seen={**board.take_sightings(), **unprobed}))
    if tests is None and not any(file.failed for file in files.values()):
        raise NoAnswerError(f"a test process ended before it ran a test\n{station.log()}")
    run = TrialRun(
        {**files, **outcomes},
        rest=(tests or ())[len(outcomes) :],
        notes=tuple(board.notes.new_records()),
        lines=frozenset(board.lines_run() if trial.watch else ()),
        peak_memory=max(supervisor.peak_memory, finished.peak_memory if finished else 0),
    )
    remove(temp)
    if is_fork:
        remove(folder)
    return run
