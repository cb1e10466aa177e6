"""Brings the document of a stored result or lock to today's form, as it is read. No other code knows older forms.

A key that a later release has added needs nothing here: its field's default stands in for it.
"""

from typing import Any

RESULT_FORMAT = 1
LOCK_FORMAT = 1

# For results from before `reason_code`: the codes that the reports go by, under the sentences of those releases.
_REASON_CODES = {"the budget ran out before its trials were done": "out-of-time"}


class NewerFormatError(Exception):
    """A later release wrote the file. The message is the rest of a sentence about it."""

    def __init__(self, found: int, newest: int) -> None:
        """`found` is the number of the file's format, and `newest` the highest that this release reads."""
        super().__init__(f"has format {found}, and this passcov reads up to {newest}; upgrade passcov")


def migrated_result(document: Any) -> dict[str, Any]:
    """A result's document in today's form. Raises a `ValueError` if it does not say which form it has."""
    if not _has_format(document, RESULT_FORMAT):
        raise ValueError("it must have `format`, a whole number from 1")
    passes = document.get("passes")
    if not isinstance(passes, dict):
        return dict(document)  # the conversion says what is wrong with it
    return {**document, "passes": {name: _migrated_pass(entry, name) for name, entry in passes.items()}}


def migrated_lock(document: dict[str, Any]) -> dict[str, Any]:
    """A lock's document in today's form. Raises a `ValueError` if it does not say which form it has."""
    if not _has_format(document, LOCK_FORMAT):
        raise ValueError(f"it must start with `format = {LOCK_FORMAT}`")
    return document


def _has_format(document: Any, newest: int) -> bool:
    """Whether the document has a valid version number under `format`. Raises `NewerFormatError` above `newest`."""
    number = document.get("format") if isinstance(document, dict) else None
    if type(number) is not int:  # `isinstance` would take `true` for 1
        return False
    if number > newest:
        raise NewerFormatError(number, newest)
    return number >= 1


def _migrated_pass(entry: Any, name: str) -> Any:
    """A pass's entry in today's form. It need not have `name` and `kind`, which its place in the result implies."""
    if not isinstance(entry, dict):
        return entry
    migrated = {**_migrated_mutant(entry), "name": name, "kind": "off"}
    if isinstance(entry.get("mutants"), list):
        migrated["mutants"] = list(map(_migrated_mutant, entry["mutants"]))
    return migrated


def _migrated_mutant(entry: Any) -> Any:
    """A mutant's entry in today's form: with the code of its reason if that is known, and only its catchers in `how`.

    A script that strikes a test from `caught_by` need not strike it from `how` too.
    """
    if not isinstance(entry, dict):
        return entry
    migrated = dict(entry)
    if isinstance(entry.get("reason"), str):
        migrated.setdefault("reason_code", _REASON_CODES.get(entry["reason"]))
    how, caught_by = entry.get("how"), entry.get("caught_by")
    if isinstance(how, dict) and isinstance(caught_by, list):
        catchers = set(map(str, caught_by))
        migrated["how"] = {test: failure for test, failure in how.items() if test in catchers}
    return migrated
