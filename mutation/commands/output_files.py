"""Holds every command to one rule: an output replaces only a file of the kind that it writes."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..formats.file_kinds import FileKind
from ..model.config import Config
from ..support.errors import UsageError
from ..support.files import check_writable, is_stream


def check_outputs(config: Config, outputs: Mapping[str, tuple[Path | None, FileKind]]) -> None:
    """Refuses, before any work is done, an output that cannot be written or that would cost the user a file.

    `outputs` has, for each option, the file that it was given, if any, and what the command writes there.
    """
    taken = _project_files(config)
    for option, (file, kind) in outputs.items():
        if file is None:
            continue
        check_writable(file)
        if is_stream(file):
            continue
        target = file.resolve()
        _check_named_once(file, option, taken)
        if target.exists() and not _may_replace(target, kind):
            raise UsageError(f"{file} is not {kind.name}, and would be overwritten; give {option} another file")
        taken[target] = option


def _project_files(config: Config) -> dict[Path, str]:
    """The configuration files and the lock, each with its role for messages. No output may take their place.

    passcov reads them unasked, so that would do harm even where they do not exist yet.
    """
    names = {"passcov.toml": "a configuration", "pyproject.toml": "a configuration", config.lock: "the lock"}
    return {Path(os.path.realpath(config.root / name)): role for name, role in names.items()}


def _check_named_once(file: Path, option: str, taken: Mapping[Path, str]) -> None:
    """Refuses an output file that collides with one already `taken`: it is the same, or one is the other's folder.

    `taken` has the configuration, the lock and the earlier outputs, each with its role for the message.
    """
    target = file.resolve()
    for other, role in taken.items():
        if target == other:
            raise UsageError(
                f"{file} is named twice, as {role} and as {option}, and would be overwritten; "
                "give each output a file of its own"
            )
        if target in other.parents or other in target.parents:
            raise UsageError(f"cannot write {file}: of {role} and {option}, one would be the other's folder")


def _may_replace(file: Path, kind: FileKind) -> bool:
    """Whether nothing is lost by writing over this file: it is empty, or an earlier output of the same kind."""
    if file.stat().st_size == 0:
        return file.suffix != ".py"  # an empty `__init__.py` or `conftest.py` does its work by being there
    try:
        return kind.matches(file)
    except OSError as error:
        raise UsageError(f"cannot read {file}, to see that it is {kind.name}: {error.strerror}") from None
