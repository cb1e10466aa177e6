"""Takes each step that runs the project's code through the guard."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar

from ...decide.authorship import mark_of_file
from ...model.config import Config
from ...model.trial import Note
from ...project.snapshot import snapshot_folder
from ...project.tree import making_many_entries
from ...support.errors import UsageError
from ...support.log import log
from ...support.text import some_of
from .inquiry import Inquiry
from .keeper import Keeper
from .notices import About
from .record import Recorded, records_in, recover
from .settlement import Settlement
from .turns import Ask, Asks, Turn

Value = TypeVar("Value")
Action = Callable[[], Awaitable[Value]]

_WAIT_SECONDS = 0.003
_CALM_SECONDS, _MOST_CALMS = 0.25, 3


class StepKind(Enum):
    """What a step is, which decides what may stay of its changes."""

    WHOLE = auto()  # a plain run does the same, so all may stay
    PART = auto()  # some of the tests with no mutant: what destroys no source may stay
    ENDING = auto()  # the end of a test session in which not all tests ran: as a PART, but undone if cut short
    RISKY = auto()  # a mutant, or passcov's own imports and calls: nothing may stay


@dataclass
class Step:
    kind: StepKind  # one that is a PART may turn out to be WHOLE when it has run
    has_control: bool = False
    runs_alone: bool = False
    has_written: bool = False  # is set by the guard


@contextmanager
def guarding(root: Path, outputs: Iterable[Path] = ()) -> Iterator["Guard"]:
    """Takes the snapshot. Leave this only once the processes of all steps have ended."""
    if platform.system() != "Linux":
        raise UsageError("passcov needs Linux to run tests; use WSL, a container or a virtual machine")
    with ExitStack() as resources:
        try:
            with making_many_entries():
                guard = Guard(Keeper(root.resolve(), outputs, resources))
        except PermissionError as error:
            raise UsageError(f"cannot write to {root / '.passcov'}: {error.strerror}") from None
        try:
            yield guard
        finally:
            guard.close()


def guarding_project(config: Config) -> AbstractContextManager["Guard"]:
    """As `guarding`, where the lock is an output too."""
    return guarding(config.root, [config.root / config.lock])


class Guard:
    def __init__(self, keeper: Keeper) -> None:
        self.keeper = keeper
        self._settlement = Settlement(keeper)
        self._folder = snapshot_folder(keeper.root)
        self._risky_steps = 0
        self._was_interrupted = False
        self.began_alone = len(records_in(keeper.root)) == 1 and not keeper.changes()
        if not self.began_alone:
            self._wait_for_other_commands()
        keeper.begin()

    @property
    def written_plainly(self) -> set[str]:
        """The files that changed while tests ran with no mutant, or that they write in every run."""
        return self._settlement.written_plainly | self.keeper.left_alone

    @property
    def edited(self) -> set[str]:
        """The files that someone else has changed while the command ran."""
        return self._settlement.edited

    async def run(
        self,
        step: Step,
        action: Action[Value],
        again: Action[Value] | None = None,
        control: Action[object] | None = None,
    ) -> Value:
        """Runs the action, and `again`, or else the action itself, as often as is needed. Gives the last answer."""
        answers = []
        with closing(self._protocol(step)) as asks:
            for ask in asks:
                if ask is Ask.WAIT:
                    await asyncio.sleep(_WAIT_SECONDS)
                elif ask is Ask.CONTROL:
                    assert control
                    await control()
                else:
                    answers.append(await (again if again and ask is Ask.REPEAT else action)())
        return answers[-1]

    def call(self, kind: StepKind, action: Callable[[], Value], control: Callable[[], object] | None = None) -> Value:
        """As `run`, for code that has no event loop."""
        answers = []
        with closing(self._protocol(Step(kind, has_control=control is not None))) as asks:
            for ask in asks:
                if ask is Ask.WAIT:
                    time.sleep(_WAIT_SECONDS)
                elif ask is Ask.CONTROL:
                    assert control
                    control()
                else:
                    answers.append(action())
        return answers[-1]

    def learn_outputs(self, notes: Iterable[Note]) -> None:
        """`notes` are from tests that ran with no mutant."""
        self._settlement.learn_outputs(notes)

    def close(self) -> None:
        if self._was_interrupted:  # its processes may have written until they were ended
            self._settlement.undo_interrupted()
        if self._settlement.put_off:
            with closing(Turn(self._folder)) as turn, turn.unsettled.if_free() as is_alone:
                if is_alone:  # or else another command's tests are writing them, and that command will do this
                    self._settlement.undo_put_off()
        self._settlement.sum_up()

    # One step

    def _protocol(self, step: Step) -> Asks:
        """Takes one step from waiting for its turn to settling what it changed.

        It yields what `run` or `call` is to do next, so that code with and without an event loop can share it. The
        step's kind may change while it runs.
        """
        turn, is_risky = Turn(self._folder), step.kind in (StepKind.RISKY, StepKind.ENDING)
        with ExitStack() as held:
            held.callback(turn.close)
            while not (turn.is_gate_open() and self._start(turn, is_risky)):
                yield Ask.WAIT
            if is_risky:
                held.enter_context(self._at_risk())
            if step.runs_alone:
                yield from turn.wait_until_alone()
            moment = self.keeper.notices.now()
            starts_clean_and_alone = step.runs_alone and not self.keeper.changes()
            yield Ask.RUN
            if not is_risky:
                self._accept_harmless(turn)
            if not self._is_disturbed(moment):
                return
            if step.kind is StepKind.WHOLE:
                yield from self._settle_whole(turn, moment)
            else:
                with self._at_risk():
                    yield from self._settle(step, turn, moment, starts_clean_and_alone)

    def _start(self, turn: Turn, is_risky: bool) -> bool:
        if self.keeper.changes():
            with turn.unsettled.if_free() as has_nothing_run:
                if has_nothing_run:
                    recover(self.keeper.root)
                    self._settlement.accept_as_edits(self.keeper.changes())
        return turn.join(is_risky)

    @contextmanager
    def _at_risk(self) -> Iterator[None]:
        """Meanwhile, a kill or an interruption leaves changes whose author will never be known."""
        self._risky_steps += 1
        self.keeper.record.set_risky(True)
        try:
            yield
        except BaseException:
            self._was_interrupted = True
            self._settlement.undo_interrupted()
            raise
        else:
            self._was_interrupted = False
        finally:
            self._risky_steps -= 1
            has_work_left = self._was_interrupted or self.keeper.has_work_left or bool(self._settlement.put_off)
            self.keeper.record.set_risky(self._risky_steps > 0 or has_work_left)

    def _is_disturbed(self, moment: int) -> bool:
        """Whether a step that started then may have written a file, or read one that was not as it should be."""
        keeper = self.keeper
        changes = keeper.changes()
        # Build tools touch their own files all the time. Of a source, even the same content may hide a mutant's.
        idle = [change for change in changes if not (change.is_altered or keeper.is_source(change.name))]
        keeper.accept(idle)
        if len(changes) > len(idle):
            return True
        return bool(keeper.notices.since(moment, About.INQUIRY) or keeper.notices.since(moment, About.WRITTEN))

    def _settle_whole(self, turn: Turn, moment: int) -> Asks:
        yield from turn.wait_until_last()
        if recover(self.keeper.root) or self.keeper.notices.since(moment, About.WRITTEN):
            yield Ask.REPEAT
        self._settlement.accept_as_plain(self.keeper.changes())

    def _settle(self, step: Step, turn: Turn, moment: int, is_alone: bool) -> Asks:
        keeper, settlement = self.keeper, self._settlement
        yield from turn.wait_until_alone()
        was_spoilt = recover(keeper.root)
        keeper.free_what_others_write()
        if step.kind is StepKind.PART:
            self._accept_harmless(turn)
        elif step.kind is StepKind.ENDING:
            settlement.accept_as_plain(list(filter(settlement.destroys_no_source, keeper.changes())))
        if not (was_spoilt or self._is_disturbed(moment)):  # a neighbour has removed its temporary file
            return
        yield from self._wait_for_calm()
        log.info("files changed, so it is repeated alone: %s", some_of([c.name for c in keeper.changes()]))
        keeper.notices.post(About.INQUIRY)
        inquiry = Inquiry(keeper, settlement.habits, step.has_control)
        try:
            yield from inquiry.conduct(is_alone)
            step.has_written = inquiry.has_written
            settlement.claim(inquiry, is_plain=step.kind is StepKind.PART)
            yield from turn.wait_until_last()
            settlement.conclude(inquiry, moment)
        finally:
            settlement.name(inquiry.versions, "changed during the run, and does not hold that version now")

    def _wait_for_other_commands(self) -> None:
        """The snapshot must not hold what a mutant of another command has written just now."""
        keeper, turn = self.keeper, Turn(self._folder)
        recorded = filter(None, (Recorded.read(keeper.root, folder) for folder in records_in(keeper.root)))
        # In this order, since what is put back after the first look is seen by the last.
        if any(other.alterations() for other in recorded) or not turn.is_gate_open() or keeper.changes():
            with closing(turn):
                for _ in turn.wait_until_last():
                    time.sleep(_WAIT_SECONDS)
                keeper.accept(keeper.changes())

    def _accept_harmless(self, turn: Turn) -> None:
        """Some of the tests may write a golden file that only all of them write in full. All else is their affair."""
        if not self.keeper.changes():
            return
        with turn.risky.if_free() as runs_no_mutant:
            if runs_no_mutant:
                harmless = filter(self._settlement.destroys_no_source, self.keeper.changes())
                self._settlement.accept_as_plain(list(harmless))

    def _wait_for_calm(self) -> Asks:
        """What goes on changing while no step runs is another program's, such as a build or `git checkout`."""
        keeper, known = self.keeper, self._settlement.habits.usual
        changes = keeper.changes()
        if all(keeper.write_of(change).is_among(known) or not change.is_altered for change in changes):
            return
        for _ in range(_MOST_CALMS):
            before, end = set(changes), time.monotonic() + _CALM_SECONDS
            while time.monotonic() < end:
                yield Ask.WAIT
            others = [change for change in keeper.changes() if change not in before]
            if not others:
                return
            self._settlement.accept_as_edits(others)
            changes = keeper.changes()
        keeper.free([mark_of_file(change.name) for change in others])
