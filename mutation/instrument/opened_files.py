"""Notices the data files that the tests and the compiler open, any of which may be a compile cache."""

import os
import stat
import sys
import sysconfig
import time
from collections.abc import Callable, Collection
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import PurePath
from types import FrameType

from ..model.notes import Opened
from ..model.outcome import SideEffect
from ..protocol.shared_flags import SharedFlags
from .audit_hook import WRITING, Arguments, AuditHook, frame_of_event
from .hidden_files import HiddenFiles
from .import_hook import file_of_module

_EVENTS = frozenset({"open", "os.rename", "sqlite3.connect", "ctypes.dlopen"})
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/lib/", "/proc/", "/sys/", "/usr/include/", "/usr/lib/", "/usr/share/")
_STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
# What these open is about the tests or the source, and holds no result of the compiler.
_TOOLS = frozenset({"_pytest", "coverage", "hypothesis", "iniconfig", "linecache", "lit", "passcov", "pluggy"})
_STAND_INS = "passcov.patches."  # modules with replacements of `open` and its like, which only hand a call on
_stat, _now = os.stat, time.time_ns  # bound now, since tests replace the file system and the clock


class OpenedFileRecorder:
    """Sends an `Opened` note for each data file, once for each test and each line of code that opens it."""

    def __init__(
        self,
        shared: Callable[[], SharedFlags],
        own_folders: Callable[[], Collection[str]],
        hidden: HiddenFiles,
        sources: Collection[str],
    ) -> None:
        """`own_folders` gives passcov's folders for this trial, and `sources` are the passes' files. Neither is data.

        `shared` gives the trial's flags, and `hidden` knows the real name of a file that the trial goes without.
        """
        self._shared = shared
        self._own_folders = own_folders
        self._hidden = hidden
        self._sources = sources
        installed = (os.path.join(prefix, "lib", "") for prefix in (sys.prefix, sys.base_prefix))
        self._ignored = (*_SYSTEM_FOLDERS, *installed)
        self._noted: set[tuple[int, str, str]] = set()
        self._process_started = self._trial_started = _now()

    def begin_trial(self) -> None:
        """Forgets what was noted. What is written from now on counts as this trial's writing."""
        self._trial_started = _now()
        self._noted.clear()

    def install(self, hook: AuditHook) -> None:
        """Starts to record, for the life of the process."""
        hook.subscribe(_EVENTS, self._on_event)

    def _on_event(self, event: str, arguments: Arguments) -> None:
        """Tells passcov of a data file that a test or the compiler opens, as seen in an audit event.

        It may be a compile cache, from which a test would get its result without running the passes.
        """
        on_disk = _path_in(event, arguments)
        if on_disk is None:
            return
        file = self._hidden.as_the_tests_name_it(on_disk)
        if not self._is_data(file):
            return
        opener = _opener(frame_of_event())
        if opener is None or (event == "ctypes.dlopen" and _is_imported_extension(file)):
            return
        if event == "open":
            may_create = bool(arguments[2] & WRITING)
            is_replaced = bool(arguments[2] & os.O_TRUNC)
        else:
            may_create = event != "ctypes.dlopen"
            is_replaced = event == "os.rename"
        if may_create or not _is_package_data(file, opener):
            line = f"{opener.f_code.co_filename}:{opener.f_lineno}"
            self._note(file, on_disk, line, may_create, is_replaced)

    def _is_data(self, file: str) -> bool:
        """Whether it could be a cache: it is no code, and lies in no folder of the system's or of passcov's."""
        if file.startswith(self._ignored) or file.endswith(".pyc") or file in self._sources:
            return False
        return not file.startswith(tuple(self._own_folders()))

    def _note(self, file: str, on_disk: str, line: str, may_create: bool, is_replaced: bool) -> None:
        """Tells passcov, once for each test, that this `line` of code is about to open a file that may be a cache.

        `file` is the path as the test names it, and `on_disk` differs from it only for a hidden file. `may_create` and
        `is_replaced` say whether this opening can make the file, and whether it discards what the file held.
        """
        shared = self._shared()
        if (shared.position, file, line) in self._noted:
            return
        written_at = _written_at(on_disk, may_create, is_replaced)
        if written_at is None:
            return
        # Something in this trial has written to a fixed path, be it a native program, so trials must take turns.
        is_hidden = file != on_disk
        if written_at > self._trial_started and not is_hidden:
            shared.report(SideEffect.SHARES)
        is_new = written_at > self._process_started
        self._noted.add((shared.position, file, line))
        shared.notes.append(Opened(shared.position, file, line, is_new, self._own_folder_of(file)))

    def _own_folder_of(self, file: str) -> str | None:
        """The largest folder that could be hidden along with this file, if the file turns out to be a compile cache.

        That is the outermost one around it that holds no code, and that is not everybody's, as `/tmp` is.
        """
        caches = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        code = [*sys.path, *self._sources, sys.prefix]
        common = [*self._own_folders(), os.getcwd(), caches, "/tmp", "/var/tmp"]
        landmarks = [os.path.join(path, "") for path in code + common]
        own = None
        for parent in PurePath(file).parents:
            folder = os.path.join(parent, "")
            if any(landmark.startswith(folder) for landmark in landmarks) or os.path.exists(folder + "__init__.py"):
                break
            own = folder
        return own


def _path_in(event: str, arguments: Arguments) -> str | None:
    """The absolute path that an audit event opens or renames to. None for a descriptor, or a database in memory."""
    path = arguments[1] if event == "os.rename" else arguments[0]
    if not path or isinstance(path, int) or path == ":memory:":
        return None
    name = os.fsdecode(path)
    if event == "sqlite3.connect" and name.startswith("file:"):
        name = name.removeprefix("file:").partition("?")[0]
    return os.path.abspath(name)


def _written_at(path: str, may_create: bool, is_replaced: bool) -> int | None:
    """When a file that is about to be opened was last written: now, if this makes it anew. None if it is no file."""
    try:
        status = _stat(path)
    except OSError:
        return _now() if may_create else None
    if not stat.S_ISREG(status.st_mode):
        return None
    return _now() if is_replaced else status.st_ctime_ns


def _is_imported_extension(file: str) -> bool:
    """Whether a shared library is one of the imported modules, and so the compiler's own code and not its product."""
    return file.endswith(tuple(EXTENSION_SUFFIXES)) and file in map(file_of_module, list(sys.modules.values()))


def _is_package_data(file: str, opener: FrameType) -> bool:
    """Whether a module reads this file from its own package as it is imported, like a version or a grammar.

    Such a file is not suspected of being a compile cache, since clearing it would cost a run of the whole suite.
    `opener` is the frame that opens it.
    """
    folder, name = os.path.split(file)
    is_own = os.path.dirname(opener.f_code.co_filename) == folder and os.path.exists(f"{folder}/__init__.py")
    return is_own and opener.f_code.co_name == "<module>" and "cache" not in name.lower()


def _opener(frame: FrameType | None) -> FrameType | None:
    """The frame to blame for opening a file: the nearest from this one upwards that is not the standard library's.

    None where an import, or a tool such as pytest, opens the file for itself.
    """
    while frame:
        code = frame.f_code
        module = str(frame.f_globals.get("__name__"))
        is_tool = module.partition(".")[0] in _TOOLS and not module.startswith(_STAND_INS)
        if is_tool or code.co_name == "_find_and_load" or module.startswith("importlib.metadata"):
            return None
        is_installed = "-packages" in code.co_filename
        is_standard = code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen ")) and not is_installed
        if not is_standard and not module.startswith(_STAND_INS):
            return frame
        frame = frame.f_back
    return None
