"""Reads and writes the files that users keep."""

import os
import shutil
import tomllib
from pathlib import Path
from typing import Any

from .errors import UsageError
from .log import log


def read_text(file: Path) -> str:
    log.info("reading %s", file)
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text; save it again as UTF-8") from None


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None


def check_writable(file: Path) -> None:
    """Refuses a path that cannot take a result, before the work that makes it."""
    if file.is_dir():
        raise UsageError(f"cannot write {file}: it is a folder")
    folder = next(parent for parent in file.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise UsageError(f"cannot write {file}: {folder} is not a folder")


def replace_file(file: Path, content: str | bytes) -> None:
    """Replaces the file whole, or not at all."""
    log.info("writing %s", file)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if file.exists() and not file.is_file():  # /dev/stdout or a pipe, which must not be renamed over
            file.write_bytes(data)
            return
        target = file.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None


def work_folder(root: Path) -> Path:
    """`.passcov/`, which ignores itself in git."""
    folder = root / ".passcov"
    if not (folder / ".gitignore").exists():
        replace_file(folder / ".gitignore", "*\n")
    return folder


def journal_folder(root: Path) -> Path:
    return root / ".passcov" / "journal"
