"""Looks at a project's files by code of its own, to hold passcov's snapshot against."""

import os
from pathlib import Path


def state_of(root):
    """The mode and the content of everything in the project, by its path."""
    state = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in (".git", ".passcov", "__pycache__")]
        for path in (Path(folder, name) for name in (*subfolders, *names)):
            state[str(path.relative_to(root))] = oct(path.lstat().st_mode), _content_of(path)
    return state


def _content_of(path):
    """A link's target or a file's bytes. None for a folder, and for a file that cannot be read."""
    if path.is_symlink():
        return os.readlink(path)
    return path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else None


def displaced(root):
    """The texts that passcov has kept."""
    return {file.read_text() for file in (root / ".passcov" / "displaced").rglob("*") if file.is_file()}


def add_submodule(project, name, ignore="none"):
    """Makes a repository of the project's folder `name`, commits it as a submodule, and gives it as a project."""
    inner = type(project)(project.root / name).commit()
    project.write(".gitmodules", f'[submodule "{name}"]\npath = {name}\nurl = ./{name}\nignore = {ignore}\n')
    project.commit()
    return inner
