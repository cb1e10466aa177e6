"""Writes an edit as a unified diff of the files' own bytes."""

import os
import re
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff
from io import BytesIO
from pathlib import Path

from ..support.text import printable
from .text import Edit, FileEdit

_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f\x7f"\\]')
_NO_NEWLINE = b"\n\\ No newline at end of file\n"


def patch_folder(edit: Edit, root: Path) -> Path:
    """Where the patch applies: the project's root, or the nearest folder above it that holds the edited files."""
    return Path(os.path.commonpath([root, *edit.files]))


def patch_of(edit: Edit, root: Path) -> bytes:
    """The edit as a patch for `git apply` or `patch -p1`.

    It has no `diff --git` line, with which git would count the paths from the top of its repository.
    """
    folder = patch_folder(edit, root)
    lines = [line for path, file in edit.files.items() for line in _diff(path, file, folder)]
    lines += [f"{printable(remark)}\n".encode() for remark in _remarks_on_switches(edit)]
    return b"".join(line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def lines_to_show(edit: Edit, root: Path) -> Iterator[str]:
    """The lines of the patch for a person to read: decoded, and without their line ends."""
    folder = patch_folder(edit, root)
    for path, file in edit.files.items():
        lines = list(_diff(path, file, folder))
        for header in lines[:2]:
            yield os.fsdecode(header).rstrip()
        for line in lines[2:]:
            yield line.decode(file.encoding, errors="backslashreplace").rstrip("\r\n")
    yield from _remarks_on_switches(edit)


def _diff(path: str, file: FileEdit, folder: Path) -> Iterator[bytes]:
    """The lines of one file's unified diff, under its path from `folder`."""
    name = os.fsencode(Path(path).relative_to(folder))
    # To git, only a line feed ends a line.
    before = BytesIO(file.before).readlines()
    after = BytesIO(file.after).readlines()
    return diff_bytes(unified_diff, before, after, _in_header(b"a/" + name), _in_header(b"b/" + name))


def _in_header(name: bytes) -> bytes:
    """A file's name as git writes it in a diff's header: quoted for odd bytes, and with a tab if it has a blank."""
    if _NEEDS_QUOTES.search(name):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % ord(found[0]), name)
    return name + b"\t" if b" " in name else name


def _remarks_on_switches(edit: Edit) -> Iterator[str]:
    """A comment line for the variables and arguments of an edit, which no diff can hold."""
    for name, value in edit.variables:
        yield f"# with the variable {name}={value}"
    if edit.arguments:
        yield f"# with the arguments {' '.join(edit.arguments)}"
