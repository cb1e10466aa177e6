"""Takes each step that runs the project's code through the guard."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar

from ...decide.authorship import file_fingerprint
from ...model.config import Config
from ...model.notes import Note
from ...project.snapshot import FileChange, snapshot_folder
from ...project.tree import making_many_entries
from ...support.errors import UsageError
from ...support.log import log
from ...support.text import some_of
from .inquiry import Inquiry
from .keeper import Keeper
from .notices import Topic
from .record import RecordedCommand, records_in, recover
from .settlement import Settlement
from .turns import Request, Requests, Turn

Value = TypeVar("Value")
Action = Callable[[], Awaitable[Value]]

_WAIT_SECONDS = 0.003
_CALM_SECONDS = 0.25  # without a change, after which no other program is taken to be writing
_MOST_WAITS_FOR_CALM = 3


class StepKind(Enum):
    """What a step is, which decides what may stay of its changes."""

    WHOLE = auto()  # a plain run does the same, so all may stay
    PART = auto()  # some of the tests with no mutant: what destroys no source may stay
    ENDING = auto()  # the end of a test session in which not all tests ran: as a PART, but undone if cut short
    RISKY = auto()  # a mutant, or passcov's own imports and calls: nothing may stay


@dataclass
class Step:
    """One run of the project's code, as the guard needs to know it."""

    kind: StepKind  # one that is a PART may turn out to be WHOLE when it has run
    has_control: bool = False  # it can also be run without its mutant
    runs_alone: bool = False  # it is likely to write, so it waits until nothing else runs
    has_written: bool = False  # is set by the guard


@contextmanager
def guarding(root: Path, outputs: Iterable[Path] = ()) -> Iterator["Guard"]:
    """Guards the project's files for the length of the block, so that what tests write under a mutant is put back.

    The guard goes by a snapshot that is taken now. It leaves alone the `outputs`, which passcov itself is to write.
    Leave the block only once all the processes that ran under it have ended.
    """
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
    """A context with a `Guard`, which undoes what tests write to the project under a mutant.

    The lock file is left out, since passcov itself may write it.
    """
    return guarding(config.root, [config.root / config.lock])


