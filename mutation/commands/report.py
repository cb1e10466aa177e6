"""Turns a result into a web page, JUnit XML or Markdown, or else prints its table. It runs no test."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..formats.file_kinds import JUNIT, MARKDOWN, PAGE
from ..model.result import Result
from ..project.last_run import last_result_file
from ..report.checks import checklist_of_result
from ..report.outputs import Outputs, ResultFiles, add_output_options
from ..support.errors import Exit, UsageError
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov report --html report.html
  passcov report result.json --junit passcov.xml
  passcov report result.json --markdown comment.md --base main.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov report` takes."""
    result = "a result that --json wrote; default: that of the last `passcov run` here"
    parser.add_argument("result", nargs="?", type=Path, metavar="JSON", help=result)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the result as a self-contained web page")
    add_output_options(parser)


def main(arguments: Namespace) -> Exit:
    """Writes each report that is asked for. It exits 0 whatever the verdicts are."""
    file = arguments.result or last_result_file(Path.cwd())
    if not arguments.result and not file.exists():
        raise UsageError("there is no last run here; run `passcov run` first, or name a result's JSON file")
    result = Result.load(file)
    outputs = Outputs.asked_for(arguments)
    files = {
        "--html": (arguments.html, PAGE),
        "--junit": (outputs.junit, JUNIT),
        "--markdown": (outputs.markdown, MARKDOWN),
    }
    check_outputs(options.configuration_if_any(), files)
    changes = outputs.changes(result)
    ResultFiles(json=None, html=arguments.html).write(result, changes)
    if not (arguments.html or outputs.junit or outputs.markdown):
        from ..report.terminal import print_result

        outputs.show(lambda: print_result(result), changes)
    if outputs.are_wanted:
        outputs.write(checklist_of_result(result), changes)
    return Exit.DONE
