"""Finds the bytecode that Python has cached. Test processes import this, so it is kept apart from `files`."""

import glob
import os
from importlib.util import cache_from_source


def bytecode_files(source: str, below_prefix: bool = True) -> list[str]:
    """The cached bytecode of a source file, from every version of Python and every import hook, such as pytest's.

    That is what stands in `__pycache__` beside the source and, with `below_prefix`, below `PYTHONPYCACHEPREFIX`.
    """
    folders = {os.path.join(os.path.dirname(source), "__pycache__")}
    if below_prefix:
        folders.add(os.path.dirname(cache_from_source(source)))
    stem, _ = os.path.splitext(os.path.basename(source))
    files = []
    for folder in sorted(folders):
        files += glob.glob(f"{glob.escape(os.path.join(folder, stem))}.*.pyc")
    return files


def source_of_bytecode(file: str) -> str:
    """The source file for one in `__pycache__`."""
    folder, name = os.path.split(file)
    return os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
