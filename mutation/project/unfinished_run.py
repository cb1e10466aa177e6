"""The trials of a run that has not ended, kept on disk as they finish, for `run --resume`.

The file is a series of pickles: a `_Start`, and then the key and the runs of each trial. It never leaves `.passcov/`.
"""

import os
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import model
from ..model.baseline import Baseline
from ..model.config import Config
from ..model.suite import Suite
from ..model.trial import TrialRun
from ..support.files import work_folder
from . import stamps
from .inputs import Inputs


def record_file(config: Config, asked: Iterable[object]) -> Path:
    """The file in which a run keeps its finished trials, for `--resume`.

    `asked` are its options, such as the passes to check. A run with other options or another configuration has another
    file.
    """
    name = stamps.digest([stamps.suite_stamp(config), *asked])
    return work_folder(config.root) / f"unfinished-{name}"


@dataclass(frozen=True)
class _Start:
    """What the trials depend on, and the baseline that they start from."""

    conditions: dict[str, object]  # each by a name for messages
    inputs: bytes
    baseline: Baseline


class UnfinishedRun:
    """The engine's `Record`, on disk: it keeps this run's trials, and hands out those of the run that it resumes."""

    def __init__(self, file: Path, suite: Suite, source: str, inputs_of: Callable[[Baseline], Inputs]) -> None:
        """Prepares to keep a run's trials in `file`, with what must be unchanged for a later run to resume them.

        `source` identifies the sources from before the tests were collected, and `inputs_of` gives the files that a
        baseline depends on.
        """
        self.file = file
        self.baseline: Baseline | None = None
        self._config = suite.config
        self._inputs_of = inputs_of
        self._conditions: dict[str, object] = {
            "a source file": source,
            "the list of passes": suite.catalog,
            "the list of tests": suite.collection.tests,
        }
        self._earlier_runs: dict[Hashable, deque[list[TrialRun]]] = defaultdict(deque)
        self._descriptor: int | None = None

    def resume(self) -> str | None:
        """Loads the baseline and the trials of the interrupted run. Gives None, or else why they cannot be used."""
        entries = _entries_in(self.file)
        if not entries:
            return "no such run is unfinished past its baseline"
        start: _Start = entries[0]
        if changed := self._first_change_since(start):
            return f"{changed} has changed"
        for key, runs in entries[1:]:
            self._earlier_runs[key].append(runs)
        self.baseline = start.baseline
        self._start_file(entries)  # without a last entry that was cut short
        return None

    def keep_baseline(self, baseline: Baseline) -> None:
        """Starts the file anew with this baseline, and with all that it depends on."""
        inputs = self._inputs_of(baseline).pack()
        self._start_file([_Start(self._conditions, inputs, baseline)])

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None:
        """Stores what came of a finished trial, which `key` identifies, so that a resumed run need not repeat it."""
        self._append((key, runs))

    def take(self, key: Hashable) -> list[TrialRun] | None:
        """What came of the trial with this key in the interrupted run, or None if it must be run now.

        Each answer is given once, since a trial that is asked for twice must have run twice.
        """
        earlier = self._earlier_runs.get(key)
        return earlier.popleft() if earlier else None

    def close(self) -> None:
        """Stops writing. The file stays."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _start_file(self, entries: list[object]) -> None:
        """Replaces the file with one that has these entries. If it cannot be written, the run goes on without."""
        self.close()
        with suppress(OSError):
            self.file.unlink(missing_ok=True)
            self._descriptor = os.open(self.file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        for entry in entries:
            self._append(entry)

    def _append(self, entry: object) -> None:
        """Adds an entry to the file. One that does not fit on the disk is the last, as none after it could be read."""
        if self._descriptor is None:
            return
        data = pickle.dumps(entry)
        try:
            is_whole = os.write(self._descriptor, data) == len(data)
        except OSError:
            is_whole = False
        if not is_whole:
            self.close()

    def _first_change_since(self, start: _Start) -> str | None:
        """The name of something that the earlier run depended on, and that is different now."""
        for name, now in self._conditions.items():
            if start.conditions.get(name) != now:
                return name
        inputs = Inputs.unpack(start.inputs)
        if inputs is None:
            return "the release of passcov"
        return next(inputs.changes(self._config, allows_logs=True), None)


class _ModelUnpickler(pickle.Unpickler):
    """Reads a pickle of passcov's own data, and refuses one that would make or call anything else."""

    def find_class(self, module: str, name: str) -> Any:
        """The class that the pickle names, if it is `_Start` or is defined in `model`."""
        if (module, name) == (__name__, _Start.__name__):
            return _Start
        if module.startswith(f"{model.__name__}."):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(name)


def _entries_in(file: Path) -> list[Any]:
    """The file's entries, up to the first that cannot be read, as after a kill or from another release."""
    entries = []
    with suppress(Exception), file.open("rb") as stream:
        while True:
            entries.append(_ModelUnpickler(stream).load())
    return entries
