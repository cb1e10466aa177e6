"""The stand-in for a native tool, on a small compiler in shell that has nothing in common with `opt`."""

import os
import runpy
import signal
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import verdicts

from passcov.presets.stand_in import StandIns
from passcov.support.errors import UsageError

PROJECT = Path(__file__).parent / "projects/stand_in"
WORDC = str(PROJECT / "bin/wordc")
TOOLS = runpy.run_path(str(PROJECT / "wordc_tools.py"))
BY_FLAG, BY_HOOK = TOOLS["BY_FLAG"], TOOLS["BY_HOOK"]

either_way = pytest.mark.parametrize("tool", [BY_FLAG, BY_HOOK], ids=["by flag", "by hook"])


@pytest.fixture(autouse=True)
def scripts_in_the_test_s_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def lit_config(path="", **substitutions):
    return SimpleNamespace(substitutions=list(substitutions.items()), environment={"PATH": path})


@pytest.fixture
def call(tmp_path):
    """Calls a tool's stand-in on the line `wooord`. What it gives also has the lines of the `trace`."""

    def call(tool, *arguments, off="", watch="", stderr=subprocess.PIPE):
        config = lit_config(wordc=WORDC)
        StandIns(tool).prepare(config, str(tmp_path))
        [(_, stand_in)] = config.substitutions
        trace = tmp_path / "trace"
        trace.write_text("")
        variables = {**os.environ, "PASSCOV_TRACE": str(trace), "PASSCOV_OFF": off, "PASSCOV_WATCH": watch}
        done = subprocess.run(
            [stand_in, *arguments], input="wooord\n", env=variables, text=True, stdout=subprocess.PIPE, stderr=stderr
        )
        done.trace = set(trace.read_text().splitlines())
        return done

    return call


@either_way
def test_a_pass_goes_off_and_the_trace_says_what_each_did(call, tool):
    done = call(tool, "upper", "squeeze", "trim", off="upper", watch="1")
    assert (done.stdout, done.stderr) == ("word\n", "")
    assert done.trace == {"hello", "skipped upper", "called squeeze", "fired squeeze", "called trim"}


@either_way
def test_the_test_gets_the_tool_s_own_output_and_errors_in_their_order(call, tool):
    apart = call(tool, "upper", "--warn")
    assert (apart.stdout, apart.stderr) == ("WOOORD\n", "warning: before\nwarning: after\n")
    joined = call(tool, "upper", "--warn", stderr=subprocess.STDOUT)
    assert joined.stdout == "warning: before\nWOOORD\nwarning: after\n"


@pytest.mark.parametrize(
    ("ending", "code"), [("--exit=3", 3), ("--exit=255", 255), ("--exit=147", 147), ("--signal=TERM", -signal.SIGTERM)]
)
def test_the_stand_in_ends_as_the_tool_does(call, ending, code):
    done = call(BY_FLAG, ending)
    assert (done.returncode, done.stderr) == (code, "")


def test_a_call_with_the_tool_s_own_switch_is_left_alone(call):
    done = call(BY_FLAG, "--skip=squeeze", "upper", "squeeze", off="upper")
    assert (done.stdout, done.trace) == ("WOOORD\n", {"hello"})


@pytest.mark.parametrize(
    ("off", "watch", "starts_hook"), [("", "", False), ("trim", "", False), ("", "1", True), ("trim@unwired", "", True)]
)
def test_python_starts_only_where_the_shell_cannot_do_the_work(call, tmp_path, off, watch, starts_hook):
    hook = tmp_path / "hook.py"
    hook.write_text("def before_run(call):\n    call.report('called', 'hook')")
    done = call(replace(BY_FLAG, hook=str(hook)), "upper", off=off, watch=watch)
    assert (done.stdout, "called hook" in done.trace) == ("WOOORD\n", starts_hook)


def test_a_substitution_gets_one_stand_in_and_then_path_stays(tmp_path):
    config = lit_config(os.path.dirname(WORDC), wordc=f"'{WORDC}' --warn", other=f"{WORDC}-format")
    stand_ins = StandIns(BY_FLAG)
    stand_ins.prepare(config, str(tmp_path))
    stand_ins.prepare(config, str(tmp_path))
    [script] = tmp_path.glob("*/wordc")
    assert vars(config) == vars(lit_config(os.path.dirname(WORDC), wordc=f"'{script}' --warn", other=f"{WORDC}-format"))
    assert stand_ins.facts() == [["upper", "squeeze", "trim", "reverse"]]


def test_a_suite_without_the_tool_is_a_usage_error(tmp_path):
    stand_ins = StandIns(BY_FLAG)
    stand_ins.prepare(lit_config(), str(tmp_path))
    with pytest.raises(UsageError, match="has no `wordc`"):
        stand_ins.facts()


@pytest.mark.slow
@pytest.mark.parametrize("way", ["by_flag", "by_hook"])
def test_under_lit_the_tool_s_passes_get_every_verdict(project, way):
    pytest.importorskip("lit")
    project.copy("stand_in").write(
        "passcov.toml",
        f"""
        runner = "lit"
        tests = ["tests"]

        [[passes]]
        names = "wordc_tools:names_{way}()"
        prepare = "wordc_tools:{way}.prepare"
        trace = true
        """,
    )
    result = project.run()
    expected = {"upper": "caught", "squeeze": "missed", "trim": "never-fired", "reverse": "never-called"}
    assert (verdicts(result), result["red"]) == (expected, [])
    assert result["passes"]["upper"]["caught_by"] == ["words :: upper.test"]
