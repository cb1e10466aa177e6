"""Switches each pass off, and reports which tests then fail."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..config_file.keys import read_duration
from ..config_file.load import with_kinds_of
from ..decide.search import Depth
from ..model.baseline import BaselinePart
from ..model.config import Config
from ..model.shard import WHOLE
from ..project.baseline_file import read_part
from ..project.last_run import remember
from ..project.lock_file import read_lock
from ..report.progress import progress_bar
from ..session.run import Matrix, RunOptions, run_matrix
from ..support.errors import Exit, UsageError
from ..support.progress import Progress
from ..support.text import count
from . import options
from .output_files import RESULT, check_outputs

EXAMPLES = """\
  passcov run
  passcov run fold_constants --mutants guard,boundary
  passcov run --explain --json result.json
  passcov run --first --budget 5m --json result.json -- -m "not slow"
"""
_SECONDS_TO_EXPLAIN = 300.0
_TO_GO_ON = "The budget ran out. To go on from here, run the same command with --resume."
_TO_START = "The budget ran out before the suite had run once. Give it more time, or fewer tests with --tests."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("passes", nargs="*", metavar="PASS", help="only these passes or mutants")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the result to this file")
    options.add_mutants_option(parser)
    depth = parser.add_mutually_exclusive_group()
    for flag, value, text in (
        ("--first", Depth.FIRST, "stop at each mutant's first confirmed catcher"),
        ("--exhaustive", Depth.EXHAUSTIVE, "run every test for each mutant, in a fresh process"),
    ):
        depth.add_argument(flag, dest="depth", action="store_const", const=value, default=Depth.ALL, help=text)
    parser.add_argument("--since", metavar="GIT_REF", help="leave out passes that no change since then can affect")
    parser.add_argument("--resume", action="store_true", help="go on with this run where it was stopped")
    parser.add_argument("--explain", action="store_true", help="add each gap's explanation and patch to the result")
    parser.add_argument(
        "--explain-budget",
        type=options.checked(read_duration),
        metavar="DURATION",
        help="the time for --explain, which it implies; default: 5m",
    )
    options.add_shard_options(parser)
    given = "take the baseline from these files, which `passcov baseline` wrote"
    parser.add_argument("--baseline", type=Path, nargs="+", default=[], metavar="FILE", help=given)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="hand the shards to this Dask cluster")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = with_kinds_of(options.configuration(arguments), arguments.passes)
    lock = read_lock(config.root / config.lock)
    check_outputs(config, {"--json": (arguments.json, RESULT)})
    run = RunOptions(arguments.passes, arguments.depth, arguments.budget, arguments.since, arguments.shard)
    if arguments.baseline:
        run = replace(run, baseline=_read_baseline(arguments))
    to_explain = arguments.explain_budget or (_SECONDS_TO_EXPLAIN if arguments.explain else None)
    inputs, is_out_of_time = None, False
    with progress_bar() as progress:
        if arguments.scheduler is None:
            resumable = replace(run, can_be_resumed=True, resumes=arguments.resume)
            result, _, inputs, is_out_of_time = _run_here(config, resumable, progress, to_explain)
        elif run.shard != WHOLE or arguments.resume:
            raise UsageError("--scheduler makes its own shards, so it takes no --shard, and no --resume")
        elif to_explain:
            raise UsageError("--explain runs on this machine, so it does not go with --scheduler")
        else:
            from ..session.cluster import run_on_cluster

            result = run_on_cluster(arguments.scheduler, config, run, progress)
    from ..report.terminal import print_result

    try:
        if arguments.json:
            result.save(arguments.json)
    finally:
        remember(config, result, inputs)
        print_result(result)
    if to_explain:
        patched = count(sum(mutant.patch is not None for mutant in result.all_mutants()), "gap")
        print(f"The result has the explanations, and patches for {patched}. Read them: passcov report --html FILE")
    if is_out_of_time:
        print(_TO_GO_ON if result.tests else _TO_START)
    elif arguments.scheduler is None:
        options.point_to_journal(result)
    return result.exit_code(known_gaps=lock.gaps)


def _run_here(config: Config, run: RunOptions, progress: Progress, seconds_to_explain: float | None) -> Matrix:
    if seconds_to_explain is None:
        return run_matrix(config, run, progress)
    from ..suggest.explained_run import run_explained

    return run_explained(config, run, progress, seconds_to_explain)


def _read_baseline(arguments: Namespace) -> dict[str, BaselinePart]:
    if arguments.depth is Depth.EXHAUSTIVE:
        raise UsageError("--exhaustive takes no shortcut, and so no --baseline")
    return {str(file): read_part(file) for file in arguments.baseline}
