"""How the command's own process meets a closed pipe and Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import IO, Any


class _Droppable:
    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str | bytes) -> int:
        with self._until_closed():
            self._stream.write(text)
        return len(text)

    @property
    def buffer(self) -> "_Droppable":
        return _Droppable(self._stream.buffer)  # type: ignore[attr-defined]

    def flush(self) -> None:
        with self._until_closed():
            self._stream.flush()

    @contextmanager
    def _until_closed(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def dropping_unread_output() -> Iterator[None]:
    """A reader may leave early, as `head` does. The command still writes its files, and ends with its own code."""
    with redirect_stdout(_Droppable(sys.stdout)), redirect_stderr(_Droppable(sys.stderr)):
        yield


@contextmanager
def interrupted_once() -> Iterator[None]:
    """A second Ctrl-C would cut short the cleaning up that the first has begun."""
    is_ours = threading.current_thread() is threading.main_thread()
    if is_ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        if is_ours and signal.getsignal(signal.SIGINT) is _interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(number: int, frame: Any) -> None:
    signal.signal(number, signal.SIG_IGN)
    try:
        loop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):
        raise KeyboardInterrupt from None
    loop.call_soon_threadsafe(signal.default_int_handler, number, frame)  # between tasks, and not inside one
