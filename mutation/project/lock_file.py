"""The lock file: for each mutant, the test that proves it caught, or the reason why none does."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import tomli_w

from ..formats.conversion import from_document, to_document
from ..formats.migrations import LOCK_FORMAT, NewerFormatError, migrated_lock
from ..model.enums import How, Verdict
from ..model.gate import GapEvidence, Lock, Proof
from ..support.errors import UsageError, suggestion
from ..support.files import read_toml

_COMMENT = "# Written by `passcov gate --update`, which keeps no other comments."


@dataclass(frozen=True)
class _Document:
    """The lock's top level. The lines of its tables are converted one by one, so that an error can name the mutant."""

    format: int
    caught: dict[str, Any] = field(default_factory=dict)
    gaps: dict[str, Any] = field(default_factory=dict)
    gap_evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _CaughtLine:
    """A line of `[caught]`: a `Proof` as the file has it."""

    test: str | tuple[str, ...]
    how: How
    idle: str = ""
    required_step: bool = False


def lock_text(lock: Lock) -> str:
    """The content of the lock's file. It has one sorted line for each mutant, so that it reviews and merges well."""
    caught = [_assignment(name, to_document(_line_of(proof))) for name, proof in sorted(lock.caught.items())]
    gaps = [_assignment(name, reason) for name, reason in sorted(lock.gaps.items())]
    lines = [_COMMENT, f"format = {LOCK_FORMAT}", "", "[caught]", *caught, "", "[gaps]", *gaps, ""]
    if evidence := [_assignment(name, to_document(shown)) for name, shown in sorted(lock.gap_evidence.items())]:
        lines += ["[gap_evidence]", *evidence, ""]
    return "\n".join(lines)


def read_lock(file: Path) -> Lock:
    """The lock in the file, or an empty one if there is no file. Raises `UsageError` for a lock that is wrong."""
    try:
        file.stat()  # `exists` would take a name that is too long for that of a missing file
        return _lock_in(migrated_lock(read_toml(file)))
    except (FileNotFoundError, NotADirectoryError):
        return Lock()
    except OSError as error:
        raise UsageError(f"cannot read the lock {file}: {error.strerror}") from None
    except NewerFormatError as error:
        raise UsageError(f"{file.name} {error}") from None
    except ValueError as error:
        raise UsageError(f"{file.name}: {error}") from None


def _line_of(proof: Proof) -> _CaughtLine:
    """A proof as the lock file writes it, where a single test is a string and not a list."""
    test = proof.tests[0] if len(proof.tests) == 1 else proof.tests
    return _CaughtLine(test, proof.how, proof.idle or "", proof.is_required_step)


def _assignment(key: str, value: Any) -> str:
    """`key = value` in TOML, on one line."""
    quoted_key = tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
    return f"{quoted_key} = {_inline(value)}"


def _inline(value: Any) -> str:
    """A value in TOML on one line, where tomli-w would spread a table or a list. A table's empty values are dropped."""
    if isinstance(value, dict):
        items = ", ".join(_assignment(key, item) for key, item in value.items() if item)
        return f"{{ {items} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"k": value}).removeprefix("k = ").removesuffix("\n")


def _lock_in(table: dict[str, Any]) -> Lock:
    """The lock that a TOML document describes. Raises a `ValueError` that names the line which is wrong."""
    _refuse_unknown_keys(table, _Document, "the lock")
    document = from_document(table, _Document)
    for name, reason in document.gaps.items():
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError(f"the gap {name!r} needs its reason, as a string (and quotes, if its name has a dot)")
        if name in document.caught:
            raise ValueError(f"{name!r} is under both [caught] and [gaps]; keep one")
    caught = {name: _proof_in(entry, name) for name, entry in document.caught.items()}
    # Whoever strikes a line from `[gaps]` by hand need not strike its evidence too.
    evidence = {name: _evidence_in(line, name) for name, line in document.gap_evidence.items() if name in document.gaps}
    return Lock(caught, document.gaps, evidence)


def _evidence_in(entry: Any, name: str) -> GapEvidence:
    """Reads the `entry` of the gap `name` under `[gap_evidence]`. Raises a `ValueError` that shows the right form."""
    verdicts = ", ".join(verdict for verdict in Verdict if verdict.is_gap)
    advice = (
        f'{name!r} under [gap_evidence] must look like {{ verdict = "missed", test = "tests/test_x.py::test_y" }}, '
        f"where `verdict` is one of {verdicts}"
    )
    if isinstance(entry, dict):
        _refuse_unknown_keys(entry, GapEvidence, f"{name!r} under [gap_evidence]")
    try:
        evidence = from_document(entry, GapEvidence)
    except ValueError as error:
        raise ValueError(f"{advice}: {error}") from None
    if not evidence.verdict.is_gap or evidence.test == "":
        raise ValueError(advice)
    return evidence


def _proof_in(entry: Any, name: str) -> Proof:
    """Reads the `entry` of the mutant `name` under the lock's `[caught]`, which says what test catches it, and how.

    Raises a `ValueError` that shows the right form if the entry is wrong.
    """
    advice = f'{name!r} must look like {{ test = "tests/test_x.py::test_y", how = "assertion" }}'
    if isinstance(entry, dict):
        _refuse_unknown_keys(entry, _CaughtLine, repr(name))
    try:
        line = from_document(entry, _CaughtLine)
    except ValueError as error:
        raise ValueError(f"{advice}, where `how` is one of {', '.join(How)}: {error}") from None
    tests = (line.test,) if isinstance(line.test, str) else line.test
    if not tests or "" in tests:
        raise ValueError(advice)
    return Proof(tests, line.how, line.idle or None, line.required_step)


def _refuse_unknown_keys(table: dict[str, Any], definition: type, where: str) -> None:
    """Raises a `ValueError` for a key that is no field of the dataclass. People edit locks, so it is likely a slip."""
    known = [part.name for part in fields(definition)]
    for key in table:
        if key not in known:
            raise ValueError(f"unknown key {key!r} in {where}{suggestion(key, known)}")
