"""Parses TOML, and refuses what is valid but too extreme for Python to parse or to print."""

import re
import tomllib
from typing import Any

_MOST_LEVELS = 100
_MOST_DIGITS = 1000
_TOO_LARGE = 10**_MOST_DIGITS
_TOO_DEEP = f"nests more than {_MOST_LEVELS} levels deep"
_TOO_LONG = f"has a number of more than {_MOST_DIGITS:,} digits"

# tomllib's time and memory grow with the square of a dotted key's parts, so this is looked for beforehand.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_ENDLESS_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{10 * _MOST_LEVELS}}}", re.MULTILINE)


def parse_toml(text: str) -> dict[str, Any]:
    """The document in a TOML text. A `ValueError` says what is wrong, as the rest of a sentence about its file."""
    if _ENDLESS_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"is not valid TOML: {error}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError:  # Python's own limit on digits
        raise ValueError(_TOO_LONG) from None
    _check_extent(document, level=0)
    return document


def _check_extent(value: Any, level: int) -> None:
    """Raises `ValueError` if the value, which stands `level` deep, nests too deeply or holds too long a number."""
    if level > _MOST_LEVELS:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, int) and abs(value) >= _TOO_LARGE:
        raise ValueError(_TOO_LONG)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            _check_extent(item, level + 1)
