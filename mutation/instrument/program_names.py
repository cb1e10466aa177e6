"""Names the programs that a command starts, since a test that starts the compiler and leaves no trace went unseen."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile

_SHELL = re.compile(r"(ba|da|z)?sh")
# These only start what follows them, or are their options, variables and time limits.
_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|(python|pypy|node|ruby|perl)[\d.]*|java|env|not|!|\{|exec|time(out)?|-.*|.*=.*|[\d.]+s?"
)
# These are surely no compiler.
_EVERYDAY_TOOL = re.compile(
    r"filecheck|diff|cmp|[ef]?grep|count|test|\[|cat|sed|echo|printf|set|cd|rm|cp|mkdir|true|false|:|\}", re.IGNORECASE
)
_BETWEEN_COMMANDS = frozenset("|&;()\n")


def programs_in(words: Sequence[str]) -> Iterator[str]:
    """The names of the programs in a command that could be the compiler, and so ought to leave a trace.

    `env X=1 python opt.py` gives `opt.py`. Everyday tools such as `grep` are left out. For a shell with `-c`, or with
    one of lit's scripts, they are the programs of that script.
    """
    names = [word if "=" in word else os.path.basename(word) for word in words]
    launchers = list(takewhile(_LAUNCHER.fullmatch, names))
    shell = next((index for index, name in enumerate(launchers) if _SHELL.fullmatch(name)), None)
    if shell is not None and "-c" in words[shell:-1]:
        yield from _in_script(words[words.index("-c", shell) + 1])
        return
    program = len(launchers)
    if program == len(words):
        return
    if shell is not None and words[program].endswith(".script"):
        with open(words[program], encoding="utf-8", errors="replace") as file:
            yield from _in_script(file.read())
    elif not _EVERYDAY_TOOL.fullmatch(names[program]):
        yield names[program]


def _in_script(text: str) -> Iterator[str]:
    """The programs of each command in a shell script, as far as it can be read."""
    reader = shlex.shlex(text, posix=True, punctuation_chars="|&;()\n")
    reader.whitespace = " \t"
    reader.whitespace_split = True
    with suppress(ValueError):  # its quotes are not closed
        for is_separator, words in groupby(reader, key=_BETWEEN_COMMANDS.issuperset):
            if not is_separator:
                yield from programs_in(list(words))
