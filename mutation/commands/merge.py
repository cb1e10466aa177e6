"""Joins the results of a run's shards, or unites the runs of several suites on one commit."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path

from ..config import load_config
from ..errors import Exit, UsageError
from ..files import check_writable
from ..lock import Lock
from ..merging import merge
from ..report.terminal import print_result
from ..result import Result
from ..settings import Config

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
    return Lock.load(root / name).gaps
