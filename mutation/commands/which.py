"""Names the tests that catch a pass or a mutant. When piped, it prints their ids alone, one to a line."""

import sys
from argparse import ArgumentParser, Namespace

from ..model.config import Config
from ..model.enums import Verdict
from ..model.result import MutantResult, Result
from ..project.last_run import recall
from ..project.lock_file import read_lock
from ..report.messages import advice, replay_command, verdict_of
from ..support.errors import Exit
from ..support.text import printable
from . import options

EXAMPLES = """\
  passcov which fold_constants
  passcov which fold_constants@unwired --fresh
  pytest $(passcov which fold_constants)
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov which` takes."""
    parser.add_argument("mutant", metavar="MUTANT", help="a pass, or a mutant such as PASS@unwired")
    parser.add_argument("--fresh", action="store_true", help="run the tests, even if the last run has the answer")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Prints the catchers, from the last run if that holds. It exits 1 for a gap."""
    config = options.configuration(arguments)
    known_gaps = read_lock(config.lock_file).gaps
    answer = None if arguments.fresh else _stored_answer(config, arguments.mutant)
    result, mutant = answer or _new_answer(config, arguments.mutant, arguments.budget)
    if sys.stdout.isatty():
        _print_for_a_person(mutant, result)
    else:
        _print_for_a_program(mutant, result)
    if mutant.verdict is Verdict.UNKNOWN:
        return Exit.DONE if mutant.is_among(known_gaps) else Exit.NO_ANSWER
    return Exit.NOT_CAUGHT if mutant.verdict.is_gap else Exit.DONE


def _stored_answer(config: Config, name: str) -> tuple[Result, MutantResult] | None:
    """The last complete result and its entry for the mutant, if that result still holds and has its whole list."""
    result = recall(config)
    if result is None:
        return None
    mutant = next((mutant for mutant in result.all_mutants() if mutant.is_among([name])), None)
    if mutant is None or mutant.verdict is Verdict.UNKNOWN or mutant.cut_short:
        return None
    _tell("From the last complete run, as nothing has changed since; --fresh runs the tests again.")
    return result, mutant


def _new_answer(config: Config, name: str, budget: float | None) -> tuple[Result, MutantResult]:
    """Runs the tests for the mutant now, and gives the result and the mutant's entry in it.

    The imports are local so that an answer from the last run, which needs none of them, comes quickly.
    """
    from ..report.progress import progress_bar
    from ..session.run import run_mutants

    with progress_bar() as progress:
        result, (mutant,) = run_mutants(config, [name], progress, budget)
    if result.cut_short and mutant.caught_by:
        _tell("The budget ran out, so more tests may catch it.")
    _tell(f"Ran the tests just now, for {mutant.name} alone.")
    return result, mutant


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _print_for_a_program(mutant: MutantResult, result: Result) -> None:
    """Prints the catchers' ids alone. Any advice goes to standard error."""
    for test in mutant.caught_by:
        print(printable(test))
    if mutant.verdict is not Verdict.CAUGHT or mutant.is_weakly_caught or mutant.is_required_step:
        _tell(f"{mutant.name} is {verdict_of(mutant)}: {advice(mutant, result)}")


def _print_for_a_person(mutant: MutantResult, result: Result) -> None:
    """Prints any advice, each catcher with how it fails, and the command that replays one."""
    from ..report.terminal import console, gap_lines, line

    out = console()
    for text in gap_lines(mutant, result):
        out.print(text)
    for test in mutant.caught_by:
        out.print(line((f"  {mutant.how[test]:<10}", "dim"), test))
    if mutant.proof and (command := replay_command(result, mutant, mutant.proof[-1])):
        out.print(line("To see one fail: ", (command, "bold")))
