"""Prints the edit that a mutant stands for, as a diff. It changes no file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import cache

from ..audit.claims import catalog_for, last_result, result_for
from ..audit.edit import edit_for
from ..audit.text import CannotEditError
from ..report.progress import progress_bar
from ..report.terminal import print_diff
from ..support.errors import Exit, NoAnswerError
from . import options

EXAMPLES = """\
  passcov diff fold_constants
  passcov diff fold_constants@unwired | git apply
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mutant", metavar="MUTANT", help="a pass, or a mutant such as PASS@unwired")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = options.configuration(arguments)
    with progress_bar() as progress:
        catalog = catalog_for(config, [arguments.mutant], progress)
        mutant = catalog.mutant_named[catalog.resolve(arguments.mutant)]

        @cache
        def learnt() -> Mapping[str, str]:
            result, _ = result_for(config, [mutant.pass_name], last_result(config), progress)
            return result.passes[mutant.pass_name].noop

        try:
            edit = edit_for(mutant, catalog, learnt)
        except CannotEditError as error:
            raise NoAnswerError(f"{mutant.name} cannot be made by an edit: {error}") from None
    lines = list(edit.diff(config.root))
    if not lines:
        print("passcov: no pipeline names the pass, so there is nothing to delete", file=sys.stderr)
    print_diff(lines)
    return Exit.DONE
