"""The lock file: for each mutant, the test that proves it caught, or the reason why none does."""

from pathlib import Path
from typing import Any

import tomli_w

from ..model.enums import How
from ..model.gate import Lock, Proof
from ..support.errors import UsageError, suggestion
from ..support.files import read_toml

FORMAT = 1


def lock_text(lock: Lock) -> str:
    """One sorted line for each mutant, so that it reviews and merges well."""
    caught = [
        f"{_key(name)} = {{ test = {_tests(proof.tests)}, how = {_string(proof.how.value)}{_idle(proof)} }}"
        for name, proof in sorted(lock.caught.items())
    ]
    gaps = [f"{_key(name)} = {_string(reason)}" for name, reason in sorted(lock.gaps.items())]
    head = "# Written by `passcov gate --update`, which keeps no other comments."
    return "\n".join([head, f"format = {FORMAT}", "", "[caught]", *caught, "", "[gaps]", *gaps, ""])


def read_lock(file: Path) -> Lock:
    """No file is an empty lock."""
    try:
        file.stat()  # `exists` would take a name that is too long for that of a missing file
        return _lock(read_toml(file))
    except (FileNotFoundError, NotADirectoryError):
        return Lock()
    except OSError as error:
        raise UsageError(f"cannot read the lock {file}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{file.name}: {error}") from None


def _string(text: str) -> str:
    return tomli_w.dumps({"k": text}).removeprefix("k = ").removesuffix("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _idle(proof: Proof) -> str:
    return f", idle = {_string(proof.idle)}" if proof.idle else ""


def _tests(tests: tuple[str, ...]) -> str:
    return _string(tests[0]) if len(tests) == 1 else f"[{', '.join(map(_string, tests))}]"


def _lock(data: dict[str, Any]) -> Lock:
    version = data.get("format")
    if type(version) is not int or version < 1:
        raise ValueError(f"it must start with `format = {FORMAT}`")
    if version > FORMAT:
        raise ValueError(f"it has format {version}, and this passcov reads up to {FORMAT}; upgrade passcov")
    _check_keys(data, ("format", "caught", "gaps"), "the lock")
    caught, gaps = data.get("caught", {}), data.get("gaps", {})
    if not isinstance(caught, dict) or not isinstance(gaps, dict):
        raise ValueError("[caught] and [gaps] must be tables")
    for name, reason in gaps.items():
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError(f"the gap {name!r} needs its reason, as a string (and quotes, if its name has a dot)")
        if name in caught:
            raise ValueError(f"{name!r} is under both [caught] and [gaps]; keep one")
    return Lock({name: _proof(name, entry) for name, entry in caught.items()}, gaps)


def _proof(name: str, entry: Any) -> Proof:
    shape = f'{name!r} must look like {{ test = "tests/test_x.py::test_y", how = "assertion" }}'
    if not isinstance(entry, dict):
        raise ValueError(shape)
    _check_keys(entry, ("test", "how", "idle"), repr(name))
    tests = entry.get("test")
    tests = [tests] if isinstance(tests, str) else tests
    if not isinstance(tests, list) or not tests or not all(isinstance(test, str) and test for test in tests):
        raise ValueError(shape)
    if entry.get("how") not in list(How):
        raise ValueError(f"`how` of {name!r} must be one of {', '.join(How)}")
    if not isinstance(entry.get("idle", ""), str):
        raise ValueError(f"`idle` of {name!r} must be the id of one test")
    return Proof(tuple(tests), How(entry["how"]), entry.get("idle") or None)


def _check_keys(table: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key in table:
        if key not in known:
            raise ValueError(f"unknown key {key!r} in {where}{suggestion(key, known)}")
