"""Shows the passes that the configuration finds, with file and line. With --mutants, it also lists their mutants.

It runs no test, unless the names of the passes can only be learnt from a run.
"""

import sys
from argparse import ArgumentParser, Namespace

from ..report.progress import progress_bar
from ..report.terminal import print_catalog
from ..session.open import find_all_passes
from ..support.errors import Exit
from ..support.text import printable
from . import options

EXAMPLES = """\
  passcov list
  passcov list --mutants slot,guard
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov list` takes."""
    options.add_mutants_option(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Prints the passes, and on standard error the modules that could not be searched."""
    config = options.configuration(arguments)
    with progress_bar() as progress:
        catalog = find_all_passes(config, progress, budget=arguments.budget)
    for module, cause in catalog.unfound:
        print(printable(f"passcov: left out {module}: {cause}"), file=sys.stderr)
    print_catalog(catalog, config.root, with_mutants=arguments.mutants is not None)
    return Exit.DONE
