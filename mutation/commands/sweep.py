"""Runs the tests that a `passcov.sweep` space parametrizes, and says for which parameters they fail.

A vector is one choice of a value for each parameter. It exits 1 if a vector fails.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..config_file.values import read_duration
from ..decide.limits import VECTOR_SECONDS
from ..formats.file_kinds import PAGE, SWEEP
from ..report.progress import progress_bar
from ..report.terminal import console
from ..support.errors import Exit
from ..support.files import replace_file
from ..sweep.run_vectors import run_sweeps
from ..sweep.summary import sweep_lines, to_json
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov sweep tests/sweeps
  passcov sweep tests/sweeps/test_layouts.py --pass fold_constants --json sweep.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov sweep` takes."""
    parser.add_argument("paths", nargs="*", metavar="TEST", help="folders, files or ids; default: the configured tests")
    parser.add_argument("--pass", dest="target", metavar="PASS", help="the pass under test; default: each space's own")
    parser.add_argument("--vectors", action="store_true", help="list each vector, its status and the passes that fired")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the summary and every vector, as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write them as a self-contained web page")
    hang = f"count a vector as a hang after this long; default: the configured `timeout`, or {VECTOR_SECONDS:.0f}s"
    parser.add_argument("--timeout", type=options.checked(read_duration), metavar="DURATION", help=hang)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Runs the sweeps, and prints the summary of each."""
    if arguments.paths:  # they are short for `--tests`
        arguments.tests = arguments.paths + (arguments.tests or [])
    config = options.configuration(arguments)
    config = replace(config, timeout=arguments.timeout or config.timeout)
    check_outputs(config, {"--json": (arguments.json, SWEEP), "--html": (arguments.html, PAGE)})
    with progress_bar() as progress:
        sweeps = run_sweeps(config, arguments.target, progress, arguments.budget)
    if arguments.json:
        replace_file(arguments.json, to_json(sweeps))
    if arguments.html:
        from ..sweep.webpage import sweep_page

        replace_file(arguments.html, sweep_page(sweeps))
    out = console()
    for number, sweep in enumerate(sweeps):
        if number:
            out.print()
        for text in sweep_lines(sweep, arguments.vectors):
            out.print(text)
    return Exit.NOT_CAUGHT if any(sweep.failures for sweep in sweeps) else Exit.DONE
