"""Resuming a run, progress in a log, and what is shown of a run that is stopped."""

import re
import signal
import subprocess
import sys

import psutil
import pytest
from harness import PASSCOV, TINY_CATCHERS, catchers, wait_for

from passcov.model.enums import Kind, Verdict
from passcov.model.result import PassResult, Result
from passcov.report.progress import Lines, lines_every
from passcov.report.terminal import print_result


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def write_waiting_test(project, mark):
    """Makes the tiny project, with a test that makes the file `mark` and waits in its first trial of `fuse_incs`."""
    project.copy("tiny").write("words.txt", "inc inc").write(
        "test_waits.py",
        f"""
        import pathlib, time, compiler

        def test_it(tmp_path):
            (tmp_path / "own").write_text(pathlib.Path("words.txt").read_text())
            mark = pathlib.Path({str(mark)!r})
            if "add2" not in compiler.optimize((tmp_path / "own").read_text().split()) and not mark.exists():
                mark.touch()
                time.sleep(200)
        """,
    )


@pytest.fixture
def killed(project, tmp_path):
    """A run was killed in a trial of `fuse_incs`."""
    write_waiting_test(project, tmp_path / "waits")
    with subprocess.Popen([*PASSCOV, "run"], cwd=project.root, env=project.env) as process:
        wait_for((tmp_path / "waits").exists)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    # Until they are gone, a change to a file may be a test's, and is put back.
    wait_for(lambda: not any(map(is_alive, family)))
    return project


def test_a_killed_run_goes_on_without_its_baseline(killed):
    (file,) = (killed.root / ".passcov").glob("unfinished-*")
    file.write_bytes(file.read_bytes() + b"\x80\x04half an entry")
    result = killed.write("run.log", "").run("--resume")
    assert (catchers(result), result["complete"]) == (TINY_CATCHERS, True)
    assert "baseline" not in killed.read(".passcov/journal/trials.log")
    assert not file.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda project: project.edit("compiler.py", 'word != "nop"', '"nop" != word'), "a source file"),
        (lambda project: project.write("words.txt", "inc inc inc"), "words.txt"),
        (lambda project: project.write("build/compiler.so", ""), "has changed"),
        (lambda project: project.env.update(OPT_LEVEL="0"), "the variable OPT_LEVEL"),
    ],
)
def test_after_a_change_it_starts_from_the_beginning_and_says_why(killed, change, cause):
    change(killed)
    said = killed.passcov("run", "--resume").err
    assert "starting from the beginning" in said
    assert cause in said
    assert "baseline" in killed.read(".passcov/journal/trials.log")


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it


@pytest.mark.slow
def test_ctrl_c_among_the_explanations_does_not_cost_the_run(project, tmp_path):
    project.copy("tiny").write(
        "conftest.py",
        f"""
        import pathlib, time

        # The run collects once, and the search for a patch collects again.
        collected, waits = pathlib.Path({str(tmp_path / "collected")!r}), pathlib.Path({str(tmp_path / "waits")!r})
        if collected.exists() and not waits.exists():
            waits.mkdir()
            time.sleep(200)
        collected.mkdir(exist_ok=True)
        """,
    )
    command = [*PASSCOV, "run", "--explain"]
    with subprocess.Popen(command, cwd=project.root, env=project.env, preexec_fn=hear_ctrl_c) as process:
        wait_for((tmp_path / "waits").exists)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    result = project.run("--explain", "--resume")
    assert catchers(result) == TINY_CATCHERS
    assert "assert" in result["passes"]["fuse_incs"]["patch"]
    assert "baseline" not in project.read(".passcov/journal/trials.log")
    assert not any((project.root / ".passcov").glob("unfinished-*"))


def test_a_line_of_progress_estimates_by_the_steps_and_then_by_the_trials_that_wait():
    now = [0]
    lines = Lines(lambda: now[0])
    lines.stage("Running the baseline", 10)
    lines.advance()
    now[0] = 30
    assert lines.status() == "after 30 s: running the baseline, 1 of 10, about 4.5 min left in this step"
    lines.stage("Confirming")
    lines.expect(3)
    lines.spend(2)
    now[0] = 60
    assert lines.status() == "after 60 s: confirming, about 15 s left in this step"


def test_a_line_of_progress_has_no_estimate_from_a_sliver_of_the_work_or_after_the_last_step():
    now = [0]
    lines = Lines(lambda: now[0])
    lines.stage("Confirming")
    lines.expect(6)
    lines.spend(0.03)
    now[0] = 30
    assert lines.status() == "after 30 s: confirming"
    lines.stage("Running the baseline", 1)
    lines.advance()
    lines.expect(3)
    lines.spend(1)
    now[0] = 60
    assert lines.status() == "after 60 s: running the baseline, 1 of 1"


