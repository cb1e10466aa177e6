"""Notices, through audit events, what a watched test does outside its own process."""

import filecmp
import io
import os
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any

from ..model.catalog import Catalog
from ..model.notes import Launched
from ..model.outcome import Event, SideEffect
from ..model.site import Site
from ..protocol.shared_flags import SharedFlags
from .audit_hook import WRITING, Arguments, AuditHook
from .import_hook import ImportHook, all_code
from .probe_ids import RUNTIME
from .program_names import programs_in
from .wiring import defines


def is_database_on_disk(name: str) -> bool:
    """Whether `sqlite3.connect(name)` opens a file that others can open too, and not a temporary database."""
    if not name.startswith("file:"):
        return name not in ("", ":memory:")
    path, _, query = name.removeprefix("file:").partition("?")
    return path not in ("", ":memory:") and "mode=memory" not in query.split("&")


class SideEffectRecorder:
    """Sets a trial's flags when a test uses a fixed path or port, starts a program, or escapes the probes."""

    def __init__(self, shared: SharedFlags, catalog: Catalog, own_folders: Collection[str]) -> None:
        """Reports to the flags in `shared`. `own_folders` are where this trial can write without meeting another."""
        self._shared = shared
        self._report = shared.report
        self._sources = catalog.files
        self._is_traced = catalog.has_trace
        # What starts with one of these is this trial's alone, so writing there meets no other trial.
        self._private = (*own_folders, *map(os.path.realpath, own_folders), "/dev/", "/proc/")
        self._wants_probes = ImportHook(catalog, changed_files=frozenset(), cache=None).wants
        self._functions = _plain_functions(catalog)
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "os.mkdir": self._made_folder,
            "os.remove": self._changed,
            "os.rmdir": self._changed,
            "os.rename": self._renamed,
            "sqlite3.connect": self._connected,
            "tempfile.mkstemp": self._made_unique,
            "tempfile.mkdtemp": self._made_unique,
            "socket.bind": self._bound,
            "subprocess.Popen": self._spawned,
            "os.posix_spawn": self._spawned,
            "os.exec": self._spawned,
            "os.system": self._started,
            "shutil.copyfile": self._copied,
            "exec": self._executed,
        }

    def install(self, hook: AuditHook) -> None:
        """Starts to record, for the life of the process."""
        hook.subscribe(self._handlers, self._on_event)

    def _on_event(self, event: str, arguments: Arguments) -> None:
        """Calls the event's own method, which takes the event's arguments as its parameters."""
        self._handlers[event](*arguments)

    def _opened(self, path: Any, _: object, flags: int) -> None:
        """Takes an `open` for writing as a change of its file."""
        if flags & WRITING and not isinstance(path, int):
            self._changed(path)

    def _made_folder(self, path: Any, _: int, folder: int | None) -> None:
        """Takes a `mkdir` as a change, unless the folder is there already."""
        if not os.path.isdir(path):
            self._changed(path, folder)

    def _renamed(self, _source: Any, target: Any, _source_folder: int | None, target_folder: int | None) -> None:
        """Takes a rename as a change of its target."""
        self._changed(target, target_folder)

    def _connected(self, database: Any) -> None:
        """Takes the use of an SQLite database as a change of its file, unless it is in memory."""
        if is_database_on_disk(os.fsdecode(database)):
            self._changed(database)

    def _changed(self, path: Any, folder: int | None = None) -> None:
        """Reports a change of a path that other trials could use too, so that such tests are not run side by side.

        A path that starts from the descriptor `folder` cannot be placed, and is passed over.
        """
        file = os.path.abspath(os.fsdecode(path))
        if folder in (None, -1) and not file.startswith(self._private) and "__pycache__" not in file:
            self._report(SideEffect.SHARES)

    def _made_unique(self, path: Any) -> None:
        """Counts a path from `tempfile` as private from now on, since no other trial gets the same."""
        file = os.path.abspath(os.fsdecode(path))
        if not file.startswith(self._private):
            self._private += (file,)

    def _bound(self, _: object, address: Any) -> None:
        """Reports a socket that is bound to a fixed port or path. With port 0, the system chooses a free one."""
        if not isinstance(address, tuple):
            self._changed(address)
        elif address[1]:
            self._report(SideEffect.SHARES)

    def _spawned(self, _program: Any, command: Any, *_settings: Any) -> None:
        """Reports a command that starts, from the audit events whose arguments are the program and then the command."""
        self._started(command)

    def _started(self, command: Any) -> None:
        """Reports that a command starts, which is a shell's line or a list of words.

        Where passes are traced, it also notes the command's programs, which ought to write the trace.
        """
        self._report(SideEffect.SPAWNS)
        self._report(SideEffect.RUNS_PROGRAM)
        if self._is_traced:
            words = ["sh", "-c", command] if isinstance(command, str | bytes) else command
            programs = programs_in(list(map(os.fsdecode, words)))
            self._shared.notes.append(Launched(self._shared.position, frozenset(programs)))

    def _copied(self, source: Any, _: object) -> None:
        """Reports that a file of passes is copied, since the copy would run without probes."""
        if self._wants_probes(os.fsdecode(source)):
            self._report(SideEffect.ESCAPES)

    def _executed(self, code: CodeType) -> None:
        """Reports when code that holds passes is about to run without probes, so that they cannot be switched off.

        That happens if a module runs as a script or from a copy, or if the text of a single pass is compiled again.
        """
        if code.co_name != "<module>" or RUNTIME in code.co_names:
            return
        if self._wants_probes(code.co_filename) or self._is_copied_file(code.co_filename):
            self._report(SideEffect.ESCAPES)
        elif not code.co_filename.endswith(".py"):
            for inner in code.co_consts:
                if isinstance(inner, CodeType) and inner.co_name in self._functions:
                    number, site = self._functions[inner.co_name]
                    if _is_copy(inner, site):
                        self._shared.mark(Event.STRAY, number)

    def _is_copied_file(self, file: str) -> bool:
        """Whether it has the name and the text of a file of passes, as an installed copy of the compiler does."""
        ending = "/" + file.rpartition("/")[2]
        namesakes = [source for source in self._sources if source.endswith(ending)]
        return any(filecmp.cmp(source, file, shallow=False) for source in namesakes)


