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


class Ask(Enum):
    """What the guard asks of whoever runs a step."""

    WAIT = auto()  # for a moment
    RUN = auto()
    REPEAT = auto()  # the last run is the one that counts
    CONTROL = auto()  # run it without its mutant


Asks = Generator[Ask, None, None]


class Lock:
    def __init__(self, file: Path | str) -> None:
        self._file = file
        self._descriptor: int | None = None

    def take(self, kind: int) -> bool:
        """Takes it as `LOCK_SH` or `LOCK_EX` if it can. If not, it is not held in any way."""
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

    def wait_for(self, kind: int) -> Asks:
        while not self.take(kind):
            yield Ask.WAIT

    def release(self) -> None:
        if self._descriptor is not None:
            # Closing alone would leave it to a fork of this process, which has the descriptor too.
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            os.close(self._descriptor)
            self._descriptor = None

    @contextmanager
    def if_free(self) -> Generator[bool, None, None]:
        """Holds it alone, if nobody has it now."""
        try:
            yield self.take(fcntl.LOCK_EX)
        finally:
            self.release()


class Turn:
    """One step's hold on the locks."""

    def __init__(self, folder: Path) -> None:
        self._running, self._gate = Lock(f"{folder}/running"), Lock(f"{folder}/gate")
        self.unsettled, self.risky = Lock(f"{folder}/unsettled"), Lock(f"{folder}/risky")

    def is_gate_open(self) -> bool:
        with self._gate.if_free() as is_open:
            return is_open

    def join(self, is_risky: bool) -> bool:
        """Starts to run beside the others, if that can be now."""
        needed = [self.unsettled, self._running, *([self.risky] if is_risky else [])]
        if all(lock.take(fcntl.LOCK_SH) for lock in needed):
            return True
        self.close()
        return False

    def wait_until_alone(self) -> Asks:
        """Until nothing else runs. Other steps may still be waiting to repeat themselves."""
        yield from self._gate.wait_for(fcntl.LOCK_SH)
        self._running.release()
        yield from self._running.wait_for(fcntl.LOCK_EX)

    def wait_until_last(self) -> Asks:
        """Until nothing else runs, and every other step has put back what it wrote."""
        yield from self._gate.wait_for(fcntl.LOCK_SH)
        for lock in (self._running, self.risky, self.unsettled):
            lock.release()
        yield from self.unsettled.wait_for(fcntl.LOCK_EX)

    def close(self) -> None:
        for lock in (self._running, self.risky, self.unsettled, self._gate):
            lock.release()
