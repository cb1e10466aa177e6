"""An edit as a unified diff of the files' own bytes."""

import os
import re
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff
from io import BytesIO
from pathlib import Path

from ..support.text import printable
from .text import Edit, FileEdit

_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f\x7f"\\]')


def patch_folder(edit: Edit, root: Path) -> Path:
    """Where the patch applies: the project's root, or the nearest folder above it that holds the edited files."""
    return Path(os.path.commonpath([root, *edit.files]))


def patch_of(edit: Edit, root: Path) -> bytes:
    """For `git apply` or `patch -p1`. It has no `diff --git` line, with which paths would count from git's top."""
    folder = patch_folder(edit, root)
    lines = [line for path, file in edit.files.items() for line in _diff(path, file, folder)]
    lines += [f"{printable(remark)}\n".encode() for remark in _switches(edit)]
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def lines_to_show(edit: Edit, root: Path) -> Iterator[str]:
    """The patch for a person to read, without its line ends."""
    folder = patch_folder(edit, root)
    for path, file in edit.files.items():
        for number, line in enumerate(_diff(path, file, folder)):
            is_header = number < 2
            text = os.fsdecode(line).rstrip() if is_header else line.decode(file.encoding, errors="backslashreplace")
            yield text.rstrip("\r\n")
    yield from _switches(edit)


def _diff(path: str, file: FileEdit, folder: Path) -> Iterator[bytes]:
    name = os.fsencode(Path(path).relative_to(folder))
    # To git, only a line feed ends a line.
    before, after = BytesIO(file.before).readlines(), BytesIO(file.after).readlines()
    return diff_bytes(unified_diff, before, after, _in_header(b"a/" + name), _in_header(b"b/" + name))


def _in_header(name: bytes) -> bytes:
    """A file's name as git writes it."""
    if _NEEDS_QUOTES.search(name):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % ord(found[0]), name)
    return name + b"\t" if b" " in name else name


def _switches(edit: Edit) -> Iterator[str]:
    for name, value in edit.variables:
        yield f"# with the variable {name}={value}"
    if edit.arguments:
        yield f"# with the arguments {' '.join(edit.arguments)}"
