"""The RUN lines of a lit test as lit reads them, and how to put other text in one's place.

A file is read as Latin-1, so that any bytes stay as they are.
"""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..listed_suite import Vocabulary
from .shell import Command, commands_in

_DIRECTIVE = re.compile(r"(?P<keyword>RUN:|(?:RE)?DEFINE:|END\.)(?P<text>.*?)(?P<continues>\\)?[ \t\r]*$", re.MULTILINE)
_PIECE = re.compile(r"[\w-]+|\W")
_MOST_NESTED = 10  # substitutions within substitutions

Definitions = tuple[tuple[str, str], ...]  # of a test's own DEFINE lines, as substitutions, the latest first


@dataclass(frozen=True)
class RunLine:
    """One RUN line, joined with its continuations."""

    text: str
    offsets: tuple[int, ...]  # where each of its characters stands in the file
    definitions: Definitions


def run_lines_in(file_text: str) -> Iterator[RunLine]:
    """The RUN lines of a test, each with what the DEFINE lines before it have defined."""
    definitions: dict[str, str] = {}
    offsets: list[int] = []
    for directive in _DIRECTIVE.finditer(file_text):
        if directive[0].rstrip() == "END.":
            return
        offsets += range(*directive.span("text"))
        if directive["continues"]:
            continue
        text = "".join(file_text[offset] for offset in offsets)
        if directive["keyword"] == "RUN:":
            yield RunLine(text, tuple(offsets), tuple(reversed(definitions.items())))
        elif directive["keyword"].endswith("DEFINE:"):
            name, _, value = text.partition("=")
            definitions[re.escape(name.strip())] = value.strip().replace("\\", "\\\\")
        offsets = []


def written_out(text: str, definitions: Definitions, vocabulary: Vocabulary) -> str:
    """Some of a RUN line with the substitutions that start with `%` made, but for lit's own, such as `%s`."""
    with_percent = [pair for pair in vocabulary.substitutions if "%" in pair[0]]
    for _ in range(_MOST_NESTED):
        expanded = "%%".join(_substituted(part, (*definitions, *with_percent)) for part in text.split("%%"))
        if expanded == text:
            break
        text = expanded
    return text


def program_of(command: Command, definitions: Definitions, vocabulary: Vocabulary) -> str:
    """The program that a command starts once lit has made its substitutions, with its path if that can be found."""
    word = f" {written_out(command.program.written, definitions, vocabulary)} "
    commands = commands_in(_substituted(word, vocabulary.substitutions))
    program = commands[0].program.value if commands else ""
    return shutil.which(program, path=vocabulary.path) or program


def _substituted(text: str, substitutions: Definitions) -> str:
    """The text after one round of these substitutions."""
    for pattern, replacement in substitutions:
        with suppress(re.error):  # lit itself will report it
            text = re.sub(pattern, replacement, text)
    return text


def with_new_lines(file_text: str, new_texts: Mapping[RunLine, str]) -> str:
    """The file's text with some of its RUN lines changed. No line comes or goes, since tests count on their numbers."""
    characters = list(file_text)
    for line, new_text in new_texts.items():
        old, new = _PIECE.findall(line.text), _PIECE.findall(new_text)
        for change, first, end, new_first, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if change == "equal":
                continue
            start, stop = len("".join(old[:first])), len("".join(old[:end]))
            for index in range(start, stop):
                if not _is_spare_blank_after_keyword(line, index):
                    characters[line.offsets[index]] = ""
            # New text stands where the old began, or else behind the character before it.
            place = line.offsets[start] if stop > start else line.offsets[start - 1] if start else line.offsets[0] - 1
            characters[place] += "".join(new[new_first:new_end])
    return "".join(characters)


def _is_spare_blank_after_keyword(line: RunLine, index: int) -> bool:
    """Whether a character is the blank after a continuation's `RUN:`, and follows another. It can stay for looks."""
    starts_a_line = index > 0 and line.offsets[index] != line.offsets[index - 1] + 1
    return starts_a_line and line.text[index - 1 : index + 1].isspace()
