"""The reference compiler and its tests, as installed for `passcov demo` to copy out."""

import ast
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Gap:
    """A gap that the demo stages: it opens when one test is taken out of the pass's test file."""

    pass_name: str
    test_file: str
    closing_test: str


WHOLE_PASS = Gap("split_large_slice_scatter", "tests/compiler/test_split_large_slice_scatter.py", "test_uneven_slices")
ONE_PATTERN = Gap("remove_no_ops", "tests/compiler/test_remove_no_ops.py", "test_a_full_window_needs_no_slice")

_FOLDERS = "graphs", "passes", "tests/compiler"
_PYPROJECT = """\
[tool.pytest.ini_options]
pythonpath = ["."]

[tool.passcov]
tests = ["tests/compiler"]
pipelines = ["passes.pipeline:optimize_graph"]
replay = "passes.pipeline:replay"
search = "tests.compiler.search_spaces:SPACES"

[[tool.passcov.passes]]
find = "passes.pipeline:PIPELINE"
"""


def copy_to(folder: Path) -> None:
    """Makes a project in `folder` of the reference compiler, its tests and a configuration for passcov."""
    # In a wheel, the folders are in this package. An editable install leaves them in the checkout. Either way they
    # stand side by side, so one of them shows where all are.
    graphs = find_spec(f"{__name__}.graphs")
    assert graphs
    assert graphs.origin
    installed = Path(graphs.origin).parents[1]
    for name in _FOLDERS:
        (folder / name).mkdir(parents=True)
        for file in (installed / name).glob("*.py"):
            shutil.copyfile(file, folder / name / file.name)
    (folder / "pyproject.toml").write_text(_PYPROJECT, encoding="utf-8")


@contextmanager
def opened(gap: Gap, folder: Path) -> Iterator[None]:
    """Takes the test that closes the gap out of the copy in `folder`, and puts it back however the block ends."""
    file = folder / gap.test_file
    whole = file.read_text(encoding="utf-8")
    before, _, after = _split_at_test(whole, gap.closing_test)
    try:
        file.write_text((before + after).rstrip() + "\n", encoding="utf-8")
        yield
    finally:
        file.write_text(whole, encoding="utf-8")


def closing_test_source(gap: Gap, folder: Path) -> str:
    """The source of the test that closes the gap, as the copy in `folder` has it."""
    whole = (folder / gap.test_file).read_text(encoding="utf-8")
    _, test, _ = _split_at_test(whole, gap.closing_test)
    return test


def _split_at_test(source: str, name: str) -> tuple[str, str, str]:
    """A test file in three parts: what precedes the test of this name, the test with its decorators, and the rest."""
    test = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == name)
    first_line = test.decorator_list[0].lineno if test.decorator_list else test.lineno
    start, end = first_line - 1, test.end_lineno
    lines = source.splitlines(keepends=True)
    return "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])
