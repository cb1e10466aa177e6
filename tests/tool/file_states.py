"""Looks at a project's files by code of its own, to hold passcov's snapshot against."""

import os
import stat
from pathlib import Path


def state_of(root):
    """The mode and the content of everything in the project, by its path."""
    state = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in (".git", ".passcov", "__pycache__")]
        for path in (Path(folder, name) for name in (*subfolders, *names)):
            mode = path.lstat().st_mode
            is_readable = stat.S_ISREG(mode) and os.access(path, os.R_OK)
            content = os.readlink(path) if stat.S_ISLNK(mode) else is_readable and path.read_bytes()
            state[str(path.relative_to(root))] = oct(mode), content
    return state


def displaced(root):
    """The texts that passcov has kept."""
    return {file.read_text() for file in (root / ".passcov" / "displaced").rglob("*") if file.is_file()}


def add_submodule(project, name, ignore="none"):
    """Makes a repository of the folder, and a submodule of that."""
    inner = type(project)(project.root / name).commit()
    project.write(".gitmodules", f'[submodule "{name}"]\npath = {name}\nurl = ./{name}\nignore = {ignore}\n')
    project.commit()
    return inner
