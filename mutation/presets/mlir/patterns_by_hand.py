"""How a person switches a rewrite pattern off: by `disable-patterns`, an option that only `canonicalize` has."""

import mmap
import os
import re
from collections.abc import Collection, Iterator
from functools import cache

from ...project.surroundings import libraries_of
from ..preset import EditedCommand
from .command_line import CommandLine
from .pipelines import Step

_CANONICALIZE = "canonicalize"
_FLAG = re.compile(rf"(--?{_CANONICALIZE})(?:=(.*))?", re.DOTALL)
_PATTERN_OPTION = re.compile("(en|dis)able-patterns")
_WITHOUT_PATTERNS = ("cse", "symbol-dce", "inline")  # the inliner's own pipeline is edited like any other
_ANONYMOUS = re.compile(r"(\(anonymous namespace\)|\{anonymous\})::")
_BEFORE_A_CLASS = b"DesiredTypeName = "  # as `llvm::getTypeName` leaves it in a binary
_CLASS = re.compile(re.escape(_BEFORE_A_CLASS) + rb"([^\0;]+)[\];]")


def without_pattern(program: str, arguments: list[str], flags: Collection[str], name: str) -> EditedCommand:
    """One command's arguments with a pattern switched off, for `audit`, with why it may run all the same.

    Each `canonicalize` gets the option `disable-patterns`. `flags` are the tool's passes and registered pipelines.
    """
    whole_names = _whole_names(program).get(name.replace("%2C", ","))
    if not whole_names:
        return EditedCommand(arguments, "`disable-patterns` takes a class, and this pattern is not known by one alone")
    command = CommandLine(arguments, flags)
    steps = command.steps()
    if any(_PATTERN_OPTION.search(step.options) for step in steps):
        return EditedCommand(arguments, "it has `disable-patterns` or `enable-patterns` of its own")
    option = "disable-patterns={" + ",".join(f'"{whole}"' for whole in sorted(whole_names)) + "}"

    def change(step: Step) -> str | None:
        return Step(step.name, f"{step.options} {option}".strip()).text() if step.name == _CANONICALIZE else None

    edited = [_flag_with(word, option) for word in command.edited(change)]
    others = [step.name for step in steps if step.name not in (_CANONICALIZE, *_WITHOUT_PATTERNS)]
    if others:
        return EditedCommand(edited, f"it runs `{others[0]}`, and only `canonicalize` has `disable-patterns`")
    if any(argument.startswith("@") for argument in arguments):
        return EditedCommand(edited, "its pipeline may be in a response file")
    return EditedCommand(edited)


def _flag_with(word: str, option: str) -> str:
    """An argument with one more option if it is the flag `--canonicalize`, and else as it is."""
    flag = _FLAG.fullmatch(word)
    if not flag:
        return word
    return f"{flag[1]}=" + f"{flag[2] or ''} {option}".strip()


@cache
def _whole_names(program: str) -> dict[str, set[str]]:
    """For passcov's name of a pattern, those that `disable-patterns` takes, as `(anonymous namespace)::Fold`.

    The option ignores any other spelling in silence, and nothing lists them, so they are read from the binaries.
    """
    whole_names: dict[str, set[str]] = {}
    for file in filter(os.path.isfile, (program, *libraries_of([program]))):
        for whole in _classes_in(file):
            name = re.sub(r"(?<=>) (?=>)", "", _ANONYMOUS.sub("", whole))
            whole_names.setdefault(name, set()).add(whole)
    return whole_names


def _classes_in(file: str) -> Iterator[str]:
    """The C++ classes whose names a program or a library holds as text, among which are those of its patterns.

    MLIR names a pattern by `llvm::getTypeName`, which leaves such a text in the binary for each class that it is given.
    """
    with open(file, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        names = _CLASS.findall(content)
    return (name.decode(errors="replace") for name in names)
