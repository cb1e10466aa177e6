"""Lets steps run side by side, or one alone. The locks are files, so that they hold between commands too.

| lock | is shared by | so that whoever holds it alone knows |
|---|---|---|
| `running` | steps whose processes run | nothing else reads or writes the project |
| `unsettled` | steps that may yet find a change to be theirs | a change that is left is no step's |
| `risky` | those of them whose changes are not to stay | a change is a plain run's, or a person's |
| `gate` | steps that wait to be alone | no step waits, so a new one may start |
"""

import fcntl
import os
from collections.abc import Generator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

from ...support.errors import NoAnswerError


class Request(Enum):
    """What the guard needs next from whoever runs a step."""

    WAIT = auto()  # for a moment
    RUN = auto()  # run the step for the first time
    REPEAT = auto()  # run it again; the last run is the one that counts
    CONTROL = auto()  # run it without its mutant


Requests = Generator[Request, None, None]


class Lock:
    """A lock on a file, shared or exclusive, which never blocks: who waits for it yields `Request.WAIT`."""

    def __init__(self, file: Path | str) -> None:
        self._file = file
        self._descriptor: int | None = None

    def take(self, kind: int) -> bool:
        """Tries to take the lock as `LOCK_SH` or `LOCK_EX`, and says whether it could. If not, none is held."""
        if self._descriptor is None:
            self._descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
        except OSError as error:
            self.release()
            raise NoAnswerError(f"cannot lock {self._file}: {error.strerror}") from None
        return self._descriptor is not None

    def wait_for(self, kind: int) -> Requests:
        """Asks the caller to wait until the lock has been taken."""
        while not self.take(kind):
            yield Request.WAIT

    def release(self) -> None:
        """Gives the lock up, if it is held."""
        if self._descriptor is not None:
            # Closing alone would leave it to a fork of this process, which has the descriptor too.
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            os.close(self._descriptor)
            self._descriptor = None

    @contextmanager
    def if_free(self) -> Generator[bool, None, None]:
        """Holds the lock alone for the block if nobody has it now, and says whether it does."""
        try:
            yield self.take(fcntl.LOCK_EX)
        finally:
            self.release()


class Turn:
    """One step's hold on the four locks of a project, which the table above describes."""

    def __init__(self, folder: Path) -> None:
        """Holds no lock yet. The locks are files in `folder`, which all passcov commands in the project share."""
        self._running = Lock(f"{folder}/running")
        self._gate = Lock(f"{folder}/gate")
        self.unsettled = Lock(f"{folder}/unsettled")
        self.risky = Lock(f"{folder}/risky")

    def is_gate_open(self) -> bool:
        """Whether a new run of the project's code may start, which it may not while another waits to be alone."""
        with self._gate.if_free() as is_open:
            return is_open

    def join(self, is_risky: bool) -> bool:
        """Tries to take the shared locks with which the project's code runs beside others, and says whether it got all.

        `is_risky` says that what it writes is not to stay, as with a mutant.
        """
        needed = [self.unsettled, self._running]
        if is_risky:
            needed.append(self.risky)
        if all(lock.take(fcntl.LOCK_SH) for lock in needed):
            return True
        self.close()
        return False

    def wait_until_alone(self) -> Requests:
        """Waits until no other trial is running in the project, so that any change to a file is this one's.

        New ones are kept from starting. Some may still be waiting for their own repeat.
        """
        yield from self._gate.wait_for(fcntl.LOCK_SH)
        self._running.release()
        yield from self._running.wait_for(fcntl.LOCK_EX)

    def wait_until_last(self) -> Requests:
        """Waits until every other trial has ended and put back what it wrote, so that no change that is left is theirs.

        New ones are kept from starting.
        """
        yield from self._gate.wait_for(fcntl.LOCK_SH)
        for lock in (self._running, self.risky, self.unsettled):
            lock.release()
        yield from self.unsettled.wait_for(fcntl.LOCK_EX)

    def close(self) -> None:
        """Gives up all the locks."""
        for lock in (self._running, self.risky, self.unsettled, self._gate):
            lock.release()
