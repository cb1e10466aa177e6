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
    parser.add_argument("mutant", metavar="MUTANT", help="a pass, or a mutant such as PASS@unwired")
    parser.add_argument("--fresh", action="store_true", help="run the tests even if the last run still holds")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = options.configuration(arguments)
    lock = read_lock(config.root / config.lock)
    result = None if arguments.fresh else recall(config)
    mutant = _mutant_in(result, arguments.mutant) if result else None
    if result and mutant and mutant.verdict is not Verdict.UNKNOWN:
        _tell("From the last complete run, as nothing has changed since; --fresh runs the tests again.")
    else:
        result, mutant = _run(config, arguments)
        _tell(f"Ran the tests just now, for {mutant.name} alone.")
    if sys.stdout.isatty():
        _show(mutant, result)
    else:
        for test in mutant.caught_by:
            print(printable(test))
        if mutant.verdict is not Verdict.CAUGHT or mutant.is_weakly_caught:
            _tell(f"{mutant.name} is {verdict_of(mutant)}: {advice(mutant, result)}")
    if mutant.verdict is Verdict.UNKNOWN:
        return Exit.DONE if mutant.is_among(lock.gaps) else Exit.NO_ANSWER
    return Exit.NOT_CAUGHT if mutant.verdict.is_gap else Exit.DONE


def _mutant_in(result: Result, name: str) -> MutantResult | None:
    return next((mutant for mutant in result.all_mutants() if mutant.is_among([name])), None)


def _run(config: Config, arguments: Namespace) -> tuple[Result, MutantResult]:
    from ..report.progress import progress_bar
    from ..session.run import RunOptions, run_matrix

    with progress_bar() as progress:
        result, (name,), *_ = run_matrix(
            config, RunOptions([arguments.mutant], budget=arguments.budget, exactly=True), progress
        )
    mutant = _mutant_in(result, name)
    assert mutant
    if result.cut_short and mutant.caught_by:
        _tell("The budget ran out, so more tests may catch it.")
    return result, mutant


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _show(mutant: MutantResult, result: Result) -> None:
    from ..report.terminal import console, gap_lines, line

    out = console()
    for text in gap_lines(mutant, result):
        out.print(text)
    for test in mutant.caught_by:
        out.print(line((f"  {mutant.how[test]:<10}", "dim"), test))
    if mutant.proof and (command := replay_command(result, mutant, mutant.proof[-1])):
        out.print(line("To see one fail: ", (command, "bold")))
