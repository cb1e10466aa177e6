"""Digests that tell whether two results, or a result and the working tree, are about the same thing."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from ..model.config import Config
from . import git

_NOT_THE_PROJECT = {"__pycache__", "node_modules", "site-packages"}
_INSTALLED = (".dist-info", ".egg-info", ".egg-link", ".pth")
_OUTPUTS = {"", ".json", ".xml", ".md", ".html", ".log", ".txt"}  # as an earlier shard may have left
_OF_THE_SHELL = {"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"}
_CLOCK_TICK_NS = 20_000_000  # by which a file's time may lag


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode(errors="backslashreplace"))
    return digest.hexdigest()[:20]


def project_files(root: Path, follows_links: bool = False) -> Iterator[Path]:
    """Ignored files too, since a built extension is one. Not hidden folders, nor environments."""
    visited: set[str] = set()
    for folder, subfolders, names in os.walk(root, followlinks=follows_links):
        real = os.path.realpath(folder) if follows_links else folder
        if real in visited or (visited and ("pyvenv.cfg" in names or "conda-meta" in subfolders)):
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _NOT_THE_PROJECT)
        yield from (Path(folder, name) for name in sorted(names))


def python_files(root: Path) -> list[Path]:
    return [file for file in project_files(root) if file.suffix == ".py" and file.is_file()]


def source_stamp(root: Path) -> str:
    """The same on any machine with the same commit and edits or, outside git, the same Python files."""
    commit = git.commit(root)
    if commit is None:
        return _digest((file.relative_to(root).as_posix(), file.read_bytes()) for file in python_files(root))
    edits = [name for name in git.edited_files(root) if not name.endswith(".lock")]
    if new := [name for name in git.new_files(root) if Path(name).suffix not in {*_OUTPUTS, ".lock"}]:
        kinds, own = {".py", *(Path(name).suffix for name in git.tracked_files(root))}, set(project_files(root))
        edits += [name for name in new if Path(name).suffix in kinds and root / name in own]
    contents = [(name, (root / name).is_file() and (root / name).read_bytes()) for name in sorted(edits)]
    return f"{commit}+{_digest(contents)}" if edits else commit


def suite_stamp(config: Config) -> str:
    """The same wherever the same tests run against the same mutants."""
    keys = ((key.name, getattr(spec, key.name)) for spec in config.passes for key in fields(spec) if not key.repr)
    added = [key for key in (*keys, ("independent_files", config.independent_files)) if key[1]]
    return _digest([replace(config, root=Path(), file=None, jobs=None, lock=""), *added])


def has_changed_since(time_ns: int, files: Iterable[Path]) -> bool:
    return any(file.is_file() and file.stat().st_ctime_ns > time_ns - _CLOCK_TICK_NS for file in files)


def state_stamp(config: Config, other_paths: Iterable[Path]) -> str:
    """Changes with the working tree, the configuration, the environment and the installed versions."""
    lock = config.root / config.lock
    paths = [path for path in (*project_files(config.root, follows_links=True), *other_paths) if path != lock]
    return _digest([suite_stamp(config), surroundings(config.root), [(path, state_of(path, lock)) for path in paths]])


def surroundings(root: Path) -> dict[str, str]:
    """A digest of each thing around the project that a test may depend on, by a name for messages."""
    variables = sorted(item for item in os.environ.items() if item[0] not in _OF_THE_SHELL)
    return {
        "Python": sys.version,
        "an installed package": _digest((path, _times(path)) for path in installed_packages(root)),
        **{f"the variable {name}": _digest([value]) for name, value in variables},
    }


def installed_packages(root: Path) -> list[Path]:
    """What pip has left of each. The names hold the versions."""
    folders = [Path(entry) for entry in sys.path if entry and os.path.isdir(entry) and Path(entry) != root]
    return sorted(path for folder in folders for path in folder.iterdir() if path.name.endswith(_INSTALLED))


def state_of(path: Path, lock: Path) -> object:
    """A folder counts by its names, since its time changes whenever Python caches a module there."""
    with suppress(OSError):
        return sorted(name for name in os.listdir(path) if name[0] != "." and name not in ("__pycache__", lock.name))
    return _times(path)


def _times(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return None
