"""The stand-in for a native tool, on a small compiler in shell that has nothing in common with `opt`."""

import os
import platform
import runpy
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import verdicts

from passcov.instrument.unseen_starts import StartedPrograms
from passcov.presets.stand_in import StandIns, Tool
from passcov.presets.stand_in.response_files import expanded
from passcov.processes.workspace import Workspace
from passcov.protocol import STAND_IN_PREFIX, TEST_FILES_ATTRIBUTE
from passcov.support.errors import UsageError

PROJECT = Path(__file__).parent / "projects/stand_in"
WORDC = str(PROJECT / "bin/wordc")
TOOLS = runpy.run_path(str(PROJECT / "wordc_tools.py"))
BY_FLAG, BY_HOOK = TOOLS["BY_FLAG"], TOOLS["BY_HOOK"]

either_way = pytest.mark.parametrize("tool", [BY_FLAG, BY_HOOK], ids=["by flag", "by hook"])


@pytest.fixture(autouse=True)
def scripts_in_the_test_s_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def lit_config(path="", **substitutions):
    return SimpleNamespace(substitutions=list(substitutions.items()), environment={"PATH": path})


@pytest.fixture
def call(tmp_path):
    """Calls a tool's stand-in on the line `wooord`. What it gives also has the lines of the `trace`."""

    def call(tool, *arguments, off="", watch="", stderr=subprocess.PIPE, program=WORDC):
        config = lit_config(wordc=program)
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


@pytest.mark.parametrize(("tool", "line"), [(BY_FLAG, "unseen"), (BY_HOOK, "unseen upper")])
def test_the_passes_of_a_call_that_is_left_alone_are_unseen(call, tool, line):
    done = call(replace(tool, leave_alone=(" --warn ",)), "--warn", "upper", "trim", off="trim", watch="1")
    assert done.trace == {"hello", line}


@either_way
def test_a_response_file_is_read_as_part_of_the_command_line(call, tool, tmp_path):
    (tmp_path / "passes").write_text("upper 'squeeze'")
    done = call(replace(tool, reads_response_files=True), f"@{tmp_path}/passes", off="upper")
    assert (done.stdout, "skipped upper" in done.trace) == ("word\n", True)


def test_response_files_nest_and_quote_and_one_that_cannot_be_read_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("outer").write_text("""-p='a, b' "it's"\r\n@inner one\\ word @outer""")
    Path("inner").write_text("\ufeff-S")
    assert expanded(["@outer", "@absent"]) == ["-p=a, b", "it's", "-S", "one word", "@outer", "@absent"]


def test_a_pass_goes_off_by_its_other_name_too_and_the_trace_has_its_own(call):
    done = call(replace(BY_FLAG, other_names=lambda facts: {"loud": "upper"}), "upper", off="loud")
    assert (done.stdout, done.trace) == ("wooord\n", {"hello", "skipped loud"})


def test_a_log_that_breaks_into_a_line_of_output_leaves_that_line_whole(call, tmp_path):
    script = "printf wo; echo wordc/log: left out a >&2; echo wordc/log: other >&2; printf 'rd\\nend'"
    program = write_program(tmp_path / "bin/wordc", script)
    done = call(BY_FLAG, program=program, stderr=subprocess.STDOUT)
    assert (done.stdout, done.trace) == ("word\nend", {"hello", "skipped a"})


@pytest.mark.parametrize(("stream", "stderr"), [("stdout", subprocess.STDOUT), ("stderr", subprocess.PIPE)])
def test_a_tool_that_opens_one_of_its_streams_by_name_does_not_write_over_the_log(call, tmp_path, stream, stderr):
    script = 'echo wordc/log: left out a >&2; [ "$4" ] && echo word >"$4" && exit 3'
    program = write_program(tmp_path / "bin/wordc", script + "; exit 0")
    done = call(BY_FLAG, "-o", f"/dev/{stream}", program=program, stderr=stderr)
    assert (getattr(done, stream), done.trace, done.returncode) == ("word\n", {"hello", "skipped a"}, 3)


def test_a_program_gets_one_stand_in_in_substitutions_and_on_path(tmp_path):
    folder = os.path.dirname(WORDC)
    config = lit_config(folder, wordc=f"'{WORDC}' --warn", other=f"{WORDC}-format")
    stand_ins = StandIns(BY_FLAG)
    stand_ins.prepare(config, str(tmp_path))
    stand_ins.prepare(config, str(tmp_path))
    first, rest = config.environment["PATH"].split(os.pathsep)
    script = os.readlink(f"{first}/wordc")
    assert dict(config.substitutions) == {"wordc": f"'{script}' --warn", "other": f"{WORDC}-format"}
    assert (rest, stand_ins.facts()) == (folder, [["upper", "squeeze", "trim", "reverse"]])


