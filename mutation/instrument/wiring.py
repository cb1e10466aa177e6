"""Tells whether a pipeline made a call, and from which of the pass's slots."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from functools import cache
from types import CodeType, FrameType

from ..model.catalog import Mutant, Site
from ..protocol.shared_flags import SharedFlags

_real_path = cache(os.path.realpath)
_getpid = os.getpid  # bound now, since a test may mock it


class PipelineRun:
    """One call of a pipeline. While it lasts, it is among the `running`."""

    def __init__(self, running: dict[FrameType, PipelineRun], frame: FrameType, shared: SharedFlags) -> None:
        self._running, self._frame, self._shared = running, frame, shared
        self._pid = _getpid()
        self.turns: dict[FrameType, int] = {}  # how far each loop over a list of passes has come
        self._visits: dict[str, tuple[int, object]] = {}

    def __enter__(self) -> None:
        self._running[self._frame] = self
        self._shared.set_in_pipeline(self._pid, True)

    def __exit__(self, *_: object) -> None:
        del self._running[self._frame]
        is_in_another = any(run._pid == self._pid for run in list(self._running.values()))
        self._shared.set_in_pipeline(_getpid(), is_in_another)

    def has_ended(self) -> bool:
        """A pool's worker that was forked during a pipeline keeps it on its stack, also once it is over."""
        return self._pid != _getpid() and not self._shared.is_in_pipeline(self._pid)

    def slot(self, slots: Sequence[Mutant], callers: Sequence[FrameType]) -> Mutant | None:
        """The slot that this call comes from. `callers` run from the pass's caller up to the pipeline."""
        candidates = _on_the_way(slots, callers) or [slot for slot in slots if slot.listed]
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        # One statement stands for several slots, so they come up in order. Within one turn of the loop over
        # them, further calls (for each function of a module, say) belong to the same slot.
        turn = next(((frame, self.turns[frame]) for frame in callers if frame in self.turns), object())
        count, last_turn = self._visits.get(candidates[0].name, (-1, None))
        count += turn != last_turn
        self._visits[candidates[0].name] = count, turn
        return candidates[count % len(candidates)]


def is_ancestor_in_pipeline(shared: SharedFlags) -> bool:
    """Whether a process above this one is running a pipeline, which may have handed its work down."""
    return any(map(shared.is_in_pipeline, _ancestors_of(_getpid())))


@cache
def _ancestors_of(pid: int) -> tuple[int, ...]:
    try:
        with io.FileIO(f"/proc/{pid}/stat") as file:
            parent = int(file.readall().rpartition(b")")[2].split()[1])
    except OSError:
        return ()
    return (parent, *_ancestors_of(parent)) if parent else ()


def _on_the_way(slots: Sequence[Mutant], callers: Sequence[FrameType]) -> list[Mutant]:
    """The slots of the innermost statement, of those that name the pass, that is running."""
    for frame in callers:
        file, line = _real_path(frame.f_code.co_filename), frame.f_lineno or 0
        spans = [s for slot in slots if (s := slot.statement) and s.file == file and s.first <= line <= s.last]
        if spans:
            narrowest = min(spans, key=lambda span: span.last - span.first)
            return [slot for slot in slots if slot.statement == narrowest]
    return []


def defines(site: Site, code: CodeType) -> bool:
    """Whether the code is the site's. Its first line is that of its first decorator, and its last lies in the body."""
    last = max((line or 0 for _, _, line in code.co_lines()), default=0)
    return (
        code.co_name == site.name
        and site.position[0] <= last <= site.position[2]
        and _real_path(code.co_filename) == site.file
    )


def callers_of(frame: FrameType) -> Iterator[str]:
    while above := frame.f_back:
        frame = above
        yield f"{frame.f_globals.get('__name__')}:{frame.f_code.co_qualname}"
