"""The `sitecustomize` of a plain run: to each Python process, an edited file looks as if it were edited on disk.

Opening the file gives the edited text, and `stat` describes that. So any import hook, `runpy`, `inspect` or a copy
gets the edit by its usual means, and any cache sees that the file has changed.

This module is copied into the run's folder, beside its settings, and writes its notes there. A test may start any
Python, so it imports nothing of passcov's and uses no recent syntax.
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

SETTINGS_FILE = "edit.json"
NOTES_FILE = "notes"  # a JSON list on each line: one of the facts below, and the file that it is about

EDIT_RAN = "a module with the edit ran"
EDIT_READ = "a file with the edit was read"
EDIT_REACHED = "passcov.edit"  # also the event by which an inserted `return` reports itself
OLD_COPY_RAN = "a copy without the edit ran"
PROGRAM_STARTED = "a program was started"

_STARTS_OF_PROGRAMS = frozenset(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"])

# Bound now, since this module replaces them, and so may a test.
_open, _os_open, _stat = io.open, os.open, os.stat


def identity(status: os.stat_result) -> str:
    """A key for a file that is the same by any path, and differs for a later file that gets its inode."""
    return f"{status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


class _Builtin:
    """Wraps a function that takes the place of a built-in one, so that it behaves as such.

    Like a built-in function, it pickles by its name, and does not become a method when a class holds it.
    """

    def __init__(self, usual: Callable[..., Any], function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, usual)
        self._name = usual.__name__
        self._function = function

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._function(*arguments, **options)

    def __reduce__(self) -> str:
        return self._name


def _replace_builtin(usual: Callable[..., Any], function: Callable[..., Any], *modules: Any) -> None:
    """Puts `function` in the place of the built-in function `usual`, in each of these modules."""
    replacement = _Builtin(usual, function)
    for module in modules:
        setattr(module, usual.__name__, replacement)
    # shutil looks a function up in these sets to learn which options it takes.
    for functions in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
        if usual in functions:
            functions.add(replacement)


def _redirect_reads(substitutes: dict[str, str]) -> None:
    """Makes `open` and `stat` answer from the edited copy of a file, so that this process sees the edit as on disk.

    `substitutes` has the path of each copy, by the `identity` of the real file, a key that is the same by any path.
    """

    def substitute_for(path: Any, dir_fd: int | None = None) -> str | None:
        """The file to read in the place of this path, if there is one."""
        if isinstance(path, int):
            return None
        try:
            return substitutes.get(identity(_stat(path, dir_fd=dir_fd)))
        except (OSError, TypeError, ValueError):
            return None

    def open_descriptor(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        """Stands for `os.open`. A file that is opened for writing is the real one."""
        only_reads = not flags & (os.O_WRONLY | os.O_RDWR)
        substitute = substitute_for(path, dir_fd) if only_reads else None
        return _os_open(substitute or path, flags, mode, dir_fd=dir_fd)

    def open_file(file: Any, *arguments: Any, **options: Any) -> Any:
        """Stands for the built-in `open`."""
        if substitute_for(file) and options.get("opener") is None:
            options["opener"] = open_descriptor  # so the file object keeps its name
        return _open(file, *arguments, **options)

    def status_by(usual: Callable[..., os.stat_result], *arguments: Any, **options: Any) -> os.stat_result:
        """Stands for `usual`, which is `os.stat` or `os.lstat`."""
        status = usual(*arguments, **options)
        substitute = substitutes.get(identity(status))
        return _stat(substitute) if substitute else status

    # importlib takes these functions straight from `_io` and `posix`.
    _replace_builtin(_open, open_file, builtins, io, _io)
    _replace_builtin(_os_open, open_descriptor, os, posix)
    for usual in os.stat, os.lstat:
        _replace_builtin(usual, functools.partial(status_by, usual), os, posix)


def _note_what_runs(notes: str, versions: list[tuple[str, str]], substitutes: dict[str, str]) -> None:
    """Has this process write to the file `notes` when it runs the edit, runs a copy without it, or starts a program.

    The audit learns from that whether the tests really ran the edited code. `versions` has two files for each edited
    one: its text before the edit, and after it. The keys of `substitutes` identify the real files.
    """
    meanings = {_read_bytes(before): OLD_COPY_RAN for before, _ in versions}
    meanings.update({_read_bytes(after): EDIT_RAN for _, after in versions})
    sizes = set(map(len, meanings))
    edited_copies = {after for _, after in versions}
    noted = set()

    def note(fact: str, file: str = "") -> None:
        """Appends a fact to the notes, once in each process."""
        if (fact, file) not in noted:
            noted.add((fact, file))
            with _open(notes, "a", encoding="utf-8") as stream:
                stream.write(json.dumps([fact, file]) + "\n")

    def meaning_of(file: str) -> str | None:
        """The fact to note when this file runs, if any. It goes by the content, since a copy can have any name."""
        try:
            status = _stat(file)
            if identity(status) in substitutes:
                return EDIT_RAN
            return meanings.get(_read_bytes(file)) if status.st_size in sizes else None
        except (OSError, ValueError):
            return None

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        """Notes what one of Python's audit events shows."""
        if event == "exec":
            file = getattr(arguments[0], "co_filename", "")
            if meaning := meaning_of(file):
                note(meaning, file)
        elif event == "open" and isinstance(arguments[0], str) and arguments[0] in edited_copies:
            note(EDIT_READ)
        elif event == EDIT_REACHED:
            note(EDIT_REACHED)
        elif event in _STARTS_OF_PROGRAMS:
            note(PROGRAM_STARTED)

    sys.addaudithook(on_event)


