"""A verdict is that of the whole suite in its own order, where an earlier test can leak a setting."""

import pytest
from harness import verdicts

COMPILER = """
import os

def drop_nops(ops):
    return [op for op in ops if op != "nop"]

def drop_jumps(ops):
    return [op for op in ops if op != "jump"]

def drop_loads(ops):
    return [op for op in ops if op != "load"]

PASSES = [drop_nops, drop_jumps, drop_loads]

def emit(ops):
    for run in PASSES:
        ops = run(ops)
    return [op for op in ops if op != os.environ.get("HIDE")]
"""
TESTS = """
import os
from compiler import emit

def test_emits():
    assert emit(["nop", "jump", "inc"]) == ["inc"]

def test_loads_are_gone():
    assert "load" not in emit(["load", "inc"]) or "STRICT" not in os.environ
"""
LEAKS = """
import os, threading, time

def test_leaks():
    os.environ.update(HIDE="nop", STRICT="1")
"""
IN_ORDER = {"drop_nops": "missed", "drop_jumps": "caught", "drop_loads": "caught"}


@pytest.fixture
def leaky(project):
    project.write("compiler.py", COMPILER).write("test_b.py", TESTS).write("test_a.py", LEAKS)
    return project.write("passcov.toml", '[[passes]]\nfind = "compiler:PASSES"')


def test_a_leaked_setting_takes_one_catch_away_and_makes_another(leaky):
    assert verdicts(leaky.run("--first")) == IN_ORDER


@pytest.mark.slow
@pytest.mark.parametrize("thread", ["", "    threading.Thread(target=time.sleep, args=[60], daemon=True).start()\n"])
def test_a_detour_confirms_a_catch_whether_or_not_the_process_can_fork(leaky, thread):
    leaky.write("test_a.py", LEAKS.replace('HIDE="nop", STRICT="1"', "OTHER='1'") + thread)
    leaky.edit("test_b.py", ' or "STRICT" not in os.environ', "")
    assert set(verdicts(leaky.run("--first")).values()) == {"caught"}
    journal = leaky.read(".passcov/journal/trials.log")
    assert journal.count("order check") == 1
    assert "search" not in journal.partition("order check")[2]


@pytest.mark.slow
def test_which_and_the_lock_go_by_the_suites_order(leaky):
    assert leaky.passcov("which", "drop_nops", code=1).out == ""
    assert leaky.passcov("which", "drop_loads").out == "test_b.py::test_loads_are_gone\n"
    assert "drop_nops is missed" in leaky.passcov("gate", "--update", code=1).out
    assert "drop_nops" not in leaky.read("passcov.lock")