def test_the_lines_go_to_standard_error(capsys):
    with lines_every(0.01):
        assert wait_for(lambda: capsys.readouterr().err).startswith("passcov")


def test_a_budget_that_ends_in_the_baseline_leaves_one_line(capsys):
    unfinished = {"kind": Kind.OFF, "where": "a.py:1", "verdict": Verdict.UNKNOWN, "reason_code": "out-of-time"}
    print_result(Result(passes={f"p{n}": PassResult(name=f"p{n}", **unfinished) for n in range(700)}))
    lines = list(filter(None, capsys.readouterr().out.splitlines()))
    assert len(lines) == 2
    assert lines[0].endswith("p7 and 692 more are unknown: the budget ran out.")


def stopped_result(**counts):
    """A result with a whole baseline, and no verdict. Each pass has the numbers of tests that call it and fire it."""
    tests = [f"test_a.py::test_{number}" for number in range(3)]
    unfinished = {"kind": Kind.OFF, "where": "a.py:1", "verdict": Verdict.UNKNOWN, "reason_code": "out-of-time"}
    passes = {
        name: PassResult(name=name, called_in=tuple(tests[:called]), fired_in=tuple(tests[:fired]), **unfinished)
        for name, (called, fired) in counts.items()
    }
    return Result(passes=passes, tests=dict.fromkeys(tests, 0.1))


def test_a_stopped_run_has_a_row_for_each_pass_and_claims_no_catcher(capsys):
    print_result(stopped_result(fold=(3, 2), unroll=(0, 0)), unconfirmed={"fold"})
    printed = capsys.readouterr().out
    assert re.search(r"^fold +unknown +3 +2 +\?$", printed, re.MULTILINE)
    assert re.search(r"^unroll +unknown +0 +0 +\?$", printed, re.MULTILINE)
    assert (
        "fold, unroll are unknown: the budget ran out.\n  With a failing test that is not confirmed yet: fold\n"
        in printed
    )


def test_passes_too_many_for_a_row_each_are_named_by_what_the_baseline_saw(capsys):
    uncalled = {f"p{number}": (0, 0) for number in range(100)}
    print_result(stopped_result(fold=(3, 2), sink=(1, 1), hoist=(2, 0), **uncalled), {"sink"}, is_interrupted=True)
    lines = capsys.readouterr().out.splitlines()
    assert lines[-7].endswith("and 95 more are unknown: the run was stopped.")
    assert lines[-6:-2] == [
        "  With a failing test that is not confirmed yet: sink",
        "  Fired in some test: fold",
        "  Called, and fired in no test: hoist",
        "  Called in no test: p0, p1, p2, p3, p4, p5, p6, p7 and 92 more",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_shows_every_row_stores_nothing_and_can_be_resumed(project, tmp_path, number, code):
    write_waiting_test(project, tmp_path / "waits")
    command = [*PASSCOV, "run", "--json", "result.json"]
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        wait_for((tmp_path / "waits").exists)
        process.send_signal(number)
        printed = process.stdout.read()
    assert process.returncode == code
    assert re.search(r"^fuse_incs +unknown +100% +3 +2 +\?", printed, re.MULTILINE)
    assert re.search(r"^drop_nops +\w+ +100% +3 +1 ", printed, re.MULTILINE)
    assert "unknown: the run was stopped." in printed
    assert printed.endswith("--resume.\n")
    assert not (project.root / "result.json").exists()
    assert not (project.root / ".passcov/last.json").exists()

    assert catchers(project.run("--resume")) == TINY_CATCHERS
    assert "baseline" not in project.read(".passcov/journal/trials.log")


STOPPED_TWICE = """
import signal, sys
from passcov.support.interruptions import OrderlyStop, interrupted_once

first, second = map(signal.Signals.__getitem__, sys.argv[1:])
with interrupted_once(), OrderlyStop() as stop:
    try:
        signal.raise_signal(first)
    except KeyboardInterrupt:
        signal.raise_signal(second)
        print("cleaned up", flush=True)
        stop.end_cleaning_up()
        signal.raise_signal(second)
        print("shown", flush=True)
"""


@pytest.mark.parametrize("first", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("second", ["SIGINT", "SIGTERM"])
def test_a_second_signal_spares_the_cleaning_up_and_nothing_else(first, second):
    command = [sys.executable, "-c", STOPPED_TWICE, first, second]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=hear_ctrl_c)
    assert done.stdout == "cleaned up\n"
    assert done.returncode == (-signal.SIGTERM if "SIGTERM" in (first, second) else -signal.SIGINT)
