"""Finds the bytecode that Python has cached. Test processes import this, so it is kept apart from `files`."""

import glob
import os
from importlib.util import cache_from_source


def bytecode_files(source: str) -> list[str]:
    """The cached bytecode of a source file, from every version of Python and every import hook, such as pytest's.

    It stands in `__pycache__` beside the source, or below `PYTHONPYCACHEPREFIX` where that is set.
    """
    beside_source = os.path.join(os.path.dirname(source), "__pycache__")
    folders = {beside_source, os.path.dirname(cache_from_source(source))}
    stem, _ = os.path.splitext(os.path.basename(source))
    files = []
    for folder in sorted(folders):
        files += glob.glob(f"{glob.escape(os.path.join(folder, stem))}.*.pyc")
    return files
