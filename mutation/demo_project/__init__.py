"""The reference compiler and its tests, as installed for `passcov demo` to copy out."""

import ast
import shutil
from importlib.util import find_spec
from pathlib import Path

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
    # Looked up by name, since an editable install leaves the three in the checkout, side by side as they are here.
    graphs = find_spec(f"{__name__}.graphs")
    assert graphs
    assert graphs.origin
    for name in _FOLDERS:
        (folder / name).mkdir(parents=True)
        for file in (Path(graphs.origin).parents[1] / name).glob("*.py"):
            shutil.copyfile(file, folder / name / file.name)
    (folder / "pyproject.toml").write_text(_PYPROJECT, encoding="utf-8")


def remove_test(source: str, name: str) -> str:
    lines = source.splitlines(keepends=True)
    test = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == name)
    del lines[min([test.lineno, *(decorator.lineno for decorator in test.decorator_list)]) - 1 : test.end_lineno]
    return "".join(lines).rstrip() + "\n"
