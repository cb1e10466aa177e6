"""Writes an assertion or a test that catches a pass or a mutant, and proves that it does.

By default it only prints that, and changes no file. It exits 1 if it finds none.
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..formats.file_kinds import PATCH
from ..model.enums import pass_of
from ..report.progress import progress_bar
from ..suggest.suggestion import TRIES, Suggestion, SuggestOptions, suggest
from ..suggest.text import remarks, remarks_on_all
from ..suggest.writer import output_of
from ..support.errors import Exit, UsageError
from ..support.files import check_writable, is_stream, replace_file
from ..support.text import printable
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov suggest fold_constants
  passcov suggest --all --patch gaps.patch
  passcov suggest fold_constants --mutants inside
  passcov suggest fold_constants --write
  passcov suggest fold_constants --output tests/test_folding_fires.py
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the command's options."""
    parser.add_argument("name", nargs="?", metavar="MUTANT", help="a pass, or a mutant inside one")
    parser.add_argument("--all", action="store_true", help="do so for every gap, in one patch")
    parser.add_argument("--patch", type=Path, metavar="FILE", help="write the patch to this file, for `git apply`")
    parser.add_argument("--write", action="store_true", help="write the test to a new file beside the pass's tests")
    parser.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="write the test to this file, which must be new"
    )
    tries = f"how many inputs to try, in search of one that needs the pass; default: {TRIES}"
    parser.add_argument("--tries", type=options.positive_count, default=TRIES, metavar="N", help=tries)
    options.add_mutants_option(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Finds and proves a check that catches the pass, or one for each gap, and prints or writes it.

    Standard output gets the test or the patch alone, so that it can be redirected.
    """
    if bool(arguments.name) == arguments.all:
        raise UsageError("name one pass or mutant, or give --all")
    config = options.configuration(arguments)
    asked = _suggest_options(arguments)
    check_outputs(config, {"--patch": (arguments.patch, PATCH)})
    with progress_bar() as progress:
        suggestion = suggest(config, asked, progress)
    if suggestion.additions and not suggestion.written:
        _put_out(output_of(suggestion.additions.values(), config.root, asked.as_patch), arguments.patch)
    on_gaps = remarks_on_all(suggestion) if asked.is_for_many else remarks(suggestion)
    for remark in (*on_gaps, *_remarks_on_files(suggestion, arguments)):
        print(printable(remark), file=sys.stderr)
    is_done = suggestion.written if asked.write else suggestion.additions
    has_gap = any(gap.open for gap in suggestion.gaps)
    return Exit.NOT_CAUGHT if has_gap and not is_done else Exit.DONE


def _suggest_options(arguments: Namespace) -> SuggestOptions:
    """What the command line asks for. It raises `UsageError` for options that do not go together."""
    file = _new_test_file(arguments.output) if arguments.output else None
    write = arguments.write or file is not None
    kinds = tuple(kind for kind in arguments.mutants or () if kind.is_inside_pass)
    if arguments.name and arguments.name != pass_of(arguments.name):
        kinds = ()  # the name says which mutant
    if write and kinds:
        raise UsageError("--write and --output make one new file, so name one mutant in place of --mutants")
    as_patch = arguments.all or arguments.patch is not None or bool(kinds)
    if write and as_patch:
        raise UsageError("--write and --output make one pass's new file, so they go with neither --all nor --patch")
    return SuggestOptions(arguments.name, write, file, arguments.tries, arguments.budget, as_patch, kinds)


def _put_out(content: bytes, file: Path | None) -> None:
    """Writes to the file, or with none to standard output."""
    if file:
        replace_file(file, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()


def _remarks_on_files(suggestion: Suggestion, arguments: Namespace) -> Iterator[str]:
    """Says how to apply the patch file, or that a file which the user asked for was not written."""
    if arguments.patch and suggestion.additions:
        if arguments.all or arguments.mutants:
            yield ""
        yield f"To apply it: git apply {shlex.quote(str(arguments.patch))}"
    elif arguments.patch:
        yield f"{arguments.patch} was not written."
    elif (arguments.write or arguments.output) and suggestion.additions and not suggestion.written:
        yield "Nothing was written, as `suggest` never touches an existing file. Use --patch FILE, and apply that."


def _new_test_file(file: Path) -> Path:
    """The real path for `--output`. It raises `UsageError` unless a new Python file can be written there."""
    check_writable(file)
    if file.resolve().exists() or file.is_symlink() or is_stream(file):
        raise UsageError(f"{file} exists, and `suggest` never touches an existing file; name a new one")
    if file.suffix != ".py":
        raise UsageError(f"{file} is not a Python file's name; end it in .py")
    return file.resolve()
