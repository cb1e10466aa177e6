"""Runs an edited copy of a test file under the name of the file itself. This runs in a test process."""

import linecache
import os
from collections.abc import Mapping
from importlib.util import decode_source
from pathlib import Path
from types import CodeType


def edited_code(path: str, copies: Mapping[str, str]) -> CodeType | None:
    """The code to run in place of the test module at `path`, or None if it has no edited copy.

    This lets `suggest` try a new check without touching the user's file. `copies` has each copy's path by the real path
    of its original.
    """
    if not copies:
        return None
    copy = copies.get(os.path.realpath(path))
    if copy is None:
        return None
    source = Path(copy).read_bytes()
    lines = [f"{line}\n" for line in decode_source(source).split("\n")]
    # Compilers of Python functions read their source through this cache. An entry without a time is never renewed.
    linecache.cache[path] = len(source), None, lines, path
    return compile(source, path, "exec", dont_inherit=True)
