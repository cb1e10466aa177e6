"""Runs the suite with every pass on, and records which passes each test calls, for `run --baseline`.

Every run begins with that, its baseline. Where a run is split into shards, this file saves each of them the time.
It holds no verdicts: to compare with an earlier result, see `passcov report --base`.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..formats.file_kinds import BASELINE
from ..model.shard import WHOLE, read_shard
from ..project.baseline_file import write_part
from ..report.progress import progress_bar
from ..session.run import run_baseline
from ..support.errors import Exit
from ..support.text import count, printable
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov baseline 1.baseline --part 1/2
  passcov baseline 2.baseline --part 2/2
  passcov run --shard 1/8 --baseline 1.baseline 2.baseline --json shard-1.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov baseline` takes."""
    parser.add_argument("file", type=Path, metavar="FILE", help="the file to write")
    share = "split the test files into N shares and run only the Kth, as in 1/2"
    parser.add_argument("--part", type=options.checked(read_shard), default=WHOLE, metavar="K/N", help=share)
    since = "a git branch or commit: give it here too, if the runs that read this file have --since"
    parser.add_argument("--since", metavar="GIT_REF", help=since)
    options.add_mutants_option(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Takes the baseline, writes its file, and says how many tests it holds."""
    config = options.configuration(arguments)
    check_outputs(config, {"`passcov baseline`": (arguments.file, BASELINE)})
    with progress_bar() as progress:
        part = run_baseline(config, arguments.part, progress, arguments.budget, arguments.since)
    write_part(arguments.file, part)
    outcomes = part.baseline.outcomes
    watched = count(len(outcomes), "test")
    if red := part.baseline.red.intersection(outcomes):
        watched += f", of which {len(red)} red"
    print(printable(f"Wrote {arguments.file}: {watched}."))
    return Exit.DONE
