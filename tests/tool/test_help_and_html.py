"""The commands make one command line: its help, and the options that mean the same everywhere."""

import json
import pkgutil
import re
from pathlib import Path

import pytest
from test_report_samples import minimal, save

from passcov import commands
from passcov.cli import COMMANDS, main
from passcov.formats.file_kinds import PAGE
from passcov.sweep.listing import VectorTest
from passcov.sweep.results import Sweep, VectorResult, VectorStatus
from passcov.sweep.webpage import sweep_page


@pytest.fixture
def help_of(capsys, monkeypatch):
    """Gives what `--help` prints after some words, on a terminal of 80 columns."""
    monkeypatch.setenv("COLUMNS", "80")

    def read(*words):
        with pytest.raises(SystemExit):
            main([*words, "--help"])
        return capsys.readouterr().out

    return read


def test_the_overview_has_every_command_once_and_the_everyday_ones_first(help_of):
    groups = help_of().partition("\noptions:")[0].split("\n\n")[2:]
    names = [re.findall(r"(?m)^  (\w+)", group) for group in groups]
    assert names[0] == ["init", "run", "explain", "gate"]
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)} - {"options", "output_files"}
    assert sorted(name for group in names for name in group) == sorted(modules)


@pytest.mark.parametrize("words", [[], *([command] for command in COMMANDS)], ids=" ".join)
def test_help_fits_the_terminal(help_of, words):
    text = help_of(*words).partition("examples:")[0]
    assert [line for line in text.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_writes_json_also_writes_a_page(help_of, command):
    text = help_of(command)
    assert "[--json" not in text or "[--html FILE]" in text


@pytest.mark.parametrize("command", COMMANDS)
def test_help_says_first_what_since_base_and_baseline_take(help_of, command):
    takes = {"--since": "a git branch or commit", "--base": "an earlier result", "--baseline": "files that `passcov"}
    for option, words in re.findall(r"(?m)^  (--since|--base|--baseline) [A-Z_ .\[\]]+\s+(.*)", help_of(command)):
        assert words.startswith(takes[option])


def test_merge_writes_the_page_that_report_makes_of_its_json(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["merge", save(minimal()), "--json", "all.json", "--html", "merged.html"]) == 0
    assert main(["report", "all.json", "--html", "reported.html"]) == 0
    assert Path("merged.html").read_bytes() == Path("reported.html").read_bytes()


def test_the_json_and_the_page_cannot_be_one_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["merge", save(minimal()), "--json", "out", "--html", "out"]) == 2
    assert "named twice, as --json and as --html" in capsys.readouterr().err


def test_a_sweeps_page_has_the_failures_first_and_keeps_text_as_text():
    passing = VectorResult(VectorTest("test_it[1]", {"size": "small"}, {}), VectorStatus.PASS, fired=("pad",))
    failing = VectorResult(VectorTest("test_it[2]", {"size": "<big>"}, {}), VectorStatus.FAIL, "<script>\a")
    page = sweep_page([Sweep("test_it", (passing, failing))])
    assert PAGE.begins(page.encode())
    assert "2 vectors: 1 pass, 1 fail. Pass rate 50%." in page
    cells = re.findall(r"<td.*?>(.*?)</td>", page)
    assert cells == ["fail", "&lt;big&gt;", "", r"&lt;script&gt;\x07", "pass", "small", "pad", ""]
    assert "<script>" not in page


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "gate", "gate --base ../base.json", "review --since HEAD"])
def test_a_command_writes_the_page_that_report_makes_of_its_json(project, command):
    project.copy("tiny").write("../base.json", json.dumps(minimal())).commit()
    project.write("test_more.py", "from compiler import *\n\ndef test_it():\n    assert optimize(['nop']) == []\n")
    words = command.split()
    code = 1 if words[0] == "gate" else 0  # no test catches `fuse_incs`
    project.passcov(*words, "--json", "result.json", "--html", "page.html", code=code)
    base = words[1:] if "--base" in words else []
    project.passcov("report", "result.json", "--html", "reported.html", *base)
    assert "drop_nops" in project.read("page.html")
    assert project.read("page.html") == project.read("reported.html")


@pytest.mark.slow
def test_sweep_writes_a_page_with_every_vector(project):
    project.copy("sweep_tiles").passcov("sweep", "--html", "sweep.html", code=1)
    assert project.read("sweep.html").count("<tr title=") == 24
