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

from ...decide.authorship import loose_fingerprints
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
    """The folder in which a running command writes down what the project's files should be.

    It holds the snapshot as `index`, a `log` of what has happened since, and a file `state` that is locked while the
    command lives. That file says whether a step runs whose changes are not to stay, and its time is the command's last
    sign of life.
    """

    def __init__(self, root: Path, name: str) -> None:
        """Makes the folder. Do so within `locking_records`, or another command might take it for a dead one's."""
        self._root = root
        self._folder = snapshot_folder(root) / f"{_PREFIX}{name}"
        self._folder.mkdir(mode=0o700)
        self._alive = Lock(self._folder / "state")
        self._alive.take(fcntl.LOCK_EX)
        self._state = os.open(self._folder / "state", os.O_WRONLY)
        self._log = os.open(self._folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._append("root", os.stat(root).st_ino)

    def start_from(self, packed: bytes) -> None:
        """Stores the snapshot of the project, as bytes, so that its files can be put back if this command is killed.

        It also becomes the `index` of the folder above, whose digests spare the next command from reading every file.
        """
        (self._folder / "index").write_bytes(packed)
        try:
            os.link(self._folder / "index", self._folder / "draft")
        except OSError:
            (self._folder / "draft").write_bytes(packed)
        os.replace(self._folder / "draft", self._folder.parent / "index")

    def set_risky(self, is_risky: bool) -> None:
        """Records whether a kill at this moment would leave changes that must be put back."""
        os.pwrite(self._state, _RISKY if is_risky else _SAFE, 0)

    def note_entry(self, name: str, entry: Entry | None) -> None:
        """Logs what a file should be from now on. None means that it should not exist."""
        fields = tuple(entry) if entry else None  # marshal takes no named tuple
        self._append("entry", (name, fields))

    def note_exempt(self, fingerprints: Iterable[str]) -> None:
        """Logs which files are no longer guarded, so that they are left alone after a kill too.

        Each of the `fingerprints` matches a file, or new files named alike, whatever the content.
        """
        self._append("free", list(fingerprints))

    def note_passes(self, names: Iterable[str]) -> None:
        """Logs which files hold passes, since after a kill a change to one is taken for a person's, and stays."""
        self._append("passes", list(names))

    def note_touched(self, names: Collection[str] | None) -> None:
        """Logs the files that were just touched, or None for any, to tell after a kill what the tests have changed.

        Every call, even with no names, also records that the command is still alive.
        """
        with suppress(OSError):
            os.utime(self._state)
            if names is None:
                self._append("touched", None)
            elif names:
                self._append("touched", list(names))

    def _append(self, kind: str, content: object) -> None:
        """Adds an entry to the log in one unbuffered write, so that it is there after a kill."""
        os.write(self._log, marshal.dumps((kind, content)))  # type: ignore[arg-type]

    def close(self, is_done: bool) -> None:
        """Deletes this record if all files are put back, and else leaves it for the next command to do that."""
        if is_done:
            with suppress(OSError), locking_records(self._root):
                shutil.rmtree(self._folder)
        os.close(self._log)
        os.close(self._state)
        self._alive.release()


@dataclass(frozen=True)
class EndOfCommand:
    """When the last process of a killed command was killed, and when it was gone."""

    killed_ns: int
    gone_ns: int


@dataclass
class RecordedCommand:
    """What a command's `Record` says, as another command reads it."""

    snapshot: Snapshot  # what the files should be
    exempt: set[str] = field(default_factory=set)  # loose fingerprints
    files_of_passes: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    knows_all_touched: bool = True

    @staticmethod
    def read(root: Path, folder: Path) -> "RecordedCommand | None":
        """Reads what another passcov command, running or killed, has written down of what the files should be.

        That is the snapshot in `folder`, with the later changes in its log. Gives None where there is nothing to put
        back: the command ran nothing just then whose changes must be undone, or the folder came along in a copy of the
        project.
        """
        try:
            if (folder / "state").read_bytes() != _RISKY:
                return None
            snapshot = Snapshot.unpack(root, (folder / "index").read_bytes())
            lines = list(_log_in(folder))
        except OSError:
            return None
        if snapshot is None or lines[:1] != [("root", os.stat(root).st_ino)]:
            return None
        recorded = RecordedCommand(snapshot)
        for line in lines:
            match line:
                case ("entry", (str(name), tuple(fields))):
                    snapshot.set(name, Entry._make(fields))
                case ("entry", (str(name), None)):
                    snapshot.set(name, None)
                case ("free", list(fingerprints)):
                    recorded.exempt.update(fingerprints)
                case ("passes", list(names)):
                    recorded.files_of_passes.update(names)
                case ("touched", list(names)):
                    recorded.touched.update(names)
                case ("touched", None):
                    recorded.knows_all_touched = False
        return recorded

    def alterations(self) -> list[FileChange]:
        """The guarded files that now hold something else than the record says they should."""
        return [change for change in self.snapshot.changes(is_exempt=self._is_exempt) if change.is_altered]

    def _is_exempt(self, name: str) -> bool:
        return not self.exempt.isdisjoint(loose_fingerprints(name, self.snapshot.entries))

    def may_be_from_tests(self, change: FileChange, end: EndOfCommand) -> bool:
        """Whether the killed command's tests may have made the change, since it is no later than their end.

        A change to a file that holds passes is always taken for a person's.
        """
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
    """The entries of a record's log, up to one that a kill has cut short."""
    with (folder / "log").open("rb") as file, suppress(EOFError, ValueError, TypeError):
        while True:
            yield marshal.load(file)


@contextmanager
def locking_records(root: Path) -> Iterator[None]:
    """Keeps other passcov commands, during the block, from the folders in which each records how to restore files.

    Otherwise one that is only half made could be taken for a killed command's.
    """
    lock = Lock(snapshot_folder(root) / "records")
    for _ in lock.wait_for(fcntl.LOCK_EX):
        time.sleep(0.005)
    try:
        yield
    finally:
        lock.release()


def records_in(root: Path) -> list[Path]:
    """The folders in which passcov commands, running or killed, have recorded how to restore the project's files."""
    try:
        return sorted(path for path in snapshot_folder(root).iterdir() if path.name.startswith(_PREFIX))
    except OSError:
        return []


def recover(root: Path) -> bool:
    """Puts back what the tests of killed commands have changed, and says whether there was any such command."""
    if not records_in(root):
        return False
    with locking_records(root):
        dead = list(filter(_is_dead, records_in(root)))
        for folder in dead:
            displaced = Displaced(root, folder.name.removeprefix(_PREFIX))
            if recorded := RecordedCommand.read(root, folder):
                _put_back(root, recorded, _end_of(root, folder), displaced)
            displaced.tidy()
            if displaced.folder.exists():
                tell(f"what was displaced, your own edits during that run too, is in {displaced.place}")
            shutil.rmtree(folder, ignore_errors=True)
        if dead:
            (root / ".passcov" / ENDED_FILE).unlink(missing_ok=True)
    return bool(dead)


def _is_dead(folder: Path) -> bool:
    """Whether the passcov command that owns this folder is gone. It holds a lock on `state` for as long as it lives."""
    with suppress(FileNotFoundError), Lock(folder / "state").if_free() as is_free:
        return is_free
    return False  # it has just ended


def _end_of(root: Path, folder: Path) -> EndOfCommand:
    """When the tests of the killed command that owned `folder` ended. A later change to a file is a person's.

    The reapers, which are the processes that outlive a command to end its tests, write that time down, so they are
    given a moment to do so. If they were killed with it, the end is guessed from the command's last sign of life.
    """
    last_sign = (folder / "state").stat().st_mtime_ns
    since_then = (time.time_ns() - last_sign) / 1e9
    time.sleep(min(max(0.0, _SECONDS_FOR_THE_REAPERS - since_then), _SECONDS_FOR_THE_REAPERS))
    file = root / ".passcov" / ENDED_FILE
    with suppress(OSError, ValueError):
        gone = file.stat().st_mtime_ns
        killed = max(map(int, file.read_bytes().split()), default=gone)
        if killed >= last_sign:
            return EndOfCommand(killed, max(killed, gone))
    guess = last_sign + round(2 * BEAT_SECONDS * 1e9)
    return EndOfCommand(guess, guess)


def _put_back(root: Path, recorded: RecordedCommand, end: EndOfCommand, displaced: Displaced) -> None:
    """Undoes what a killed command's tests may have changed, leaves what came later, and tells the user of both."""
    copies = Copies(root, git.Checkout(root).tracked)
    changes = recorded.alterations()
    edits = [change for change in changes if not recorded.may_be_from_tests(change, end)]
    staying = _names_needed_by(edits)
    to_undo = [change for change in changes if change.name not in staying]
    _, lost = displaced.put_back(to_undo, copies)
    if names := [change.name for change in to_undo if change.name not in lost]:
        tell(f"an earlier run was killed; put back what changed during its last trials: {some_of(names)}")
    if lost:
        tell(f"an earlier run was killed, and there is no copy of what changed in its last trials: {some_of(lost)}")
    for edit in edits:
        if edit.name not in recorded.touched or edit.before is None:
            continue
        if former := copies.fetch(edit.name, edit.before):
            place = displaced.shown(displaced.adopt(edit.name, former))
            tell(f"{edit.name} changed during a killed run, and is taken for your edit; it was {place}")


def _names_needed_by(edits: Iterable[FileChange]) -> set[str]:
    """The paths that must not be put back, if a person's edits are to survive the clean-up after a killed command.

    Those are the edited files, and the folders above them: a new folder stays, and a file that it replaced stays away,
    if someone has since put something below that name.
    """
    names = set()
    for edit in edits:
        names.add(edit.name)
        if edit.after:
            names.update(map(str, Path(edit.name).parents))
    return names
