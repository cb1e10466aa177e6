"""Reads a space from a TOML file."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..support.errors import suggestion
from ..support.files import read_toml
from .axes import SpaceError
from .space import Space

_KEYS = ("pass", "product", "zip", "invalid", "xfail")
_RULE_KEYS = ("reason", "when")


def load(file: str | os.PathLike[str]) -> Space:
    """The space in a TOML file, which has the keys `pass`, `product`, `zip`, `invalid` and `xfail`."""
    document = read_toml(Path(file))
    try:
        return _space(document)
    except SpaceError as error:
        raise SpaceError(f"{file}: {error}") from None


def _space(document: dict[str, Any]) -> Space:
    _check_keys(document, _KEYS, "the file")
    space = Space()
    for key in document:  # in the file's order, which is that of the ids
        if key in ("product", "zip"):
            for table in _tables(document, key):
                space = space.product(**table) if key == "product" else space.zip(**table)
    if not space.axes:
        raise SpaceError("it has no parameters; list them under [product] or [[zip]]")
    for key, add_rule in (("invalid", Space.invalid), ("xfail", Space.xfail)):
        for rule in _tables(document, key):
            _check_keys(rule, _RULE_KEYS, f"[[{key}]]")
            if not isinstance(rule.get("reason"), str) or not isinstance(rule.get("when"), dict):
                raise SpaceError(f'each [[{key}]] needs `reason = "..."` and `when = {{ parameter = value }}`')
            space = add_rule(space, rule["reason"], **rule["when"])
    if not isinstance(document.get("pass", ""), str):
        raise SpaceError("`pass` must be the name of one pass")
    return space.testing(document["pass"]) if "pass" in document else space


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = document.get(key, [])
    tables = value if isinstance(value, list) else [value]
    if not all(isinstance(table, dict) for table in tables):
        raise SpaceError(f"`{key}` must be a table, such as [[{key}]]")
    return tables


def _check_keys(table: dict[str, Any], known: Collection[str], place: str) -> None:
    for key in table:
        if key not in known:
            raise SpaceError(f"{place} has an unknown key {key!r}{suggestion(key, known)}")
