"""Mutants inside a pass, on passes of every style. The projects' comments say which verdict each line must get."""

import json

import pytest
from harness import short, verdicts

pytestmark = pytest.mark.slow


def inside(result):
    return [mutant for found in result["passes"].values() for mutant in found["mutants"]]


def disagreements(project, result):
    """The lines whose comment does not have the verdict of their mutant, each with that verdict."""
    wrong = []
    for mutant in inside(result):
        file, number = mutant["where"].split(":")
        line = project.read(file).splitlines()[int(number) - 1]
        verdict = "not-compared" if mutant.get("why_not_compared") else mutant["verdict"]
        if verdict not in line.partition("#")[2].split():
            wrong.append((mutant["where"], verdict))
    return wrong


@pytest.mark.parametrize("flags", [[], ["--first"]])
def test_a_mutant_is_missed_just_where_a_pass_of_any_style_leaves_another_ir(project, flags):
    result = project.copy("inside_styles").run(*flags)
    assert len(inside(result)) == 36
    assert disagreements(project, result) == []
    differences = [mutant["difference"] for mutant in inside(result) if mutant["verdict"] == "missed"]
    assert all(found["before"] and found["after"] != found["after_with_mutant"] for found in differences)
    assert result["passes"]["in_place"]["mutants"][1]["difference"] == {
        "test": "test_compiler.py::test_in_place",
        "before": "['a', 'b', 'c']",
        "after": "['A', 'B', 'c']",
        "after_with_mutant": "['A', 'b', 'c']",
    }


def test_only_a_difference_that_can_be_repeated_counts_and_a_warning_names_the_rest(project):
    result = project.copy("inside_unsteady").run(code=3)
    assert len(inside(result)) == 25
    assert disagreements(project, result) == []
    assert [name for name, verdict in verdicts(result).items() if verdict == "unknown"] == ["with_bad_noop"]
    assert short(result["passes"]["fuzzed"]["mutants"][0]["fired_in"]) == ["test_fixed_input"]
    (warning,) = [text for text in result["warnings"] if "could not be compared" in text]
    assert "at_import" in warning


def test_shards_on_a_stored_baseline_give_the_same_verdicts(project):
    project.copy("inside_styles").passcov("baseline", "../all.baseline")
    for shard in "12":
        project.passcov("run", "--baseline", "../all.baseline", "--shard", f"{shard}/2", "--json", f"../{shard}.json")
    project.passcov("merge", "../1.json", "../2.json", "--json", "../merged.json")
    result = json.loads(project.read("../merged.json"))
    assert len(inside(result)) == 36
    assert disagreements(project, result) == []
