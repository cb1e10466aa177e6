"""Each key, and the function that checks and converts its value."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from ..model.enums import Kind
from ..runners import RUNNERS
from ..support.errors import suggestion

Reader = Callable[[Any], Any]
_REFERENCE = re.compile(r"[\w.]+:[\w.]+")
_PATTERN = re.compile(r"[\w.*]+:[\w.*]+(\(\))?")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
_BYTES = {f"{prefix}{unit}": 1024**power for power, prefix in enumerate("kmgt", 1) for unit in ("", "b", "ib")}

_MOST_JOBS = 100_000
_MOST_SECONDS = 10_000_000.0  # longer than any run, and short enough for every timer
_MOST_BYTES = 100_000  # Linux starts no program with an argument or a variable much longer than this


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError(f"must be a string, not {value!r}")
    _check_length(value)
    return value


def _check_length(text: str) -> None:
    if len(text.encode(errors="replace")) > _MOST_BYTES:
        raise ValueError(f"can hold at most {_MOST_BYTES:,} bytes")


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {value!r}")
    return value


def _several(read: Reader) -> Reader:
    return lambda value: tuple(read(item) for item in (value if isinstance(value, list) else [value]))


def _arguments(value: Any) -> tuple[str, ...]:
    if not isinstance(value, str):
        return tuple(_several(_text)(value))
    return tuple(shlex.split(_text(value))) if value else ()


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


def read_jobs(value: Any) -> int:
    if read_count(value) > _MOST_JOBS:
        raise ValueError(f"can be at most {_MOST_JOBS:,}, not {value}")
    return int(value)


def _quantity(value: Any, units: Mapping[str, float], default_unit: str, example: str) -> float:
    text = str(value).lower().replace(" ", "")
    parts = re.findall(r"(\d+\.?\d*|\.\d+)([a-z]*)", text)
    if "".join(map("".join, parts)) == text and all((unit or default_unit) in units for _, unit in parts):
        amount = sum(float(number) * units[unit or default_unit] for number, unit in parts)
        if 0 < amount < math.inf:
            return amount
    raise ValueError(f"must be positive, like {example}, not {value!r}")


def read_duration(value: Any) -> float:
    seconds = _quantity(value, _SECONDS, "s", '30 (seconds), "90s" or "5m"')
    return min(seconds, _MOST_SECONDS)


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
    _check_length("".join(f"{name}={text}" for name, text in value.items()))
    return tuple((name, str(text)) for name, text in value.items())


def _switches(value: Any) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if not isinstance(value, dict) or not all(value.values()):
        raise ValueError('must be a table, like { lim = ["lim1", "lim2"] }')
    return tuple((name, _several(_text)(switches)) for name, switches in value.items())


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
    "jobs": read_jobs,
    "timeout": read_duration,
    "memory": _size,
    "isolation": _one_of("auto", "fork", "process"),
    "independent_files": _flag,
    "env": _variables,
    "preset": _text,
    "runner": _one_of(*RUNNERS),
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
    "trace": _flag,
    "unwired": _flag,
    "switches": _switches,
    "required": _reference,
    "prepare": _reference,
    "ir": _several(_matching(re.compile(r"(\w+|\$[1-9])(\.\w+)*"), '"graph", "self.function" or "$2"')),
    "after": _matching(re.compile(r"\w+(\.\w+)*"), '"ir", "return" or "return.graph_module"'),
    "fingerprint": _one_of("auto", "str", "repr", or_function=True),
    "fires": _one_of("auto", "changed", "matched", "unseen"),
    "replay": _reference,
    "search": _reference,
    "where": _reference,
    "optional": _flag,
}
