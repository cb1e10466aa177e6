"""The small set of tests, the cautions on a caught pass, and the advice on a gap."""

import random

import pytest
from test_report_samples import entry, mutant, result, save

from passcov.model.result import Result
from passcov.report.insights import cautions, groups_of, on_a_single_test, small_suite
from passcov.report.messages import advice
from passcov.runners import file_of


@pytest.fixture
def load(tmp_path):
    return lambda passes, **more: Result.load(save(result(passes, **more), tmp_path / "result.json"))


@pytest.mark.parametrize("seed", range(10))
def test_the_small_set_catches_everything_and_has_no_test_to_spare(load, seed):
    chance, tests = random.Random(seed), [f"t{number}" for number in range(30)]
    catchers = {f"p{number}": chance.sample(tests, chance.randint(1, 6)) for number in range(40)}
    chosen = set(small_suite(load({name: entry(caught_by=some) for name, some in catchers.items()})))
    kept = [chosen.intersection(some) for some in catchers.values()]
    assert all(kept)
    assert all({test} in kept for test in chosen)


def test_the_small_set_covers_the_other_mutants_too(load):
    passes = {"a": entry(caught_by=["one"], mutants=[mutant("a@unwired", "caught", ["two"])])}
    assert small_suite(load(passes)) == {"one": ["a"], "two": ["a@unwired"]}


def test_among_equals_it_takes_an_assertion_and_then_the_quickest(load):
    found = entry(caught_by=["hangs", "slow", "swift"])
    found["how"]["hangs"] = "timeout"
    assert list(small_suite(load({"a": found}, tests={"hangs": 0, "slow": 2, "swift": 1}))) == ["swift"]


def test_a_test_that_a_catcher_needs_comes_before_it(load):
    passes = {"a": entry(caught_by=["reads"], proof=["writes", "reads"])}
    assert list(small_suite(load(passes)).items()) == [("writes", []), ("reads", ["a"])]


def test_a_search_that_stopped_early_names_no_single_test(load):
    passes = {"a": entry(caught_by=["one"]), "b": entry(caught_by=["one", "two"])}
    assert [found.name for found in on_a_single_test(load(passes))] == ["a"]
    assert on_a_single_test(load(passes, cut_short=True)) == []


def test_one_assertion_through_the_pipeline_leaves_nothing_to_caution(load):
    found = entry(caught_by=["direct", "wired"], direct=["direct"])
    found["how"]["direct"] = "crash"
    loaded = load({"a": found})
    assert list(cautions(loaded.passes["a"], loaded)) == []


@pytest.mark.parametrize(
    ("test", "group"),
    [
        ("tests/test_a.py::test_b[x :: y/z]", "tests/test_a.py"),
        ("tests/test_a.py", "tests/test_a.py"),
        ("xDSL :: transforms/cse.mlir", "xDSL :: transforms"),
        ("xDSL :: cse.mlir", "xDSL"),
    ],
)
def test_tests_are_grouped_by_file_and_lit_tests_by_folder(test, group):
    assert file_of(test) == group


@pytest.mark.parametrize(
    ("useless", "expected"),
    [
        ({}, "it fires in 2 tests, and all pass without it. Assert on what it does, as in swift."),
        ({"red": ["swift"]}, "it fires in 1 test, and all pass without it. Assert on what it does, as in slow."),
        (
            {"red": ["swift"], "flaky": ["slow"]},
            "the only tests that could notice it are red or flaky. Repair them, as in swift.",
        ),
    ],
)
def test_advice_counts_no_red_or_flaky_test_as_passing(load, useless, expected):
    gap = entry("missed", called_in=["slow", "swift"], fired_in=["slow", "swift"])
    found = load({"a": gap}, tests={"slow": 2, "swift": 1}, **useless)
    assert advice(found.passes["a"], found) == expected


@pytest.mark.parametrize(("files", "groups"), [(2, ["opt/0.py", "opt/1.py", "RULES"]), (70, ["opt/", "RULES"])])
def test_many_passes_are_grouped_by_their_files_unless_those_are_many_too(load, files, groups):
    passes = {f"p{number}": entry(where=f"opt/{number % files}.py:3") for number in range(70)}
    passes["rule"] = entry(table="RULES")
    assert list(groups_of(load(passes).passes.values())) == groups
