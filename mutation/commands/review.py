"""Says whether a change's tests would fail without the change, and which passes they catch.

It runs them on the compiler as it is and as it was, and exits 1 if the change goes unnoticed.
"""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from ..formats.file_kinds import MARKDOWN
from ..report.github import add_to_summary, annotate, is_on_github, plain_log
from ..report.outputs import ResultFiles, add_result_options
from ..report.progress import progress_bar
from ..report.review import print_review, review_markdown
from ..runners import RUNNERS
from ..session.review import run_review
from ..support.errors import Exit
from ..support.files import replace_file
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov review --since HEAD
  passcov review --since origin/main --markdown comment.md
  passcov review --since origin/main --old-build ../main/build/bin
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov review` takes."""
    since = "a git branch or commit: review all that has changed, committed or not, since HEAD branched from it"
    parser.add_argument("--since", required=True, metavar="GIT_REF", help=since)
    old_build = "for native code: a folder with the compiler's programs as they were built before the change"
    parser.add_argument("--old-build", type=Path, metavar="FOLDER", help=old_build)
    add_result_options(parser)
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write a comment for the pull request")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Reviews the change, and writes the answer to the terminal and to each output that is asked for."""
    config = options.configuration(arguments)
    files = ResultFiles.asked_for(arguments)
    check_outputs(config, {**files.by_option, "--markdown": (arguments.markdown, MARKDOWN)})
    with progress_bar() as progress:
        review = run_review(config, arguments.since, progress, arguments.budget, arguments.old_build)
    function_of = RUNNERS[config.runner].function_of
    with plain_log() if is_on_github() else nullcontext():
        print_review(review, function_of)
    files.write(review.result)
    if arguments.markdown:
        replace_file(arguments.markdown, review_markdown(review, function_of))
    if is_on_github():
        annotate(review.result, {*review.scope.on_changed_lines, *review.scope.new_passes})
        add_to_summary(review_markdown(review, function_of))
    return review.exit_code
