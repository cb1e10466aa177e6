"""Joins the results of a run's shards, or unites the runs of several suites on one commit."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..decide.merge import merge
from ..formats.file_kinds import RESULT
from ..model.result import Result
from ..project.lock_file import read_lock
from ..report.terminal import print_result
from ..support.errors import Exit
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov merge shard-*.json --json result.json
  passcov merge cpu.json gpu.json --json result.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov merge` takes."""
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="results that `run --json` wrote")
    parser.add_argument("--json", type=Path, metavar="OUT", help="write the joined result to this file")


def main(arguments: Namespace) -> Exit:
    """Merges the results, and prints the table. It exits as `run` would."""
    config = options.configuration_if_any()
    known_gaps = read_lock(config.lock_file).gaps
    check_outputs(config, {"--json": (arguments.json, RESULT)})
    result = merge({str(file): Result.load(file) for file in arguments.files})
    if arguments.json:
        result.save(arguments.json)
    print_result(result)
    return result.exit_code(known_gaps)
