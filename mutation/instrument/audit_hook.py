"""The one audit hook through which a watched process learns of the files, programs and ports that its tests use."""

import os
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from ..protocol.shared_flags import WATCHING, SharedFlags

Arguments = tuple[Any, ...]
Handler = Callable[[str, Arguments], None]  # takes the name of an audit event, and its arguments

WRITING = os.O_WRONLY | os.O_RDWR  # among the flags of an `open` event


class AuditHook:
    """Hands each audit event to those who have asked for it, but only while the trial is watched.

    Python calls every hook for every event, `id` and `open` among them, and no hook can be taken out again. So there is
    just one, and a process in which nobody asks has none.
    """

    def __init__(self, shared: Callable[[], SharedFlags]) -> None:
        """`shared` gives the current trial's flags. It is a function because a fork moves on to other flags."""
        self._shared = shared
        self._handlers: dict[str, list[Handler]] = {}

    def subscribe(self, events: Iterable[str], handler: Handler) -> None:
        """Has the handler called for these events, for the life of the process. What it raises is dropped."""
        if not self._handlers:
            self._install()
        for event in events:
            self._handlers.setdefault(event, []).append(handler)

    def _install(self) -> None:
        """Gives Python the hook, which is a closure since that is the quickest to call."""
        handlers, shared = self._handlers, self._shared

        def hook(event: str, arguments: Arguments) -> None:
            """Calls the event's handlers. One that fails keeps neither the others nor the test from going on."""
            if event in handlers and shared().bytes[WATCHING]:
                for handler in handlers[event]:
                    try:  # noqa: SIM105 (this runs on every `open`, and must never fail the test)
                        handler(event, arguments)
                    except Exception:
                        pass

        sys.addaudithook(hook)


def frame_of_event() -> FrameType:
    """The frame that caused the event at hand. It counts frames, so a handler must call it itself."""
    return sys._getframe(3)  # past this function, the handler and the hook
