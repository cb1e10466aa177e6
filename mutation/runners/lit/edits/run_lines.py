"""The RUN lines of a lit test that pipe into FileCheck, and how a directive is added for one."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from ....model.addition import Addition, Insertion
from ....support.words import snake_case
from .directives import Directive, lines_matched

# A RUN line with its continuations. `leader` is the comment sign before it.
_RUN = re.compile(r"^(?P<leader>[^\w\n]*)RUN:(?:.*\\[ \t]*\r?\n)*.*\n?", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t]*\\[ \t]*\r?\n.*?RUN:[ \t]*")
_PIPE_INTO_FILECHECK = re.compile(
    rf"(?<!\|)\|(?:{_CONTINUATION.pattern}|[ \t])*(?P<tool>%?(?i:filecheck)[\w.-]*)(?=\s)"
)
_PREFIX_OPTION = re.compile(r"""-check-prefix(?:es)?[= ]+["']?([\w,-]+)""")
_BOUND_TO_THE_ONE_BEFORE = ("-NEXT", "-SAME", "-EMPTY")
_BYTE_ORDER_MARK = "\xef\xbb\xbf"


@dataclass(frozen=True)
class CheckedRun:
    """One RUN line whose output goes into FileCheck.

    The matches are in the file's text decoded as Latin-1, so that their offsets are those of its bytes.
    """

    file: str
    content: bytes
    test: str
    run: re.Match[str]
    pipe: re.Match[str]  # from the `|` to the end of FileCheck's name
    variant: str | None = None  # another command, for a new RUN line beside this one

    @staticmethod
    def all_in(file: str, content: bytes, test: str) -> list[CheckedRun]:
        """All the RUN lines in a test's file that pipe into FileCheck."""
        text = content.decode("latin-1")
        found = []
        for run in _RUN.finditer(text):
            if pipe := _PIPE_INTO_FILECHECK.search(text, run.start(), run.end()):
                found.append(CheckedRun(file, content, test, run, pipe))
        return found

    @property
    def command(self) -> str:
        """All that stands before the pipe into FileCheck, on one line."""
        if self.variant:
            return self.variant
        start = self.run.end("leader") + len("RUN:")
        return _CONTINUATION.sub(" ", self.run.string[start : self.pipe.start()]).strip()

    def copying_output(self, target: str) -> Addition:
        """A temporary edit that copies FileCheck's input into the file `target`, where `suggest` can read it."""
        if self.variant:  # it may not work at all, which must not keep the test's other lines from running
            return self._adding(self.run.end(), f"{self._leader}RUN: {self.command} > {shlex.quote(target)} || true")
        tee = Insertion(self.pipe.start("tool"), 0, f"tee {shlex.quote(target)} | ")
        return Addition(self.file, self.content, (tee,), self.test)

    def among_directives(self, new: Directive, output: str) -> Addition | None:
        """An edit that puts a new directive among the test's own, in the order in which they match the tool's `output`.

        It is None if there is no room: the test has no directive that matches a line, or the new one would part a
        CHECK-NEXT or the like from the directive before it.
        """
        matching = [found for found in self._directives if found["kind"] != "-NOT"]
        if not matching or new.then or self.variant:
            return None
        lines = lines_matched([found["pattern"] for found in matching], output)
        later = [found for found, line in zip(matching, lines, strict=True) if line >= new.line]
        (text,) = new.under(self._prefixes[-1])
        if not later:
            last = self._directives[-1]
            return self._adding(last.end(), last["leader"] + text)
        if later[0]["kind"] in _BOUND_TO_THE_ONE_BEFORE:
            return None
        return self._adding(later[0].start(), later[0]["leader"] + text)

    def with_own_run(self, new: Directive, pass_name: str) -> Addition:
        """An edit that repeats this RUN line for the new directive alone, under a prefix that is named after the pass.

        It serves where the directive does not fit among the test's own.
        """
        text = self.run.string
        prefix = snake_case(pass_name.rpartition("::")[2]).upper().replace("_", "-")
        while re.search(rf"{prefix}(-[A-Z]+)?:", text) or not prefix[0].isalpha():
            prefix = f"PASS-{prefix}"
        lines = [f"RUN: {self.command} | {self.pipe['tool']} %s --check-prefix={prefix}", *new.under(prefix)]
        return self._adding(self.run.end(), *(self._leader + line for line in lines))

    @property
    def _leader(self) -> str:
        """The comment sign before the RUN line, with its blanks."""
        return self.run["leader"].removeprefix(_BYTE_ORDER_MARK)

    def _adding(self, offset: int, *lines: str) -> Addition:
        """An edit that inserts these lines into the test's file at a byte offset. The last line is the new check.

        The lines hold pieces of the file, which was read as Latin-1, so they are decoded again as UTF-8.
        """
        latin = "".join(f"{line}\n" for line in lines)
        text = latin.encode("latin-1").decode(errors="surrogateescape")
        check = text.splitlines()[-1].strip()
        return Addition(self.file, self.content, (Insertion(offset, 0, text),), self.test, check)

    @cached_property
    def _prefixes(self) -> list[str]:
        """The prefixes of the directives that this run of FileCheck heeds."""
        options = self.run.string[self.pipe.end() : self.run.end()]
        listed = ",".join(_PREFIX_OPTION.findall(options))
        return listed.split(",") if listed else ["CHECK"]

    @cached_property
    def _directives(self) -> list[re.Match[str]]:
        """The file's directives that this run of FileCheck heeds, as matches with three groups.

        In `; CHECK-NEXT: ret`, the `leader` is `; `, the `kind` is `-NEXT`, and the `pattern` follows the colon.
        """
        prefixes = "|".join(map(re.escape, self._prefixes))
        kinds = r"-(?:NOT|NEXT|SAME|EMPTY|DAG|LABEL|COUNT-\d+)"
        directive = rf"^(?P<leader>[^\w\n]*)(?:{prefixes})(?P<kind>{kinds})?:(?P<pattern>.*)\n?"
        return list(re.finditer(directive, self.run.string, re.MULTILINE))
