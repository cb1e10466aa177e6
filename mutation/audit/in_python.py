"""The `sitecustomize` of a plain run: to each Python process, an edited file looks as if it were edited on disk.

Opening the file gives the edited text, and `stat` describes that. So any import hook, `runpy`, `inspect` or a copy
gets the edit by its usual means, and any cache sees that the file has changed.

This module is copied into the run's folder, beside `edit.json`, and writes its notes there. A test may start any
Python, so it asks for little.
"""

from __future__ import annotations

import _io
import builtins
import functools
import io
import json
import os
import posix
import sys
from collections.abc import Callable
from typing import Any

# What `notes` can say.
EDIT_RAN = "a module with the edit ran"
EDIT_REACHED = "passcov.edit"  # also the event by which an inserted `return` reports itself
OLD_COPY_RAN = "a copy without the edit ran"
PROGRAM_STARTED = "a program was started"

_STARTS_OF_PROGRAMS = frozenset(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"])

# Bound now, since this module replaces them, and so may a test.
_open, _os_open, _stat = io.open, os.open, os.stat


def identity(status: os.stat_result) -> str:
    """What tells a file from all others by any path, and from a later one that gets its inode."""
    return f"{status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


class _Builtin:
    """A function in the place of a built-in one. Like that, it pickles by name and never becomes a method."""

    def __init__(self, usual: Callable[..., Any], function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, usual)
        self._name, self._function = usual.__name__, function

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._function(*arguments, **options)

    def __reduce__(self) -> str:
        return self._name


def _replace(usual: Callable[..., Any], function: Callable[..., Any], *modules: Any) -> None:
    replacement = _Builtin(usual, function)
    for module in modules:
        setattr(module, usual.__name__, replacement)
    for functions in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
        if usual in functions:
            functions.add(replacement)


def _redirect_reads(stand_ins: dict[str, str]) -> None:
    """`stand_ins` has, for a file's identity, the file to read in its place."""

    def stand_in_for(path: Any, dir_fd: int | None = None) -> str | None:
        if isinstance(path, int):
            return None
        try:
            return stand_ins.get(identity(_stat(path, dir_fd=dir_fd)))
        except (OSError, TypeError, ValueError):
            return None

    def open_descriptor(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        only_reads = not flags & (os.O_WRONLY | os.O_RDWR)
        stand_in = stand_in_for(path, dir_fd) if only_reads else None
        return _os_open(stand_in or path, flags, mode, dir_fd=dir_fd)

    def open_file(file: Any, *arguments: Any, **options: Any) -> Any:
        if stand_in_for(file) and options.get("opener") is None:
            options["opener"] = open_descriptor  # so the file object keeps its name
        return _open(file, *arguments, **options)

    def status_by(usual: Callable[..., os.stat_result], *arguments: Any, **options: Any) -> os.stat_result:
        status = usual(*arguments, **options)
        stand_in = stand_ins.get(identity(status))
        return _stat(stand_in) if stand_in else status

    # importlib goes to `_io` and `posix`.
    _replace(_open, open_file, builtins, io, _io)
    _replace(_os_open, open_descriptor, os, posix)
    for usual in os.stat, os.lstat:
        _replace(usual, functools.partial(status_by, usual), os, posix)


def _note_what_runs(notes: str, versions: list[tuple[str, str]], stand_ins: dict[str, str]) -> None:
    """`versions` are the files that hold each edited text, before and after."""
    meanings = {_content(before): OLD_COPY_RAN for before, _ in versions}
    meanings.update({_content(after): EDIT_RAN for _, after in versions})
    sizes = set(map(len, meanings))
    noted = set()

    def note(fact: str, file: str = "") -> None:
        if (fact, file) not in noted:
            noted.add((fact, file))
            with _open(notes, "a", encoding="utf-8") as stream:
                stream.write(json.dumps([fact, file]) + "\n")

    def meaning_of(file: str) -> str | None:
        """It goes by content, since a copy can have any name."""
        try:
            status = _stat(file)
            if identity(status) in stand_ins:
                return EDIT_RAN
            return meanings.get(_content(file)) if status.st_size in sizes else None
        except (OSError, ValueError):
            return None

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            file = getattr(arguments[0], "co_filename", "")
            if meaning := meaning_of(file):
                note(meaning, file)
        elif event == EDIT_REACHED:
            note(EDIT_REACHED)
        elif event in _STARTS_OF_PROGRAMS:
            note(PROGRAM_STARTED)

    sys.addaudithook(on_event)


def _content(file: str) -> bytes:
    with _open(file, "rb") as stream:
        return stream.read()


def _start(folder: str) -> None:
    edit = json.loads(_content(os.path.join(folder, "edit.json")))
    _redirect_reads(edit["stand_ins"])  # also with no edit, so that a control differs by nothing else
    if edit["versions"]:
        _note_what_runs(os.path.join(folder, "notes"), edit["versions"], edit["stand_ins"])
    _follow_into_children(folder, edit["variables"])


def _follow_into_children(folder: str, variables: dict[str, str]) -> None:
    """A test, or lit, may clear the environment or give its child another."""
    import subprocess  # only now, so that nothing which it imports keeps the usual `open`

    usual_start, usual_put, usual_unset = subprocess.Popen.__init__, os.putenv, os.unsetenv

    def with_folder(path: str) -> str:
        return os.pathsep.join([folder, *(entry for entry in path.split(os.pathsep) if entry not in ("", folder))])

    def start(process: Any, *arguments: Any, **options: Any) -> None:
        given = os.environ if options.get("env") is None else options["env"]
        own = {**variables, **{os.fsdecode(key): os.fsdecode(value) for key, value in given.items()}}
        own["PYTHONPATH"] = with_folder(own.get("PYTHONPATH", ""))
        usual_start(process, *arguments, **{**options, "env": own})

    def put(key: Any, value: Any) -> None:
        usual_put(key, with_folder(os.fsdecode(value)) if os.fsdecode(key) == "PYTHONPATH" else value)

    def unset(key: Any) -> None:
        usual_put(key, folder) if os.fsdecode(key) == "PYTHONPATH" else usual_unset(key)

    subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]
    vars(os).update(putenv=put, unsetenv=unset)


if __name__ == "sitecustomize":
    _here = os.path.dirname(os.path.abspath(__file__))
    _start(_here)
    # This module hides any other of its name, which must still run.
    sys.path[:] = [entry for entry in sys.path if entry != _here]
    _this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = _this
