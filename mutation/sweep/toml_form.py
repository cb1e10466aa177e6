"""Reads a space from a TOML file."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..support.errors import suggestion
from ..support.files import read_toml
from .axes import SpaceError
from .space import Space

_KEYS = ("pass", "product", "zip", "invalid", "xfail")
_CONDITION_KEYS = ("reason", "when")


def load(file: str | os.PathLike[str]) -> Space:
    """The space in a TOML file, which has the keys `pass`, `product`, `zip`, `invalid` and `xfail`."""
    document = read_toml(Path(file))
    try:
        return _space(document)
    except SpaceError as error:
        raise SpaceError(f"{file}: {error}") from None


def _space(document: dict[str, Any]) -> Space:
    """The space that a parsed TOML file describes."""
    _check_keys(document, _KEYS, "the file")
    space = _parameters(document)
    for table in _conditions(document, "invalid"):
        space = space.invalid(table["reason"], **table["when"])
    for table in _conditions(document, "xfail"):
        space = space.xfail(table["reason"], **table["when"])
    if "pass" not in document:
        return space
    if not isinstance(document["pass"], str):
        raise SpaceError("`pass` must be the name of one pass")
    return space.testing(document["pass"])


def _parameters(document: dict[str, Any]) -> Space:
    """A space with the parameters under `product` and `zip`. They keep the file's order, as do the vectors' ids."""
    space = Space()
    for key in document:
        if key in ("product", "zip"):
            for table in _tables(document, key):
                space = space.product(**table) if key == "product" else space.zip(**table)
    if not space.axes:
        raise SpaceError("it has no parameters; list them under [product] or [[zip]]")
    return space


def _conditions(document: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    """The tables under `invalid` or `xfail`, each checked to have a `reason` and a `when`."""
    for table in _tables(document, key):
        _check_keys(table, _CONDITION_KEYS, f"[[{key}]]")
        if not isinstance(table.get("reason"), str) or not isinstance(table.get("when"), dict):
            raise SpaceError(f'each [[{key}]] needs `reason = "..."` and `when = {{ parameter = value }}`')
        yield table


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """The tables under a key, whether it is written as `[key]`, as `[[key]]`, or not at all."""
    value = document.get(key, [])
    tables = value if isinstance(value, list) else [value]
    if not all(isinstance(table, dict) for table in tables):
        raise SpaceError(f"`{key}` must be a table, such as [[{key}]]")
    return tables


def _check_keys(table: dict[str, Any], known: Collection[str], place: str) -> None:
    """Raises an error for a key that is not `known`. `place` is what the message calls the table."""
    for key in table:
        if key not in known:
            raise SpaceError(f"{place} has an unknown key {key!r}{suggestion(key, known)}")
