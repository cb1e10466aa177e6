"""Writes a pytest test that catches a pass, and proves it before it shows it. It exits 1 if it witnesses none."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..config_file.keys import read_count
from ..report.progress import progress_bar
from ..suggest.run import TRIES, SuggestOptions, suggest
from ..suggest.text import remarks
from ..support.errors import Exit, UsageError
from ..support.files import check_writable
from ..support.text import printable
from . import options

EXAMPLES = """\
  passcov suggest fold_constants
  passcov suggest fold_constants --write
  passcov suggest fold_constants --output tests/test_folding_fires.py
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="PASS")
    parser.add_argument("--write", action="store_true", help="write a new file beside the pass's tests")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="write this file, which must be new")
    tries = options.checked(lambda text: read_count(int(text) if text.isdecimal() else text))
    parser.add_argument("--tries", type=tries, default=TRIES, metavar="N", help=f"inputs to search; default: {TRIES}")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = options.configuration(arguments)
    file = _new_test_file(arguments.output) if arguments.output else None
    asked = SuggestOptions(arguments.name, arguments.write or file is not None, file, arguments.tries, arguments.budget)
    with progress_bar() as progress:
        suggestion = suggest(config, asked, progress)
    if suggestion.source is not None and not suggestion.written:
        print(suggestion.source, end="", flush=True)
    # Standard output holds the test alone, so that it can be redirected to a file.
    for remark in remarks(suggestion, config):
        print(printable(remark), file=sys.stderr)
    return Exit.NOT_CAUGHT if suggestion.gap.open and suggestion.source is None else Exit.DONE


def _new_test_file(file: Path) -> Path:
    check_writable(file)
    if file.exists() or file.is_symlink():
        raise UsageError(f"{file} exists, and `suggest` never touches an existing file; name a new one")
    if file.suffix != ".py":
        raise UsageError(f"{file} is not a Python file's name; end it in .py")
    return file.resolve()
