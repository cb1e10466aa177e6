"""Digests that tell whether two results, or a result and the working tree, are about the same thing."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path, PurePosixPath

from ..model.config import Config
from . import git
from .snapshot import Snapshot, last_snapshot
from .tree import NOT_THE_PROJECT, is_environment

# How a result, a lock, a baseline's file, and a report as JUnit XML, Markdown or a page begin.
_OWN_OUTPUT = re.compile(
    rb'\{\s*"format": \d+,\s*"passes"|# Written by `passcov|passcov baseline '
    rb'|<\?xml[^>]*>\s*<testsuites name="passcov"|## passcov\b|<!doctype html>(?s:.*)<title>passcov'
)
_BEGINNING = 300  # bytes


def digest(parts: Iterable[object]) -> str:
    """A short name for these values."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(repr(part).encode(errors="backslashreplace"))
    return hashed.hexdigest()[:20]


def project_files(root: Path) -> Iterator[Path]:
    """The files among which to look for sources and tests, in order. Not those in hidden folders."""
    for folder, subfolders, names in os.walk(root):
        visible = (name for name in subfolders if name[0] != "." and name not in NOT_THE_PROJECT)
        subfolders[:] = sorted(name for name in visible if not is_environment(os.path.join(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))


def python_files(root: Path) -> list[Path]:
    return [file for file in project_files(root) if file.suffix == ".py" and file.is_file()]


def is_own_output(path: str) -> bool:
    """Whether passcov wrote this file, as an earlier shard does. Such a file says nothing of the sources."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            beginning = file.read(_BEGINNING)
    except OSError:
        return False
    is_lock = path.endswith(".lock") and re.search(rb"(?m)^format = \d", beginning) is not None
    return is_lock or _OWN_OUTPUT.match(beginning) is not None


def source_stamp(root: Path) -> str:
    """The `source` that a run would have if it started now."""
    root = root.resolve()
    return source_of(Snapshot.take(root, last_snapshot(root)), git.Checkout(root))


def source_of(snapshot: Snapshot, checkout: git.Checkout) -> str:
    """The same on any machine with the same commit and edits or, outside git, the same Python files."""
    commit = checkout.commit
    if commit is None:
        return _python_sources(snapshot)
    edited = checkout.edited.union(_new_sources(snapshot, checkout))
    sources = {name for name in edited if not is_own_output(snapshot.path_of(name))}
    return f"{commit}+{_contents(snapshot, sources)}" if sources else commit


def _contents(snapshot: Snapshot, names: Iterable[str]) -> str:
    return digest((name, snapshot.digest(name)) for name in sorted(names))


def _python_sources(snapshot: Snapshot) -> str:
    """The digest that stored results have: of each name and text, with a folder's files before its subfolders."""
    names = [PurePosixPath(name) for name in snapshot.entries if _is_python(name)]
    visible = [name for name in names if not any(folder.startswith(".") for folder in name.parent.parts)]
    in_order = sorted(visible, key=lambda name: (name.parent.parts, name.name))
    files = ((str(name), Path(snapshot.root, name)) for name in in_order)
    return digest((name, file.read_bytes()) for name, file in files if file.is_file())


def _is_python(name: str) -> bool:
    return name.endswith(".py") and not os.path.isabs(name)


def _new_sources(snapshot: Snapshot, checkout: git.Checkout) -> list[str]:
    """The untracked files that are Python, or stand in a subfolder beside tracked ones of their kind.

    Any other may be a job's log. If a test reads one, the result names it among its `inputs`.
    """
    untracked = [name for name in checkout.untracked if name in snapshot.entries]
    folders = {os.path.dirname(name) for name in untracked} - {""}
    beside = (name for name in checkout.tracked if name.rpartition("/")[0] in folders) if folders else ()
    kinds = set(map(_folder_and_kind, beside))
    return [name for name in untracked if _is_python(name) or _folder_and_kind(name) in kinds]


def _folder_and_kind(name: str) -> tuple[str, str]:
    return os.path.dirname(name), os.path.splitext(name)[1]


def suite_stamp(config: Config) -> str:
    """The same wherever the same tests run against the same mutants."""
    keys = ((key.name, getattr(spec, key.name)) for spec in config.passes for key in fields(spec) if not key.repr)
    added = [key for key in (*keys, ("independent_files", config.independent_files)) if key[1]]
    return digest([replace(config, root=Path(), file=None, jobs=None, lock=""), *added])
