"""Notices, through audit events, what a watched test does outside its own process."""

import filecmp
import io
import os
import sys
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any

from ..model.catalog import Catalog, Site
from ..model.trial import Event, Launched, SideEffect
from ..protocol.shared_flags import SharedFlags
from .import_hook import ImportHook, all_code
from .probe_ids import RUNTIME
from .programs import programs_in
from .wiring import defines

_WRITING = os.O_WRONLY | os.O_RDWR


class SideEffectRecorder:
    def __init__(self, shared: SharedFlags, catalog: Catalog, own_folders: Collection[str]) -> None:
        self._shared = shared
        self._report = shared.report
        self._sources = catalog.files
        self._is_traced = bool(catalog.traced)
        self._private = (*own_folders, *map(os.path.realpath, own_folders), "/dev/", "/proc/")
        self._wants_probes = ImportHook(catalog, frozenset(), None).wants
        sites = {p.name: p.sites[0] for p in catalog.passes if p.sites and p.identity.kind == "function"}
        self._functions = {
            sites[m.name].name: (n, sites[m.name]) for n, m in enumerate(catalog.mutants) if m.name in sites
        }
        self._functions.pop("<lambda>", None)
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "os.mkdir": self._made_folder,
            "os.remove": self._changed,
            "os.rmdir": self._changed,
            "os.rename": lambda _, target, *folders: self._changed(target, folders[-1]),
            "sqlite3.connect": self._connected,
            "tempfile.mkstemp": self._made_unique,
            "tempfile.mkdtemp": self._made_unique,
            "socket.bind": self._bound,
            "subprocess.Popen": lambda _, arguments, *__: self._started(arguments),
            "os.posix_spawn": lambda _, arguments, __: self._started(arguments),
            "os.exec": lambda _, arguments, __: self._started(arguments),
            "os.system": self._started,
            "shutil.copyfile": self._copied,
            "exec": self._executed,
        }

    def install(self) -> None:
        handler_for = self._handlers.get

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if handler := handler_for(event):
                try:  # noqa: SIM105 (this runs on every `open`, and must never fail the test)
                    handler(*arguments)
                except Exception:
                    pass

        sys.addaudithook(hook)

    def _opened(self, path: Any, _: object, flags: int) -> None:
        if flags & _WRITING and not isinstance(path, int):
            self._changed(path)

    def _made_folder(self, path: Any, _: int, folder: int | None) -> None:
        if not os.path.isdir(path):
            self._changed(path, folder)

    def _connected(self, database: Any) -> None:
        if database and "memory" not in os.fsdecode(database):
            self._changed(database)

    def _changed(self, path: Any, folder: int | None = None) -> None:
        file = os.path.abspath(os.fsdecode(path))
        if folder in (None, -1) and not file.startswith(self._private) and "__pycache__" not in file:
            self._report(SideEffect.SHARES)

    def _made_unique(self, path: Any) -> None:
        file = os.path.abspath(os.fsdecode(path))
        if not file.startswith(self._private):
            self._private += (file,)

    def _bound(self, _: object, address: Any) -> None:
        if not isinstance(address, tuple):
            self._changed(address)
        elif address[1]:
            self._report(SideEffect.SHARES)

    def _started(self, arguments: Any) -> None:
        self._report(SideEffect.SPAWNS)
        self._report(SideEffect.RUNS_PROGRAM)
        words = [os.fsdecode(word) for word in ([arguments] if isinstance(arguments, str | bytes) else arguments)]
        if self._is_traced:
            programs = programs_in(["sh", "-c", *words] if isinstance(arguments, str | bytes) else words)
            self._shared.notes.append(Launched(self._shared.position, frozenset(programs)))

    def _copied(self, source: Any, _: object) -> None:
        if self._wants_probes(os.fsdecode(source)):
            self._report(SideEffect.ESCAPES)

    def _executed(self, code: CodeType) -> None:
        """Code has no probes if it runs as a script or from a copy, or is compiled again from a pass's text."""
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
        namesakes = (source for source in self._sources if os.path.basename(source) == os.path.basename(file))
        return any(filecmp.cmp(source, file, shallow=False) for source in namesakes)


def _is_copy(code: CodeType, site: Site) -> bool:
    """As against a mock's or a decorator's stand-in, which has only the name and the parameters."""
    with io.FileIO(site.file) as file:
        original = compile(file.readall(), site.file, "exec", dont_inherit=True)
    words = set().union(*(_words(other) for other in all_code(original) if defines(site, other))) - set(site.parameters)
    return 2 * len(words & _words(code)) >= len(words)


def _words(function: CodeType) -> set[str]:
    parts = [(*code.co_names, *code.co_varnames, *code.co_consts) for code in all_code(function)]
    return {word for words in parts for word in words if isinstance(word, str) and word.isidentifier()}
