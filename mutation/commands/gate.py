"""The CI check: proves each line of the lock again, and fails for a mutant that is not caught or a known gap."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import Exit, UsageError
from ..files import check_writable
from ..lock import Lock
from ..progress import progress_bar
from ..session import run_gate
from ..shards import WHOLE
from ..study.gating import Gate
from . import options

EXAMPLES = """\
  passcov gate
  passcov gate --update
  passcov gate --update --accept "needs a GPU, which CI lacks"
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="also check the gaps and the `catches` markers")
    parser.add_argument("--update", action="store_true", help="write the lock")
    parser.add_argument("--accept", metavar="REASON", help="with --update: record what is not caught as known gaps")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the result to this file")
    options.add_mutants_option(parser)
    options.add_shard_options(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    _check_usage(arguments)
    config = options.configuration(arguments)
    lock_file = config.root / config.lock
    lock = Lock.load(lock_file)
    for file in filter(None, [arguments.json, arguments.update and lock_file]):
        check_writable(file)
    gate = Gate(lock, arguments.full, arguments.update, arguments.accept, arguments.shard)
    with progress_bar() as progress:
        ruling = run_gate(config, gate, progress, arguments.budget)
    from ..report.terminal import print_ruling

    if arguments.update and (ruling.lock != lock or not lock_file.exists()):
        ruling.lock.save(lock_file)
    print_ruling(ruling, config.lock)
    if arguments.json:
        ruling.result.save(arguments.json)
    return ruling.exit_code


def _check_usage(arguments: Namespace) -> None:
    if arguments.accept is not None and not (arguments.update and arguments.accept.strip()):
        raise UsageError("--accept needs --update, and a reason")
    narrowing = {
        "--tests": arguments.tests is not None,
        "arguments after --": arguments.extra,
        "--shard": arguments.shard != WHOLE,
        "--mutants": arguments.mutants is not None,
    }
    for option, is_given in narrowing.items():
        if arguments.update and is_given:
            raise UsageError(f"--update takes no {option}: the lock speaks for the whole configuration")
