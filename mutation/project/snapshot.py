"""The project's files at one moment, and the one comparison of those with the files as they are now."""

import marshal
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .tree import NOT_THE_PROJECT, TICK_NS, Entry, Visit, digest_of, entry_at, outside_target, walk

LARGEST_FILE = 32 * 2**20  # bytes of a file that is read, and can be put back
_FORMAT = 1
# Later versions of marshal's format look for repeated objects, which takes longer than all the rest.
_QUICK_MARSHAL_VERSION = 2
_SECOND_NS = 10**9


def snapshot_folder(root: Path) -> Path:
    """Where the last snapshot, the copies of files, and the records and locks of running commands are kept."""
    return root / ".passcov" / "snapshot"


@dataclass(frozen=True)
class FileChange:
    """A file that was touched, though it may still hold what it held. None stands for no file."""

    name: str
    before: Entry | None
    after: Entry | None

    @property
    def state(self) -> str:
        """What the file holds now, as `Entry.state` gives it."""
        return self.after.state if self.after else "deleted"

    @property
    def is_altered(self) -> bool:
        """Whether the file was made or deleted, or has another content or mode, and was not only touched."""
        return self.before is None or self.before.state != self.state


@dataclass
class Snapshot:
    """An entry for each of the project's files, links and folders.

    Entries go by their *name*, which is their path from the root. What a link leads to outside the project goes by its
    absolute path.
    """

    root: str
    entries: dict[str, Entry] = field(default_factory=dict)
    time_ns: int = 0  # from before the first file was looked at

    @staticmethod
    def take(root: Path, earlier: "Snapshot", visit: Visit = lambda _: None) -> "Snapshot":
        """Lists the project's files as they are now, each with its size, times and mode.

        This reads no file: one has a digest only where the `earlier` snapshot's still holds. `visit` is told of each
        folder before it is listed, so that the caller can start to watch it.
        """
        time_ns = time.time_ns()
        known = dict(earlier.entries)
        for name in earlier._recently_changed():
            del known[name]
        return Snapshot(str(root), dict(_everything(str(root), visit, known)), time_ns)

    @staticmethod
    def unpack(root: Path, data: bytes) -> "Snapshot | None":
        """Reads what `pack` wrote. Gives None for data that is damaged, or from another release."""
        try:
            version, time_ns, names, rows = marshal.loads(data)
            entries = dict(zip(names, map(Entry._make, rows), strict=True))
        except (EOFError, ValueError, TypeError):
            return None
        return Snapshot(str(root), entries, time_ns) if version == _FORMAT else None

    def pack(self) -> bytes:
        """The snapshot as bytes, without its root."""
        rows = [entry[:] for entry in self.entries.values()]
        return marshal.dumps((_FORMAT, self.time_ns, list(self.entries), rows), _QUICK_MARSHAL_VERSION)

    def path_of(self, name: str) -> str:
        """The absolute path that a name stands for."""
        return os.path.join(self.root, name)

    def set(self, name: str, entry: Entry | None) -> None:
        """Records that the file at this path from the root is now as `entry` says, or with None, that it is gone."""
        if entry:
            self.entries[name] = entry
        else:
            self.entries.pop(name, None)

    def changes(
        self,
        names: Collection[str] | None = None,
        is_exempt: Callable[[str], bool] = lambda _: False,
        visit: Visit = lambda _: None,
    ) -> list[FileChange]:
        """The files that have been touched, made or deleted since the snapshot. A folder comes before its files.

        `names` limits the search to these paths from the root, and what is below them. `is_exempt` can leave a path
        out, and is asked before the file is read. `visit` is told of each folder before it is listed.
        """
        if names is None:
            now = dict(_everything(self.root, visit, self.entries))
        else:
            now = dict(self._entries_now(names, visit))
        gone = []
        for name in self._known_below(names).difference(now):
            # A listing also lacks what has merely gone out of sight.
            if entry := self._entry_now(name):
                now[name] = entry
            else:
                gone.append(name)
        doubtful = [name for name, entry in now.items() if not self._is_surely_same(name, entry)]
        changes = (self._change(name, now.get(name)) for name in sorted(doubtful + gone) if not is_exempt(name))
        return [change for change in changes if change.before != change.after]

    def _entries_now(self, names: Iterable[str], visit: Visit) -> Iterator[tuple[str, Entry]]:
        """The status on disk now of each of these paths from the root, and of all below those which are folders."""
        for name in names:
            entry = self._entry_now(name) if NOT_THE_PROJECT.isdisjoint(name.split("/")) else None
            if entry and entry.is_folder:
                yield from walk(self.root, name, visit, self.entries)
            elif entry:
                yield name, entry

    def _entry_now(self, name: str) -> Entry | None:
        """The status on disk now of the file at this path from the root, or None if it is gone.

        It also counts as gone where a folder above it has become a link, since the files behind that link are others.
        """
        path = self.path_of(name)
        entry = entry_at(path)
        folder = os.path.dirname(path)
        return entry if entry and os.path.realpath(folder) == folder else None

    def _known_below(self, names: Collection[str] | None) -> frozenset[str]:
        """The snapshot's paths that are among these or below them, to check for deletions. None gives all."""
        if names is None:
            return frozenset(self.entries)
        known = frozenset(name for name in names if name in self.entries)
        folders = tuple(f"{name}/" for name in known if self.entries[name].is_folder)
        if not folders:
            return known
        return known.union(name for name in self.entries if name.startswith(folders))

    def _can_trust(self, entry: Entry) -> bool:
        """Whether a file was old enough at the snapshot that unchanged times must mean unchanged content.

        A second write within one tick of the clock leaves no trace. A time in whole seconds suggests a file system
        whose tick is up to two seconds.
        """
        has_whole_seconds = entry.ctime_ns % _SECOND_NS == 0
        return entry.ctime_ns < self.time_ns - (2 * _SECOND_NS if has_whole_seconds else TICK_NS)

    def _recently_changed(self) -> list[str]:
        """The names of the files that changed so shortly before the snapshot that their digests may be out of date."""
        surely_earlier = self.time_ns - 2 * _SECOND_NS
        recent = (name for name, entry in self.entries.items() if entry.ctime_ns >= surely_earlier)
        return [name for name in recent if not self._can_trust(self.entries[name])]

    def _is_surely_same(self, name: str, entry: Entry) -> bool:
        """Whether a file's present status, `entry`, shows that it is as in the snapshot, so it need not be read."""
        known = self.entries.get(name)
        return known is not None and known.has_status_of(entry) and (not known.digest or self._can_trust(known))

    def _change(self, name: str, entry: Entry | None) -> FileChange:
        """Pairs what the snapshot has of a file with its present status, `entry`, which is None if it is gone.

        The file is read for its digest unless it is too large, to tell new content from a mere touch.
        """
        before = self.entries.get(name)
        if entry and not entry.is_folder and entry.size <= LARGEST_FILE:
            entry = entry._replace(digest=digest_of(self.path_of(name), entry))
        return FileChange(name, before, entry)

    def digest(self, name: str) -> str | None:
        """The digest of a file as it was, or as it is now if the snapshot did not read it. None for no such file."""
        entry = self.entries.get(name) or entry_at(self.path_of(name))
        if entry is None or entry.is_folder:
            return None
        return entry.digest or digest_of(self.path_of(name), entry)


def _everything(root: str, visit: Visit, known: Mapping[str, Entry]) -> Iterator[tuple[str, Entry]]:
    """Yields the path and status of all that a snapshot holds: the project, and then what its links lead to outside.

    `visit` is told of each place to watch. A file that is as `known` has it keeps the digest from there.
    """
    targets = set()
    for name, entry in walk(root, "", visit, known):
        yield name, entry
        if stat.S_ISLNK(entry.mode) and (target := outside_target(root, name)):
            targets.add(target)
    for target in sorted(targets):
        own = entry_at(target)
        if own and own.is_folder:
            yield from walk(root, target, visit, known)
        elif own:
            visit(target)
            yield target, own


def last_snapshot(root: Path) -> Snapshot:
    """The snapshot that the last command took, whose digests save reading the files again. It may be empty."""
    try:
        data = (snapshot_folder(root) / "index").read_bytes()
    except OSError:
        data = b""
    return Snapshot.unpack(root, data) or Snapshot(str(root))
