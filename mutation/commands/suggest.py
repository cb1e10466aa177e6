"""Writes an assertion or a test that catches a pass, and proves it before it shows it. It exits 1 if it finds none."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..formats.file_kinds import PATCH
from ..report.progress import progress_bar
from ..suggest.patch.edits import diff_of
from ..suggest.run import TRIES, Suggestion, SuggestOptions, suggest
from ..suggest.text import remarks, remarks_on_all
from ..support.errors import Exit, UsageError
from ..support.files import check_writable, is_stream, replace_file
from ..support.text import printable
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov suggest fold_constants
  passcov suggest --all --patch gaps.patch
  passcov suggest fold_constants --write
  passcov suggest fold_constants --output tests/test_folding_fires.py
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="PASS")
    parser.add_argument("--all", action="store_true", help="every gap, in one patch")
    parser.add_argument("--patch", type=Path, metavar="FILE", help="write the patch to this file, for `git apply`")
    parser.add_argument("--write", action="store_true", help="write a new file beside the pass's tests")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="write this file, which must be new")
    tries = f"inputs to search; default: {TRIES}"
    parser.add_argument("--tries", type=options.positive_count, default=TRIES, metavar="N", help=tries)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    if bool(arguments.name) == arguments.all:
        raise UsageError("name one pass, or give --all")
    config = options.configuration(arguments)
    file = _new_test_file(arguments.output) if arguments.output else None
    write, as_patch = arguments.write or file is not None, arguments.all or arguments.patch is not None
    if write and as_patch:
        raise UsageError("--write and --output make one pass's new file, so they go with neither --all nor --patch")
    check_outputs(config, {"--patch": (arguments.patch, PATCH)})
    asked = SuggestOptions(arguments.name, write, file, arguments.tries, arguments.budget, as_patch)
    with progress_bar() as progress:
        suggestion = suggest(config, asked, progress)
    is_written = any(new.written for new in suggestion.new_files.values())
    if suggestion.edits and not is_written:
        _put_out(suggestion, arguments.patch, as_patch)
    # Standard output holds the test or the patch alone, so that it can be redirected.
    for remark in (*(remarks_on_all if arguments.all else remarks)(suggestion), *_on_files(suggestion, arguments)):
        print(printable(remark), file=sys.stderr)
    is_done = is_written if write else bool(suggestion.edits)
    return Exit.DONE if is_done or not any(gap.open for gap in suggestion.gaps) else Exit.NOT_CAUGHT


def _put_out(suggestion: Suggestion, file: Path | None, as_patch: bool) -> None:
    source = next((new.source for new in suggestion.new_files.values() if not as_patch), None)
    text = source or diff_of(suggestion.edits.values(), suggestion.suite.config.root)
    content = text.encode(errors="surrogateescape")  # a patch has the bytes of the files that it is for
    if file:
        replace_file(file, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()


def _on_files(suggestion: Suggestion, arguments: Namespace) -> Iterator[str]:
    if arguments.patch and suggestion.edits:
        yield from [""] if arguments.all else ()
        yield f"To apply it: git apply {shlex.quote(str(arguments.patch))}"
    elif arguments.patch:
        yield f"{arguments.patch} was not written."
    elif (arguments.write or arguments.output) and any(edit.original for edit in suggestion.edits.values()):
        yield "Nothing was written, as `suggest` never touches an existing file. Use --patch FILE, and apply that."


def _new_test_file(file: Path) -> Path:
    check_writable(file)
    if file.resolve().exists() or file.is_symlink() or is_stream(file):
        raise UsageError(f"{file} exists, and `suggest` never touches an existing file; name a new one")
    if file.suffix != ".py":
        raise UsageError(f"{file} is not a Python file's name; end it in .py")
    return file.resolve()
