"""`--verbose`, and the journal of the last run."""

import re

import pytest
from harness import PROJECTS

from passcov.cli import COMMANDS, main

RED = """
def test_red():
    print("a clue")
    raise ValueError("no device")
"""


def output_before(project, line):
    """The output of the first trial whose entry in the journal goes on with this line."""
    name = re.search(rf"output in (\S+)\n\S+ +{re.escape(line)}", project.read(".passcov/journal/trials.log"))[1]
    return project.read(f".passcov/journal/{name}")


def test_the_journal_says_why_a_test_is_red_and_holds_only_the_last_run(project):
    done = project.copy("tiny").write("test_red.py", RED).passcov("run", "--verbose")
    assert "search with drop_nops, in a fork" in done.err
    assert done.err.endswith("passcov: what each trial printed is in .passcov/journal/, beside trials.log\n")
    output = output_before(project, "test_red.py::test_red failed by exception: ValueError: no device")
    assert re.match(
        r'a clue\nFAILED test_red.py::test_red\n  File ".*test_red.py", line 3, in test_red\nValueError', output
    )
    project.write("test_red.py", "").passcov("run")
    assert not any("test_red" in file.read_text() for file in (project.root / ".passcov/journal").iterdir())


def test_what_a_test_printed_before_it_crashed_is_kept_but_not_all_of_a_flood(project):
    crash = "import os\ndef test_it():\n    print('first' + 'x' * 10**7 + 'last', flush=True)\n    os._exit(1)"
    project.copy("tiny").write("test_z.py", crash).passcov("run", "fuse_incs")
    output = output_before(project, "test_z.py::test_it failed by crash")
    assert (output[:5], output[-5:], len(output) < 10**6) == ("first", "last\n", True)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_verbose(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert "--verbose" in capsys.readouterr().out


def test_a_name_in_the_log_stays_text(tmp_path, capsys):
    target = tmp_path / "\x1b[2J##[error].xml"
    assert main(["report", str(PROJECTS / "released/result.json"), "--junit", str(target), "--verbose"]) == 0
    assert capsys.readouterr().err.endswith("/\\x1b[2J\\x23#[error].xml\n")
