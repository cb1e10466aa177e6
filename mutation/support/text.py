"""Words for people."""

import re
from collections.abc import Sequence

# A terminal's control sequence, or one for a colour as `repr` spells it, where an IR holds a coloured name.
_COLOUR_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|(?<!\\)\\+x1b\[[0-9;:]*[mK]")


def printable(text: str) -> str:
    """The text on one line, with every character escaped that could act on a terminal or a log."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def printable_lines(text: str) -> str:
    """The text with its line breaks, and otherwise as `printable` gives it."""
    return "\n".join(map(printable, text.split("\n")))


def without_colours(text: str) -> str:
    """An IR's text without its ANSI colour codes, for showing. Whether two IRs differ is decided with them."""
    return _COLOUR_CODE.sub("", text)


def count(number: int, noun: str) -> str:
    """A number with its noun, such as "1 pass" or "1,200 tests"."""
    return f"{number:,} {noun if number == 1 else _plural(noun)}"


def _plural(noun: str) -> str:
    if noun.endswith(("s", "ch")):
        return f"{noun}es"
    if noun.endswith("y") and noun[-2:-1] not in "aeou":
        return f"{noun[:-1]}ies"
    return f"{noun}s"


def some_of(names: Sequence[str], most: int = 8) -> str:
    """The first few names with commas between, and how many more there are."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed
