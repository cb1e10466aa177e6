"""Digests that tell whether two results, or a result and the working tree, are about the same thing."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..model.config import Config
from . import git

_NOT_THE_PROJECT = {"__pycache__", "node_modules", "site-packages"}
_INSTALLED = (".dist-info", ".egg-info", ".egg-link", ".pth")


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode(errors="backslashreplace"))
    return digest.hexdigest()[:20]


def project_files(root: Path) -> Iterator[Path]:
    """Ignored files too, since a built extension is one. Not hidden folders, nor environments."""
    for folder, subfolders, names in os.walk(root):
        if folder != str(root) and ("pyvenv.cfg" in names or "conda-meta" in subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _NOT_THE_PROJECT)
        yield from (Path(folder, name) for name in sorted(names))


def python_files(root: Path) -> list[Path]:
    return [file for file in project_files(root) if file.suffix == ".py" and file.is_file()]


def source_stamp(root: Path) -> str:
    """The same on any machine with the same commit or, outside git, the same Python files."""
    if commit := git.commit(root):
        edits = git.python_edits(root)
        return f"{commit}+{_digest([edits])}" if edits else commit
    return _digest((file.relative_to(root).as_posix(), file.read_bytes()) for file in python_files(root))


def suite_stamp(config: Config) -> str:
    """The same wherever the same tests run against the same mutants."""
    return _digest([replace(config, root=Path(), file=None, jobs=None, lock="")])


def file_stamps(files: Iterable[Path]) -> dict[str, tuple[int, ...]]:
    stamps: dict[str, tuple[int, ...]] = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamps[str(file)] = status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return stamps


def state_stamp(config: Config, other_files: Iterable[Path]) -> str:
    """Changes with the working tree, the configuration and the installed versions."""
    lock = config.root / config.lock
    files = [*(file for file in project_files(config.root) if file != lock), *other_files]
    folders = [Path(entry) for entry in sys.path if entry and os.path.isdir(entry) and Path(entry) != config.root]
    installed = sorted(path for folder in folders for path in folder.iterdir() if path.name.endswith(_INSTALLED))
    variables = [os.environ.get(name) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONPATH")]
    return _digest([suite_stamp(config), sys.version, variables, file_stamps([*files, *installed])])
