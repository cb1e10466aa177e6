"""Lays an edit over the files on disk for one plain run, and finds out whether it is what the tests ran.

`in_python` is the other half, in the tests' processes.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from inotify_simple import flags

from ..processes.guard.watcher import watching_files
from ..support.bytecode import bytecode_files
from . import in_python
from .text import Edit

_MONTH_IN_SECONDS = 30 * 24 * 3600


@dataclass
class EditReach:
    """How far an edit got in one plain run, and which processes went without it."""

    has_run: bool = False  # a module with the edit was executed
    was_read: bool = False  # a Python process opened an edited file, and so got the edit
    was_reached: bool = False  # a `return` that the edit inserted was executed
    old_copies: tuple[str, ...] = ()  # files that ran, and hold the text without the edit
    # The edited files that a process without the overlay has opened. None if there is no inotify to tell.
    read_from_disk: tuple[str, ...] | None = None
    started_programs: bool = False  # some Python process started a program


@contextmanager
def overlaid(edit: Edit, folder: Path, variables: Mapping[str, str]) -> Iterator[EditReach]:
    """Makes Python processes with `folder` on their PYTHONPATH read the edited files, while the disk stays unchanged.

    It gives a record of whether the tests really ran the edit, which is filled in on leaving. `variables` are handed on
    to every child of those processes, also where its environment is cleared.
    """
    # Python takes a module from its bytecode without opening the source, so that is hidden and watched too.
    source_of_bytecode = {cached: path for path in edit.files for cached in bytecode_files(path)}
    source_of = {path: path for path in edit.files} | source_of_bytecode
    hidden = _write_overlay(edit, source_of_bytecode, folder, variables)
    reach = EditReach()
    try:
        # Only lit heeds a RUN line, so it does no harm that the compiler reads a test as it is on disk.
        with nullcontext() if edit.tests else _watching_for_reads(source_of, reach):
            yield reach
        _read_notes(folder / in_python.NOTES_FILE, reach)
    finally:
        _remove_new_bytecode(edit, hidden)


def _write_overlay(edit: Edit, bytecode: Iterable[str], folder: Path, variables: Mapping[str, str]) -> set[str]:
    """Fills the folder with a `sitecustomize`, and the files that it makes Python read in place of the real ones.

    Each edited file is hidden behind its edited text, and each `bytecode` file behind an empty one. It gives the keys
    of the hidden files, as `in_python.identity` makes them.
    """
    shutil.copy(in_python.__file__, folder / "sitecustomize.py")
    (folder / in_python.NOTES_FILE).touch()
    no_bytecode = folder / "no_bytecode"
    no_bytecode.touch()
    substitutes = {_identity_of(cached): str(no_bytecode) for cached in bytecode}
    versions = []
    for number, (path, file) in enumerate(edit.files.items()):
        before, after = folder / f"{number}.before", folder / f"{number}.after"
        before.write_bytes(file.before)
        _write_substitute(after, file.to_run, path)
        versions.append((str(before), str(after)))
        substitutes[_identity_of(path)] = str(after)
    settings = {"substitutes": substitutes, "versions": versions, "variables": variables}
    (folder / in_python.SETTINGS_FILE).write_text(json.dumps(settings))
    return set(substitutes)


def _identity_of(path: str) -> str:
    return in_python.identity(os.stat(path))


def _write_substitute(substitute: Path, content: bytes, original: str) -> None:
    """Writes the file that is read in the place of `original`, with its permissions and an earlier time.

    The time differs from the original's and from other edits', so that no cache takes one for another. It is earlier,
    since what a build step made from a later file would pass for up to date after the audit.
    """
    substitute.write_bytes(content)
    shutil.copymode(original, substitute)
    seconds = os.stat(original).st_mtime - 2 - zlib.crc32(content) % _MONTH_IN_SECONDS
    os.utime(substitute, (seconds, seconds))


def _remove_new_bytecode(edit: Edit, old_files: Set[str]) -> None:
    """Removes the `.pyc` files that the run has compiled from the edited text.

    `old_files` has the keys, by `_identity_of`, of those that were there before, which stay. Should a kill leave a new
    one, it bears the edited copy's time, and no Python will use it.
    """
    for path in edit.files:
        for cached in bytecode_files(path):
            with suppress(OSError):
                if _identity_of(cached) not in old_files:
                    os.unlink(cached)


@contextmanager
def _watching_for_reads(source_of: Mapping[str, str], reach: EditReach) -> Iterator[None]:
    """Watches for processes that escape the edit by opening the real files, and notes those in `reach` on leaving.

    A process that sees the edit never opens them. `source_of` has each file to watch, source or bytecode, with the
    source file that it stands for.
    """
    with watching_files(source_of, flags.OPEN) as opened_files:
        yield
        opened = opened_files()
    if opened is not None:  # or else the user's share of watches is taken
        reach.read_from_disk = tuple(sorted({source_of[file] for file in opened}))


def _read_notes(file: Path, reach: EditReach) -> None:
    """Fills in `reach` from the notes that the tests' processes have written."""
    notes = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    facts = {fact for fact, _ in notes}
    reach.has_run = in_python.EDIT_RAN in facts
    reach.was_read = in_python.EDIT_READ in facts
    reach.was_reached = in_python.EDIT_REACHED in facts
    reach.started_programs = in_python.PROGRAM_STARTED in facts
    reach.old_copies = tuple(sorted({path for fact, path in notes if fact == in_python.OLD_COPY_RAN}))
