"""Joins the results of a run's shards, or unites the runs of several suites on one commit. It runs no test."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..decide.merge import merge
from ..model.result import Result
from ..project.lock_file import read_lock
from ..report.outputs import ResultFiles, add_result_options
from ..report.terminal import print_result
from ..support.errors import Exit
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov merge shard-*.json --json result.json
  passcov merge cpu.json gpu.json --html report.html
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov merge` takes."""
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="results that `run --json` wrote")
    add_result_options(parser)


def main(arguments: Namespace) -> Exit:
    """Merges the results, and prints the table. It exits as `run` would."""
    config = options.configuration_if_any()
    known_gaps = read_lock(config.lock_file).gaps
    files = ResultFiles.asked_for(arguments)
    check_outputs(config, files.by_option)
    result = merge({str(file): Result.load(file) for file in arguments.files})
    files.write(result)
    print_result(result)
    return result.exit_code(known_gaps)
