"""Which programs a command starts.

By name, since a test that starts the compiler and leaves no trace was not observed. And by path, since a stored answer
holds only until one of them is rebuilt.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

STARTING_A_PROGRAM = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"})  # audit events
_SHELL = re.compile(r"(ba|da|z)?sh")
# These only start what follows them.
_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|(python|pypy|node|ruby|perl)[\d.]*|java|env|not|!|\{|exec|time(out)?|-.*|.*=.*|[\d.]+s?"
)
_EVERYDAY = re.compile(
    r"filecheck|diff|cmp|[ef]?grep|count|test|\[|cat|sed|echo|printf|set|cd|rm|cp|mkdir|true|false|:|\}", re.IGNORECASE
)
_BETWEEN_COMMANDS = frozenset("|&;()\n")
_WORD = re.compile(r"[^\s|&;()<>='\"`]+")
_LONGEST_SCRIPT = 2**16
_LONGEST_PATH = 1024


class ProgramFinder:
    """Finds the files that a command names: its programs, its inputs, and the programs that its scripts name.

    Any word may be one. A word too many only means that a stored answer is dropped sooner than it need be.
    """

    def __init__(self) -> None:
        self._seen: set[tuple[str, ...]] = set()

    def files_in(self, event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
        """The absolute paths in the audit event with which a process starts a command, each only once."""
        folder, environment = None, None
        if event == "subprocess.Popen":
            program, command, folder, environment = arguments
        elif event in ("os.posix_spawn", "os.exec"):
            program, command, environment = arguments
        elif event == "os.system":
            program, command = "sh", arguments[0]
        else:
            return
        parts = [command] if isinstance(command, str | bytes | os.PathLike) else command
        texts = [os.fsdecode(part) for part in (program, *parts) if part]
        words = [word for text in texts for word in (text, *_WORD.findall(text))]
        yield from self._files_among(words, os.path.abspath(os.fsdecode(folder or ".")), environment, takes_inputs=True)

    def _files_among(
        self, words: Sequence[str], folder: str, environment: Mapping[str, str] | None, takes_inputs: bool
    ) -> Iterator[str]:
        search_path = os.get_exec_path(environment)
        place = folder, os.pathsep.join(search_path), str(takes_inputs)
        for word in words:
            if len(word) > _LONGEST_PATH or "\0" in word or (word, *place) in self._seen:
                continue
            self._seen.add((word, *place))
            if program := _program_named(word, folder, search_path):
                yield program
                yield from self._files_among(_words_of_script(program), folder, environment, takes_inputs=False)
            elif takes_inputs and os.path.isfile(file := os.path.join(folder, word)):
                yield file
                if file.endswith((".sh", ".script")):
                    yield from self._files_among(_words_in(file), folder, environment, takes_inputs=True)


def _program_named(word: str, folder: str, search_path: Sequence[str]) -> str | None:
    places = [""] if "/" in word else search_path
    paths = (os.path.join(folder, place, word) for place in places)
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)


def _words_of_script(program: str) -> list[str]:
    """The paths in a wrapper. What it finds on PATH is known without being seen."""
    words = _words_in(program)
    is_script = bool(words) and words[0].startswith("#!")
    return [word.removeprefix("#!") for word in words if "/" in word] if is_script else []


def _words_in(file: str) -> list[str]:
    with suppress(OSError), open(file, "rb") as script:
        text = script.read(_LONGEST_SCRIPT)
        return [] if b"\0" in text else _WORD.findall(os.fsdecode(text))
    return []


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
