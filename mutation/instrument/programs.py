"""Which programs a command starts. A test that starts the compiler, and leaves no trace, was not observed."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

_SHELL = re.compile(r"(ba|da|z)?sh")
# These only start what follows them.
_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|(python|pypy|node|ruby|perl)[\d.]*|java|env|not|!|\{|exec|time(out)?|-.*|.*=.*|[\d.]+s?"
)
_EVERYDAY = re.compile(
    r"filecheck|diff|cmp|[ef]?grep|count|test|\[|cat|sed|echo|printf|set|cd|rm|cp|mkdir|true|false|:|\}", re.IGNORECASE
)
_BETWEEN_COMMANDS = frozenset("|&;()\n")


def programs_in(words: Sequence[str]) -> Iterator[str]:
    names = [os.path.basename(word) if "=" not in word else word for word in words]
    first = next((at for at, name in enumerate(names) if not _LAUNCHER.fullmatch(name)), None)
    shell = next((at for at, name in enumerate(names[:first]) if _SHELL.fullmatch(name)), None)
    if shell is not None and "-c" in words[shell:-1]:
        yield from _in_script(words[words.index("-c", shell) + 1])
    elif shell is not None and first is not None and words[first].endswith(".script"):  # lit's
        with open(words[first], encoding="utf-8", errors="replace") as file:
            yield from _in_script(file.read())
    elif first is not None and not _EVERYDAY.fullmatch(names[first]):
        yield names[first]


def _in_script(text: str) -> Iterator[str]:
    reader = shlex.shlex(text, posix=True, punctuation_chars="|&;()\n")
    reader.whitespace, reader.whitespace_split = " \t", True
    with suppress(ValueError):  # its quotes are not closed
        for is_separator, words in groupby(reader, key=_BETWEEN_COMMANDS.issuperset):
            yield from () if is_separator else programs_in(list(words))
