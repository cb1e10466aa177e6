"""The RUN lines of a lit test that pipe into FileCheck, and where a directive can be added for them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..codegen import snake_case
from .check_lines import Check, lines_matched
from .edits import Edit, Insertion

# A RUN line with its continuations. The text is decoded as Latin-1, so that its offsets are those of the bytes.
_RUN = re.compile(r"^(?P<leader>[^\w\n]*)RUN:(?:.*\\[ \t]*\r?\n)*.*\n?", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t]*\\[ \t]*\r?\n.*?RUN:[ \t]*")
_CHECKER = re.compile(rf"(?<!\|)\|(?:{_CONTINUATION.pattern}|[ \t])*(?P<tool>%?(?i:filecheck)[\w.-]*)(?=\s)")
_PREFIX = re.compile(r"""-check-prefix(?:es)?[= ]+["']?([\w,-]+)""")
_NEEDS_THE_ONE_BEFORE = ("-NEXT", "-SAME", "-EMPTY")


@dataclass(frozen=True)
class CheckedRun:
    file: str
    content: bytes
    test: str
    run: re.Match[str]
    checker: re.Match[str]

    @staticmethod
    def all_in(file: str, content: bytes, test: str) -> Iterator["CheckedRun"]:
        for run in _RUN.finditer(text := content.decode("latin-1")):
            if checker := _CHECKER.search(text, run.start(), run.end()):
                yield CheckedRun(file, content, test, run, checker)

    def copying_output(self, target: str) -> Edit:
        tee = Insertion(self.checker.start("tool"), 0, f"tee {shlex.quote(target)} | ")
        return Edit(self.file, self.content, (tee,), self.test)

    def among_directives(self, check: Check, output: str) -> Edit | None:
        """Under the test's own prefix, between the directives that match before and after it."""
        directives = [found for found in self._directives if found["kind"] != "-NOT"]
        lines = lines_matched([found["pattern"] for found in directives], output)
        following = next((found for found, line in zip(directives, lines, strict=True) if line >= check.line), None)
        if not directives or (following and following["kind"] in _NEEDS_THE_ONE_BEFORE):
            return None
        beside = following or self._directives[-1]
        line = f"{beside['leader']}{self._prefixes[-1]}{check.suffix}: {check.pattern}"
        return self._adding(beside.start() if following else beside.end(), line)

    def with_own_run(self, check: Check, pass_name: str) -> Edit:
        """The same command again, checked under a prefix for this pass alone."""
        text, leader = self.run.string, self.run["leader"].removeprefix("\xef\xbb\xbf")
        prefix = snake_case(pass_name).upper().replace("_", "-")
        while re.search(rf"{prefix}(-[A-Z]+)?:", text) or not prefix[0].isalpha():
            prefix = f"PASS-{prefix}"
        command = _CONTINUATION.sub(" ", text[self.run.end("leader") : self.checker.end()])
        run = f"{leader}{command} %s --check-prefix={prefix}"
        return self._adding(self.run.end(), run, f"{leader}{prefix}{check.suffix}: {check.pattern}")

    def _adding(self, offset: int, *lines: str) -> Edit:
        text = "".join(f"{line}\n" for line in lines).encode("latin-1").decode(errors="surrogateescape")
        return Edit(self.file, self.content, (Insertion(offset, 0, text),), self.test, text.splitlines()[-1].strip())

    @cached_property
    def _prefixes(self) -> list[str]:
        options = self.run.string[self.checker.end() : self.run.end()]
        return [prefix for listed in _PREFIX.findall(options) for prefix in listed.split(",")] or ["CHECK"]

    @cached_property
    def _directives(self) -> list[re.Match[str]]:
        prefixes = "|".join(map(re.escape, self._prefixes))
        kinds = r"-(?:NOT|NEXT|SAME|EMPTY|DAG|LABEL|COUNT-\d+)"
        directive = rf"^(?P<leader>[^\w\n]*)(?:{prefixes})(?P<kind>{kinds})?:(?P<pattern>.*)\n?"
        return list(re.finditer(directive, self.run.string, re.MULTILINE))
