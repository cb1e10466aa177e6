"""Runs some tests with a pass off, or with another mutant, and shows how they end. It exits 1 if one fails."""

from argparse import ArgumentParser, Namespace

from ..config_file.load import with_kinds_of
from ..engine.replay import replay
from ..report.progress import progress_bar
from ..session.open import in_session
from ..support.errors import Exit
from ..support.text import printable
from . import options

EXAMPLES = """\
  passcov replay fold_constants tests/test_folding.py::test_sum
  passcov replay CommonSubexpressionElimination "xDSL :: transforms/cse.mlir"
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov replay` takes."""
    parser.add_argument("mutant", metavar="MUTANT", help="a pass, or a mutant such as PASS@unwired")
    parser.add_argument("ids", nargs="+", metavar="TEST", help="the tests' ids, as `passcov which` prints them")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Runs the tests with the mutant, and prints the status and the message of each."""
    config = with_kinds_of(options.configuration(arguments), [arguments.mutant])
    tests = tuple(arguments.ids)

    with progress_bar() as progress:
        outcomes = in_session(
            config, lambda trials: replay(trials, arguments.mutant, tests), progress, arguments.budget
        )
    for outcome in outcomes:
        print(printable(f"{outcome.status.name} {outcome.test}"))
        for text in outcome.message.splitlines():
            print(f"    {printable(text)}")
    return Exit.NOT_CAUGHT if any(outcome.failed for outcome in outcomes) else Exit.DONE
