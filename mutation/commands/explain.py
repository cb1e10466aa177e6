"""Says why a pass, or a mutant inside it, has its verdict.

For a gap, it shows where the pass gives up, which other pass does its work first, or what change to the IR the
tests overlook. `passcov suggest` then writes the test.
"""

from argparse import ArgumentParser, Namespace

from ..explain.explanation import ExplainOptions, explain
from ..explain.text import explanation_lines
from ..project.lock_file import read_lock
from ..report.progress import progress_bar
from ..report.terminal import console
from ..support.errors import Exit
from . import options

EXAMPLES = """\
  passcov explain fold_constants
  passcov explain fold_constants --tests tests/test_folding.py
  passcov explain fold_constants --mutants inside
  passcov explain fold_constants@branch:_fold:1c9e40b2
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov explain` takes."""
    parser.add_argument("name", metavar="MUTANT", help="a pass, or a mutant inside one")
    leave = "run no skipped test; by default they are tried, in confinement, to see which would reach the pass"
    parser.add_argument("--leave-skipped", action="store_true", help=leave)
    options.add_mutants_option(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Runs the pass's experiments and prints what they show. It exits as `run` would."""
    config = options.configuration(arguments)
    known_gaps = read_lock(config.lock_file).gaps
    kinds = [kind for kind in arguments.mutants or () if kind.is_inside_pass]
    asked = ExplainOptions(arguments.name, kinds, arguments.budget, runs_skipped=not arguments.leave_skipped)
    with progress_bar() as progress:
        explanation = explain(config, asked, progress)
    out = console()
    for text in explanation_lines(explanation):
        out.print(text)
    return explanation.result.exit_code(known_gaps)
