"""How each runner reads the outcomes of the audit's plain run."""

import json
import subprocess
import sys

from passcov.model.config import Config
from passcov.runners import RUNNERS
from passcov.runners.plain_command import plain_command_of


def prepared(runner, folder, **keys):
    """A plain command of the runner, and its words."""
    command = plain_command_of(RUNNERS[runner], Config(root=folder, passes=(), runner=runner, **keys), folder)
    return command, command.prepare(test_seconds=7.0, left_out=())


def test_no_plain_command_imports_a_driver_or_the_probes():
    modules = [runner.plain_command for runner in RUNNERS.values()]
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(modules) <= set(imported)
    forbidden = ("passcov.worker", "passcov.instrument", "passcov.decide", *(one.driver for one in RUNNERS.values()))
    assert [module for module in imported if module.startswith(forbidden)] == []


def test_pytest_s_test_is_running_until_its_end_is_written_in_full(tmp_path):
    command, _ = prepared("pytest", tmp_path)
    with open(tmp_path / "events", "ab", buffering=0) as events:
        events.write(b'["started", "t.py::a"]\n["failed", "t.py::a"]\n["ended", "t.p')
        assert command.follow()
        assert (command.outcomes.running, command.outcomes.failed) == ("t.py::a", {"t.py::a"})
        assert not command.follow()
        events.write(b'y::a"]\n')
        assert command.follow()
    assert (command.outcomes.running, list(command.outcomes.seconds)) == (None, ["t.py::a"])


def test_lit_s_unexpected_pass_is_a_failure_and_its_expected_failure_is_none(tmp_path, monkeypatch):
    monkeypatch.setattr("passcov.runners.lit.plain_command.listed_tests", lambda _: [])
    command, words = prepared("lit", tmp_path)
    assert words[-2:] == [f"--output={tmp_path / 'lit.json'}", "--timeout=7"]
    tests = [{"name": code, "code": code, "elapsed": None} for code in ("PASS", "FAIL", "XPASS", "XFAIL")]
    (tmp_path / "lit.json").write_text(json.dumps({"tests": tests}))
    command.read_report()
    assert (len(command.outcomes.seconds), command.outcomes.failed) == (4, {"FAIL", "XPASS"})


def test_a_command_s_broken_report_counts_as_none(tmp_path):
    command, [_, report] = prepared("command", tmp_path, command=("check", "{junit}"))
    (tmp_path / report).write_text('<testsuite name="s"><testcase name="t"><failure/>')
    command.read_report()
    assert command.outcomes.seconds == {}
    (tmp_path / report).write_text('<testsuite name="s"><testcase name="t"><failure/></testcase></testsuite>')
    command.read_report()
    assert command.outcomes.failed == {"s::t"}