def _plain_functions(catalog: Catalog) -> dict[str, tuple[int, Site]]:
    """The passes that are plain functions, by the name in their `def`, to recognise one that `exec` defines again.

    Each comes with the number of its `off` mutant, and with where its `def` is.
    """
    functions = {}
    for number, mutant in enumerate(catalog.mutants):
        pass_ = catalog.pass_named.get(mutant.name)
        if pass_ and pass_.sites and pass_.identity.kind == "function":
            site = pass_.sites[0]
            functions[site.name] = number, site
    functions.pop("<lambda>", None)
    return functions


def _is_copy(code: CodeType, site: Site) -> bool:
    """Whether this code was compiled from the text of the pass whose `def` is at `site`, and is no mere namesake.

    A copy uses at least half of the names that the pass does. A mock's or a decorator's stand-in has only the pass's
    name and parameters.
    """
    with io.FileIO(site.file) as file:
        original = compile(file.readall(), site.file, "exec", dont_inherit=True)
    words: set[str] = set()
    for function in all_code(original):
        if defines(site, function):
            words |= _words(function)
    words -= set(site.parameters)
    return 2 * len(words & _words(code)) >= len(words)


def _words(function: CodeType) -> set[str]:
    """The names that a function uses, and its strings that look like names, with those of the functions inside it."""
    words: set[str] = set()
    for code in all_code(function):
        used = code.co_names + code.co_varnames + code.co_consts
        words.update(word for word in used if isinstance(word, str) and word.isidentifier())
    return words
