"""Says why a pass has its verdict, from experiments: where it gives up, what shadows it, what the tests overlook."""

from argparse import ArgumentParser, Namespace

from ..explain.explanation import explain
from ..explain.text import explanation_lines
from ..project.lock_file import read_lock
from ..report.progress import progress_bar
from ..report.terminal import console
from ..support.errors import Exit
from . import options

EXAMPLES = """\
  passcov explain fold_constants
  passcov explain fold_constants --tests tests/test_folding.py
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov explain` takes."""
    parser.add_argument("name", metavar="PASS")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Runs the pass's experiments and prints what they show. It exits as `run` would."""
    config = options.configuration(arguments)
    known_gaps = read_lock(config.lock_file).gaps
    with progress_bar() as progress:
        explanation = explain(config, arguments.name, progress, arguments.budget)
    out = console()
    for text in explanation_lines(explanation):
        out.print(text)
    return explanation.result.exit_code(known_gaps)
