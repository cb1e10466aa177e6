"""How the command's own process meets a closed pipe, Ctrl-C and SIGTERM."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import IO, Any


class _ToleratesClosedPipe:
    """Stands for an output stream, and drops what is written once the stream's reader has left."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str | bytes) -> int:
        """Writes the text, and counts it as written even if nobody reads it."""
        with self._ignoring_closed_pipe():
            self._stream.write(text)
        return len(text)

    @property
    def buffer(self) -> "_ToleratesClosedPipe":
        """The stream of bytes below this one, which is just as tolerant."""
        return _ToleratesClosedPipe(self._stream.buffer)  # type: ignore[attr-defined]

    def flush(self) -> None:
        """Flushes the stream, if it still has a reader."""
        with self._ignoring_closed_pipe():
            self._stream.flush()

    @contextmanager
    def _ignoring_closed_pipe(self) -> Iterator[None]:
        """Points the stream at `/dev/null` if the block finds its pipe closed, so that no later write fails."""
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def dropping_unread_output() -> Iterator[None]:
    """Keeps a closed pipe on standard output or standard error from ending the command.

    A reader may leave early, as `head` does. The command still writes its files, and ends with its own code.
    """
    with redirect_stdout(_ToleratesClosedPipe(sys.stdout)), redirect_stderr(_ToleratesClosedPipe(sys.stderr)):
        yield


@contextmanager
def interrupted_once() -> Iterator[None]:
    """Lets only the first Ctrl-C interrupt the block, since a second would cut short the cleaning up.

    It does nothing outside the main thread, or where the calling program has a handler of its own.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        if is_main_thread and signal.getsignal(signal.SIGINT) is _interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class OrderlyStop:
    """A block that SIGTERM interrupts as Ctrl-C does, so that it can clean up and show what it has.

    The process then still ends by that signal, as its sender expects, once the block is left. Like `interrupted_once`,
    it does nothing outside the main thread, or where the calling program has a handler of its own.
    """

    def __enter__(self) -> "OrderlyStop":
        is_main_thread = threading.current_thread() is threading.main_thread()
        self._handles_ctrl_c = is_main_thread and signal.getsignal(signal.SIGINT) is _interrupt
        self._handles_sigterm = is_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
        self._was_terminated = False
        if self._handles_sigterm:
            signal.signal(signal.SIGTERM, self._terminate)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handles_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._was_terminated:
            with suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(signal.SIGTERM)
            raise SystemExit(128 + signal.SIGTERM)  # the first process of a container does not die of the signal

    def end_cleaning_up(self) -> None:
        """Says that nothing is left to clean up, so that from now on a further Ctrl-C or SIGTERM acts at once."""
        if self._handles_ctrl_c:
            signal.signal(signal.SIGINT, _interrupt)
        if self._handles_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _terminate(self, number: int, frame: Any) -> None:
        """Handles SIGTERM: interrupts the block, unless an earlier signal has, whose cleaning up must go on."""
        has_had_ctrl_c = self._handles_ctrl_c and signal.getsignal(signal.SIGINT) is signal.SIG_IGN
        is_stopping = self._was_terminated or has_had_ctrl_c
        self._was_terminated = True
        if not is_stopping:
            _interrupt(signal.SIGINT, frame)


def _interrupt(number: int, frame: Any) -> None:
    """Handles the first Ctrl-C: ignores all later ones, and raises `KeyboardInterrupt` where that is safe."""
    signal.signal(number, signal.SIG_IGN)
    try:
        loop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):
        raise KeyboardInterrupt from None
    loop.call_soon_threadsafe(signal.default_int_handler, number, frame)  # between tasks, and not inside one
