"""What a command keeps on disk while it works, so that after a kill the next one can put the files back."""

import fcntl
import marshal
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...decide.authorship import loose_marks
from ...project import git
from ...project.copies import Copies
from ...project.snapshot import FileChange, Snapshot, snapshot_folder
from ...project.tree import Entry
from ...protocol import ENDED_FILE
from ...support.text import some_of
from .displaced import Displaced, tell
from .turns import Lock
from .watcher import BEAT_SECONDS

_PREFIX = "command-"
_RISKY, _SAFE = b"1", b"0"
_SECONDS_FOR_THE_REAPERS = 1.0


class Record:
    """A folder with the snapshot, a log of what happened since, and a file `state` that is locked while it lives.

    That file says whether a step runs whose changes are not to stay, and its time is the command's last sign of life.
    """

    def __init__(self, root: Path, name: str) -> None:
        """Only with `one_at_a_time`, or another command might take it for a dead one's."""
        self._root = root
        self._folder = snapshot_folder(root) / f"{_PREFIX}{name}"
        self._folder.mkdir(mode=0o700)
        self._alive = Lock(self._folder / "state")
        self._alive.take(fcntl.LOCK_EX)
        self._state = os.open(self._folder / "state", os.O_WRONLY)
        self._log = os.open(self._folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._append("root", os.stat(root).st_ino)

    def start_from(self, packed: bytes) -> None:
        """The snapshot also becomes the index from which the next command starts."""
        (self._folder / "index").write_bytes(packed)
        try:
            os.link(self._folder / "index", self._folder / "draft")
        except OSError:
            (self._folder / "draft").write_bytes(packed)
        os.replace(self._folder / "draft", self._folder.parent / "index")

    def set_risky(self, is_risky: bool) -> None:
        os.pwrite(self._state, _RISKY if is_risky else _SAFE, 0)

    def note_entry(self, name: str, entry: Entry | None) -> None:
        self._append("entry", (name, entry and entry[:]))

    def note_free(self, marks: Iterable[str]) -> None:
        self._append("free", list(marks))

    def note_passes(self, names: Iterable[str]) -> None:
        self._append("passes", list(names))

    def note_touched(self, names: Collection[str] | None) -> None:
        """Also a sign of life. None stands for any name."""
        with suppress(OSError):
            os.utime(self._state)
            if names is None or names:
                self._append("touched", names and list(names))

    def _append(self, kind: str, content: object) -> None:
        os.write(self._log, marshal.dumps((kind, content)))  # type: ignore[arg-type]

    def close(self, is_done: bool) -> None:
        """One that is not done is left to the next command."""
        if is_done:
            with suppress(OSError), one_at_a_time(self._root):
                shutil.rmtree(self._folder)
        os.close(self._log)
        os.close(self._state)
        self._alive.release()


@dataclass(frozen=True)
class End:
    """When the last process of a killed command was killed, and when it was gone."""

    killed_ns: int
    gone_ns: int


@dataclass
class Recorded:
    """A command's record, as another one reads it."""

    snapshot: Snapshot
    free: set[str] = field(default_factory=set)
    files_of_passes: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    knows_all_touched: bool = True

    @staticmethod
    def read(root: Path, folder: Path) -> "Recorded | None":
        """None where the command ran nothing risky just then, or where the record came along in a copy."""
        try:
            is_risky = (folder / "state").read_bytes() == _RISKY
            snapshot = Snapshot.unpack(root, (folder / "index").read_bytes()) if is_risky else None
            lines = list(_log_in(folder))
        except OSError:
            return None
        if snapshot is None or lines[:1] != [("root", os.stat(root).st_ino)]:
            return None
        recorded = Recorded(snapshot)
        for line in lines:
            match line:
                case ("entry", (str(name), tuple(row))):
                    snapshot.set(name, Entry._make(row))
                case ("entry", (str(name), None)):
                    snapshot.set(name, None)
                case ("free", list(marks)):
                    recorded.free.update(marks)
                case ("passes", list(names)):
                    recorded.files_of_passes.update(names)
                case ("touched", list(names)):
                    recorded.touched.update(names)
                case ("touched", None):
                    recorded.knows_all_touched = False
        return recorded

    def alterations(self) -> list[FileChange]:
        def is_free(name: str) -> bool:
            return not self.free.isdisjoint(loose_marks(name, self.snapshot.entries))

        return [change for change in self.snapshot.changes(is_exempt=is_free) if change.is_altered]

    def may_be_a_tests(self, change: FileChange, end: End) -> bool:
        """Whether the change is no later than the command's end."""
        if change.name in self.files_of_passes:
            return False
        # A write that has begun goes on after the kill.
        end_ns = end.gone_ns if change.name in self.touched else end.killed_ns
        path = Path(self.snapshot.path_of(change.name))
        if change.after and not change.after.is_folder:
            return change.after.ctime_ns <= end_ns
        # A deletion leaves only its folder's time, and a folder's time changes with all that is made there later.
        nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
        if nearest.lstat().st_ctime_ns <= end_ns or not self.knows_all_touched:
            return True
        return any(str(name) in self.touched for name in (change.name, *Path(change.name).parents))


def _log_in(folder: Path) -> Iterator[tuple[str, object]]:
    with (folder / "log").open("rb") as file, suppress(EOFError, ValueError, TypeError):
        while True:
            yield marshal.load(file)


@contextmanager
def one_at_a_time(root: Path) -> Iterator[None]:
    """For making, reading and removing records."""
    lock = Lock(snapshot_folder(root) / "records")
    for _ in lock.wait_for(fcntl.LOCK_EX):
        time.sleep(0.005)
    try:
        yield
    finally:
        lock.release()


def records_in(root: Path) -> list[Path]:
    try:
        return sorted(path for path in snapshot_folder(root).iterdir() if path.name.startswith(_PREFIX))
    except OSError:
        return []


def recover(root: Path) -> bool:
    """Puts back what the tests of killed commands have changed, and says whether there was any such command."""
    if not records_in(root):
        return False
    with one_at_a_time(root):
        dead = list(filter(_is_dead, records_in(root)))
        for folder in dead:
            displaced = Displaced(root, folder.name.removeprefix(_PREFIX))
            if recorded := Recorded.read(root, folder):
                _put_back(root, recorded, _end_of(folder), displaced)
            displaced.tidy()
            if displaced.folder.exists():
                tell(f"what was displaced, your own edits during that run too, is in {displaced.place}")
            shutil.rmtree(folder, ignore_errors=True)
        if dead:
            (root / ".passcov" / ENDED_FILE).unlink(missing_ok=True)
    return bool(dead)


def _is_dead(folder: Path) -> bool:
    with suppress(FileNotFoundError), Lock(folder / "state").if_free() as is_free:
        return is_free
    return False  # it has just ended


def _end_of(folder: Path) -> End:
    """The reapers of a killed command say when it ended, unless they were killed with it."""
    last_sign = (folder / "state").stat().st_mtime_ns
    since_then = (time.time_ns() - last_sign) / 1e9
    time.sleep(min(max(0.0, _SECONDS_FOR_THE_REAPERS - since_then), _SECONDS_FOR_THE_REAPERS))
    file = folder.parents[1] / ENDED_FILE
    with suppress(OSError, ValueError):
        gone = file.stat().st_mtime_ns
        killed = max(map(int, file.read_bytes().split()), default=gone)
        if killed >= last_sign:
            return End(killed, max(killed, gone))
    guess = last_sign + round(2 * BEAT_SECONDS * 1e9)
    return End(guess, guess)


def _put_back(root: Path, recorded: Recorded, end: End, displaced: Displaced) -> None:
    copies = Copies(root, git.Checkout(root).tracked)
    changes = recorded.alterations()
    later = [change for change in changes if not recorded.may_be_a_tests(change, end)]
    # A folder stays, and a file stays away, if someone has since put something below that name.
    needed = {str(folder) for change in later if change.after for folder in Path(change.name).parents}
    needed.update(change.name for change in later)
    in_time = [change for change in changes if change.name not in needed]
    _, lost = displaced.put_back(in_time, copies)
    if names := [change.name for change in in_time if change.name not in lost]:
        tell(f"an earlier run was killed; put back what changed during its last trials: {some_of(names)}")
    if lost:
        tell(f"an earlier run was killed, and there is no copy of what changed in its last trials: {some_of(lost)}")
    for change in later:
        if change.name in recorded.touched and change.before and (former := copies.fetch(change.name, change.before)):
            place = displaced.shown(displaced.adopt(change.name, former))
            tell(f"{change.name} changed during a killed run, and is taken for your edit; it was {place}")
