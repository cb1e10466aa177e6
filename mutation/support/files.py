"""Reads and writes the files that users keep."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import UsageError
from .log import log
from .toml import parse_toml

INCLUDE_FOLDER = Path(__file__).resolve().parent.parent / "include"  # has the C++ headers that passcov ships
_CHARACTERS_AT_A_TIME = 1 << 20
_MOST_LINKS = 40
_LONGEST_NAME = 255  # in bytes, on the usual file systems


def read_text(file: Path) -> str:
    """The content of a UTF-8 file. It is read in pieces, so that a large file of another kind is refused at once."""
    log.info("reading %s", file)
    not_text = UsageError(f"{file} is not UTF-8 text; save it again as UTF-8")
    pieces = []
    try:
        with file.open(encoding="utf-8-sig") as stream:
            while piece := stream.read(_CHARACTERS_AT_A_TIME):
                if "\0" in piece:
                    raise not_text
                pieces.append(piece)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise not_text from None
    return "".join(pieces)


def read_toml(file: Path) -> dict[str, Any]:
    """The document in a TOML file. Whatever is wrong with the file is a `UsageError` that names it."""
    try:
        return parse_toml(read_text(file))
    except ValueError as error:
        raise UsageError(f"{file} {error}") from None


def check_writable(file: Path) -> None:
    """Refuses a path that cannot take a result, before the work that makes it."""
    try:
        obstacle = _obstacle_to_writing(file)
    except OSError as error:
        obstacle = error.strerror
    if obstacle:
        raise UsageError(f"cannot write {file}: {obstacle}")


def _obstacle_to_writing(file: Path) -> str | None:
    """Why the file could not be written, as the end of a sentence. None if nothing stands in the way."""
    with suppress(FileNotFoundError, NotADirectoryError):
        file.stat()  # raises for a loop of links, and for a path that is too long
    if (descriptor := _descriptor_named_by(file)) is not None:
        os.fstat(descriptor)  # raises unless it is open
        return None
    if is_stream(file):
        return None
    target = Path(os.path.realpath(file))
    if target.is_dir():
        return "it is a folder"
    if target.exists() and not target.is_file():
        return "it is neither a file nor a pipe"
    if any(len(os.fsencode(name)) > _LONGEST_NAME for name in target.parts):
        return "its name is too long"
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir():
        return f"{folder} is not a folder"
    if not os.access(folder, os.W_OK | os.X_OK):
        return f"{folder} is not writable"
    return None


def is_stream(file: Path) -> bool:
    """Whether writing there adds to what came before, as for a pipe, a terminal or `/dev/stdout`."""
    return _descriptor_named_by(file) is not None or file.is_fifo() or file.is_char_device()


def _descriptor_named_by(file: Path) -> int | None:
    """The number of this process's own descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        if re.fullmatch("[0-9]{1,9}", file.name) and os.path.realpath(file.parent) == descriptors:
            return int(file.name)
        if not file.is_symlink():
            break
        file = file.parent / file.readlink()
    return None


def replace_file(file: Path, content: str | bytes) -> None:
    """Replaces the file whole, or not at all. A stream is only written to."""
    log.info("writing %s", file)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if is_stream(file):
            _write_to_stream(file, data)
        else:
            _write_and_rename(file.resolve(), data)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None


def _write_to_stream(file: Path, data: bytes) -> None:
    """Writes to a pipe or a device, or to the descriptor of this process that the path names."""
    descriptor = _descriptor_named_by(file)
    if descriptor is None:
        file.write_bytes(data)
        return
    # The shell may have sent the descriptor to a log, which opening the path anew would empty.
    sys.stdout.flush()
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


def draft_stem(target: Path) -> Path:
    """The path under which `replace_file` first writes the target, but for a last suffix: the process's id."""
    return target.with_name(f".{target.name[:50]}")  # cut, as the name may be the longest allowed


def _write_and_rename(target: Path, data: bytes) -> None:
    """Writes a draft beside the target and renames it, so that no reader sees half a file. The mode is kept.

    The guard that puts back what tests write knows such a draft by its name, and leaves it alone.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(f"{draft_stem(target)}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def work_folder(root: Path) -> Path:
    """The project's `.passcov/`. This makes it if need be, with a `.gitignore` that hides it from git."""
    folder = root / ".passcov"
    if not (folder / ".gitignore").exists():
        replace_file(folder / ".gitignore", "*\n")
    return folder


def journal_folder(root: Path) -> Path:
    """Where the log and the output of the last run's trials are kept."""
    return root / ".passcov" / "journal"
