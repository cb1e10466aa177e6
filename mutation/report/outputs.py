"""The options for a result's files, which several commands share. A writer is imported only when it is asked for."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.file_kinds import PAGE, RESULT, FileKind
from ..model.result import Result
from ..support.files import replace_file
from ..support.text import printable

if TYPE_CHECKING:
    from .changes import VerdictChange
    from .checks import Checklist


def add_result_options(parser: ArgumentParser) -> None:
    """Gives a command the options that `ResultFiles.asked_for` reads."""
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the result to this file, as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the result as a self-contained web page")


@dataclass(frozen=True)
class ResultFiles:
    """The files in which a command is to store its result: for programs, and for a browser."""

    json: Path | None
    html: Path | None

    @staticmethod
    def asked_for(arguments: Namespace) -> ResultFiles:
        """The files that the command line names."""
        return ResultFiles(arguments.json, arguments.html)

    @property
    def by_option(self) -> dict[str, tuple[Path | None, FileKind]]:
        """Each option's file and what goes into it, to be checked before any work is done."""
        return {"--json": (self.json, RESULT), "--html": (self.html, PAGE)}

    def write(self, result: Result, changes: Sequence[VerdictChange] | None = None) -> None:
        """Writes those that were asked for. The JSON goes first, since the page can be made from it again."""
        if self.json:
            result.save(self.json)
        if self.html:
            from .webpage import web_page

            replace_file(self.html, web_page(result, changes))


def add_output_options(parser: ArgumentParser) -> None:
    """Gives a command the options that `Outputs.asked_for` reads."""
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML, one test case for each mutant")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write a summary for a pull request")
    base = "an earlier result, as `run --json` wrote it on the main branch: also say which verdicts differ from it"
    parser.add_argument("--base", type=Path, metavar="JSON", help=base)


@dataclass(frozen=True)
class Outputs:
    """The reports that a command is to write for CI, and the earlier result to compare with."""

    junit: Path | None
    markdown: Path | None
    base: Result | None
    on_github: bool

    @staticmethod
    def asked_for(arguments: Namespace) -> Outputs:
        """The reports that the command line and GitHub Actions ask for. It loads the result that `--base` names."""
        from .github import is_on_github

        base = Result.load(arguments.base) if arguments.base else None
        return Outputs(arguments.junit, arguments.markdown, base, is_on_github())

    @property
    def are_wanted(self) -> bool:
        """Whether any report for CI is to be written, so that it is worth preparing the argument of `write`."""
        return bool(self.junit or self.markdown or self.on_github)

    def changes(self, result: Result, untried: Sequence[str] = ()) -> list[VerdictChange] | None:
        """How the result differs from the base, but for the `untried` mutants. None where there is no base."""
        if self.base is None:
            return None
        from .changes import changes

        return changes(self.base, result, untried)

    def show(self, print_answer: Callable[[], None], changes: Sequence[VerdictChange] | None) -> None:
        """Calls `print_answer`, and lists below that the verdicts that have changed against `--base`.

        Under GitHub Actions, anything in that text that would act as a workflow command is escaped.
        """

        def print_both() -> None:
            """Prints the answer, and below it the changes if there is a base."""
            print_answer()
            if changes is not None:
                print("\nAgainst the base:" if changes else "\nNo verdict changed against the base.")
                for change in changes:
                    print(f"  {printable(str(change))}")

        if self.on_github:
            from .github import plain_log

            with plain_log():
                print_both()
        else:
            print_both()

    def write(self, checklist: Checklist, changes: Sequence[VerdictChange] | None) -> None:
        """Writes the files that were asked for, and under GitHub Actions the annotations and the step summary."""
        from .github import add_to_summary, annotation_lines
        from .junit import junit_xml
        from .markdown import markdown

        if self.junit:
            replace_file(self.junit, junit_xml(checklist))
        if self.markdown:
            replace_file(self.markdown, markdown(checklist, changes))
        if self.on_github:
            for annotation in annotation_lines(checklist):
                print(annotation)
            add_to_summary(markdown(checklist, changes))
