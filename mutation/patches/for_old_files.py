"""Makes a process find some files and folders as they once were, in Python's functions and in its importer."""

import builtins
import glob
import importlib
import os
import sys
import tokenize
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import BuiltinFunctionType, SimpleNamespace
from typing import Any

from ..support.bytecode import source_of_bytecode
from .for_files import StandIn, redirect_paths


def read_old_files(paths: Collection[str], store: str) -> None:
    """From now on, the process finds each of these real paths `/a/b` at `STORE/a/b`, or not at all if that is missing.

    Their folders list them accordingly. Native code, and the script that Python was started with, see the real files.
    """
    files = _OldFiles(paths, store)
    redirect_paths(files.place_of)
    vars(os)["listdir"] = StandIn(os, "listdir", files.list_names)
    vars(os)["scandir"] = StandIn(os, "scandir", files.list_entries)
    _rebind_early_copies()
    _redirect_importer(files.place_of)


class _OldFiles:
    """Knows where each path is to be read from, and what each folder held."""

    def __init__(self, paths: Collection[str], store: str) -> None:
        self._paths = frozenset(paths)
        self._store = store
        self._names_in: dict[str, set[str]] = defaultdict(set)  # of the paths, by their folders
        for path in paths:
            folder, name = os.path.split(path)
            self._names_in[folder].add(name)
        self._names = {os.path.basename(path) for path in paths}
        self._real_folder = cache(os.path.realpath)

    def place_of(self, path: Any) -> Any:
        """What to use in this path's place. Anything but one of the old paths, or its bytecode, stays as it is."""
        if not isinstance(path, str | bytes | os.PathLike):
            return path
        given = os.fsdecode(path).rstrip(os.sep)
        source = source_of_bytecode(given) if given.endswith(".pyc") else given
        if os.path.basename(source) not in self._names:
            return path
        folder, name = os.path.split(os.path.abspath(source))
        real = os.path.join(self._real_folder(folder), name)
        if real not in self._paths:
            return path
        moved = self._store + real
        if source is not given:  # the bytecode is of the new text, so it must not be found
            moved += ".no-bytecode"
        return os.fsencode(moved) if isinstance(os.fspath(path), bytes) else moved

    def list_names(self, usual: Callable[..., list[Any]], path: Any = os.curdir) -> list[Any]:
        """Stands in for `os.listdir`, `usual`."""
        changed = self._changed_in(path)
        if not changed:
            return usual(path)
        return [name for name in usual(path) if name not in changed] + self._that_were_there(path, changed)

    def list_entries(self, usual: Callable[..., Any], path: Any = os.curdir) -> Any:
        """Stands in for `os.scandir`, `usual`."""
        changed = self._changed_in(path)
        if not changed:
            return usual(path)
        with usual(path) as entries:
            kept = [entry for entry in entries if entry.name not in changed]
        return _Listing(kept + [_Entry(os.fspath(path), name) for name in self._that_were_there(path, changed)])

    def _changed_in(self, folder: Any) -> Collection[str]:
        """The names in a folder that are to be found as they were. None for one given as a descriptor or as bytes."""
        if not isinstance(folder, str | os.PathLike):
            return ()
        return self._names_in.get(self._real_folder(os.path.abspath(folder)), ())

    @staticmethod
    def _that_were_there(folder: Any, names: Collection[str]) -> list[str]:
        return [name for name in sorted(names) if os.path.lexists(os.path.join(folder, name))]


class _Entry:
    """An `os.DirEntry` for an old file or folder, of which Python lets nobody make a real one."""

    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        """The status of the old file."""
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        """The old file's number on its disk."""
        return self.stat().st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        """Whether it was a folder."""
        return os.path.isdir(self.path)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        """Whether it was a file."""
        return os.path.isfile(self.path)

    def is_symlink(self) -> bool:
        """Always false, since the store holds no links."""
        return False

    def is_junction(self) -> bool:
        """Always false, as everywhere but on Windows."""
        return False


class _Listing:
    """What `os.scandir` gives: an iterator over entries that is also a context manager."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> "_Listing":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Does nothing, since no folder is held open."""


def _rebind_early_copies() -> None:
    """Brings up to date the standard library's own references to the functions that have been replaced."""
    vars(tokenize)["_builtin_open"] = builtins.open
    globber = getattr(glob, "_StringGlobber", None)  # behind `Path.glob`, since Python 3.13
    for name in "lstat", "scandir":
        if isinstance(getattr(globber, name, None), BuiltinFunctionType):
            setattr(globber, name, staticmethod(getattr(os, name)))


def _redirect_importer(place_of: Callable[[Any], Any]) -> None:
    """Has imports find and read the old files. The importer has its own ways to the file system."""
    importer = vars(sys.modules["_frozen_importlib_external"])
    importer["_os"] = SimpleNamespace(**vars(importer["_os"]) | {"stat": os.stat, "listdir": os.listdir})
    read = SourceFileLoader.get_data

    def read_old(loader: SourceFileLoader, path: str | Path) -> bytes:
        return read(loader, place_of(path))

    type.__setattr__(SourceFileLoader, "get_data", read_old)
    sys.dont_write_bytecode = True  # or else that of the old text would be left in the project
    with suppress(Exception):  # a finder of another library may not like it
        importlib.invalidate_caches()
