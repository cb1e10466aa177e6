"""The mutants inside a pass, in the terminal, Markdown, JUnit XML and GitHub's annotations."""

import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from harness import REPOSITORY
from test_report_formats import rendered, rows
from test_report_samples import Reporter, entry, mutant, partly_caught, result, save

from passcov.model.result import Result
from passcov.report.github import annotate
from passcov.report.messages import advice

TEST = "test_a.py::test_value"


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    return Reporter(tmp_path, monkeypatch, capsys)


@pytest.fixture
def annotations(report, monkeypatch):
    """Gives the level, the line and the message of each annotation for a result."""

    def of(data):
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        found = re.findall(r"^::(\w+) file=[^,]+,line=(\d+),title=.*?::(.*)", report(save(data)).out, re.MULTILINE)
        return [(level, int(line), unquote(message)) for level, line, message in found]

    return of


def many(passes, each):
    """Caught passes with so many mutants each, of every kind and verdict."""
    kinds = ["branch", "step", "guard", "boundary"]
    verdicts = ["missed", "never-fired", "never-called", "unknown", "missed"]
    change = {"test": TEST, "after": "a\n" * 50, "after_with_mutant": "b\n" * 50}
    found = {}
    for name in (f"p{number}" for number in range(passes)):
        mutants = []
        for number in range(each):
            verdict = verdicts[number % 5]
            more = {"missed": {"difference": change}, "unknown": {"reason": f"{name} broke"}}.get(verdict, {})
            where = f"{name}.py:{number + 1}"
            mutants.append(mutant(f"{name}@{kinds[number % 4]}:f:{number}", verdict, where=where, **more))
        found[name] = entry(caught_by=[TEST], mutants=mutants)
    return result(found)


def test_the_terminal_counts_each_kind_and_then_shows_the_missed_with_their_source_and_ir(report):
    out = report(save(partly_caught())).out
    assert re.search(r"^  fold +1 of 3 branches +0 of 1 step +1 of 2 boundaries$", out, re.MULTILINE)
    assert (
        "  compiler.py:6: fold@branch:fold:mul\n"
        '      elif node.op == "mul":  # by two\n'
        f"    The IR in {TEST}, as it is (-) and with the mutant (+):\n"
        "      -b = shl a, 1\n"
        "      +b = mul a, 2\n"
    ) in out
    assert "fold@boundary:fold:size:up  if node.size > 3:  becomes: node.size > 3 + 1\n" in out
    assert "if False" not in out
    assert out.index("is missed") < out.index("is never-fired") < out.index("is never-called")


def test_a_condition_of_several_lines_is_shown_whole(report):
    assert "fold@branch:fold:div  elif ( node.op == DIV and node.exact ):\n" in report(save(partly_caught())).out


def test_where_the_ir_could_not_be_compared_it_says_why(report):
    heading = "1 step is missed: all tests pass with it; the IR could not be compared (it has {no} text)."
    assert f"{heading} Assert on what it does.\n  compiler.py:13: fold@step:fold:tidy\n      tidy(node)\n" in (
        report(save(partly_caught())).out
    )


def test_a_difference_without_texts_still_names_its_test(report):
    gap = mutant("a@branch:f:0", diff=["- if x:", "+ if False:"], difference={"test": TEST})
    out = report(save(result({"a": entry(caught_by=[TEST], mutants=[gap])}))).out
    assert f"      if x:\n    The IR in {TEST} differs, and has no text that shows how.\n" in out


@pytest.mark.parametrize(
    ("verdict", "listed"),
    [
        ("missed", ["missed", "never-fired", "never-called"]),
        ("never-fired", ["missed"]),  # without a guard, an idle pass may fire
    ],
)
def test_gaps_inside_an_uncaught_pass_are_listed_unless_they_follow_from_its_verdict(report, verdict, listed):
    gaps = [mutant(f"a@guard:f:{word}", word) for word in ("never-called", "never-fired", "missed")]
    out = report(save(result({"a": entry(verdict, mutants=gaps)}))).out
    assert re.findall(r"a@guard:f:(\S+)", out) == listed
    assert f"0 of 3 guards  the pass is {verdict}\n" in out


