"""Notices, through audit events, which files the tests read, so that a stored answer can be known to be current."""

import os
import sys
from collections.abc import Callable, Collection
from typing import Any

from ..model.trial import Read, Wrote
from ..protocol.shared_flags import WATCHING, SharedFlags
from .programs import STARTING_A_PROGRAM, ProgramFinder

_READING = frozenset({"open", "os.listdir", "os.scandir", "import", "ctypes.dlopen", "sqlite3.connect"})
_DELEGATING = STARTING_A_PROGRAM | {"socket.connect"}
_EVENTS = _READING | _DELEGATING


class ReadRecorder:
    def __init__(self, shared: Callable[[], SharedFlags], own_folders: Collection[str]) -> None:
        self._shared = shared
        # Installed packages are known by their versions.
        self._ignored = (
            *own_folders,
            *(os.path.join(p, "lib") for p in {sys.prefix, sys.base_prefix}),
            "/dev/",
            "/proc/",
            "/sys/",
        )
        self._programs = ProgramFinder()
        self._noted: set[object] = set()
        self._absolute = os.path.abspath  # bound now, since a test may put a fake file system in place

    def install(self) -> None:
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and self._shared().bytes[WATCHING]:
                try:  # this runs on every `open`, and must never fail the test
                    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC):
                        self._note_written(arguments[0], is_emptied=bool(arguments[2] & os.O_TRUNC))
                        return
                    if event in _READING:
                        self._note(arguments[event == "import"])
                        return
                    if None not in self._noted:
                        self._noted.add(None)
                        self._shared().notes.append(Read(None))
                    for file in self._programs.files_in(event, arguments):
                        self._note(file)
                except Exception:
                    pass

        sys.addaudithook(hook)

    def _note_written(self, path: Any, is_emptied: bool) -> None:
        if isinstance(path, int):
            return
        note = Wrote(self._absolute(os.fsdecode(path)))
        if note not in self._noted and not note.path.startswith(self._ignored) and "__pycache__" not in note.path:
            self._noted.update([note, note.path] if is_emptied else [note])
            self._shared().notes.append(note)

    def _note(self, path: Any) -> None:
        if isinstance(path, int | None):
            return
        file = self._absolute(os.fsdecode(path))
        if file not in self._noted and not file.startswith(self._ignored):
            self._noted.add(file)
            if "__pycache__" in file:  # also pytest's own, which has more in its name
                folder, name = os.path.split(file)
                file = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
            self._shared().notes.append(Read(file))
