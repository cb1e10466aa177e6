"""`passcov report`: the terminal, JUnit XML, Markdown and GitHub Actions."""

import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from test_report_samples import HOSTILE, Reporter, entry, every_verdict, hostile, minimal, mutant, result, save

from passcov.support.text import printable

TEST = ["test_a.py::test_one"]


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    return Reporter(tmp_path, monkeypatch, capsys)


@pytest.fixture
def summary(report, tmp_path, monkeypatch):
    """Under GitHub Actions, the step summary's file."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def rendered(markdown):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    return ElementTree.fromstring(f"<body>{html.replace('<br>', '<br/>')}</body>")


def rows(table):
    return [["".join(cell.itertext()) for cell in row] for row in table.iterfind("tbody/tr")]


def changes(report, before, after):
    page = rendered(report.write("--markdown", after, "--base", save(before, "base.json")))
    heading, block = page[2:4]
    assert heading.text == "Against the base"
    assert [cell.text for cell in block.iter("th")] in ([], ["Mutant", "Change", "Before", "Now"])
    return rows(block)


def test_with_no_option_it_prints_the_table(report):
    out = report(save(every_verdict())).out
    assert re.search(r"^fuse +missed", out, re.MULTILINE)
    assert "6 passes against 4 tests" in out


def test_without_a_last_run_it_says_what_to_do(report):
    assert "run `passcov run` first" in report("--html", "report.html", code=2).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.json"], "cannot read absent.json"),
        (["result.json", "--base", "other.json"], "other.json is not a passcov result"),
        (["result.json", "--html", "."], "it is a folder"),
        (["result.json", "--junit", "result.json"], "result.json is not passcov's JUnit XML"),
        (["result.json", "--junit", "out", "--markdown", "./out"], "out is named twice"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(report, arguments, cause):
    save(minimal())
    save({"tests": []}, "other.json")
    files = {file: file.read_bytes() for file in Path().iterdir()}
    assert cause in report(*arguments, code=2).err
    assert {file: file.read_bytes() for file in Path().iterdir()} == files


def test_junit_has_a_case_for_each_mutant_which_fails_unless_it_is_caught(report):
    suite = ElementTree.fromstring(report.write("--junit", every_verdict())).find("testsuite")
    assert {case.get("name"): case[0].tag for case in suite} == {
        "fold": "system-out",
        "fold@guard:fold:01": "failure",
        "fold@guard:fold:02": "system-out",
        "lower": "system-out",
        "fuse": "failure",
        "split": "failure",
        "inline": "failure",
        "native": "error",
    }
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["8", "4", "1", "0"]
    fuse = suite.find("testcase[@name='fuse']")
    assert (fuse.get("file"), fuse.get("line"), fuse[0].get("type")) == ("passes/fuse.py", "12", "missed")
    assert "python -m pytest --passcov-off fold test_a.py::test_folds" in suite[0][0].text


def test_markdown_lists_passes_before_their_other_mutants(report):
    page = rendered(report.write("--markdown", every_verdict()))
    table = rows(page.find("table"))
    assert [row[0] for row in table] == ["fuse", "split", "inline", "native", "fold@guard:fold:01"]
    assert table[0][1:3] == ["missed", "passes/fuse.py:12"]
    assert table[0][3].endswith("Assert on what it does, as in test_b.py::test_other.")
    assert "".join(page.find("details/ul/li").itertext()) == "fold: test_a.py::test_folds"


def test_markdown_fits_in_a_comment_and_says_what_it_leaves_out(report):
    passes = {f"pass_{number}": entry("never-called") for number in range(3000)}
    text = report.write("--markdown", result(passes), "--base", save(result({}), "base.json"))
    shown = len(rows(rendered(text).findall("table")[1]))
    assert len(text) < 65_536
    assert f"And {3000 - shown:,} more lines" in text


def test_changes_against_the_base_come_worst_first(report):
    caught, missed = entry(caught_by=TEST), entry("missed")
    before = {"gone": caught, "fixed": missed, "same": caught, "lost": caught, "weak": caught, "vague": missed}
    after = {"fixed": caught, "same": caught, "lost": missed, "added": missed, "vague": entry("unknown", reason="?")}
    after["weak"] = entry(caught_by=TEST, how="crash")
    assert changes(report, result(before), result(after)) == [
        ["lost", "worse", "caught", "missed"],
        ["weak", "worse", "caught", "caught, by no assertion"],
        ["added", "new", "", "missed"],
        ["vague", "changed", "missed", "unknown"],
        ["fixed", "better", "missed", "caught"],
        ["gone", "gone", "caught", ""],
    ]


def test_a_pass_that_lost_all_its_catchers_leads_those_with_a_worse_verdict(report):
    def guarded(verdict, caught_by=()):
        return entry(caught_by=TEST, mutants=[mutant("kept@guard:kept:01", verdict, caught_by)])

    before = {"idle": entry("missed"), "kept": guarded("caught", TEST), "lost": entry(caught_by=TEST)}
    after = {"idle": entry("never-called"), "kept": guarded("never-fired"), "lost": entry("missed")}
    assert [row[0] for row in changes(report, result(before), result(after))] == ["lost", "idle", "kept@guard:kept:01"]


def test_what_a_run_left_out_is_no_change(report):
    whole = result({"a": entry("missed", mutants=[mutant("a@unwired")]), "b": entry("missed")})
    shard = result({"a": whole["passes"]["a"]}, complete=False, order=["a", "b"])
    fewer_kinds = result({"a": entry("missed"), "b": entry("missed")})
    assert changes(report, whole, shard) == changes(report, shard, whole) == changes(report, whole, fewer_kinds) == []


def test_a_search_that_stopped_early_has_not_lost_the_assertion(report):
    first_only = result({"a": entry(caught_by=TEST, how="exception")}, cut_short=True)
    assert changes(report, result({"a": entry(caught_by=TEST)}), first_only) == []


def test_the_terminal_shows_the_changes_too(report):
    base = save(result({"fold": entry("missed")}), "base.json")
    assert "  fold (better): missed -> caught\n" in report(save(minimal()), "--base", base).out


def test_on_github_it_annotates_and_adds_to_the_summary(report, summary):
    summary.write_text("Earlier.\n")
    lines = report(save(every_verdict()), "--markdown", "comment.md").out.splitlines()
    assert len(lines) == 5
    assert lines[0].startswith("::warning file=passes/fuse.py,line=12,title=fuse%3A missed::fuse is missed: it fires")
    assert summary.read_text() == "Earlier.\n\n" + Path("comment.md").read_text()


def test_annotations_name_files_from_the_top_of_the_repository(report, summary, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    assert f"file={tmp_path.name}/passes/fuse.py," in report(save(every_verdict())).out


def test_a_summary_that_cannot_be_written_is_named(report, summary):
    summary.mkdir()
    assert "cannot write the step summary" in report(save(minimal()), code=2).err


def test_elsewhere_there_are_no_annotations(report):
    assert report(save(every_verdict()), "--junit", "out.xml").out == ""


def test_hostile_names_stay_text_on_the_terminal(report):
    out = report(save(hostile()), "--base", save(minimal(), "base.json")).out
    assert out.replace("\n", "").isprintable()
    assert all(f"\n{printable(text)} missed " in out for text in HOSTILE)


def test_hostile_names_stay_text_in_junit(report):
    names = [case.get("name") for case in ElementTree.fromstring(report.write("--junit", hostile())).iter("testcase")]
    expected = [printable(text) + ending for text in HOSTILE for ending in ("", "@guard:f:0", " missed")]
    assert names == [*expected, "unsure"]


def test_markdown_has_each_gaps_explanation_and_patch_as_blocks_and_still_fits(report):
    patch = "--- a/t.py\n+++ b/t.py\n@@ -1 +1,2 @@\n ```\n+\tassert ok\n"
    passes = {"fuse": entry("missed", explanation="It is\nunnoticed.", patch=patch)}
    blocks = rendered(report.write("--markdown", result(passes, patch=patch))).findall(".//pre/code")
    assert [block.text for block in blocks] == ["It is\nunnoticed.\n", patch]
    many = {f"rule_{number}": entry("missed", patch=patch * 30) for number in range(500)}
    text = report.write("--markdown", result(many))
    assert len(text) < 65_536
    assert re.search(r"And \d+ more, too long for here.\n$", text)


def test_hostile_names_stay_text_in_markdown(report):
    page = rendered(report.write("--markdown", hostile(), "--base", save(minimal(), "base.json")))
    own_tags = "body h2 h3 p strong table thead tbody tr th td pre code br ul li details summary"
    assert {node.tag for node in page.iter()} <= set(own_tags.split())
    problems = {name: (where, why) for name, _, where, why in rows(page.findall("table")[1])}
    for text in map(printable, HOSTILE):
        where, why = problems[f"{text} missed"]
        assert where == f"{text}:2"
        assert why.endswith(f"as in {text}::test[{text}].")
    outside_code = "".join((node.text or "") * (node.tag != "code") + (node.tail or "") for node in page.iter())
    assert not re.search(r"[@#$\[<]|:smile:", outside_code)


def test_hostile_names_cannot_command_the_github_runner(report, summary):
    lines = report(save(hostile())).out.splitlines()
    commands = [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    parts = [re.fullmatch(r"::warning file=([^:,]+),line=\d,title=[^:,]+::(.*)", line) for line in commands]
    assert len(parts) == 2 * len(HOSTILE) + 1
    assert all(parts)
    for text, part in zip(map(printable, HOSTILE), parts, strict=False):
        assert unquote(part[1]) == text
        assert unquote(part[2]).startswith(f"{text} missed is missed")
