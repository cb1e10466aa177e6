"""The configuration as JSON: whole, for its digest, and without what may be private, for a result.

Results are uploaded and attached to pull requests, while a variable or an argument can hold a token or a home folder.
"""

import os
import re
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from ..model.config import Config, PassSpec, Recording, relative

_WITHHELD = "..."
_OPTION = re.compile(r"-[a-zA-Z]|--[a-z][-_a-z]*")


def all_settings(config: Config) -> dict[str, Any]:
    """The settings that say which tests run against which mutants, to tell whether two runs were configured alike.

    They may hold secrets, so only their digest may be stored.
    """
    settings = _settings_of(config)
    settings["passes"] = [_settings_of(spec) for spec in config.passes]
    return settings


def public_settings(config: Config) -> dict[str, Any]:
    """The configuration as a result shows it, with "..." for variables' values and possibly private arguments."""
    settings = _public_settings_of(config, config.root)
    settings["passes"] = [_public_settings_of(spec, config.root) for spec in config.passes]
    return settings


def _settings_of(table: Config | PassSpec) -> dict[str, Any]:
    return {key.name: getattr(table, key.name) for key in _recorded_keys(table)}


def _public_settings_of(table: Config | PassSpec, root: Path) -> dict[str, Any]:
    return {key.name: _public_value(getattr(table, key.name), Recording.of(key), root) for key in _recorded_keys(table)}


def _recorded_keys(table: Config | PassSpec) -> list[Field[Any]]:
    """The keys that a result records. Those at their default are left out, so a new key changes no digest."""
    keys = [key for key in fields(table) if Recording.of(key) is not Recording.NEVER]
    return [key for key in keys if getattr(table, key.name) != key.default]


def _public_value(value: Any, recording: Recording, root: Path) -> Any:
    """One setting as JSON for a result, less what may be private. `recording` says what kind of value it has."""
    if recording is Recording.VARIABLES:
        return {name: _WITHHELD for name, _ in value}
    if recording is Recording.ARGUMENTS:
        return [_public_argument(word, root) for word in value]
    if recording is Recording.TABLE:
        return {name: _with_lists(item) for name, item in value}
    return _with_lists(value)


def _with_lists(value: Any) -> Any:
    """The value with lists for its tuples, as it will be once it is read back from JSON."""
    return list(map(_with_lists, value)) if isinstance(value, tuple) else value


def _public_argument(word: str, root: Path) -> str:
    """As much of an argument as is surely no secret: an option's name, or a path or a test's id in the project."""
    option, equals, _ = word.partition("=")
    if _OPTION.fullmatch(option):
        return f"{option}={_WITHHELD}" if equals else option
    path, separator, test = word.partition("::")
    from_root = relative(os.path.normpath(root / path), root)
    if os.path.isabs(from_root) or not os.path.lexists(root / from_root):
        return _WITHHELD
    return from_root + separator + test
