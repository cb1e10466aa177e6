"""Joins the results of a run's shards, or unites the runs of several suites on one commit."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path

from ..config_file.load import load_config
from ..decide.merge import merge
from ..model.config import Config
from ..model.result import Result
from ..project.lock_file import read_lock
from ..report.terminal import print_result
from ..support.errors import Exit, UsageError
from ..support.files import check_writable

EXAMPLES = """\
  passcov merge shard-*.json --json result.json
  passcov merge cpu.json gpu.json --json result.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="results that `run --json` wrote")
    parser.add_argument("--json", type=Path, metavar="OUT", help="write the joined result to this file")


def main(arguments: Namespace) -> Exit:
    if arguments.json:
        check_writable(arguments.json)
    result = merge({str(file): Result.load(file) for file in arguments.files})
    if arguments.json:
        result.save(arguments.json)
    print_result(result)
    return result.exit_code(known_gaps=_known_gaps())


def _known_gaps() -> Collection[str]:
    """Merging needs no project. In one, its lock says which `unknown` verdicts are accepted."""
    root = Path.cwd()
    try:
        name = load_config(root).lock
    except UsageError:
        name = Config.lock
    return read_lock(root / name).gaps
