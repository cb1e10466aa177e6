"""The commands in the text of a RUN line, and how to change one's arguments while all else stays as it is written."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

_TOKEN = re.compile(
    r"""(?P<redirection>(?:&>|\d*(?:>>|>&|<&|[<>]))\s*[^\s|;&<>]*)
    |(?P<separator>[|;&]+|(?:%\{|%\})(?!\S))
    |(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s|;&<>"'\\])+""",
    re.VERBOSE,
)
# Programs that start the rest of their command line, and what may stand between them and that.
_WRAPPERS = ("not", "!", "env", "timeout", "time", "nice")
_ARGUMENT_OF_WRAPPER = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?")


@dataclass(frozen=True)
class Word:
    """One word of a command, and where it stands in the line."""

    written: str
    start: int
    end: int

    @property
    def value(self) -> str:
        """What the program gets: the word without its quotes."""
        return "".join(shlex.split(self.written))


@dataclass(frozen=True)
class Command:
    """A program with its arguments. A wrapper before it, such as `not`, and redirections are left out."""

    program: Word
    arguments: tuple[Word, ...]


def commands_in(line: str) -> list[Command]:
    """The commands of a line, in their order: those of each pipe, and of each branch of an `%if`."""
    groups: list[list[Word]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["separator"]:
            groups.append([])
        elif not token["redirection"]:
            groups[-1].append(Word(token[0], *token.span()))
    unwrapped = filter(None, map(_without_wrappers, groups))
    return [Command(words[0], tuple(words[1:])) for words in unwrapped]


def _without_wrappers(words: list[Word]) -> list[Word]:
    """A command's words from its real program on: `not --crash opt -S` gives `opt -S`."""
    for index, word in enumerate(words):
        if word.value not in _WRAPPERS and not _ARGUMENT_OF_WRAPPER.fullmatch(word.value):
            return words[index:]
    return []


def with_arguments(line: str, command: Command, arguments: Sequence[str]) -> str:
    """The line with these arguments for one of its commands. Words that stay keep their place and their quotes."""
    for start, end, text in reversed(list(_changes(command, arguments))):
        if not text:
            start = len(line[:start].rstrip())
        line = line[:start] + text + line[end:]
    return line


def _changes(command: Command, arguments: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The ranges of the line that must change for the command to have these arguments, each with its new text."""
    words = command.arguments
    # Words are paired by the names of their options, so that one with a new value stays in its place.
    old_options = [word.value.partition("=")[0] for word in words]
    new_options = [value.partition("=")[0] for value in arguments]
    for _, first, end, new_first, new_end in SequenceMatcher(None, old_options, new_options).get_opcodes():
        old, new = words[first:end], arguments[new_first:new_end]
        for word, value in zip(old, new, strict=False):
            if value != word.value:
                yield word.start, word.end, _quoted_like(word, value)
        for word in old[len(new) :]:
            yield word.start, word.end, ""
        if added := new[len(old) :]:
            last = words[end - 1] if end else command.program
            yield last.end, last.end, f" {shlex.join(added)}"


def _quoted_like(old: Word, value: str) -> str:
    """A new value as a word, with quotes where the old word has its own if that works: `-passes="a,b"`."""
    if quote := re.search("[\"']", old.written):
        bare = old.written[: quote.start()]
        if value.startswith(bare) and quote[0] not in value and "\\" not in value:
            return bare + quote[0] + value.removeprefix(bare) + quote[0]
    return shlex.quote(value)
