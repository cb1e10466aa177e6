"""What an answer depends on, so that a stored one is used only while it holds."""

import marshal
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib.machinery import all_suffixes
from pathlib import Path

from ..formats.file_kinds import is_own_output
from ..model.baseline import Baseline
from ..model.config import Config, relative
from ..model.notes import Read
from ..model.suite import Suite
from .open_files import being_written
from .snapshot import FileChange, Snapshot
from .stamps import suite_stamp
from .surroundings import libraries_of, programs_in_variables, status_of, surroundings
from .tree import NOT_THE_PROJECT, TICK_NS, Entry, digest_of, making_many_entries

_CHANGED_MEANWHILE = ("changed while the tests ran",)  # a status that no file ever has again


def paths_seen(suite: Suite, baseline: Baseline) -> set[str]:
    """The files and folders that the tests are seen to read or start, wherever they are, as absolute paths."""
    notes = (*suite.collection.notes, *baseline.notes)
    read = {note.path for note in notes if isinstance(note, Read) and note.path}
    return read.union(suite.catalog.files, suite.collection.paths.values(), suite.collection.own_files.values())


def paths_used(suite: Suite, baseline: Baseline) -> set[str]:
    """All the files that the tests depend on: those that they are seen to read or start, and likely unseen ones.

    Where tests start programs, the unseen ones are the programs that variables name, and the shared libraries of all.
    """
    paths = paths_seen(suite, baseline)
    starts_programs = Read(None) in baseline.notes or not suite.runner.runs_tests_in_process
    if starts_programs:
        paths |= programs_in_variables(suite.config)
        paths |= libraries_of(paths)
    return paths


def content_of(path: str) -> str | None:
    """The digest of the file that the path leads to, which is the same on any machine. None where there is none."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            return digest_of(path, Entry.of(os.stat(path)))
    return None


@dataclass(frozen=True)
class Inputs:
    """The project as a run found it, and all else that its tests were seen to depend on."""

    snapshot: bytes
    used: frozenset[str]  # the names in the snapshot that the tests read or start
    written: frozenset[str]  # those that the tests themselves write
    outside: Mapping[str, object]  # the status of each other path that they use
    conditions: Mapping[str, str]  # each by a name for messages

    @staticmethod
    def of(config: Config, found: Snapshot, packed: bytes, paths: Iterable[str], written: Iterable[str]) -> "Inputs":
        """Records what a run depends on, so that its stored answer is used again only while none of that has changed.

        `found` is the snapshot of the project at the run's start, and `packed` the same as bytes, which the caller
        already has. `paths` are the files that its tests use, wherever they are, and `written` those in the project
        that they write.
        """
        used = set()
        outside = {}
        for path in paths:
            name = relative(os.path.realpath(path), config.root)
            used.add(name)
            if not _is_covered(name, found):
                outside[path] = _CHANGED_MEANWHILE if _is_newer(path, found.time_ns) else status_of(path)
        return Inputs(packed, frozenset(used), frozenset(written), outside, _conditions(config))

    @staticmethod
    def unpack(data: bytes) -> "Inputs | None":
        """Reads what `pack` wrote. Gives None for data that is damaged, or from another release."""
        try:
            return Inputs(*marshal.loads(data))
        except (EOFError, ValueError, TypeError):
            return None

    def pack(self) -> bytes:
        """The inputs as bytes, to be stored beside an answer."""
        return marshal.dumps([getattr(self, field.name) for field in fields(self)])

    def changes(self, config: Config, allows_logs: bool = False) -> Iterator[str]:
        """What has changed since the run, so that its answer may no longer hold, each by a name for messages.

        The cheapest comparisons come first. With `allows_logs`, a new file at the top of the project does not count
        unless it is a module or a program.
        """
        now = _conditions(config)
        yield from (name for name in {**self.conditions, **now} if self.conditions.get(name) != now.get(name))
        yield from (path for path, status in self.outside.items() if status != status_of(path))
        yield from self._changed_files(config.root, allows_logs)

    def _changed_files(self, root: Path, allows_logs: bool) -> Iterator[str]:
        """The names in the project that have changed, less the outputs and logs that no test uses."""
        with making_many_entries():
            snapshot = Snapshot.unpack(root, self.snapshot)
            changes = snapshot.changes() if snapshot else []
        if snapshot is None:
            yield "the record of the project's files"
            return
        altered = [change for change in changes if change.is_altered]
        open_logs = being_written(snapshot.path_of(change.name) for change in altered)
        for change in altered:
            path = snapshot.path_of(change.name)
            is_new_folder = not change.before and change.after and change.after.is_folder  # its files speak for it
            is_output = is_new_folder or change.name in self.written or is_own_output(path)
            is_log = path in open_logs or (allows_logs and _may_be_a_log(change))
            if change.name in self.used or not (is_output or is_log):
                yield change.name


def _conditions(config: Config) -> dict[str, str]:
    """A digest of each thing other than a file that an answer depends on, by a name for messages."""
    return {"the configuration": suite_stamp(config), **surroundings(config)}


def _is_covered(name: str, snapshot: Snapshot) -> bool:
    """Whether comparing the project with the snapshot would show a change to this path, which is then check enough.

    That includes the making of a file that a test has looked for in vain.
    """
    if name in snapshot.entries or name == ".":
        return True
    folder = os.path.dirname(name)
    return NOT_THE_PROJECT.isdisjoint(name.split("/")) and (not folder or folder in snapshot.entries)


def _is_newer(path: str, time_ns: int) -> bool:
    """Whether the path leads to a file that may have changed after this time."""
    with suppress(OSError, ValueError):
        return os.path.isfile(path) and os.stat(path).st_ctime_ns > time_ns - TICK_NS
    return False


def _may_be_a_log(change: FileChange) -> bool:
    """Whether the change makes a new file at the top of the project that is neither a program nor a module."""
    if change.before or not change.after or "/" in change.name:
        return False
    is_program = not change.after.is_folder and change.after.mode & 0o111
    return not (is_program or Path(change.name).suffix in all_suffixes())
