"""Finds the files that a command uses, since a stored answer holds only until one of them is rebuilt or edited."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

STARTING_A_PROGRAM = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"})  # audit events
STARTING_A_PROCESS = STARTING_A_PROGRAM | {"os.fork", "os.forkpty"}
# What libraries start as they are imported, to learn about the machine. None runs a project's Python, or stays.
_HARMLESS_PROGRAMS = frozenset(
    {"c++", "cc", "clang", "clang++", "file", "g++", "gcc", "git", "ld", "ldconfig", "lscpu", "objdump", "uname"}
)
_WORD = re.compile(r"[^\s|&;()<>='\"`]+")
_LONGEST_SCRIPT = 2**16
_LONGEST_PATH = 1024


def is_harmless(arguments: tuple[Any, ...]) -> bool:
    """Whether the arguments of an event among `STARTING_A_PROCESS` name a program that only answers a question."""
    return bool(arguments) and os.path.basename(os.fsdecode(arguments[0])) in _HARMLESS_PROGRAMS


class ProgramFinder:
    """Finds the files that a command names: its programs, its inputs, and the programs that its scripts name.

    Any word may be one. A word too many only means that a stored answer is dropped sooner than it need be.
    """

    def __init__(self) -> None:
        self._seen: set[tuple[str, ...]] = set()

    def files_in(self, event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
        """The files that a command uses, from the audit event with which a test starts it, as absolute paths.

        A stored answer holds only until one of them changes. Words that an earlier command had are passed over.
        """
        folder = environment = None
        if event == "subprocess.Popen":
            program, command, folder, environment = arguments
        elif event in ("os.posix_spawn", "os.exec"):
            program, command, environment = arguments
        elif event == "os.system":
            program, command = "sh", arguments[0]
        else:
            return
        words = _words_of_command(program, command)
        working_folder = os.path.abspath(os.fsdecode(folder or "."))
        yield from self._files_among(words, working_folder, environment, takes_inputs=True)

    def _files_among(
        self, words: Sequence[str], folder: str, environment: Mapping[str, str] | None, takes_inputs: bool
    ) -> Iterator[str]:
        """The programs that a command's words name, and those that these name in turn if they are scripts.

        If it `takes_inputs`, any other file that a word names counts too. The command runs in `folder`, with this
        environment. A word that was looked up in the same setting before is passed over.
        """
        search_path = os.get_exec_path(environment)
        place = folder, os.pathsep.join(search_path), str(takes_inputs)
        for word in words:
            if len(word) > _LONGEST_PATH or "\0" in word or (word, *place) in self._seen:
                continue
            self._seen.add((word, *place))
            if program := _program_named(word, folder, search_path):
                yield program
                yield from self._files_among(_paths_in_script(program), folder, environment, takes_inputs=False)
            elif takes_inputs and os.path.isfile(file := os.path.join(folder, word)):
                yield file
                if file.endswith((".sh", ".script")):
                    yield from self._files_among(_words_in(file), folder, environment, takes_inputs=True)


def _words_of_command(program: Any, command: Any) -> list[str]:
    """The program and each argument, both whole and split into words, since any argument may be a shell's line."""
    arguments = [command] if isinstance(command, str | bytes | os.PathLike) else command
    words = []
    for part in filter(None, (program, *arguments)):
        text = os.fsdecode(part)
        words += [text, *_WORD.findall(text)]
    return words


def _program_named(word: str, folder: str, search_path: Sequence[str]) -> str | None:
    """The program that a shell in `folder` would run for this word, if there is one."""
    places = [""] if "/" in word else search_path
    for place in places:
        path = os.path.join(folder, place, word)
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path
    return None


def _paths_in_script(program: str) -> list[str]:
    """The paths that a program names, if it is a script such as a wrapper.

    Its other words are left out, as what it finds on PATH is known without being seen.
    """
    words = _words_in(program)
    if not words or not words[0].startswith("#!"):
        return []
    return [word.removeprefix("#!") for word in words if "/" in word]


def _words_in(file: str) -> list[str]:
    """The words at the start of a file, roughly as a shell splits them. A binary or unreadable one has none."""
    with suppress(OSError), open(file, "rb") as script:
        text = script.read(_LONGEST_SCRIPT)
        return [] if b"\0" in text else _WORD.findall(os.fsdecode(text))
    return []
