"""Prints the edit that a mutant stands for, as a diff. It changes no file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import cache

from ..audit.claims import catalog_for, claims_on, last_result
from ..audit.edit import edit_for
from ..audit.patch import lines_to_show, patch_folder, patch_of
from ..audit.text import CannotEditError, Edit
from ..report.progress import progress_bar
from ..report.terminal import print_diff
from ..support.errors import Exit, NoAnswerError
from ..support.text import printable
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
            return claims.result.passes[mutant.pass_name].noop

        try:
            edit = edit_for([mutant], catalog, learnt_noops)
        except CannotEditError as error:
            raise NoAnswerError(f"{mutant.name} cannot be made by an edit: {error}") from None
    if edit == Edit():
        print("passcov: no pipeline names the pass, so there is nothing to delete", file=sys.stderr)
    if (folder := patch_folder(edit, config.root)) != config.root:
        print(printable(f"passcov: the edit is outside the project, so apply it in {folder}"), file=sys.stderr)
    if sys.stdout.isatty():
        print_diff(lines_to_show(edit, config.root))
    else:
        sys.stdout.buffer.write(patch_of(edit, config.root))
    return Exit.DONE
