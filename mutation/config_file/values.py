"""The types of value that the configuration's keys take. Each says how it is read, and what its JSON Schema is.

The user's own pytest reads the configuration for `--passcov-off`, so this uses only the standard library.
"""

import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..model.enums import INSIDE, INSIDE_KINDS, Kind
from ..support.errors import suggestion

_MOST_JOBS = 100_000
_MOST_SECONDS = 10_000_000.0  # longer than any run, and short enough for every timer
_MOST_BYTES = 100_000  # Linux starts no program with an argument or a variable much longer than this

_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
_BYTES_PER_UNIT = {f"{prefix}{unit}": 1024**power for power, prefix in enumerate("kmgt", 1) for unit in ("", "b", "ib")}
_REFERENCE = r"[\w.]+:[\w.]+"


@dataclass(frozen=True)
class ValueType:
    """What a key's value can be."""

    # Checks a value from TOML and converts it. Its `ValueError` has the rest of a sentence that starts with the key.
    read: Callable[[Any], Any]
    schema: Mapping[str, Any]


def one_or_several(item: ValueType) -> ValueType:
    """The type of a key that takes a list of `item` values, or one by itself. Either is read as a tuple."""

    def read(value: Any) -> tuple[Any, ...]:
        values = value if isinstance(value, list) else [value]
        return tuple(map(item.read, values))

    return ValueType(read, {"anyOf": [item.schema, {"type": "array", "items": item.schema}]})


def matching(pattern: str, example: str) -> ValueType:
    """The type of a key that takes a string which the pattern matches whole. An error shows the example."""

    def read(value: Any) -> str:
        if not re.fullmatch(pattern, _read_text(value)):
            raise ValueError(f"must look like {example}, not {value!r}")
        return str(value)

    return ValueType(read, _schema_of_pattern(pattern))


def one_of(*words: str) -> ValueType:
    """The type of a key that takes one of these words."""
    return ValueType(lambda value: _read_word(value, words, ", ".join(words)), {"enum": list(words)})


def function_or(*words: str) -> ValueType:
    """The type of a key that takes a `module:function`, or one of these words."""

    def read(value: Any) -> str:
        if re.fullmatch(_REFERENCE, _read_text(value)):
            return str(value)
        return _read_word(value, words, ", ".join([*words, "module:function"]))

    return ValueType(read, {"anyOf": [{"enum": list(words)}, _schema_of_pattern(_REFERENCE)]})


def read_kinds(value: Any) -> tuple[Kind, ...]:
    """The kinds of mutant that one word or a list of them names. `inside` stands for all that change a pass's code."""
    kinds: list[Kind] = []
    for word in _KIND_WORDS.read(value):
        kinds += INSIDE_KINDS if word == INSIDE else [Kind(word)]
    return tuple(kinds)


def read_count(value: Any) -> int:
    """Checks that a key's or an option's value is a whole number from 1, and gives it back."""
    if type(value) is not int or value < 1:  # `isinstance` would take `true` for 1
        raise ValueError(f"must be a whole number from 1, not {value!r}")
    return value


def read_jobs(value: Any) -> int:
    """Checks the value of `jobs`, the number of trials to run at a time, and gives it back."""
    jobs = read_count(value)
    if jobs > _MOST_JOBS:
        raise ValueError(f"can be at most {_MOST_JOBS:,}, not {value}")
    return jobs


def read_duration(value: Any) -> float:
    """The seconds that a number, or a text such as "1m 30s", stands for."""
    seconds = _read_quantity(value, _SECONDS_PER_UNIT, "s", '30 (seconds), "90s" or "5m"')
    return min(seconds, _MOST_SECONDS)


def _read_size(value: Any) -> int:
    """The bytes that a number of megabytes, or a text such as "2GB", stands for."""
    return int(_read_quantity(value, _BYTES_PER_UNIT, "mb", '500 (megabytes) or "2GB"'))


def _read_quantity(value: Any, units: Mapping[str, float], default_unit: str, example: str) -> float:
    """Reads a duration or a size, such as "1h30m", as the sum of its terms, which must be positive.

    `units` has what each unit is worth, and a bare number is in `default_unit`. An error shows the `example`.
    """
    wrong = ValueError(f"must be positive, like {example}, not {value!r}")
    text = str(value).lower().replace(" ", "")
    terms = re.findall(r"(\d+\.?\d*|\.\d+)([a-z]*)", text)
    if "".join(number + unit for number, unit in terms) != text:
        raise wrong
    amount = 0.0
    for number, unit in terms:
        if unit and unit not in units:
            raise wrong
        amount += float(number) * units[unit or default_unit]
    if not 0 < amount < math.inf:
        raise wrong
    return amount


