"""Prints the edit of the source that switches a pass off, or makes another mutant, as a diff. It changes no file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from functools import cache

from ..audit.claims import catalog_for, claims_on, last_result
from ..audit.edit import edit_for
from ..audit.patch import lines_to_show, patch_folder, patch_of
from ..audit.run_line_edit import LitSuite
from ..audit.text import CannotEditError, Edit
from ..report.progress import progress_bar
from ..report.terminal import print_diff
from ..support.errors import Exit, NoAnswerError
from ..support.text import printable, some_of
from . import options

EXAMPLES = """\
  passcov diff fold_constants
  passcov diff fold_constants@unwired | git apply
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov diff` takes."""
    parser.add_argument("mutant", metavar="MUTANT", help="a pass, or a mutant such as PASS@unwired")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Prints the edit: in colour on a terminal, and else as a patch for `git apply`."""
    config = options.configuration(arguments)
    with progress_bar() as progress:
        catalog = catalog_for(config, [arguments.mutant], progress)
        mutant = catalog.mutant_named[catalog.resolve(arguments.mutant)]

        @cache
        def learnt_noops() -> Mapping[str, str]:
            """The statement that stands for each function of the pass when it is off, such as `return graph`.

            Learning that may take a run of the tests, so it is asked for only if the edit needs it.
            """
            claims = claims_on(config, [mutant.pass_name], last_result(config), progress)
            judged = claims.result.passes[mutant.pass_name]
            if judged.is_lowering:
                print("passcov: it is a lowering and has no no-op, so the edit hands its input on", file=sys.stderr)
            return judged.noop

        try:
            edit = edit_for([mutant], catalog, learnt_noops, LitSuite(config))
        except CannotEditError as error:
            raise NoAnswerError(f"{mutant.name} cannot be made by an edit: {error}") from None
    if edit == Edit():
        print("passcov: no pipeline names the pass, so there is nothing to delete", file=sys.stderr)
    for remark in _on_run_lines(edit):
        print(printable(f"passcov: {remark}"), file=sys.stderr)
    if (folder := patch_folder(edit, config.root)) != config.root:
        print(printable(f"passcov: the edit is outside the project, so apply it in {folder}"), file=sys.stderr)
    if sys.stdout.isatty():
        print_diff(lines_to_show(edit, config.root))
    else:
        sys.stdout.buffer.write(patch_of(edit, config.root))
    return Exit.DONE


def _on_run_lines(edit: Edit) -> Iterator[str]:
    """For an edit of the tests' RUN lines, says where it may leave the pass in, and if there is nothing to edit."""
    if not edit.tests:
        return
    if not edit.files:
        yield "no RUN line has a place to edit"
    shortfalls = edit.tests.shortfalls
    for why in dict.fromkeys(shortfalls.values()):
        tests = [test for test in shortfalls if shortfalls[test] == why]
        yield f"the edit may leave it in {some_of(tests)}, as {why}"
