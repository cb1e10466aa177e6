"""Notices, through audit events, which files the tests read, so that a stored answer can be known to be current."""

import os
import sys
from collections.abc import Callable, Collection
from typing import Any

from ..model.notes import Read, Wrote
from ..protocol.shared_flags import SharedFlags
from ..support.bytecode import source_of_bytecode
from .audit_hook import Arguments, AuditHook
from .programs import STARTING_A_PROGRAM, ProgramFinder

_READING = frozenset({"os.listdir", "os.scandir", "import", "ctypes.dlopen", "sqlite3.connect"})
_DELEGATING = STARTING_A_PROGRAM | {"socket.connect"}


class ReadRecorder:
    """Sends a `Read` or a `Wrote` note for each file that this process uses, once."""

    def __init__(self, shared: Callable[[], SharedFlags], own_folders: Collection[str]) -> None:
        """`shared` gives the current trial's flags. Files in `own_folders`, which are passcov's, are not recorded."""
        self._shared = shared
        # Installed packages are known by their versions.
        installed = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
        self._ignored = (*own_folders, *installed, "/dev/", "/proc/", "/sys/")
        self._programs = ProgramFinder()
        self._read: set[str] = set()  # also those that were emptied, since reading them is no `Read`
        self._written: set[str] = set()
        self._has_delegated = False
        self._absolute = os.path.abspath  # bound now, since a test may put a fake file system in place

    def install(self, hook: AuditHook) -> None:
        """Starts to record, for the life of the process."""
        hook.subscribe(["open"], self._on_open)
        hook.subscribe(_READING, self._on_reading)
        hook.subscribe(_DELEGATING, self._on_delegating)

    def _on_open(self, _: str, arguments: Arguments) -> None:
        """Notes an `open` as writing if it cannot see what the file held, and otherwise as reading."""
        path, flags = arguments[0], arguments[2]
        if flags & (os.O_WRONLY | os.O_TRUNC):
            self._note_written(path, is_emptied=bool(flags & os.O_TRUNC))
        else:
            self._note_read(path)

    def _on_reading(self, event: str, arguments: Arguments) -> None:
        """Notes the folder that is listed, or the module, library or database that is loaded."""
        self._note_read(arguments[1] if event == "import" else arguments[0])

    def _on_delegating(self, event: str, arguments: Arguments) -> None:
        """Notes that a program or a server, which may read anything, works for the tests, and the files named to it."""
        if not self._has_delegated:
            self._has_delegated = True
            self._shared().notes.append(Read(None))
        for file in self._programs.files_in(event, arguments):
            self._note_read(file)

    def _note_written(self, path: Any, is_emptied: bool) -> None:
        """Tells passcov, once, that the tests write this file, unless it is passcov's, installed or bytecode.

        If it `is_emptied`, what they read from it later is their own output, and so is not reported as an input.
        """
        if isinstance(path, int):
            return
        file = self._absolute(os.fsdecode(path))
        if file in self._written or file.startswith(self._ignored) or "__pycache__" in file:
            return
        self._written.add(file)
        if is_emptied:
            self._read.add(file)
        self._shared().notes.append(Wrote(file))

    def _note_read(self, path: Any) -> None:
        """Tells passcov, once, that the tests read this file, so that a stored answer is dropped when it changes.

        Installed files and passcov's own are left out. Bytecode counts as its source, and so does pytest's own, which
        has more in its name.
        """
        if isinstance(path, int | None):
            return
        file = self._absolute(os.fsdecode(path))
        if file in self._read or file.startswith(self._ignored):
            return
        self._read.add(file)
        if "__pycache__" in file:
            file = source_of_bytecode(file)
        self._shared().notes.append(Read(file))
