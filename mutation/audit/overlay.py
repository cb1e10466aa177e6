"""Lays an edit over the files on disk for one plain run, and finds out whether it is what the tests ran.

`in_python` is the other half, in the tests' processes.
"""

import glob
import json
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import cache_from_source
from pathlib import Path

from inotify_simple import INotify, flags

from . import in_python
from .text import Edit

_MONTH_IN_SECONDS = 30 * 24 * 3600


@dataclass
class Sighting:
    """What became of the edited files in one plain run."""

    has_run: bool = False  # a module with the edit
    was_reached: bool = False  # an inserted `return`
    old_copies: tuple[str, ...] = ()  # files that ran, and hold the text without the edit
    read_from_disk: tuple[str, ...] | None = None  # by a process without the overlay; None where that cannot be seen
    started_programs: bool = False


@contextmanager
def overlaid(edit: Edit, folder: Path, variables: Mapping[str, str]) -> Iterator[Sighting]:
    """Serves the edit to processes that have `folder` on their PYTHONPATH. The sighting is filled in on leaving.

    `variables` are handed on to every child, also where its environment is cleared.
    """
    shutil.copy(in_python.__file__, folder / "sitecustomize.py")
    (folder / "notes").touch()
    (folder / "no_bytecode").touch()
    stand_ins, versions = {}, []
    for number, (path, file) in enumerate(edit.files.items()):
        before, after = folder / f"{number}.before", folder / f"{number}.after"
        before.write_bytes(file.before)
        _write_stand_in(after, file.to_run, path)
        versions.append((str(before), str(after)))
        stand_ins[in_python.identity(os.stat(path))] = str(after)
    # Python takes a module from its bytecode without opening the source, so that is hidden and watched too.
    source_of = {cached: path for path in edit.files for cached in _bytecode_of(path)}
    stand_ins |= {in_python.identity(os.stat(cached)): str(folder / "no_bytecode") for cached in source_of}
    order = {"stand_ins": stand_ins, "versions": versions, "variables": variables}
    (folder / "edit.json").write_text(json.dumps(order))
    sighting = Sighting()
    try:
        with _watching_for_reads({path: path for path in edit.files} | source_of, sighting):
            yield sighting
        _read_notes(folder / "notes", sighting)
    finally:
        _remove_new_bytecode(edit, stand_ins)


def _write_stand_in(stand_in: Path, content: bytes, original: str) -> None:
    """Its time differs from the original's and from other edits', so that no cache takes one for another.

    It is earlier, since what a build step made from a later one would pass for up to date after the audit.
    """
    stand_in.write_bytes(content)
    shutil.copymode(original, stand_in)
    seconds = os.stat(original).st_mtime - 2 - zlib.crc32(content) % _MONTH_IN_SECONDS
    os.utime(stand_in, (seconds, seconds))


def _bytecode_of(source: str) -> list[str]:
    """Of every Python and every import hook."""
    folders = {os.path.dirname(cache_from_source(source)), os.path.join(os.path.dirname(source), "__pycache__")}
    stems = [os.path.join(folder, Path(source).stem) for folder in folders]
    return [cached for stem in stems for cached in glob.glob(f"{glob.escape(stem)}.*.pyc")]


def _remove_new_bytecode(edit: Edit, known: Mapping[str, str]) -> None:
    """It holds the edit. Should a kill leave it there, it bears the stand-in's time, and no Python will use it."""
    for path in edit.files:
        for cached in _bytecode_of(path):
            with suppress(OSError):
                if in_python.identity(os.stat(cached)) not in known:
                    os.unlink(cached)


@contextmanager
def _watching_for_reads(source_of: Mapping[str, str], sighting: Sighting) -> Iterator[None]:
    """A process with the overlay never opens these files, so the kernel's word that one was opened shows an escape."""
    with ExitStack() as cleanup:
        try:
            watcher = cleanup.enter_context(INotify())
            watched = {watcher.add_watch(file, flags.OPEN): source for file, source in source_of.items()}
        except OSError:  # the user's share of watches is taken
            watcher = None
        yield
        if watcher:
            reads = [event for event in watcher.read(timeout=0) if event.mask & flags.OPEN]
            sighting.read_from_disk = tuple(sorted({watched[event.wd] for event in reads}))


def _read_notes(file: Path, sighting: Sighting) -> None:
    notes = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    facts = {fact for fact, _ in notes}
    sighting.has_run = in_python.EDIT_RAN in facts
    sighting.was_reached = in_python.EDIT_REACHED in facts
    sighting.started_programs = in_python.PROGRAM_STARTED in facts
    sighting.old_copies = tuple(sorted({path for fact, path in notes if fact == in_python.OLD_COPY_RAN}))