def _read_bytes(file: str) -> bytes:
    with _open(file, "rb") as stream:
        return stream.read()


def _start(folder: str) -> None:
    """Makes this process and its children read the edited files in place of the real ones.

    The audit has left the edited files, and the settings that list them, in `folder`.
    """
    settings = json.loads(_read_bytes(os.path.join(folder, SETTINGS_FILE)))
    _redirect_reads(settings["substitutes"])  # also with no edit, so that a control differs by nothing else
    if settings["versions"]:
        _note_what_runs(os.path.join(folder, NOTES_FILE), settings["versions"], settings["substitutes"])
    _follow_into_children(folder, settings["variables"])


def _follow_into_children(folder: str, variables: dict[str, str]) -> None:
    """Makes every child process see the edit too, by keeping `folder`, which has this module, on its PYTHONPATH.

    A test, or its runner, may clear the environment or give its child another. `variables` are handed on as well.
    """
    import subprocess  # only now, so that nothing which it imports keeps the usual `open`

    usual_start, usual_put, usual_unset = subprocess.Popen.__init__, os.putenv, os.unsetenv

    def with_folder(path: str) -> str:
        """The search path with the overlay's folder first."""
        others = [entry for entry in path.split(os.pathsep) if entry not in ("", folder)]
        return os.pathsep.join([folder, *others])

    def start(process: Any, *arguments: Any, **options: Any) -> None:
        """Stands for `Popen.__init__`."""
        given = os.environ if options.get("env") is None else options["env"]
        environment = dict(variables)
        environment.update((os.fsdecode(key), os.fsdecode(value)) for key, value in given.items())
        environment["PYTHONPATH"] = with_folder(environment.get("PYTHONPATH", ""))
        options["env"] = environment
        usual_start(process, *arguments, **options)

    def put(key: Any, value: Any) -> None:
        """Stands for `os.putenv`."""
        if os.fsdecode(key) == "PYTHONPATH":
            value = with_folder(os.fsdecode(value))
        usual_put(key, value)

    def unset(key: Any) -> None:
        """Stands for `os.unsetenv`."""
        if os.fsdecode(key) == "PYTHONPATH":
            usual_put(key, folder)
        else:
            usual_unset(key)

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
