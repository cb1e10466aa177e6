"""Points out the gaps that may only come of a narrow choice of `tests`, since a verdict is about those alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from shlex import quote

from ..model.config import Config
from ..model.result import Result
from ..project.suite_files import functions_in, own_test_files, read_test_files
from ..runners import RUNNERS
from ..support.text import printable

_MOST_LISTED = 8


def point_to_left_out_tests(result: Result, config: Config) -> None:
    """Prints the gaps whose own test file has tests that did not run, and the command that tries one of those files."""
    has_gaps = any(pass_.verdict.is_gap for pass_ in result.passes.values())
    if has_gaps and config.tests and RUNNERS[config.runner].takes_pytest_arguments:
        for line in _lines(left_out_files(result, read_test_files(config.root))):
            print(printable(line))


def left_out_files(result: Result, texts: Mapping[str, str]) -> dict[str, str]:
    """For each gap, the file that seems written to test its pass, if any test function of that has not run.

    `texts` has all the project's test files.
    """
    gaps = [pass_ for pass_ in result.passes.values() if pass_.verdict.is_gap]
    modules = {_own_name(pass_.name): PurePath(pass_.where.rpartition(":")[0]).stem for pass_ in gaps}
    own_files = own_test_files(texts, modules)
    have_run = _functions_by_file_name(result)
    left_out = {}
    for pass_ in gaps:
        file = own_files.get(_own_name(pass_.name))
        if file and functions_in(texts[file]).keys() - have_run[PurePath(file).name]:
            left_out[pass_.name] = file
    return left_out


def _own_name(pass_name: str) -> str:
    """A pass's name as a test would write it, without the module that tells it from a namesake."""
    return pass_name.rpartition(".")[2]


def _functions_by_file_name(result: Result) -> dict[str, set[str]]:
    """The test functions that ran. A file goes by its name alone, since pytest's ids may start in another folder."""
    functions = defaultdict(set)
    for test in result.tests:
        parts = test.partition("[")[0].split("::")
        functions[PurePath(parts[0]).name].add(parts[-1])
    return functions


def _lines(files: Mapping[str, str]) -> Iterator[str]:
    """The paragraph on these gaps, each with its left-out file."""
    if not files:
        return
    yield ""
    yield f"Tests that were left out of this run name {len(files):,} of the gaps:"
    for name, file in list(files.items())[:_MOST_LISTED]:
        yield f"  {name}: {file}"
    if len(files) > _MOST_LISTED:
        yield f"  and {len(files) - _MOST_LISTED:,} more"
    name, file = next(iter(files.items()))
    yield f"Add such a file to `tests`, or try it first: passcov run {quote(name)} --tests {quote(file)}"
