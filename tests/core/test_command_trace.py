"""How one run of a command is divided among its tests, and how some of them are selected."""

from dataclasses import replace
from pathlib import Path

import pytest
from simulation import TracedTable

from passcov.model.config import Config
from passcov.model.enums import How
from passcov.model.outcome import Event, Status
from passcov.runners.command.by_test import by_test
from passcov.runners.command.command_run import CommandRun
from passcov.runners.command.junit import JUnitCase
from passcov.runners.command.selection import fitting_one_line, selection
from passcov.runners.command.settle import settled_by_whole

CATALOG = TracedTable(("p", "q"), {}).catalog
CASES = [JUnitCase("t", name, Status.PASSED) for name in "abc"]


def divided(*files, cases=CASES, seconds=1.0):
    return by_test([file.split(";") for file in files], cases, seconds)


def callers(trace, name):
    """The names of the tests that call the pass, each with a `?` if the call may be another's."""
    events = {test[3:]: seen[name] for test, seen in trace.events(CATALOG).items() if name in seen}
    return " ".join(test + "?" * bool(bits & Event.POOLED) for test, bits in sorted(events.items()))


@pytest.mark.parametrize(
    ("files", "of_p", "of_q"),
    [
        pytest.param(["test t::a;test t::b;called p;test t::c;called p;called q"], "b c", "c", id="in turn"),
        pytest.param(["test t.a;called p;test;test b;called q;test"], "a", "b", id="other spellings"),
        pytest.param(["called p;test a;called p;test;called q"], "a b? c?", "a? b? c?", id="outside tests"),
        pytest.param(["", "test a;called p", "called q;test b;test c"], "a", "b? c?", id="files of their own"),
        pytest.param(["test a;test b;called p;test;test;test c;called q;test"], "a? b?", "c", id="overlapping"),
        pytest.param(["test a;called q;test stranger;called p"], "b? c?", "a", id="an unknown name"),
    ],
)
def test_a_line_belongs_to_the_tests_that_may_have_written_it(files, of_p, of_q):
    trace = divided(*files)
    assert (callers(trace, "p"), callers(trace, "q")) == (of_p, of_q)


def test_tests_whose_times_show_that_they_overlapped_share_their_files_lines():
    slow = [replace(case, seconds=0.9) for case in CASES]
    assert callers(divided("test a;test b;called p", cases=slow), "p") == "a? b?"
    assert callers(divided("", "test a", "test b;called p", cases=slow), "p") == "b"


def test_a_name_that_the_output_gives_counts_in_place_of_the_reports():
    cases = [replace(CASES[0], printed_names=("b",)), replace(CASES[1], printed_names=("a",))]
    assert callers(divided("test a;called p", cases=cases), "p") == "b"


@pytest.mark.parametrize(("trace", "names_tests"), [("called p", False), ("test x;called p", False), ("test a", True)])
def test_a_trace_tells_tests_apart_only_if_it_names_one_of_the_report(trace, names_tests):
    assert divided(trace).names_tests is names_tests


@pytest.mark.parametrize(
    ("trace", "blamed"),
    [
        pytest.param("test a;skipped p;test;test b;skipped p", "b", id="in a test"),
        pytest.param("test a;skipped p;test;test b;test;test c", "a", id="later"),
        pytest.param("skipped p", "abc", id="no test lines"),
    ],
)
def test_a_crash_is_blamed_on_a_test_that_went_without_the_pass(trace, blamed):
    first_run = CommandRun({case.test: case for case in CASES})
    settled = settled_by_whole(CommandRun(code=-11, fault="no report"), first_run, divided(trace).likely_culprits())
    assert {case.name: case.how for case in settled.values() if case.failed} == dict.fromkeys(blamed, How.CRASH)
    assert Status.PASSED not in {case.status for case in settled.values()}


ODD = [JUnitCase("Fold", "x + (0)", Status.PASSED), JUnitCase("Fold", "{name} {tests}", Status.PASSED)]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"select": ("-k", "{name}")}, ["-k", "x + (0)", "-k", "{name} {tests}"]),
        ({"select": ("^{name:regex}$",)}, [r"^x \+ \(0\)$", r"^\{name\} \{tests\}$"]),
        (
            {"select": ("--filter={tests}",), "select_each": "{classname}.{name}", "select_join": ":"},
            ["--filter=Fold.x + (0):Fold.{name} {tests}"],
        ),
        (
            {"select": ("-R", "^({tests})$"), "select_each": "{name:regex}", "select_join": "|"},
            ["-R", r"^(x \+ \(0\)|\{name\} \{tests\})$"],
        ),
    ],
)
def test_select_repeats_its_words_or_joins_the_names(keys, words):
    config = Config(Path(), (), **keys)
    assert selection(config, ODD) == words
    assert selection(config, []) == []


def test_a_joined_word_stays_short_enough_for_a_regular_expression():
    config = Config(Path(), (), select=("{tests}",), select_join="|")
    cases = [JUnitCase("t", f"{number:0100}", Status.PASSED) for number in range(1000)]
    [word] = selection(config, list(fitting_one_line(config, cases)))
    assert 15_000 < len(word) <= 16_000
