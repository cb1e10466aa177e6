"""The edit for a pass of a native tool: each RUN line that starts the tool is changed, as its preset says."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..model.config import Config
from ..presets.preset import ByHand
from ..runners.lit.edits.script import RunLine, program_of, run_lines_in, with_new_lines, written_out
from ..runners.lit.edits.shell import Command, commands_in, with_arguments
from ..runners.lit.listed_suite import ListedTest, Vocabulary, listed_tests
from .text import Edit, EditedTests, FileEdit

# Programs that may start the tool in their turn: interpreters, and a test's own files.
_SCRIPT = re.compile(r"(.*/)?(\w*sh|python[\d.]*|perl|make|xargs)|%python|%[Sspt].*|.*\.(sh|py)")


class LitSuite:
    """The tests whose RUN lines are to be edited. lit is asked for them once, and only if a mutant needs them."""

    def __init__(self, config: Config) -> None:
        self._config = config

    @cached_property
    def tests(self) -> list[ListedTest]:
        """The tests that are files of RUN lines, as against those of a GoogleTest program."""
        return [test for test in listed_tests(self._config) if os.path.isfile(test.file)]


def edit_run_lines(tests: Sequence[ListedTest], by_hand: ByHand, names: Sequence[str]) -> Edit:
    """Takes the passes with these names, such as `licm@unwired`, out of every RUN line of the tests."""
    files = {}
    changed = set()
    shortfalls = {}
    for test in tests:
        before = Path(test.file).read_bytes()
        editor = _TestEditor(by_hand, names, test.vocabulary)
        after = editor.edited_file(before.decode("latin-1")).encode("latin-1")
        if after != before:
            files[test.file] = FileEdit(before, after, to_run=after, encoding="utf-8")
            changed.add(test.name)
        if editor.shortfalls:
            shortfalls[test.name] = editor.shortfalls[0]
    return Edit(files, tests=EditedTests(frozenset(changed), shortfalls))


@dataclass
class _TestEditor:
    """Edits the RUN lines of one test, and notes why the pass may still run there."""

    by_hand: ByHand
    names: Sequence[str]
    vocabulary: Vocabulary
    shortfalls: list[str] = field(default_factory=list)

    def edited_file(self, text: str) -> str:
        """The text of the test's file with the passes taken out."""
        return with_new_lines(text, {line: self._edited_line(line) for line in run_lines_in(text)})

    def _edited_line(self, line: RunLine) -> str:
        """The new text of a RUN line. Its substitutions are written out only where they hide what has to change."""
        whole = self._written_out(line.text, line)
        edited_whole = self._edited_commands(whole, line)
        if whole == line.text:
            return edited_whole
        if edited_whole == whole:
            return line.text
        edited = _TestEditor(self.by_hand, self.names, self.vocabulary)._edited_commands(line.text, line)
        is_the_same = sorted(self._written_out(edited, line).split()) == sorted(edited_whole.split())
        return edited if is_the_same else edited_whole

    def _written_out(self, text: str, line: RunLine) -> str:
        return written_out(text, line.definitions, self.vocabulary)

    def _edited_commands(self, text: str, line: RunLine) -> str:
        """A text of the RUN line, with each command edited that starts the tool."""
        # From the last to the first, so that the places of those still to come stay as they are.
        for command in reversed(commands_in(text)):
            program = program_of(command, line.definitions, self.vocabulary)
            if self.by_hand.is_for(program):
                text = with_arguments(text, command, self._edited_arguments(program, command))
            elif _SCRIPT.fullmatch(command.program.value):
                self.shortfalls.append(f"`{command.program.value}` may start the tool, with arguments of its own")
        return text

    def _edited_arguments(self, program: str, command: Command) -> list[str]:
        """The tool's arguments with each of the passes taken out in turn."""
        arguments = [word.value for word in command.arguments]
        for name in self.names:
            edited = self.by_hand.edit(program, arguments, name)
            arguments = edited.arguments
            if edited.shortfall:
                self.shortfalls.append(edited.shortfall)
        return arguments
