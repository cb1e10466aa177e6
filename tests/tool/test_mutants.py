"""The mutants beyond `off`."""

import re

import pytest
from harness import short, verdicts

pytestmark = pytest.mark.slow


def mutants(result, name):
    return result["passes"][name]["mutants"]


def test_unwired_leaves_direct_and_nested_calls_alone(project):
    project.copy("tiny").edit("passcov.toml", 'mutants = ["off"]', "")
    project.edit("compiler.py", '" ".join(program)', '" ".join(drop_nops(program))')
    project.write("test_direct.py", "from compiler import *\ndef test_direct():\n    assert fuse_incs(['inc', 'inc']) == ['add2']")  # fmt: skip  # noqa: E501
    result = project.run()
    assert verdicts(result) == {
        "drop_nops": "caught",
        "drop_nops@unwired": "missed",
        "fuse_incs": "caught",
        "fuse_incs@unwired": "missed",
    }
    (unwired,) = mutants(result, "fuse_incs")
    assert (unwired["where"], short(unwired["fired_in"])) == ("compiler.py:12", ["test_keeps_the_value"])
    assert result["passes"]["fuse_incs"]["direct"] == ["test_direct.py::test_direct"]


def test_a_pass_that_the_pipeline_forgot_is_never_called_when_unwired(project):
    project.copy("tiny").edit("compiler.py", "in PASSES:", "in PASSES[:1]:")
    project.write(
        "test_direct.py", "from compiler import *\ndef test_it():\n    assert fuse_incs(['inc'] * 2) == ['add2']"
    )
    found = verdicts(project.run("--mutants", "unwired"))
    assert (found["fuse_incs"], found["fuse_incs@unwired"]) == ("caught", "never-called")


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        ("optimize", [(26, "missed", []), (26, "caught", ["test_list"])]),
        ("optimize_each", [(26, "missed", []), (26, "caught", ["test_each"])]),
        ("in_a_row", [(47, "missed", []), (43, "caught", ["test_row"]), (51, "never-called", [])]),
    ],
)
def test_a_slot_is_one_place_in_a_list_a_row_or_a_helper(project, pipeline, expected):
    project.copy("tiny", "finer").edit("passcov.toml", "compiler:optimize", f"compiler:{pipeline}")
    slots = mutants(project.run("drop_nops", "--mutants", "slot"), "drop_nops")
    assert [slot["name"] for slot in slots] == [f"drop_nops@slot:{n + 1}" for n in range(len(expected))]
    assert [(int(s["where"].split(":")[1]), s["verdict"], short(s["caught_by"])) for s in slots] == expected


def test_guards_and_boundaries_are_judged_one_by_one(project):
    result = project.copy("tiny", "finer").run("fuse_incs", "--mutants", "guard,boundary")
    found = mutants(result, "fuse_incs")
    assert [(m["where"], m["diff"][1], m["verdict"], short(m["caught_by"])) for m in found] == [
        ("compiler.py:13", "+ if 'volatile' in program:", "caught", ["test_barrier"]),
        ("compiler.py:13", "+ if 'barrier' in program:", "never-fired", []),
        ("compiler.py:17", "+ if False:", "never-fired", []),
        ("compiler.py:23", "+ len(program) > LIMIT + 1", "never-fired", []),
        ("compiler.py:23", "+ len(program) > LIMIT - 1", "caught", ["test_longest"]),
    ]
    assert re.fullmatch(r"fuse_incs@guard:fuse_incs:\w{8}", found[0]["name"])
    assert re.fullmatch(r"fuse_incs@boundary:_is_long:\w{8}:down", found[4]["name"])
    assert list(result["left_out"].values()) == ["skipped: an empty program has nothing to fuse"]


def test_a_conditions_name_survives_moving_and_reformatting(project):
    def names():
        return [line.split()[0] for line in project.passcov("list", "--mutants", "guard,boundary").out.splitlines()]

    before = project.copy("tiny", "finer") and names()
    project.edit("compiler.py", "len(program) > LIMIT", "(\n        len( program )>LIMIT\n    )")
    assert names() == before


def test_which_and_the_gate_take_finer_mutants(project):
    project.copy("tiny", "finer")
    assert project.passcov("which", "drop_nops@slot:2").out == "test_compiler.py::test_list\n"
    project.edit("passcov.toml", '["off"]', '["slot", "guard", "boundary"]')
    assert "return len(program) > LIMIT\n    becomes: len(program) > LIMIT + 1" in project.passcov("gate", code=1).out
    project.passcov("gate", "--update", "--accept", "later")
    assert '"drop_nops@slot:2" = { test = "test_compiler.py::test_list"' in project.read("passcov.lock")
    project.passcov("gate")
