"""Confines the calls that `suggest` makes on its own guess, in the test's process or in a fork of it."""

import fcntl
import gc
import io
import os
import signal
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ...instrument.probes import Probes
from ...support.confinement import Confinement, RefusedError, path_of_descriptor, raising_refusals
from ...support.landlock import restrict_writing_to

_SECONDS_FOR_A_FORK = 10
_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_STANDARD_OUTPUTS = (1, 2)


def trial_folders() -> tuple[str, ...]:
    """The temporary folders of the trial that this process runs."""
    probes = Probes.of_process
    return tuple(probes.setup.own_folders) if probes else ()


@contextmanager
def guessed_call() -> Iterator[None]:
    """A block for calling the user's code on passcov's own guess, such as a function that looks like a parser.

    The code may change only the trial's own files. If it tries more, `RefusedError` is raised.
    """
    with Confinement(trial_folders()).in_force(), raising_refusals():
        yield


class OpenFiles:
    """Makes read-only the files, pipes and sockets that the test has open. A write to those raises no audit event."""

    def __init__(self, confinement: Confinement) -> None:
        """Swaps each descriptor that writes outside the trial for a read-only one. That lasts, so it is for a fork."""
        self._read_only: dict[int, int] = {}  # for each descriptor, the one that takes its place
        self._sink = os.open(os.devnull, os.O_WRONLY)
        has_files = False
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # the listing's own descriptor is closed by now
                if _leads_outside(descriptor, confinement):
                    has_files |= stat.S_ISREG(os.fstat(descriptor).st_mode)
                    self._read_only[descriptor] = _read_only_twin(descriptor)
        self._streams = list(self._buffered_streams()) if has_files else []
        self._seal()

    @contextmanager
    def raising_refusals(self) -> Iterator[None]:
        """Raises `RefusedError` if the block tried to change something outside the trial.

        A write to one of the test's open files counts too, though it only waits in the file's buffer.
        """
        try:
            with raising_refusals():
                yield
        finally:
            if not self._flush():
                self._seal()
                raise RefusedError("write to a file that the test has open")

    def _seal(self) -> None:
        """Makes the test's open files read-only, after throwing away the writes that wait in their buffers."""
        for descriptor in self._read_only:
            os.dup2(self._sink, descriptor)
        self._flush()
        for descriptor, twin in self._read_only.items():
            os.dup2(twin, descriptor)

    def _flush(self) -> bool:
        """Flushes the test's open files, and says whether that went well.

        Once they are read-only it only does if their buffers are empty, so a failure shows that something wrote to one.
        """
        went_well = True
        for stream in self._streams:
            try:
                stream.flush()
            except (OSError, ValueError):
                went_well = False
        return went_well

    def _buffered_streams(self) -> Iterator[io.IOBase]:
        """The process's file objects that buffer writes to a descriptor which is made read-only."""
        gc.unfreeze()  # frozen objects are not listed
        for candidate in gc.get_objects():
            if issubclass(type(candidate), _BUFFERED):
                with suppress(Exception):  # it is closed, or has no descriptor
                    if candidate.fileno() in self._read_only:
                        yield candidate


def run_in_fork(work: Callable[[OpenFiles], None]) -> None:
    """Runs `work` in a fork, so that nothing that it changes, breaks or waits for reaches the test.

    The fork has a few seconds, and can write only in the trial's own folders.
    """
    with warnings.catch_warnings(action="ignore"):
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_SECONDS_FOR_A_FORK)
            confinement = Confinement(trial_folders())
            open_files = OpenFiles(confinement)
            restrict_writing_to(confinement.own_folders)
            with confinement.in_force():
                work(open_files)
        finally:
            os._exit(0)


def _leads_outside(descriptor: int, confinement: Confinement) -> bool:
    """Whether writing to the descriptor would change a file that is not the trial's, or speak to another process."""
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        return False
    status = os.fstat(descriptor)
    if any(os.path.samestat(status, os.fstat(output)) for output in _STANDARD_OUTPUTS):
        return False
    if stat.S_ISREG(status.st_mode):
        return status.st_nlink > 0 and not confinement.owns(path_of_descriptor(descriptor))
    return stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)


def _read_only_twin(descriptor: int) -> int:
    """A read-only descriptor for the same file at the same position, or for an empty file if it cannot be reopened."""
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        with suppress(OSError):
            twin = os.open(path_of_descriptor(descriptor), os.O_RDONLY)
            os.lseek(twin, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
            return twin
    return os.open(os.devnull, os.O_RDONLY)
