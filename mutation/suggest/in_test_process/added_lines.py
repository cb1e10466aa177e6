"""Sees when the lines that were added to a test run, and whether they change a value that other tests get too."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any

from ...instrument.structure import structure


class SharedStateError(Exception):
    """The added lines have changed something that outlives their test."""


class AddedLines:
    """Recognises the added lines in running code."""

    def __init__(self, by_file: Mapping[str, frozenset[int]]) -> None:
        """`by_file` has the numbers of the added lines by each file's real path."""
        self._by_file = by_file
        self._file_names = {os.path.basename(file) for file in by_file}
        self._real_path = cache(os.path.realpath)

    def in_file_of(self, frame: FrameType) -> frozenset[int]:
        """The numbers of the lines that `suggest` added to the test file whose code this frame runs."""
        file = frame.f_code.co_filename
        if file.rpartition(os.sep)[2] not in self._file_names:
            return frozenset()
        return self._by_file.get(self._real_path(file), frozenset())

    def is_running(self, frame: FrameType) -> bool:
        """Whether the frame is at a line that `suggest` added to a test."""
        return frame.f_lineno in self.in_file_of(frame)

    @contextmanager
    def forbidding_changes(self, shared: Mapping[str, object]) -> Iterator[None]:
        """Raises `SharedStateError` after the block if added lines have changed one of these named values in it.

        It compares the values at a function's first added line with the same when that function returns. The added
        lines are a test's last, so what the test itself does to the values is not held against them.
        """
        before: dict[FrameType, dict[str, int]] = {}
        changed: list[str] = []

        def trace_call(frame: FrameType, *_: object) -> Any:
            return trace_line if self.in_file_of(frame) else None

        def trace_line(frame: FrameType, event: str, _: object) -> Any:
            """Takes the digests at a frame's first added line, and compares them when it returns."""
            if event == "line" and frame not in before and self.is_running(frame):
                before[frame] = _digests(shared)
            elif event == "return" and frame in before:
                earlier = before.pop(frame)
                now = _digests(shared)
                changed.extend(name for name in shared if earlier.get(name) != now.get(name))
            return trace_line

        other_tracer = sys.gettrace()
        sys.settrace(trace_call)
        try:
            yield
        finally:
            sys.settrace(other_tracer)
        if changed:
            raise SharedStateError(f"it changes {changed[0]}, which other tests share")


def _digests(values: Mapping[str, object]) -> dict[str, int]:
    """A hash of each value's state, by its name, to tell later whether the value has been changed."""
    digests = {}
    for name, value in values.items():
        with suppress(Exception):  # a native object may show no state
            digests[name] = structure(value)
    return digests