def test_a_result_of_an_earlier_release_claims_no_difference_in_the_ir(report):
    file = REPOSITORY / "tests/tool/projects/released/36938f0/result.json"
    out = report(str(file)).out
    assert "2 guards are missed: all tests pass with it; this result did not compare the IR." in out
    report(str(file), "--html", "page.html", "--markdown", "comment.md", "--junit", "junit.xml")
    stored = Result.load(file)
    assert not any("IR differs" in advice(found, stored) for found in stored.all_mutants())


def test_two_thousand_gaps_take_a_few_screens_and_are_all_counted(report):
    lines = report(save(many(passes=20, each=100))).out.splitlines()
    headings = [re.match(r"([\d,]+) \w+ (?:is|are) [\w-]+[:,]", text) for text in lines]
    assert sum(int(heading[1]) for heading in headings if heading) == 2000
    assert len(lines) < 400
    assert "  5 in p0.py, at lines 2, 22, 42, 62, 82" in lines
    assert any("passcov report --html" in text for text in lines)


def test_a_long_change_of_the_ir_is_cut_on_both_sides(report):
    shown = ["-a", "-a", "...", "+b", "+b", "...", "and 96 more changed lines"]
    assert "".join(f"      {text}\n" for text in shown) in report(save(many(passes=1, each=1))).out


def test_markdown_has_the_counts_the_source_and_the_ir(report):
    page = rendered(report.write("--markdown", partly_caught()))
    to_fix, counts = map(rows, page.findall("table"))
    assert [row[1] for row in to_fix] == ["missed", "missed", "never-fired", "never-called"]
    assert to_fix[0][3].endswith('elif node.op == "mul":  # by two')
    assert counts == [["fold", "1 of 3 branches, 0 of 1 step, 1 of 2 boundaries"]]
    assert "\n-b = shl a, 1\n+b = mul a, 2\n" in page.find(".//code[@class='language-diff']").text


def test_markdown_of_two_thousand_gaps_fits_in_a_comment(report):
    text = report.write("--markdown", many(passes=20, each=100))
    assert len(text) < 65_536
    assert "```diff" in text


def test_junit_has_the_counts_the_source_and_the_ir(report):
    suite = ElementTree.fromstring(report.write("--junit", partly_caught()))
    texts = {case.get("name"): case[0].text for case in suite.iter("testcase")}
    assert "Caught inside it: 1 of 3 branches, 0 of 1 step, 1 of 2 boundaries." in texts["fold"]
    assert 'elif node.op == "mul":' in texts["fold@branch:fold:mul"]
    assert "\n-b = shl a, 1\n+b = mul a, 2\n" in texts["fold@branch:fold:mul"]


def test_each_gap_is_annotated_at_its_line_and_only_a_missed_one_takes_a_warning(annotations):
    found = annotations(partly_caught())
    assert [(level, line) for level, line, _ in found] == [
        ("warning", 6),
        ("warning", 13),
        ("notice", 4),
        ("notice", 8),
    ]
    assert "\n-b = shl a, 1\n+b = mul a, 2\n" in found[0][2]


def test_an_uncaught_pass_is_annotated_first_and_what_follows_from_it_last(annotations):
    data = partly_caught()
    unreached = mutant("dead@branch:f:0", "never-called", where="compiler.py:31")
    data["passes"] = {"dead": entry("never-called", where="compiler.py:30", mutants=[unreached]), **data["passes"]}
    assert [line for _, line, _ in annotations(data)] == [30, 6, 13, 4, 8, 31]


def test_the_gaps_of_one_line_share_an_annotation_that_github_does_not_cut(annotations):
    gaps = [mutant(f"a@guard:f:{number}") for number in range(100)]
    ((_, _, message),) = annotations(result({"a": entry(caught_by=[TEST], mutants=gaps)}))
    assert "a@guard:f:0 is missed" in message
    assert "a@guard:f:1 is missed" in message
    assert len(message) == 4096


def test_the_log_says_when_github_will_not_show_all_annotations(report, monkeypatch, capsys):
    loaded = Result.load(Path(save(many(passes=1, each=30))))
    names = [mutant.name for mutant in loaded.all_mutants()]
    annotate(loaded, names)
    assert capsys.readouterr().out == ""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    annotate(loaded, ())
    assert capsys.readouterr().out == ""
    annotate(loaded, names)
    assert "GitHub shows only the first 10 of these 12 warnings beside the code.\n" in capsys.readouterr().out
