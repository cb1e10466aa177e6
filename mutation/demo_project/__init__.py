"""The reference compiler and its tests, as installed for `passcov demo` to copy out."""

import ast
import shutil
from importlib.util import find_spec
from pathlib import Path

# The demo shows that this pass is not caught without this one test.
PASS = "split_large_slice_scatter"
TEST_FILE = "tests/compiler/test_split_large_slice_scatter.py"
TEST = "test_uneven_slices"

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


def remove_test(source: str, name: str) -> str:
    """A test file's source without the test function of this name, and without its decorators."""
    test = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == name)
    first_line = test.decorator_list[0].lineno if test.decorator_list else test.lineno
    lines = source.splitlines(keepends=True)
    del lines[first_line - 1 : test.end_lineno]
    return "".join(lines).rstrip() + "\n"
