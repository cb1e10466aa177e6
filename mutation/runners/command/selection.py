"""The words that make the test command run only some tests, from the key `select` and those that go with it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ...model.config import ALL_SELECTED, ONE_SELECTED, Config
from .junit import JUnitCase

# Only these get a backslash, since some dialects refuse one before any other character.
_SPECIAL_IN_REGEX = re.compile(r"[\\^$.|?*+()\[\]{}]")
_SELECTION_BYTES = 60_000  # a launcher may join the words into one, and Linux allows 128 kB for that
_JOINED_BYTES = 16_000  # CTest refuses a much longer regular expression


def selection(config: Config, cases: Sequence[JUnitCase]) -> list[str]:
    """The arguments that make the command run these tests, and any others of the same names. None for no test.

    `select` is repeated for each test, as `-k a -k b`, unless it joins them into one word, as `--filter=a:b`.
    """
    if not cases or not config.select_join:
        return [_filled(word, case) for case in cases for word in config.select]
    names = dict.fromkeys(_filled(config.select_each, case) for case in cases)
    return [word.replace(ALL_SELECTED, config.select_join.join(names)) for word in config.select]


def _filled(text: str, case: JUnitCase) -> str:
    """The text with the test's names for its placeholders, which `:regex` escapes for a regular expression."""
    values = {"classname": case.classname, "name": case.name, "test": f"{case.classname}::{case.name}"}

    def value_of(placeholder: re.Match[str]) -> str:
        value = values[placeholder["part"]]
        return _SPECIAL_IN_REGEX.sub(r"\\\g<0>", value) if placeholder["regex"] else value

    return ONE_SELECTED.sub(value_of, text)


def fitting_one_line(config: Config, cases: Iterable[JUnitCase]) -> Iterator[JUnitCase]:
    """As many of the leading cases as one command line has room to select, and always at least one."""
    room = _JOINED_BYTES if config.select_join else _SELECTION_BYTES
    repeated = [config.select_each + config.select_join] if config.select_join else config.select
    for index, case in enumerate(cases):
        room -= sum(len(os.fsencode(_filled(word, case))) + 1 for word in repeated)
        if index and room < 0:
            return
        yield case
