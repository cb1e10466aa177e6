"""What passcov concludes from a pass's source, and from the name of a database."""

import textwrap

import pytest

from passcov.discovery.source import Source
from passcov.instrument.side_effects import is_database_on_disk


@pytest.mark.parametrize(
    ("ending", "can_run_off"),
    [
        ("while True:\n    step()", False),
        ("while True:\n    for node in graph:\n        break", False),
        ("while True:\n    if done():\n        break", True),
        ("while True:\n    for node in graph:\n        pass\n    else:\n        break", True),
        ("while False:\n    step()", True),
        ("assert False", False),
        ("assert True", True),
        ("match graph:\n    case _:\n        return True", False),
        ("match graph:\n    case Add() as node:\n        return True", True),
    ],
)
def test_a_function_that_can_run_off_its_end_returns_none(tmp_path, ending, can_run_off):
    file = tmp_path / "compiler.py"
    file.write_text("def fold(graph):\n    if graph:\n        return True\n" + textwrap.indent(ending, "    ") + "\n")
    source = Source(str(file))
    assert ("none" in source.site(source.tree.body[0]).returns) is can_run_off


@pytest.mark.parametrize("name", ["cache.db", "/src/memory_planner/cache.db", "file:memory.db?mode=rw"])
def test_a_database_in_a_file_is_shared_whatever_its_name(name):
    assert is_database_on_disk(name)


@pytest.mark.parametrize(
    "name", ["", ":memory:", "file::memory:?cache=shared", "file:kernels?cache=shared&mode=memory"]
)
def test_a_temporary_database_is_not_shared(name):
    assert not is_database_on_disk(name)
