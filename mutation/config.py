"""Reads and checks the configuration."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .errors import UsageError, suggestion
from .files import read_toml
from .settings import Config, PassSpec
from .words import Kind

Reader = Callable[[Any], Any]

_REFERENCE = re.compile(r"[\w.]+:[\w.]+")
_PATTERN = re.compile(r"[\w.*]+:[\w.*]+(\(\))?")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
_BYTES = {f"{prefix}{unit}": 1024**power for power, prefix in enumerate("kmgt", 1) for unit in ("", "b", "ib")}


def load_config(root: Path, file: Path | None = None) -> Config:
    """The configuration in `file`, else in `passcov.toml`, else in `pyproject.toml`."""
    chosen = str(file) if file else None
    if file is None:
        file = next((root / name for name in ("passcov.toml", "pyproject.toml") if (root / name).exists()), None)
    table = _table_in(file) if file else None
    if file is None or table is None:
        raise UsageError("no configuration: neither passcov.toml nor [tool.passcov] is here; run `passcov init`")
    try:
        return replace(_config(root, table), file=chosen)
    except UsageError as error:
        raise UsageError(f"{file.name}: {error}") from None


def _table_in(file: Path) -> Any:
    document = read_toml(file)
    tool = document.get("tool")
    if isinstance(tool, dict) and "passcov" in tool:
        return tool["passcov"]
    return None if file.name == "pyproject.toml" else document


def _config(root: Path, table: Any) -> Config:
    values = _read_table(table, TOP_KEYS, "the configuration", elsewhere=(PASS_KEYS, "under [[passes]]"))
    specs = values.pop("passes", ())
    if preset := values.pop("preset", None):
        from .presets import fill_in

        specs = fill_in(preset, root, specs)
    shared: dict[str, Any] = {key: values.pop(key) for key in ("replay", "search") if key in values}
    specs = tuple(_pass_spec({**shared, **entry}) for entry in specs)
    if not specs:
        raise UsageError("no [[passes]] entry says where the passes are; `passcov init` can write one")
    if (values.get("runner") == "command") != bool(values.get("command")):
        raise UsageError('`runner = "command"` and `command` go together')
    if "command" in values and not any("{junit}" in word for word in values["command"]):
        raise UsageError("`command` must say where it writes JUnit XML, with {junit}")
    if "select" in values and not (
        "command" in values and re.search(r"\{(test|name|classname)\}", str(values["select"]))
    ):
        raise UsageError("`select` goes with `command`, and must hold {test}, {name} or {classname}")
    kinds = values.pop("mutants", (Kind.OFF, Kind.UNWIRED) if values.get("pipelines") else ())
    return with_kinds(Config(root=root, passes=specs, **values), kinds)


def _pass_spec(entry: Mapping[str, Any]) -> PassSpec:
    spec = PassSpec(**_read_table(entry, PASS_KEYS, "[[passes]]", elsewhere=(TOP_KEYS, "above [[passes]]")))
    if bool(spec.find) == bool(spec.names):
        raise UsageError("a [[passes]] entry needs either `find` or `names`")
    if spec.names and not (spec.switch or spec.switches_at_launch):
        raise UsageError("`names` needs a way to switch them off: `switch`, `switch_env` or `switch_flag`")
    if spec.find and (spec.switches_at_launch or spec.known):
        raise UsageError("`switch_env`, `switch_flag` and `known` go with `names`, not with `find`")
    if spec.switch and spec.noop != "auto":
        raise UsageError("a [[passes]] entry takes `noop` or `switch`, not both")
    return spec


def with_kinds(config: Config, kinds: tuple[Kind, ...]) -> Config:
    """The configuration with these kinds of mutant, and `off`, which always runs."""
    for kind in (Kind.UNWIRED, Kind.SLOT):
        if kind in kinds and not config.pipelines:
            raise UsageError(f"the mutant {kind.value!r} needs `pipelines`, the functions that run the passes")
    return replace(config, mutants=tuple(kind for kind in Kind if kind is Kind.OFF or kind in kinds))


def _read_table(
    table: Any, keys: Mapping[str, Reader], name: str, elsewhere: tuple[Mapping[str, Reader], str]
) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{name} must be a table")
    values = {}
    for key, value in table.items():
        if key not in keys:
            hint = f"; it belongs {elsewhere[1]}" if key in elsewhere[0] else suggestion(key, keys)
            raise UsageError(f"unknown key {key!r} in {name}{hint}")
        try:
            values[key] = keys[key](value)
        except ValueError as error:
            raise UsageError(f"`{key}` {error}") from None
    return values


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError(f"must be a string, not {value!r}")
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {value!r}")
    return value


def _several(read: Reader) -> Reader:
    return lambda value: tuple(read(item) for item in (value if isinstance(value, list) else [value]))


def _arguments(value: Any) -> tuple[str, ...]:
    return tuple(shlex.split(value) if isinstance(value, str) else _several(_text)(value))


def _matching(pattern: re.Pattern[str], example: str) -> Reader:
    def read(value: Any) -> str:
        if not pattern.fullmatch(_text(value)):
            raise ValueError(f"must look like {example}, not {value!r}")
        return str(value)

    return read


def _one_of(*words: str, or_function: bool = False) -> Reader:
    def read(value: Any) -> str:
        if _text(value) in words or (or_function and _REFERENCE.fullmatch(value)):
            return str(value)
        choices = ", ".join([*words, "module:function"] if or_function else words)
        raise ValueError(f"must be one of {choices}, not {value!r}{suggestion(value, words)}")

    return read


def read_kind(value: Any) -> Kind:
    return Kind(_one_of(*(kind.value for kind in Kind))(value))


def read_count(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise ValueError(f"must be a whole number from 1, not {value!r}")
    return value


def _quantity(value: Any, units: Mapping[str, float], default_unit: str, example: str) -> float:
    text = str(value).lower().replace(" ", "")
    parts = re.findall(r"(\d+\.?\d*|\.\d+)([a-z]*)", text)
    if "".join(map("".join, parts)) == text and all((unit or default_unit) in units for _, unit in parts):
        amount = sum(float(number) * units[unit or default_unit] for number, unit in parts)
        if 0 < amount < math.inf:
            return amount
    raise ValueError(f"must be positive, like {example}, not {value!r}")


def read_duration(value: Any) -> float:
    return _quantity(value, _SECONDS, "s", '30 (seconds), "90s" or "5m"')


def _size(value: Any) -> int:
    return int(_quantity(value, _BYTES, "mb", '500 (megabytes) or "2GB"'))


def _variables(value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict):
        raise ValueError('must be a table, like { CACHE_DIR = "{tmp}" }')
    for name, text in value.items():
        if (
            not name
            or "=" in name
            or isinstance(text, bool)
            or not isinstance(text, str | int)
            or "\0" in f"{name}{text}"
        ):
            raise ValueError(f"must give {name!r} a string, not {text!r}")
    return tuple((name, str(text)) for name, text in value.items())


def _entries(value: Any) -> tuple[dict[str, Any], ...]:
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise ValueError("must be a list of tables: write [[passes]], with two brackets")
    return tuple(value)


_reference = _matching(_REFERENCE, '"package.module:name"')

TOP_KEYS: Mapping[str, Reader] = {
    "tests": _arguments,
    "pipelines": _several(_reference),
    "mutants": _several(read_kind),
    "lock": _text,
    "jobs": read_count,
    "timeout": read_duration,
    "memory": _size,
    "isolation": _one_of("auto", "fork", "process"),
    "env": _variables,
    "preset": _text,
    "runner": _one_of("pytest", "lit", "command"),
    "command": _arguments,
    "select": _arguments,
    "replay": _reference,
    "search": _reference,
    "passes": _entries,
}

PASS_KEYS: Mapping[str, Reader] = {
    "find": _several(_matching(_PATTERN, '"package.module:name"')),
    "method": _several(_matching(re.compile(r"\w+"), '"run"')),
    "exclude": _several(_text),
    "type": _reference,
    "decorated_by": _matching(re.compile(r"([\w.]+:)?[\w.]+"), '"package.module:decorator"'),
    "noop": _one_of("auto", "input", "none", "false", "super", or_function=True),
    "switch": _reference,
    "names": _several(_matching(re.compile(r"[^@\n]+"), '"name" or "package.module:function()", without an @')),
    "switch_env": _variables,
    "switch_flag": _arguments,
    "known": _reference,
    "ir": _several(_matching(re.compile(r"(\w+|\$[1-9])(\.\w+)*"), '"graph", "self.function" or "$2"')),
    "after": _matching(re.compile(r"\w+(\.\w+)*"), '"ir", "return" or "return.graph_module"'),
    "fingerprint": _one_of("auto", "str", "repr", or_function=True),
    "fires": _one_of("auto", "changed", "matched", "unseen"),
    "replay": _reference,
    "search": _reference,
    "where": _reference,
    "optional": _flag,
}