class Guard:
    """Runs the project's code so that it finds the files as they should be, and leaves no mutant's changes behind.

    Each such run, be it a trial or a collection, is a *step*.
    """

    def __init__(self, keeper: Keeper) -> None:
        """Starts to guard the files as they are in the `keeper`'s snapshot of the project.

        If another passcov command is at work there, the snapshot may hold what its mutant has just written, and is
        corrected first.
        """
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
        return self._settlement.written_plainly | self.keeper.changed_unguarded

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
        """Runs the project's code by `action`, and puts back the files that it must not leave changed.

        If files change meanwhile, it is repeated alone to learn who changed them, and its last answer is given. A
        repeat calls `again` where that is given. `control` does the same work without the mutant, and `step` says what
        kind of work it is.
        """
        answers = []
        with closing(self._requests_for(step)) as requests:
            for request in requests:
                if request is Request.WAIT:
                    await asyncio.sleep(_WAIT_SECONDS)
                elif request is Request.CONTROL:
                    assert control
                    await control()
                elif request is Request.REPEAT and again:
                    answers.append(await again())
                else:
                    answers.append(await action())
        return answers[-1]

    def call(self, kind: StepKind, action: Callable[[], Value], control: Callable[[], object] | None = None) -> Value:
        """Runs `action`, and puts back the files that this `kind` of work must not leave changed, with no event loop.

        If files change meanwhile, the action is repeated alone, and its last answer is given. `control` does the same
        work without the mutant.
        """
        answers = []
        with closing(self._requests_for(Step(kind, has_control=control is not None))) as requests:
            for request in requests:
                if request is Request.WAIT:
                    time.sleep(_WAIT_SECONDS)
                elif request is Request.CONTROL:
                    assert control
                    control()
                else:
                    answers.append(action())
        return answers[-1]

    def learn_outputs(self, notes: Iterable[Note]) -> None:
        """Stops guarding the files that tests write and none reads, since those can mislead no trial.

        `notes` tell which files were read and written by tests with no mutant.
        """
        self._settlement.learn_outputs(notes)

    def close(self) -> None:
        """Ends the command's guarding: restores the last files, and tells the user of all that were put back.

        The last are those that an interrupted trial changed, and the project's own files that tests write and none
        reads.
        """
        if self._was_interrupted:  # its processes may have written until they were ended
            self._settlement.undo_interrupted()
        if self._settlement.deferred:
            with closing(Turn(self._folder)) as turn, turn.unsettled.if_free() as is_alone:
                if is_alone:  # or else another command's tests are writing them, and that command will do this
                    self._settlement.undo_deferred()
        self._settlement.sum_up()

    # One step

    def _requests_for(self, step: Step) -> Requests:
        """Guards one run of the project's code: waits for its turn, has it run, and sees to what it changed.

        It runs nothing itself, but yields what `run` or `call` is to do next, so that code with and without an event
        loop can share it. The step's kind may change while it runs.
        """
        turn = Turn(self._folder)
        is_risky = step.kind in (StepKind.RISKY, StepKind.ENDING)
        with ExitStack() as held:
            held.callback(turn.close)
            while not (turn.is_gate_open() and self._try_to_start(turn, is_risky)):
                yield Request.WAIT
            if is_risky:
                held.enter_context(self._at_risk())
            if step.runs_alone:
                yield from turn.wait_until_alone()
            moment = self.keeper.notices.now()
            starts_clean_and_alone = step.runs_alone and not self.keeper.changes()
            yield Request.RUN
            if not is_risky:
                self._accept_harmless(turn)
            if not self._is_disturbed(moment):
                return
            if step.kind is StepKind.WHOLE:
                yield from self._settle_whole(turn, moment)
            else:
                with self._at_risk():
                    yield from self._settle(step, turn, moment, starts_clean_and_alone)

    def _try_to_start(self, turn: Turn, is_risky: bool) -> bool:
        """Tries to take the locks with which a run of the project's code may start, and says whether it got them.

        Files that have changed while nothing ran are seen to first, so that this run is not blamed: a killed command's
        are put back, and the others are a person's edits. `is_risky` says that its own changes are not to stay.
        """
        if self.keeper.changes():
            with turn.unsettled.if_free() as has_nothing_run:
                if has_nothing_run:
                    recover(self.keeper.root)
                    self._settlement.accept_as_edits(self.keeper.changes())
        return turn.join(is_risky)

    @contextmanager
    def _at_risk(self) -> Iterator[None]:
        """Marks a block in which files may hold what must not stay, so that they are put back even if it is cut short.

        After an interruption, this puts them back itself. For a kill, it leaves a mark on disk that has the next
        command do so.
        """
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
            has_work_left = self._was_interrupted or self.keeper.has_work_left or bool(self._settlement.deferred)
            self.keeper.record.set_risky(self._risky_steps > 0 or has_work_left)

    def _is_disturbed(self, moment: int) -> bool:
        """Whether code that started at `moment` may have written a file, or read one that was not as it should be.

        That is so if a file differs now, or if a trial beside it has had files put back since. `moment` is from
        `Notices.now`. Ignored files that were only touched are accepted on the way.
        """
        keeper = self.keeper
        changes = keeper.changes()
        # Build tools touch their own files all the time. Of a source, even the same content may hide a mutant's.
        only_touched = [change for change in changes if not (change.is_altered or keeper.is_source(change.name))]
        keeper.accept(only_touched)
        if len(changes) > len(only_touched):
            return True
        return bool(keeper.notices.since(moment, Topic.INQUIRY) or keeper.notices.since(moment, Topic.WRITTEN))

    def _settle_whole(self, turn: Turn, moment: int) -> Requests:
        """Lets stay all that a run of the whole suite with no mutant has changed, as the user's own run would.

        It is repeated first if a mutant, beside it since `moment` or of a killed command, may have changed what it
        read.
        """
        yield from turn.wait_until_last()
        if recover(self.keeper.root) or self.keeper.notices.since(moment, Topic.WRITTEN):
            yield Request.REPEAT
        if altered_passes := self._settlement.altered_passes():
            yield from self._settle_altered_passes(altered_passes)
        self._settlement.accept_as_plain(self.keeper.changes())

    def _settle_altered_passes(self, changes: Sequence[FileChange]) -> Requests:
        """Repeats a run of the whole suite, to tell passes that the tests generate from those that a person has edited.

        Both stay. But trials from before and after an edit do not compare, so that must be known as one.
        """
        self.keeper.accept(changes)
        yield Request.REPEAT
        written_again = {change.name for change in self.keeper.changes()}
        self._settlement.accept_as_edits([change for change in changes if change.name not in written_again])

    def _settle(self, step: Step, turn: Turn, moment: int, ran_alone: bool) -> Requests:
        """Finds out who changed files during a `step`, or run of the project's code, and undoes what must not stay.

        The step is repeated alone: what it writes again is its own, and the rest is a person's edit, which stays.
        `turn` holds its locks, and `moment` is when it began. `ran_alone` says that it began with all files as they
        should be, and with nothing beside it.
        """
        keeper, settlement = self.keeper, self._settlement
        yield from turn.wait_until_alone()
        has_recovered = recover(keeper.root)
        keeper.exempt_files_of_other_programs()
        if step.kind is StepKind.PART:
            self._accept_harmless(turn)
        elif step.kind is StepKind.ENDING:
            settlement.accept_harmless()
        if not (has_recovered or self._is_disturbed(moment)):  # a neighbour has removed its temporary file
            return
        yield from self._wait_for_calm()
        names = [change.name for change in keeper.changes()]
        log.info("files changed, so it is repeated alone: %s", some_of(names))
        keeper.notices.post(Topic.INQUIRY)
        inquiry = Inquiry(keeper, settlement.known, step.has_control)
        try:
            yield from inquiry.conduct(ran_alone)
            step.has_written = inquiry.has_written
            settlement.claim(inquiry, is_plain=step.kind is StepKind.PART)
            yield from turn.wait_until_last()
            settlement.conclude(inquiry, moment)
        finally:
            settlement.tell_of_each(inquiry.versions, "changed during the run, and does not hold that version now")

    def _wait_for_other_commands(self) -> None:
        """Corrects the new snapshot where it may hold what a mutant of another passcov command has written just now.

        It waits until that command has put its files back, and then takes the files as they are.
        """
        keeper = self.keeper
        with closing(Turn(self._folder)) as turn:
            # In this order, since what is put back after the first look is seen by the last.
            if self._has_other_command_changed_files() or not turn.is_gate_open() or keeper.changes():
                for _ in turn.wait_until_last():
                    time.sleep(_WAIT_SECONDS)
                keeper.accept(keeper.changes())

    def _has_other_command_changed_files(self) -> bool:
        """Whether a passcov command in this project has changed files just now that it may yet put back."""
        root = self.keeper.root
        commands = (RecordedCommand.read(root, folder) for folder in records_in(root))
        return any(command.alterations() for command in commands if command)

    def _accept_harmless(self, turn: Turn) -> None:
        """Lets stay what some tests with no mutant have written, unless a mutant is running and may be the author.

        A rewritten source does not stay: it may be a golden file that only all of the tests write in full.
        """
        if not self.keeper.changes():
            return
        with turn.risky.if_free() as runs_no_mutant:
            if runs_no_mutant:
                self._settlement.accept_harmless()

    def _wait_for_calm(self) -> Requests:
        """Waits until no other program is changing files, so that a repeated trial is not blamed for its changes.

        What goes on changing while no test runs is another program's, such as a build or `git checkout`, and stays.
        Files that never come to rest are no longer guarded. There is no wait if tests are known to make all the
        changes.
        """
        keeper = self.keeper
        changes = keeper.changes()
        writes = [keeper.write_of(change) for change in changes if change.is_altered]
        if all(write.is_among(self._settlement.known.written_loosely) for write in writes):
            return
        for _ in range(_MOST_WAITS_FOR_CALM):
            before = set(changes)
            end = time.monotonic() + _CALM_SECONDS
            while time.monotonic() < end:
                yield Request.WAIT
            by_others = [change for change in keeper.changes() if change not in before]
            if not by_others:
                return
            self._settlement.accept_as_edits(by_others)
            changes = keeper.changes()
        keeper.exempt([file_fingerprint(change.name) for change in by_others])
