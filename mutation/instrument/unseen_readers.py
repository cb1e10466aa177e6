"""Notices code that reads files out of the probes' sight: the passes' source, or what a trial is not to see.

To run a pass, a program must open its source or its bytecode. The kernel counts those opens, and each process that has
probes reports its own. Any that are left over come from a program that passcov cannot follow, however it was started.
"""

import glob
import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from ..model.trial import SideEffect
from ..protocol.shared_flags import WATCHING, SharedFlags
from .open_counter import OpenCounter
from .programs import STARTING_A_PROGRAM

_EVENTS = STARTING_A_PROGRAM | {"open", "os.fork"}


class SourceReaders:
    """Tells whether a program without probes has opened a file of passes."""

    def __init__(self, shared: Callable[[], SharedFlags], sources: Collection[str]) -> None:
        self._shared, self._sources = shared, sources
        self._stems = {_stem(source) for source in sources}
        self._counting_pid: int | None = None
        self._counter: OpenCounter | None = None
        self._cannot_count = False

    def install(self) -> None:
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and self._shared().bytes[WATCHING]:
                try:  # this runs on every `open`, and must never fail the test
                    if event == "open":
                        self._report_own_open(arguments[0])
                    else:
                        self._before_new_process(event)
                except Exception:
                    pass

        if self._sources:
            sys.addaudithook(hook)

    def count_here(self) -> None:
        """Makes this process the one that counts, as against its children and any that it was forked from."""
        self._counting_pid, self._counter = os.getpid(), None

    def report(self) -> None:
        """Sets the trial's flag if there has been such a reader since the last call."""
        if self._counter and os.getpid() == self._counting_pid:
            shared = self._shared()
            if self._counter.take().times > len(shared.source_opens.new_records()):
                shared.report(SideEffect.SOURCE_READ_UNSEEN)

    def _before_new_process(self, event: str) -> None:
        """Starts to count. Until a test starts a process nobody else can read the files, so most suites never do."""
        if self._counter is None and not self._cannot_count and os.getpid() == self._counting_pid:
            self._start_counting()
        # A mere fork keeps its probes. Where there is no count, any other program may be a reader.
        if self._cannot_count and event in STARTING_A_PROGRAM:
            self._shared().report(SideEffect.SOURCE_READ_UNSEEN)

    def _start_counting(self) -> None:
        self._shared().source_opens.new_records()  # passes over those from before the count
        try:
            self._counter = OpenCounter(file for source in self._sources for file in (source, *_bytecode_of(source)))
        except OSError:
            self._cannot_count = True

    def _report_own_open(self, path: Any) -> None:
        if isinstance(path, int) or _stem(os.fsdecode(path)) not in self._stems:
            return
        file = os.path.realpath(os.fsdecode(path))
        if os.path.exists(file) and _source_of(file) in self._sources:
            self._shared().source_opens.append(None)


class HiddenReaders:
    """Tells whether code that cannot be redirected, such as a native library, has opened a hidden file."""

    def __init__(self, shared: SharedFlags, places: Collection[str]) -> None:
        self._shared = shared
        self._counter: OpenCounter | None = None
        with suppress(OSError):
            self._counter = OpenCounter(places)

    def report(self) -> None:
        """Sets the trial's flags if there has been such a reader since the last call, or if there is no telling."""
        opens = self._counter.take() if self._counter else None
        if opens is None or opens.times:
            self._shared.report(SideEffect.HIDDEN_READ_UNSEEN)
        if opens and opens.has_written:
            self._shared.report(SideEffect.HIDDEN_WRITTEN_UNSEEN)


def _stem(file: str) -> str:
    return os.path.basename(file).partition(".")[0]


def _bytecode_of(source: str) -> list[str]:
    """For every version of Python."""
    start = os.path.join(os.path.dirname(source), "__pycache__", _stem(source))
    return glob.glob(f"{glob.escape(start)}.*.pyc")


def _source_of(file: str) -> str:
    """The file itself, unless it is bytecode."""
    if not file.endswith(".pyc"):
        return file
    return os.path.join(os.path.dirname(os.path.dirname(file)), f"{_stem(file)}.py")
