"""Stores what changed files held before, for the test processes that are to find them so."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

_LONG_AGO = 10**9  # seconds since 1970, so that no build step takes an old file for newer than what was made from it
_OWN_SOURCE = Path(__file__).resolve().parents[1]


def store_old_files(before: Mapping[Path, bytes | None], store: Path) -> frozenset[str]:
    """Writes the old content of each file `/a/b` to `STORE/a/b`. A file with None was not there.

    It gives the paths that differ: the files, and the folders that only one version has. passcov's own source is left
    out, since the test processes run it too.
    """
    before = {file: content for file, content in before.items() if not file.is_relative_to(_OWN_SOURCE)}
    paths = set(before)
    for file, content in before.items():
        copy = Path(f"{store}{file}")
        if content is None or file.is_dir():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        if os.access(file, os.X_OK):
            copy.chmod(0o700)
        os.utime(copy, (_LONG_AGO, _LONG_AGO))
        paths.update(folder for folder in file.parents if not folder.exists())
    paths.update(_added_folders(before, store))
    return frozenset(map(str, paths))


def _added_folders(before: Mapping[Path, bytes | None], store: Path) -> Iterator[Path]:
    """The folders that hold nothing but files which were not there, and bytecode."""
    added = {file for file, content in before.items() if content is None}
    candidates = {folder for file in added for folder in file.parents}
    for folder in sorted(candidates, key=lambda folder: len(folder.parts), reverse=True):
        if not folder.is_dir() or Path(f"{store}{folder}").exists() or not os.access(folder, os.R_OK):
            continue
        if all(entry in added or entry.name == "__pycache__" for entry in folder.iterdir()):
            added.add(folder)
            yield folder
