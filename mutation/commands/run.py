"""Switches each pass off, and reports which tests then fail.

A pass is `caught` if a test fails. Otherwise it is a gap: `missed` if it changes the IR and no test notices,
`never-fired` if it changes nothing, or `never-called`. Gaps do not make this command fail: `passcov gate` is for that.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..config_file.load import with_kinds_of
from ..config_file.values import read_duration
from ..decide.search import Depth
from ..model.config import Config
from ..model.shard import WHOLE
from ..project.baseline_file import read_part
from ..project.last_run import remember
from ..project.lock_file import read_lock
from ..report.left_out_tests import point_to_left_out_tests
from ..report.outputs import ResultFiles, add_result_options
from ..report.progress import progress_bar
from ..session.matrix import Matrix, RunInterrupted, RunOptions
from ..session.run import run_resumably
from ..support.errors import Exit, UsageError
from ..support.interruptions import OrderlyStop
from ..support.progress import Progress
from ..support.text import count, printable
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov run
  passcov run fold_constants --mutants guard,boundary
  passcov run --explain --html report.html
  passcov run --first --budget 5m --json result.json -- -m "not slow"
"""
_SECONDS_TO_EXPLAIN = 300.0
_TO_GO_ON = "To go on from here, run the same command with --resume."
_TO_START = "The budget ran out before the suite had run once. Give it more time, or fewer tests with --tests."


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov run` takes."""
    parser.add_argument("passes", nargs="*", metavar="PASS", help="only these passes or mutants; default: all")
    add_result_options(parser)
    options.add_mutants_option(parser)
    depth = parser.add_mutually_exclusive_group()
    first = "faster: stop at the first test that catches each mutant; the verdicts are the same"
    depth.add_argument("--first", dest="depth", action="store_const", const=Depth.FIRST, help=first)
    exhaustive = "slower: take no shortcut, and run every test for each mutant, in a fresh process"
    depth.add_argument("--exhaustive", dest="depth", action="store_const", const=Depth.EXHAUSTIVE, help=exhaustive)
    parser.set_defaults(depth=Depth.ALL)
    since = "a git branch or commit: leave out the passes that your changes since then cannot affect"
    parser.add_argument("--since", metavar="GIT_REF", help=since)
    resume = "go on where the same command was stopped, by Ctrl-C, a kill or its budget"
    parser.add_argument("--resume", action="store_true", help=resume)
    parser.add_argument("--explain", action="store_true", help="add each gap's explanation and patch to the result")
    parser.add_argument(
        "--explain-budget",
        type=options.checked(read_duration),
        metavar="DURATION",
        help="the time for --explain, which it implies; default: 5m",
    )
    options.add_shard_options(parser)
    given = (
        "files that `passcov baseline` wrote: use them in place of the first run of the suite, with every pass on. "
        "This only saves time; to compare with an earlier result, see `passcov report --base`"
    )
    parser.add_argument("--baseline", type=Path, nargs="+", default=[], metavar="FILE", help=given)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the run over the Dask cluster at this address")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Finds which tests catch each pass, stores and prints the result, and says how to go on."""
    config = with_kinds_of(options.configuration(arguments), arguments.passes)
    known_gaps = read_lock(config.lock_file).gaps
    files = ResultFiles.asked_for(arguments)
    check_outputs(config, files.by_option)
    _check_usage(arguments)
    matrix = _run_until_stopped(config, arguments)
    if matrix.record and not matrix.is_out_of_time:
        matrix.record.unlink(missing_ok=True)  # only now, so that Ctrl-C among the explanations does not cost the run
    from ..report.terminal import print_result

    try:
        files.write(matrix.result)
    finally:
        remember(config, matrix.result, matrix.inputs)
        print_result(matrix.result, matrix.unconfirmed)
    point_to_left_out_tests(matrix.result, config)
    _print_next_steps(matrix, arguments)
    return matrix.result.exit_code(known_gaps)


def _check_usage(arguments: Namespace) -> None:
    """Refuses options that do not go together."""
    if arguments.baseline and arguments.depth is Depth.EXHAUSTIVE:
        raise UsageError("--exhaustive takes no shortcut, and so no --baseline")
    if arguments.scheduler is None:
        return
    if arguments.shard != WHOLE or arguments.resume:
        raise UsageError("--scheduler makes its own shards, so it takes no --shard, and no --resume")
    if _explains(arguments):
        raise UsageError("--explain runs on this machine, so it does not go with --scheduler")


def _explains(arguments: Namespace) -> bool:
    return bool(arguments.explain or arguments.explain_budget)


def _run_until_stopped(config: Config, arguments: Namespace) -> Matrix:
    """Does the run. If Ctrl-C or SIGTERM stops it, prints what it has found, and stores no result over a whole one."""
    with OrderlyStop() as stop:
        try:
            with progress_bar() as progress:
                return _run(config, arguments, progress)
        except RunInterrupted as interruption:
            stop.end_cleaning_up()
            from ..report.terminal import print_result

            matrix = interruption.matrix_so_far()
            print_result(matrix.result, matrix.unconfirmed, is_interrupted=True)
            print(f"The run was stopped, and its result is not stored. {_TO_GO_ON}", flush=True)
            raise


def _run(config: Config, arguments: Namespace, progress: Progress) -> Matrix:
    """Finds the catchers as the options ask: on a cluster, here with explanations, or just here."""
    asked = RunOptions(
        names=arguments.passes,
        depth=arguments.depth,
        budget=arguments.budget,
        since=arguments.since,
        shard=arguments.shard,
        baseline={str(file): read_part(file) for file in arguments.baseline},
        resume=arguments.resume,
    )
    if arguments.scheduler is not None:
        from ..session.cluster import run_on_cluster

        return Matrix(run_on_cluster(arguments.scheduler, config, asked, progress))
    if _explains(arguments):
        from ..suggest.explained_run import run_explained

        return run_explained(config, asked, progress, arguments.explain_budget or _SECONDS_TO_EXPLAIN)
    return run_resumably(config, asked, progress)


def _print_next_steps(matrix: Matrix, arguments: Namespace) -> None:
    """Prints the hints below the table: where the explanations are, and how to resume or where the trials' logs are."""
    if _explains(arguments):
        patched = count(sum(mutant.patch is not None for mutant in matrix.result.all_mutants()), "gap")
        how = f" in {printable(str(arguments.html))}" if arguments.html else ": passcov report --html FILE"
        print(f"The result has the explanations, and patches for {patched}. Read them{how}")
    if matrix.is_out_of_time:
        print(f"The budget ran out. {_TO_GO_ON}" if matrix.result.tests else _TO_START)
    elif arguments.scheduler is None:
        options.point_to_journal(matrix.result)
