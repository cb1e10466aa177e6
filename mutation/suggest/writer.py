"""Puts additions out: as a patch, as the source of a new file, or as that file itself. It changes no existing file."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import unified_diff
from io import BytesIO
from pathlib import Path

from ..model.addition import Addition, edited_files
from ..model.config import relative
from ..support.bytecode import bytecode_files
from ..support.errors import UsageError


def output_of(additions: Collection[Addition], root: Path, as_patch: bool) -> bytes:
    """What `suggest` prints: a new file's source, unless it is asked for a patch, and otherwise a patch."""
    new_files = [file for file in edited_files(additions) if file.original is None]
    if new_files and not as_patch:
        return new_files[0].content
    return diff_of(additions, root).encode(errors="surrogateescape")  # a patch has the bytes of its files


def diff_of(additions: Iterable[Addition], root: Path) -> str:
    """The suggested checks and tests as a patch, for `git apply` or `patch -p1` in the project's root.

    It has no `diff --git` headers, with which git would count the paths from the repository's root.
    """
    lines: list[str] = []
    for file in edited_files(additions):
        name = relative(file.path, root)
        if " " in name:
            name += "\t"  # which tells where the name ends
        old_name = "/dev/null" if file.original is None else f"a/{name}"
        lines += unified_diff(_lines(file.original or b""), _lines(file.content), old_name, f"b/{name}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(content: bytes) -> list[str]:
    """A file's lines with their ends, split at newlines alone, as git splits them."""
    return [line.decode(errors="surrogateescape") for line in BytesIO(content)]


def write_new_file(addition: Addition, path: Path) -> None:
    """Writes a suggested test file at `path`, where there must be none yet."""
    (file,) = edited_files([addition])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb") as stream:
            stream.write(file.content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def written_for_now(addition: Addition, path: Path) -> Iterator[None]:
    """Has a proposed test file stand at `path` for the time of the block, so that it can be tried there."""
    write_new_file(addition, path)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        # The next draft may have the same size and time, and pytest would then run this one's compiled code.
        for compiled in bytecode_files(str(path)):
            Path(compiled).unlink(missing_ok=True)
