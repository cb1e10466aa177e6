"""The files that a process has open, when it forks or starts a trial."""

import fcntl
import os
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class OpenFile:
    """A file that was open after collection, such as a data file or pytest's captured output, as it stood then."""

    descriptor: int
    position: int
    content: bytes | None  # of a file that has no name

    def make_private(self) -> None:
        """Gives this fork a position of its own in the file. Otherwise all trials would share one."""
        with suppress(OSError):
            is_inheritable = os.get_inheritable(self.descriptor)
            own = self._open_again()
            os.lseek(own, self.position, os.SEEK_SET)
            os.dup2(own, self.descriptor, is_inheritable)
            os.close(own)

    def _open_again(self) -> int:
        """A descriptor for the same file that shares no position with other forks.

        A file without a name, such as a temporary one, is copied, so that trials do not write into each other's.
        """
        if self.content is None:
            flags = fcntl.fcntl(self.descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
            return os.open(f"/proc/self/fd/{self.descriptor}", flags)
        copy, path = tempfile.mkstemp()
        os.unlink(path)
        os.write(copy, self.content)
        return copy


def open_files() -> list[OpenFile]:
    """The regular files that this process has open just now, so that each fork can open them again for itself."""
    files = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                content = None if status.st_nlink else os.pread(descriptor, status.st_size, 0)
                files.append(OpenFile(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR), content))
    return files


def redirect(old: os.stat_result, file: str) -> int:
    """Points every descriptor of the `old` file at `file`, and returns one more descriptor of that.

    For standard output, this also reaches the copies that a test runner has saved.
    """
    new = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), old):
                os.dup2(new, descriptor, os.get_inheritable(descriptor))
    return new


def holds_a_gpu(devices: tuple[str, ...] = ("/dev/nvidia", "/dev/kfd", "/dev/dxg")) -> bool:
    """Whether any library has started a GPU's driver in this process. Such a driver does not work in a fork."""
    return any(os.path.realpath(f"/dev/fd/{descriptor}").startswith(devices) for descriptor in os.listdir("/dev/fd"))
