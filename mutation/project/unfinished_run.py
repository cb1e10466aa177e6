"""The trials of a run that has not ended, kept on disk as they finish, for `run --resume`."""

import os
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from ..model.baseline import Baseline
from ..model.suite import Suite
from ..model.trial import TrialRun
from ..support.files import work_folder
from . import model_pickle, stamps
from .inputs import Inputs


@dataclass(frozen=True)
class _Start:
    """What the trials depend on, and the baseline that they start from."""

    conditions: dict[str, object]  # each by a name for messages
    inputs: bytes
    is_hurried: bool
    baseline: Baseline


class UnfinishedRun:
    """A `Record` of the engine. Runs that are asked different things have different files."""

    def __init__(
        self, suite: Suite, asked: object, source: str, inputs_of: Callable[[Baseline], Inputs], is_hurried: bool
    ) -> None:
        """`source` is from before the tests were collected."""
        self.baseline: Baseline | None = None
        self.was_hurried = False
        self._suite, self._source, self._inputs_of, self._is_hurried = suite, source, inputs_of, is_hurried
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
        inputs = self._inputs_of(baseline).pack()
        self._begin([_Start(self._conditions(), inputs, self._is_hurried, baseline)])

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
        }

    def _changes_since(self, start: _Start) -> Iterator[str]:
        yield from (name for name, now in self._conditions().items() if start.conditions.get(name) != now)
        inputs = Inputs.unpack(start.inputs) if hasattr(start, "inputs") else None
        yield from inputs.changes(self._suite.config, allows_logs=True) if inputs else ["the release of passcov"]
