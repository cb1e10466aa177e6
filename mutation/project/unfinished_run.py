"""The trials of a run that has not ended, kept on disk as they finish, for `run --resume`."""

import os
import pickle
import shutil
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..model.baseline import Baseline
from ..model.config import relative
from ..model.suite import Suite
from ..model.trial import Read, TrialRun
from ..support.files import work_folder
from . import git, model_pickle, stamps

# Untracked files of these kinds are taken for what a run wrote, unless a test read them.
_OUTPUTS = {".json", ".xml", ".md", ".html", ".log", ".txt", ".out", ".lock"}


@dataclass(frozen=True)
class _Start:
    """What the trials depend on, each by a name for messages."""

    conditions: dict[str, object]
    reads: dict[str, object]
    time_ns: int
    is_hurried: bool
    baseline: Baseline


class UnfinishedRun:
    """A `Record` of the engine. Runs that are asked different things have different files."""

    def __init__(self, suite: Suite, asked: object, source: str, time_ns: int, is_hurried: bool) -> None:
        """`source` and `time_ns` are from before the tests were collected."""
        self.baseline: Baseline | None = None
        self.was_hurried = False
        self._suite, self._source, self._time_ns, self._is_hurried = suite, source, time_ns, is_hurried
        name = sha256(ascii([stamps.suite_stamp(suite.config), asked]).encode()).hexdigest()[:20]
        self._file = work_folder(suite.config.root) / f"unfinished-{name}"
        self._runs: dict[Hashable, deque[list[TrialRun]]] = defaultdict(deque)
        self._descriptor: int | None = None

    def resume(self) -> str | None:
        """Takes in what the earlier run did, or else says why not."""
        entries = list(self._entries())
        if not entries:
            return "no such run is unfinished past its baseline"
        start: _Start = entries[0]
        if changed := next(self._changes_since(start), None):
            return f"{changed} has changed"
        for key, runs in entries[1:]:
            self._runs[key].append(runs)
        self.baseline, self.was_hurried = start.baseline, start.is_hurried
        self._begin(entries)  # without a last entry that was cut short
        return None

    def keep_baseline(self, baseline: Baseline) -> None:
        paths = {note.path for note in baseline.notes if isinstance(note, Read) and note.path}
        reads = {path: self._state_of(path) for path in paths}
        self._begin([_Start(self._conditions(), reads, self._time_ns, self._is_hurried, baseline)])

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None:
        self._append((key, runs))

    def take(self, key: Hashable) -> list[TrialRun] | None:
        return self._runs[key].popleft() if self._runs.get(key) else None

    def close(self, is_finished: bool) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
        if is_finished:
            self._file.unlink(missing_ok=True)

    def _begin(self, entries: list[object]) -> None:
        with suppress(OSError):  # the answer matters more than its record
            self._file.unlink(missing_ok=True)
            self._descriptor = os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        for entry in entries:
            self._append(entry)

    def _append(self, entry: object) -> None:
        if self._descriptor is not None:
            data, written = pickle.dumps(entry), 0
            with suppress(OSError):
                written = os.write(self._descriptor, data)
            if written < len(data):
                self.close(is_finished=False)

    def _entries(self) -> Iterator[Any]:
        # Whatever cannot be read, from a kill or from another release, ends them.
        with suppress(Exception), self._file.open("rb") as file:
            while True:
                yield model_pickle.load(file, _Start)

    def _conditions(self) -> dict[str, object]:
        suite = self._suite
        return {
            "a source file": self._source,
            "the list of passes": suite.catalog,
            "the list of tests": suite.collection.tests,
            **stamps.surroundings(suite.config.root),
        }

    def _state_of(self, path: str) -> object:
        """A folder's outputs do not count."""
        state = stamps.state_of(Path(path), self._file)
        return [name for name in state if Path(name).suffix not in _OUTPUTS] if isinstance(state, list) else state

    def _changes_since(self, start: _Start) -> Iterator[str]:
        suite, now = self._suite, self._conditions()
        root, lock = suite.config.root, suite.config.root / suite.config.lock
        yield from (name for name in {**start.conditions, **now} if start.conditions.get(name) != now.get(name))
        yield from (relative(path, root) for path, state in start.reads.items() if state != self._state_of(path))
        tracked = {root / name for name in git.tracked_files(root)} - {lock}
        own = (f for f in stamps.project_files(root, follows_links=True) if f in tracked or f.suffix not in _OUTPUTS)
        programs = filter(None, map(shutil.which, frozenset().union(*start.baseline.programs.values())))
        others = *suite.catalog.files, *suite.collection.own_files.values(), *programs
        for file in (*own, *map(Path, others)):
            if stamps.has_changed_since(start.time_ns, [file]):
                yield relative(str(file), root)
