"""Notices code that reads files out of the probes' sight: the passes' source, or what a trial is not to see.

To run a pass, a program must open its source or its bytecode. The kernel counts those opens, and each process that has
probes reports its own. Any that are left over come from a program that passcov cannot follow, however it was started.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from ..model.outcome import SideEffect
from ..protocol.shared_flags import SharedFlags
from ..support.bytecode import bytecode_files, source_of_bytecode
from .audit_hook import Arguments, AuditHook
from .open_counter import OpenCounter
from .programs import STARTING_A_PROGRAM


class SourceReaders:
    """Tells whether a program without probes has opened a file of passes, and so may have run them unseen."""

    def __init__(self, shared: Callable[[], SharedFlags], sources: Collection[str]) -> None:
        """`shared` gives the current trial's flags, and `sources` are the files that hold passes.

        More may be added to those, and count from the next `begin_trial`.
        """
        self._shared = shared
        self._sources = sources
        self._stems: set[str] = set()
        self._counting_pid: int | None = None
        self._counter: OpenCounter | None = None
        self._cannot_count = False

    def install(self, hook: AuditHook) -> None:
        """Starts to report this process's own opens, and to wait for its first child, for the life of the process."""
        hook.subscribe(["open"], self._report_own_open)
        hook.subscribe(STARTING_A_PROGRAM | {"os.fork"}, self._before_new_process)

    def begin_trial(self) -> None:
        """Looks out for the sources as they are now."""
        self._stems = {_stem(source) for source in self._sources}

    def count_here(self) -> None:
        """Makes this process the one that has the kernel count the opens of the passes' files.

        Its children only report their own opens to it. A count that was begun before is dropped.
        """
        self._counting_pid = os.getpid()
        self._counter = None

    def report(self) -> None:
        """Flags the test if a program without probes has opened a file of passes since the last call.

        That is so if the kernel has counted more opens than the processes with probes have reported.
        """
        if self._counter and os.getpid() == self._counting_pid:
            shared = self._shared()
            if self._counter.take().times > len(shared.source_opens.new_records()):
                shared.report(SideEffect.SOURCE_READ_UNSEEN)

    def _before_new_process(self, event: str, _: Arguments) -> None:
        """Has the kernel start to count the opens of the passes' files, as a test is about to start a process.

        Until then nobody else can read the files, so most suites never pay for the count.
        """
        if not self._stems:
            return
        if self._counter is None and not self._cannot_count and os.getpid() == self._counting_pid:
            self._start_counting()
        # A mere fork keeps its probes. Where there is no count, any other program may be a reader.
        if self._cannot_count and event in STARTING_A_PROGRAM:
            self._shared().report(SideEffect.SOURCE_READ_UNSEEN)

    def _start_counting(self) -> None:
        """Has the kernel count the opens of the passes' files from now on, or notes that it will not."""
        self._shared().source_opens.new_records()  # passes over those from before the count
        try:
            self._counter = OpenCounter(_with_bytecode(self._sources))
        except OSError:
            self._cannot_count = True

    def _report_own_open(self, _: str, arguments: Arguments) -> None:
        """Tells the counting process of each `open` of a file of passes here, so that it is accounted for."""
        path = arguments[0]
        if not self._stems or isinstance(path, int) or _stem(os.fsdecode(path)) not in self._stems:
            return
        file = os.path.realpath(os.fsdecode(path))
        source = source_of_bytecode(file) if file.endswith(".pyc") else file
        if os.path.exists(file) and source in self._sources:
            self._shared().source_opens.append(None)


class HiddenReaders:
    """Tells whether code that cannot be redirected, such as a native library, has opened a hidden file."""

    def __init__(self, shared: SharedFlags, places: Collection[str]) -> None:
        """Has the kernel count the opens of `places`, the real paths that the trial is to go without, if it will."""
        self._shared = shared
        self._counter: OpenCounter | None = None
        with suppress(OSError):
            self._counter = OpenCounter(places)

    def report(self) -> None:
        """Flags the test if a hidden file was really opened since the last call, or if there is no telling.

        Python's own opens are redirected, so any that the kernel counts has got past the hiding.
        """
        opens = self._counter.take() if self._counter else None
        if opens is None or opens.times:
            self._shared.report(SideEffect.HIDDEN_READ_UNSEEN)
        if opens and opens.has_written:
            self._shared.report(SideEffect.HIDDEN_WRITTEN_UNSEEN)


def _stem(file: str) -> str:
    """A file's name up to its first dot, which a source and its bytecode have in common."""
    return os.path.basename(file).partition(".")[0]


def _with_bytecode(sources: Iterable[str]) -> Iterator[str]:
    """Each source file, and its bytecode in `__pycache__`.

    Bytecode below PYTHONPYCACHEPREFIX is left out. It cannot be traced back to its source, so the tests' own opens of
    it would count as unseen.
    """
    for source in sources:
        yield source
        yield from bytecode_files(source, below_prefix=False)
