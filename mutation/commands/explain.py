"""Says why a pass has its verdict, from experiments: where it gives up, what shadows it, what the tests overlook."""

from argparse import ArgumentParser, Namespace

from ..explain.run import explain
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
    parser.add_argument("name", metavar="PASS")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = options.configuration(arguments)
    lock = read_lock(config.root / config.lock)
    with progress_bar() as progress:
        explanation = explain(config, arguments.name, progress, arguments.budget)
    out = console()
    for text in explanation_lines(explanation):
        out.print(text)
    return explanation.result.exit_code(lock.gaps)
