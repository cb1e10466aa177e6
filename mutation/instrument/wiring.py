"""Tells who has called a pass: a pipeline, another pass, or a test itself."""

from __future__ import annotations

import io
import os
import threading
from functools import cache
from types import CodeType, FrameType
from typing import Any

from ..model.outcome import SideEffect
from ..model.site import Site
from ..protocol.shared_flags import WATCHING, SharedFlags
from .call import Call

_NEARBY_FRAMES = range(12)
_real_path = cache(os.path.realpath)
_getpid = os.getpid  # bound now, since a test may mock it


class PipelineRun:
    """The context of one call of a pipeline, which is a function that runs the passes.

    While it lasts it is listed in `running` under its frame, so that a pass can tell that a pipeline has called it.
    """

    def __init__(self, running: dict[FrameType, PipelineRun], frame: FrameType, shared: SharedFlags) -> None:
        self._running = running
        self._frame = frame
        self._shared = shared
        self._pid = _getpid()
        self.turns: dict[FrameType, int] = {}  # how far each loop over a list of passes has come
        self.memory: dict[str, Any] = {}  # what the kinds of mutant keep between two calls of a pass

    def __enter__(self) -> None:
        self._running[self._frame] = self
        self._shared.set_in_pipeline(self._pid, True)

    def __exit__(self, *_: object) -> None:
        del self._running[self._frame]
        is_in_another = any(run._pid == self._pid for run in list(self._running.values()))
        self._shared.set_in_pipeline(_getpid(), is_in_another)

    def has_ended(self) -> bool:
        """Whether the pipeline is over, though this process still has it on its stack.

        That happens in a pool's worker that was forked while the pipeline ran.
        """
        return self._pid != _getpid() and not self._shared.is_in_pipeline(self._pid)


class Recursion:
    """The context of a call that a pass makes of itself. It is no call of its own to switch off or to look at."""

    __slots__ = ("_frame", "_receivers")

    def __init__(self, receivers: dict[FrameType, Any], frame: FrameType) -> None:
        """`receivers` lists the call under its `frame` already, and does until it ends."""
        self._receivers = receivers
        self._frame = frame

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        del self._receivers[self._frame]


class CallStack:
    """The calls of passes and of pipelines that are running in this process, each under its frame."""

    def __init__(self, has_pipelines: bool) -> None:
        self._has_pipelines = has_pipelines
        self.calls: dict[FrameType, Call] = {}
        self.pipelines: dict[FrameType, PipelineRun] = {}
        self._recursions: dict[FrameType, Any] = {}  # with the `self` of each, and not among the `calls`

    def attach(self, shared: SharedFlags) -> None:
        """Reports to these flags from now on."""
        self._shared = shared

    def recursion(self, frame: FrameType, receiver: Any) -> Recursion | None:
        """The context for the call in this frame, if the nearest pass above it is the same function of the same object.

        A visitor calls itself for each node, so this is kept quick, and gives up on a caller that is far away.
        """
        recursions, calls, pipelines = self._recursions, self.calls, self.pipelines
        above = frame.f_back
        for _ in _NEARBY_FRAMES:
            if above is None or above in pipelines:
                return None
            if above in recursions:
                outer_receiver = recursions[above]
            elif call := calls.get(above):
                if call.is_off:  # its no-op is the inherited method, which must not lead back into the pass
                    return None
                outer_receiver = call.receiver
            else:
                above = above.f_back
                continue
            if outer_receiver is not receiver or above.f_code is not frame.f_code:
                return None
            recursions[frame] = receiver
            return Recursion(recursions, frame)
        return None

    def is_in_pipeline(self, frame: FrameType | None) -> bool:
        """Whether a call from this frame is a pipeline's, with no other pass in between."""
        caller, _ = self.nearest_caller(frame)
        return isinstance(caller, PipelineRun)

    def nearest_caller(self, frame: FrameType | None) -> tuple[Call | PipelineRun | None, list[FrameType]]:
        """The nearest pipeline or pass from this frame upwards, and the frames on the way to it.

        If there is none while a process above this one runs a pipeline, that may have handed its work down. This is
        reported, since the call then looks like a direct one.
        """
        nearest, frames = self._walk_up(frame)
        if isinstance(nearest, PipelineRun) and nearest.has_ended():
            nearest = None
        may_be_handed_over = nearest is None and self._has_pipelines and self._shared.bytes[WATCHING]
        if may_be_handed_over and any(map(self._shared.is_in_pipeline, _ancestors_of(_getpid()))):
            self._shared.report(SideEffect.HANDS_OVER)
        return nearest, frames

    def _walk_up(self, frame: FrameType | None) -> tuple[Call | PipelineRun | None, list[FrameType]]:
        """The nearest running pipeline or pass on this thread's stack from `frame` up, and the frames on the way.

        A thread other than the main one that has neither is taken to work for a pipeline, if one is running.
        """
        frames: list[FrameType] = []
        if not self.calls and not self.pipelines:
            return None, frames
        while frame is not None:
            frames.append(frame)
            if nearest := self.pipelines.get(frame) or self.calls.get(frame):
                return nearest, frames
            frame = frame.f_back
        if self.pipelines and threading.current_thread() is not threading.main_thread():
            return next(iter(list(self.pipelines.values())), None), frames
        return None, frames


@cache
def _ancestors_of(pid: int) -> tuple[int, ...]:
    """The ids of the process's parent, its grandparent, and so on."""
    try:
        with io.FileIO(f"/proc/{pid}/stat") as file:
            parent = int(file.readall().rpartition(b")")[2].split()[1])
    except OSError:
        return ()
    return (parent, *_ancestors_of(parent)) if parent else ()


def defines(site: Site, code: CodeType) -> bool:
    """Whether the code object was compiled from the `def` or lambda at `site`.

    This goes by its last line, since its first is that of a decorator, which lies outside the site.
    """
    last = max((line or 0 for _, _, line in code.co_lines()), default=0)
    return (
        code.co_name == site.name
        and site.first_line <= last <= site.last_line
        and _real_path(code.co_filename) == site.file
    )
