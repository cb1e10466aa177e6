"""Runs an edited copy of a test file under the name of the file itself."""

import linecache
import os
from collections.abc import Mapping
from importlib.util import decode_source
from pathlib import Path
from types import CodeType


def edited_code(path: str, copies: Mapping[str, str]) -> CodeType | None:
    copy = copies.get(os.path.realpath(path)) if copies else None
    if copy is None:
        return None
    source = Path(copy).read_bytes()
    # Compilers of Python functions read their source through this cache. An entry without a time is never renewed.
    linecache.cache[path] = len(source), None, [f"{line}\n" for line in decode_source(source).split("\n")], path
    return compile(source, path, "exec", dont_inherit=True)
