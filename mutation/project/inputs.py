"""What an answer depends on, so that a stored one is used only while it holds."""

import marshal
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib.machinery import all_suffixes
from pathlib import Path

from ..model.baseline import Baseline
from ..model.config import Config, relative
from ..model.suite import Suite
from ..model.trial import Read
from .open_files import being_written
from .snapshot import FileChange, Snapshot
from .stamps import is_own_output, suite_stamp
from .surroundings import libraries_of, programs_in_variables, status_of, surroundings
from .tree import NOT_THE_PROJECT, Entry, digest_of, making_many_entries

_TICK_NS = 20_000_000  # by which a file's time may lag
_CHANGED_MEANWHILE = ("changed while the tests ran",)


def paths_seen(suite: Suite, baseline: Baseline) -> set[str]:
    """The files and folders that the tests are seen to read or start, wherever they are, as absolute paths."""
    notes = (*suite.collection.notes, *baseline.notes)
    read = {note.path for note in notes if isinstance(note, Read) and note.path}
    return read.union(suite.catalog.files, suite.collection.paths.values(), suite.collection.own_files.values())


def paths_used(suite: Suite, baseline: Baseline) -> set[str]:
    """Those that are seen, and what the programs among them are likely to start or load out of sight."""
    paths = paths_seen(suite, baseline)
    starts_programs = Read(None) in baseline.notes or not suite.runner.sees_side_effects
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
        """`packed` is the snapshot `found`, and `paths` are those that the tests use."""
        used, outside = set(), {}
        for path in paths:
            name = relative(os.path.realpath(path), config.root)
            used.add(name)
            if not _is_covered(name, found):
                outside[path] = _CHANGED_MEANWHILE if _is_newer(path, found.time_ns) else status_of(path)
        return Inputs(packed, frozenset(used), frozenset(written), outside, _conditions(config))

    @staticmethod
    def unpack(data: bytes) -> "Inputs | None":
        """None for data that is damaged, or from another release."""
        try:
            return Inputs(*marshal.loads(data))
        except (EOFError, ValueError, TypeError):
            return None

    def pack(self) -> bytes:
        return marshal.dumps([getattr(self, field.name) for field in fields(self)])

    def changes(self, config: Config, allows_logs: bool = False) -> Iterator[str]:
        """What is no longer as it was, each by a name for messages.

        With `allows_logs`, a new file at the top of the project does not count unless it is a module or a program.
        """
        now = _conditions(config)
        yield from (name for name in {**self.conditions, **now} if self.conditions.get(name) != now.get(name))
        yield from (path for path, status in self.outside.items() if status != status_of(path))
        with making_many_entries():
            snapshot = Snapshot.unpack(config.root, self.snapshot)
            altered = [change for change in snapshot.changes() if change.is_altered] if snapshot else []
        if snapshot is None:
            yield "the record of the project's files"
            return
        logs = being_written(snapshot.path_of(change.name) for change in altered)
        for change in altered:
            path = snapshot.path_of(change.name)
            is_new_folder = not change.before and change.after and change.after.is_folder  # its files speak for it
            is_output = is_new_folder or change.name in self.written or path in logs or is_own_output(path)
            if change.name in self.used or not (is_output or (allows_logs and _may_be_a_log(change))):
                yield change.name


def _conditions(config: Config) -> dict[str, str]:
    return {"the configuration": suite_stamp(config), **surroundings(config)}


def _is_covered(name: str, snapshot: Snapshot) -> bool:
    """Whether the snapshot shows a change to this name, which includes making a file that a test has looked for."""
    if name in snapshot.entries or name == ".":
        return True
    folder = os.path.dirname(name)
    return NOT_THE_PROJECT.isdisjoint(name.split("/")) and (not folder or folder in snapshot.entries)


def _is_newer(path: str, time_ns: int) -> bool:
    with suppress(OSError, ValueError):
        return os.path.isfile(path) and os.stat(path).st_ctime_ns > time_ns - _TICK_NS
    return False


def _may_be_a_log(change: FileChange) -> bool:
    if change.before or not change.after or "/" in change.name:
        return False
    is_program = not change.after.is_folder and change.after.mode & 0o111
    return not (is_program or Path(change.name).suffix in all_suffixes())
