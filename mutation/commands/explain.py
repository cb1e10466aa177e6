"""Says why a pass has its verdict, from experiments: where it gives up, what shadows it, what the tests overlook."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..errors import Exit
from ..lock import Lock
from ..progress import progress_bar
from ..report.terminal import console
from ..why.explaining import explain
from ..why.telling import explanation_lines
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
    lock = Lock.load(config.root / config.lock)
    with progress_bar() as progress:
        explanation = explain(config, arguments.name, progress, arguments.budget)
    out = console()
    for text in explanation_lines(explanation):
        out.print(text)
    return explanation.result.exit_code(lock.gaps)
