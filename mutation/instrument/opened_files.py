"""Notices the data files that the tests and the compiler open, any of which may be a compile cache."""

import os
import stat
import sys
import sysconfig
import time
from collections.abc import Callable, Collection
from pathlib import PurePath
from types import FrameType
from typing import Any

from ..model.trial import Opened, SideEffect
from ..protocol.shared_flags import WATCHING, SharedFlags
from .hidden_files import HiddenFiles

_EVENTS = frozenset({"open", "os.rename", "sqlite3.connect", "ctypes.dlopen"})
_WRITING = os.O_WRONLY | os.O_RDWR
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/lib/", "/proc/", "/sys/", "/usr/include/", "/usr/lib/", "/usr/share/")
_STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
# What these open is about the tests or the source, and holds no result of the compiler.
_TOOLS = frozenset({"_pytest", "coverage", "hypothesis", "iniconfig", "linecache", "lit", "passcov", "pluggy"})
_STAND_INS = "passcov.patches."  # of the functions for files, which only hand a call on
_stat, _now = os.stat, time.time_ns  # bound now, since tests replace the file system and the clock


class OpenedFileRecorder:
    def __init__(
        self,
        shared: Callable[[], SharedFlags],
        own_folders: Callable[[], Collection[str]],
        hidden: HiddenFiles,
        sources: Collection[str],
    ) -> None:
        self._shared, self._own_folders, self._hidden, self._sources = shared, own_folders, hidden, sources
        installed = (os.path.join(prefix, "lib", "") for prefix in (sys.prefix, sys.base_prefix))
        self._ignored = (*_SYSTEM_FOLDERS, *installed)
        self._noted: set[tuple[int, str, str]] = set()
        self._process_started = self._trial_started = _now()

    def begin_trial(self) -> None:
        self._trial_started = _now()
        self._noted.clear()

    def install(self) -> None:
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and self._shared().bytes[WATCHING]:
                try:  # noqa: SIM105 (this runs on every `open`, and must never fail the test)
                    self._take_in(event, arguments, sys._getframe(1))
                except Exception:
                    pass

        sys.addaudithook(hook)

    def _take_in(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        path = arguments[1] if event == "os.rename" else arguments[0]
        if not path or isinstance(path, int) or path == ":memory:":
            return
        name = os.fsdecode(path)
        if event == "sqlite3.connect" and name.startswith("file:"):
            name = name.removeprefix("file:").partition("?")[0]
        on_disk = os.path.abspath(name)
        file = self._hidden.as_the_tests_name_it(on_disk)
        opener = _opener(frame) if self._is_data(file) else None
        if opener is None:
            return
        may_create = bool(arguments[2] & _WRITING) if event == "open" else event != "ctypes.dlopen"
        if may_create or not _is_package_data(file, opener):
            line = f"{opener.f_code.co_filename}:{opener.f_lineno}"
            is_replaced = event == "os.rename" or (event == "open" and bool(arguments[2] & os.O_TRUNC))
            self._note(file, on_disk, line, may_create, is_replaced)

    def _is_data(self, file: str) -> bool:
        if file.startswith(self._ignored) or file.endswith(".pyc") or file in self._sources:
            return False
        return not file.startswith(tuple(self._own_folders()))

    def _note(self, file: str, on_disk: str, line: str, may_create: bool, is_replaced: bool) -> None:
        """Records that this line of code is about to open the file. `on_disk` is elsewhere for a hidden one."""
        shared = self._shared()
        if (shared.position, file, line) in self._noted:
            return
        try:
            status = _stat(on_disk)
        except OSError:
            if not may_create:
                return
            written_at = _now()
        else:
            if not stat.S_ISREG(status.st_mode):
                return
            written_at = _now() if is_replaced else status.st_ctime_ns
        # Something in this trial has written to a fixed path, be it a native program, so trials must take turns.
        is_hidden = file != on_disk
        if written_at > self._trial_started and not is_hidden:
            shared.report(SideEffect.SHARES)
        is_new = written_at > self._process_started
        self._noted.add((shared.position, file, line))
        shared.notes.append(Opened(shared.position, file, line, is_new, self._own_folder_of(file)))

    def _own_folder_of(self, file: str) -> str | None:
        """The outermost folder around the file that holds no code, and that is not everybody's, as `/tmp` is."""
        caches = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        landmarks = [
            *sys.path,
            *self._sources,
            *self._own_folders(),
            os.getcwd(),
            sys.prefix,
            caches,
            "/tmp",
            "/var/tmp",
        ]
        inside = [os.path.join(landmark, "") for landmark in landmarks]
        own = None
        for parent in PurePath(file).parents:
            folder = os.path.join(parent, "")
            if any(landmark.startswith(folder) for landmark in inside) or os.path.exists(folder + "__init__.py"):
                break
            own = folder
        return own


def _is_package_data(file: str, opener: FrameType) -> bool:
    """Such as a version or a grammar, which a module reads from its own package as it is imported.

    Trying the whole suite without each of these would cost many a project a run of it, for nothing.
    """
    folder, name = os.path.split(file)
    is_own = os.path.dirname(opener.f_code.co_filename) == folder and os.path.exists(f"{folder}/__init__.py")
    return is_own and opener.f_code.co_name == "<module>" and "cache" not in name.lower()


def _opener(frame: FrameType | None) -> FrameType | None:
    """The code that opens a file, past the standard library. None where an import or a tool opens it for itself."""
    while frame:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        is_tool = module.partition(".")[0] in _TOOLS and not module.startswith(_STAND_INS)
        if is_tool or code.co_name == "_find_and_load" or module.startswith("importlib.metadata"):
            return None
        is_installed = "-packages" in code.co_filename
        is_standard = code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen ")) and not is_installed
        if not is_standard and not module.startswith(_STAND_INS):
            return frame
        frame = frame.f_back
    return None
