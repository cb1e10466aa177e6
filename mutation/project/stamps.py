"""Digests that tell whether two results, or a result and the working tree, are about the same thing."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from ..formats.file_kinds import is_own_output
from ..model.config import Config
from . import git
from .recorded_config import all_settings
from .snapshot import Snapshot, last_snapshot
from .tree import NOT_THE_PROJECT, is_environment


def digest(parts: Iterable[object]) -> str:
    """A short name for these strings, bytes and numbers, or sequences of them, which is the same on any machine."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(repr(part).encode(errors="backslashreplace"))
    return hashed.hexdigest()[:20]


def project_files(root: Path) -> Iterator[Path]:
    """The files among which to look for sources and tests, in order. Not those in hidden folders."""
    for folder, subfolders, names in os.walk(root):
        visible = [name for name in subfolders if not name.startswith(".") and name not in NOT_THE_PROJECT]
        subfolders[:] = sorted(name for name in visible if not is_environment(os.path.join(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))


def python_files(root: Path) -> list[Path]:
    """The Python files among `project_files`."""
    return [file for file in project_files(root) if file.suffix == ".py" and file.is_file()]


def suite_stamp(config: Config) -> str:
    """A result's `suite`: a digest of the configuration, the same wherever the same tests meet the same mutants."""
    return digest([json.dumps(all_settings(config), sort_keys=True)])


def source_stamp(root: Path) -> str:
    """Identifies the project's sources as they are now, to compare with the `source` that a stored result has."""
    root = root.resolve()
    return source_of(Snapshot.take(root, last_snapshot(root)), git.Checkout(root))


def source_of(snapshot: Snapshot, checkout: git.Checkout) -> str:
    """Identifies the sources that a run tested, as a result's `source`.

    That is the commit, with a digest of any edits after a `+`. Outside git, it is a digest of the Python files.
    """
    commit = checkout.commit
    if commit is None:
        return _digest_of_python_files(snapshot)
    edited = checkout.edited.union(_untracked_sources(snapshot, checkout))
    sources = sorted(name for name in edited if not is_own_output(snapshot.path_of(name)))
    if not sources:
        return commit
    edits = digest((name, snapshot.digest(name)) for name in sources)
    return f"{commit}+{edits}"


def _digest_of_python_files(snapshot: Snapshot) -> str:
    """A digest of the name and text of each Python file outside hidden folders.

    Stored results hold it, so the order must stay: a folder's files come before its subfolders.
    """
    names = [PurePosixPath(name) for name in snapshot.entries if _is_python(name)]
    visible = [name for name in names if not _is_in_hidden_folder(name)]
    in_order = sorted(visible, key=lambda name: (name.parent.parts, name.name))
    files = {str(name): Path(snapshot.root, name) for name in in_order}
    return digest((name, file.read_bytes()) for name, file in files.items() if file.is_file())


def _is_python(name: str) -> bool:
    """Whether a name in the snapshot is that of a Python file inside the project."""
    return name.endswith(".py") and not os.path.isabs(name)


def _is_in_hidden_folder(name: PurePosixPath) -> bool:
    return any(folder.startswith(".") for folder in name.parent.parts)


def _untracked_sources(snapshot: Snapshot, checkout: git.Checkout) -> list[str]:
    """The untracked files that count as sources: Python, or in a subfolder beside tracked files with their suffix.

    Any other may be a job's log. If a test reads one, the result names it among its `inputs`.
    """
    untracked = [name for name in checkout.untracked if name in snapshot.entries]
    subfolders = {os.path.dirname(name) for name in untracked} - {""}
    beside = []
    if subfolders:  # to spare a large checkout the search
        beside = [name for name in checkout.tracked if name.rpartition("/")[0] in subfolders]
    like_tracked = set(map(_folder_and_suffix, beside))
    return [name for name in untracked if _is_python(name) or _folder_and_suffix(name) in like_tracked]


def _folder_and_suffix(name: str) -> tuple[str, str]:
    return os.path.dirname(name), os.path.splitext(name)[1]