def _read_text(value: Any) -> str:
    """Checks that the value is a string that is not empty, and that a program could be given as an argument."""
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError(f"must be a string, not {value!r}")
    _check_length(value)
    return value


def _check_length(text: str) -> None:
    """Refuses a text that is too long to hand to a test process as an argument or a variable."""
    if len(text.encode(errors="replace")) > _MOST_BYTES:
        raise ValueError(f"can hold at most {_MOST_BYTES:,} bytes")


def _read_word(value: Any, words: Iterable[str], choices: str) -> str:
    """The value, if it is one of the words. An error lists the `choices`."""
    if _read_text(value) not in words:
        raise ValueError(f"must be one of {choices}, not {value!r}{suggestion(value, words)}")
    return str(value)


def _read_flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {value!r}")
    return value


def _read_arguments(value: Any) -> tuple[str, ...]:
    """The words of a command line, given as a list, or as one string that is split as a shell would."""
    if value == "":
        return ()
    if isinstance(value, str):
        return tuple(shlex.split(_read_text(value)))
    return tuple(TEXTS.read(value))


def _read_variables(value: Any) -> tuple[tuple[str, str], ...]:
    """The name and text of each environment variable in a table. A whole number stands for its digits."""
    if not isinstance(value, dict):
        raise ValueError('must be a table, like { CACHE_DIR = "{tmp}" }')
    for name, text in value.items():
        is_name = name != "" and "=" not in name
        is_text = isinstance(text, str) or type(text) is int
        if not is_name or not is_text or "\0" in f"{name}{text}":
            raise ValueError(f"must give {name!r} a string, not {text!r}")
    _check_length("".join(f"{name}={text}" for name, text in value.items()))
    return tuple((name, str(text)) for name, text in value.items())


def _read_switches(value: Any) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Reads the key `switches`: each pass's name, with the compiler's own names that turn it off together."""
    if not isinstance(value, dict) or not all(value.values()):
        raise ValueError('must be a table, like { lim = ["lim1", "lim2"] }')
    return tuple((name, TEXTS.read(switches)) for name, switches in value.items())


def _read_entries(value: Any) -> tuple[dict[str, Any], ...]:
    """The `[[passes]]` tables, still unread, since a preset may add to them."""
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise ValueError("must be a list of tables: write [[passes]], with two brackets")
    return tuple(value)


def _schema_of_pattern(pattern: str) -> dict[str, Any]:
    """The schema of the strings that a Python pattern matches whole. The pattern has `\\w` only inside brackets.

    In a schema `\\w` is ASCII alone, while Python's names can have any letter, so all else is let through.
    """
    widened = pattern.replace(r"\w", r"\w\u0080-\uffff")
    return {"type": "string", "pattern": f"^({widened})$"}


def _schema_of_quantity(units: Iterable[str]) -> dict[str, Any]:
    """The schema of a positive number, or of a text with terms in these units, in either case."""
    in_either_case = ["".join(f"[{letter}{letter.upper()}]" for letter in unit) for unit in units]
    pattern = f"^ *([0-9.]+ *({'|'.join(in_either_case)})? *)+$"
    return {"anyOf": [{"type": "number", "exclusiveMinimum": 0}, {"type": "string", "pattern": pattern}]}


TEXT = ValueType(_read_text, {"type": "string", "minLength": 1})
TEXTS = one_or_several(TEXT)
FLAG = ValueType(_read_flag, {"type": "boolean"})
REFERENCE = matching(_REFERENCE, '"package.module:name"')
_KIND_WORDS = one_or_several(one_of(*map(str, Kind), INSIDE))
KINDS = ValueType(read_kinds, _KIND_WORDS.schema)
JOBS = ValueType(read_jobs, {"type": "integer", "minimum": 1, "maximum": _MOST_JOBS})
DURATION = ValueType(read_duration, _schema_of_quantity(_SECONDS_PER_UNIT))
SIZE = ValueType(_read_size, _schema_of_quantity(_BYTES_PER_UNIT))
ARGUMENTS = ValueType(_read_arguments, {"anyOf": [{"type": "string"}, {"type": "array", "items": TEXT.schema}]})
VARIABLES = ValueType(
    _read_variables,
    {
        "type": "object",
        "propertyNames": {"pattern": "^[^=]+$"},
        "additionalProperties": {"type": ["string", "integer"]},
    },
)
SWITCHES = ValueType(_read_switches, {"type": "object", "additionalProperties": {**TEXTS.schema, "minItems": 1}})
ENTRIES = ValueType(_read_entries, {"type": "array", "items": {"$ref": "#/$defs/passes"}})
