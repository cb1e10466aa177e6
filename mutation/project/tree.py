"""Which files make up a project, and what is known of one file."""

import gc
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

# Version control, passcov's own folder, bytecode and installed packages.
NOT_THE_PROJECT = frozenset({".git", ".hg", ".jj", ".svn", ".passcov", "__pycache__", "node_modules", "site-packages"})
_FILE_TYPES = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)  # not sockets, pipes or devices
_CHUNK = 2**18
TICK_NS = 20_000_000  # by which a file's time may lag behind the clock

Visit = Callable[[str], None]  # is told the name of each folder that a walk enters


class Entry(NamedTuple):
    """One file, link or folder at one moment. Of a folder, only the mode and the owner count."""

    mode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int
    user: int
    group: int
    digest: str = ""  # of the content, as git would name it; empty for a folder, and for a file that was not read

    @staticmethod
    def of(status: os.stat_result) -> "Entry":
        """The entry for a result of `stat`, with no digest."""
        mode, user, group = status.st_mode, status.st_uid, status.st_gid
        if stat.S_ISDIR(mode):
            return Entry(mode, 0, 0, 0, 0, user, group)
        return Entry(mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, user, group)

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder itself, and not a link to one."""
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        """Whether it is a symbolic link."""
        return stat.S_ISLNK(self.mode)

    @property
    def state(self) -> str:
        """The mode and content as one text, to tell a real change from a touch. An unread file goes by its times."""
        return f"{self.mode:o} {self.digest or (self.size, self.mtime_ns, self.ctime_ns)}"

    def has_status_of(self, other: "Entry") -> bool:
        """Whether both have the same mode, size, times and inode, as a file does that nobody has touched."""
        return self[:5] == other[:5]


def entry_at(path: str) -> Entry | None:
    """What is at the path now, without its digest. A link is not followed."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Entry.of(status) if stat.S_IFMT(status.st_mode) in _FILE_TYPES else None


@contextmanager
def making_many_entries() -> Iterator[None]:
    """Speeds up a block that lists all of a project's files, by turning the garbage collector off.

    The collector would go through the object of each file again and again, and double the time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def is_environment(folder: str) -> bool:
    """Whether the folder is a virtual environment, or one of conda's."""
    return os.path.lexists(f"{folder}/pyvenv.cfg") or os.path.lexists(f"{folder}/conda-meta")


def walk(root: str, top: str, visit: Visit, known: Mapping[str, Entry]) -> Iterator[tuple[str, Entry]]:
    """Yields the folder `top` and all below it, each by its path from `root`, with its status as an `Entry`.

    An empty `top` is the root, which is not yielded itself. Virtual environments are skipped. `visit` is told of each
    folder before it is listed, so that a watcher misses nothing. A file that is as `known` has it from an earlier walk
    gets that entry, with its digest, and so need not be read again.
    """
    folders = [top]
    while folders:
        folder = folders.pop()
        path = os.path.join(root, folder)
        if folder and is_environment(path):
            continue
        visit(folder)
        if folder and (own := entry_at(path)):
            yield folder, own
        prefix = f"{folder}/" if folder else ""
        for own_name, status in _listing(path):
            name = prefix + own_name
            mode = status.st_mode
            entry = known.get(name)
            # This loop is most of the time that a snapshot takes, and most files are as they were.
            if stat.S_ISDIR(mode):
                folders.append(name)
            elif entry and entry[:5] == (mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino):
                yield name, entry
            elif stat.S_IFMT(mode) in _FILE_TYPES:
                yield name, Entry.of(status)


def _listing(folder: str) -> list[tuple[str, os.stat_result]]:
    """The name and status of each thing in the folder that can belong to a project. Empty if it cannot be read."""
    items = []
    with suppress(OSError), ExitStack() as opened:
        # From the folder's descriptor, the kernel need not follow the whole path for each file.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        for name in set(os.listdir(descriptor)) - NOT_THE_PROJECT:
            try:
                items.append((name, os.lstat(name, dir_fd=descriptor)))
            except OSError:
                continue
    return items


def outside_target(root: str, link: str) -> str | None:
    """Where a link leads, if that is outside the project and should be guarded with it. Otherwise None.

    Not guarded are the kernel's folders, installed packages, and a folder that holds the project, the temporary folder
    or the user's home.
    """
    target = os.path.realpath(os.path.join(root, link))
    as_folder = os.path.join(target, "")
    if as_folder.startswith((os.path.join(root, ""), "/dev/", "/proc/", "/sys/")):
        return None
    surrounding = (root, os.path.realpath(tempfile.gettempdir()), os.path.expanduser("~"))
    if any(os.path.join(folder, "").startswith(as_folder) for folder in surrounding):
        return None
    return target if NOT_THE_PROJECT.isdisjoint(target.split("/")) else None


def digest_of(path: str, entry: Entry, copy: IO[bytes] | None = None) -> str:
    """The digest that git would give the file's first `entry.size` bytes. Empty if they cannot be read.

    The bytes also go to `copy`. An error in writing that is raised, and not taken for an unreadable file.
    """
    digest = hashlib.sha1(b"blob %d\0" % entry.size, usedforsecurity=False)
    chunks = _chunks(path, entry)
    while True:
        try:
            chunk = next(chunks, None)
        except OSError:
            return ""
        if chunk is None:
            return digest.hexdigest()
        digest.update(chunk)
        if copy:
            copy.write(chunk)


def _chunks(path: str, entry: Entry) -> Iterator[bytes]:
    """The first `entry.size` bytes of a file, in pieces. A link's content is its target, as in git."""
    if entry.is_link:
        yield os.readlink(os.fsencode(path))
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # it may have become a pipe
    try:
        left = entry.size
        while left and (chunk := os.read(descriptor, min(left, _CHUNK))):
            left -= len(chunk)
            yield chunk
    finally:
        os.close(descriptor)