def test_a_tool_is_inspected_with_the_libraries_that_its_tests_give_it(tmp_path, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    config = lit_config(toy=write_program(tmp_path / "toy-opt", 'echo "$LD_LIBRARY_PATH"'))
    config.environment["LD_LIBRARY_PATH"] = "/build/lib"
    stand_ins = StandIns(Tool(name="*-opt", inspect=subprocess.getoutput))
    stand_ins.prepare(config, str(tmp_path))
    assert stand_ins.facts() == ["/build/lib"]
    assert "LD_LIBRARY_PATH" not in os.environ


def test_of_the_programs_whose_names_fit_a_pattern_only_the_suite_s_own_get_stand_ins(tmp_path):
    def inspect(program):
        name = os.path.basename(program)
        if name == "old-opt":
            raise UsageError("too old")
        return None if name == "wasm-opt" else name

    for name in ("my-opt", "my-opt-9", "old-opt", "wasm-opt", "only-opt-22", "optimist"):
        write_program(tmp_path / "bin" / name, "")
    (tmp_path / "bin/my-opt-22").symlink_to("my-opt")
    config = lit_config(str(tmp_path / "bin"))
    stand_ins = StandIns(Tool(name="*-opt", inspect=inspect))
    stand_ins.prepare(config, str(tmp_path))
    assert stand_ins.facts() == ["my-opt", "only-opt-22"]
    assert sorted(os.listdir(config.environment["PATH"].split(os.pathsep)[0])) == ["my-opt", "my-opt-22", "only-opt-22"]


@pytest.mark.parametrize(
    ("run_line", "used"),
    [
        ("%toy %s", ["toy-opt"]),
        ("%twice %s", ["toy-opt"]),
        ("far-opt %s | near-opt", ["far-opt", "near-opt"]),
        ("helper.sh %s", ["toy-opt"]),
    ],
)
def test_only_the_programs_that_run_lines_name_count_as_used_or_else_the_nearest(tmp_path, run_line, used):
    toy = write_program(tmp_path / "own/toy-opt", "")
    folders = [os.path.dirname(write_program(tmp_path / f"{name}/{name}-opt", "")) for name in ("near", "far")]
    config = lit_config(os.pathsep.join(folders), **{"%twice": "%toy | %toy", "%toy": f"{toy} -v"})
    (tmp_path / "test").write_text(f"// RUN: {run_line}\n// As far-opt does.\n")
    setattr(config, TEST_FILES_ATTRIBUTE, [str(tmp_path / "test")])
    stand_ins = StandIns(Tool(name="*-opt", inspect=os.path.basename))
    stand_ins.prepare(config, str(tmp_path))
    assert stand_ins.facts_of_used() == used


@pytest.mark.parametrize(
    ("quote", "folder"), [("'", "my tools"), ('"', "Ann's tools"), ("", "\u6728" * 80 + "/" + "\u6728" * 80)]
)
def test_a_tool_in_a_folder_with_an_odd_name_gets_its_stand_in(tmp_path, quote, folder):
    (tmp_path / folder).mkdir(parents=True)
    program = write_program(tmp_path / folder / "wordc", "")
    config = lit_config(wordc=f"{quote}{program}{quote} -v")
    StandIns(BY_FLAG).prepare(config, str(tmp_path))
    stand_in, flag = shlex.split(config.substitutions[0][1])
    assert (STAND_IN_PREFIX in stand_in, os.path.isfile(stand_in), flag) == (True, True, "-v")


def test_a_program_that_cannot_start_is_a_usage_error(tmp_path):
    program = write_program(tmp_path / "bin/wordc", "")
    Path(program).write_bytes(b"\x7fELF for another machine")
    with pytest.raises(UsageError, match="wordc does not run"):
        StandIns(BY_FLAG).prepare(lit_config(wordc=program), str(tmp_path))


@pytest.mark.parametrize("loop", ["cat list | {loop}", "{loop} <list"])
def test_an_extra_run_leaves_the_input_of_a_script_s_loop_to_the_script(tmp_path, loop):
    config = lit_config(wordc=write_program(tmp_path / "bin/wordc", 'echo "$@"'))
    StandIns(BY_HOOK).prepare(config, str(tmp_path))
    (tmp_path / "list").write_text("one\ntwo\n")
    script = loop.format(loop=f"while read word; do {config.substitutions[0][1]} $word; done")
    variables = {**os.environ, "PASSCOV_TRACE": str(tmp_path / "trace"), "PASSCOV_WATCH": "1"}
    assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path, env=variables, text=True) == "one\ntwo\n"


def test_a_suite_whose_only_program_is_refused_is_told_why(tmp_path):
    def inspect(program):
        raise UsageError("too old")

    stand_ins = StandIns(replace(BY_FLAG, inspect=inspect))
    stand_ins.prepare(lit_config(os.path.dirname(WORDC)), str(tmp_path))
    with pytest.raises(UsageError, match="too old"):
        stand_ins.facts()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's loader names the programs")
@pytest.mark.parametrize(("command", "lines"), [("wordc", ["hello"]), ("{program}", ["unseen"]), ("true", [])])
def test_a_script_that_starts_the_tool_without_its_stand_in_is_noticed(tmp_path, command, lines):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(shutil.which("true"), tmp_path / "bin/wordc")
    config = lit_config(f"{tmp_path}/bin:{os.environ['PATH']}")
    StandIns(Tool(name="wordc", inspect=str)).prepare(config, str(tmp_path))
    trace = tmp_path / "trace"
    trace.touch()
    started = StartedPrograms(str(trace))
    config.environment = started.environment_for(config, is_watched=True) | {"PASSCOV_TRACE": str(trace)}
    subprocess.run(["sh", "-c", command.format(program=program)], env=config.environment, check=True)
    started.report(config)
    assert trace.read_text().splitlines() == lines
    assert "LD_DEBUG" not in started.environment_for(config, is_watched=False)


def test_a_suite_without_the_tool_is_a_usage_error(tmp_path):
    stand_ins = StandIns(BY_FLAG, missing="install wordc")
    stand_ins.prepare(lit_config(), str(tmp_path))
    with pytest.raises(UsageError, match=r"has no `wordc`.*; install wordc"):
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


def test_the_tests_temporary_folder_has_a_path_that_needs_no_quotes(tmp_path, monkeypatch):
    odd = tmp_path / "Ann's files"
    odd.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    workspace = Workspace(tmp_path)
    workspace.remove()
    assert shlex.quote(str(workspace.temp)) == str(workspace.temp)
