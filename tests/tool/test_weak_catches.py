"""A pass whose catchers are all idle is weakly caught, and every report says so."""

import pytest

pytestmark = pytest.mark.slow

COUNTER_TEST = """
from compiler import CALLS, optimize


def test_counts():
    CALLS.clear()
    optimize(["inc"])
    assert CALLS
"""
COUNTER = "test_counter.py::test_counts"


@pytest.fixture
def counting(project):
    """`fuse_incs` fires in an earlier test, which does not notice it."""
    project.copy("tiny").write(".gitignore", "__pycache__").commit()
    project.edit(
        "compiler.py", "def fuse_incs(program):", "CALLS = []\n\n\ndef fuse_incs(program):\n    CALLS.append(1)"
    )
    return project.write("test_counter.py", COUNTER_TEST)


ON_A_GLOBAL = """
CURRENT = []


def drop_nops(program=None):
    program = CURRENT if program is None else program
    program[:] = [op for op in program if op != "nop"]


def drop_dups(*, program=None):
    program = CURRENT if program is None else program
    program[:] = dict.fromkeys(program)


def text_of(program):
    return repr(CURRENT if program is None else program)
"""
GLOBAL_TEST = """
import compiler


def test_drops_nops():
    compiler.CURRENT[:] = ["nop", "inc", "inc"]
    compiler.drop_nops()
    compiler.drop_dups()
    assert "nop" not in compiler.CURRENT
"""


@pytest.mark.parametrize(
    ("setting", "fired_in"), [("", None), ('fingerprint = "compiler:text_of"', ["test_global.py::test_drops_nops"])]
)
def test_a_pass_that_works_on_a_global_ir_is_not_taken_for_idle(project, setting, fired_in):
    project.write("compiler.py", ON_A_GLOBAL).write("test_global.py", GLOBAL_TEST)
    passes = project.write("passcov.toml", f'[[passes]]\nfind = "compiler:drop_*"\n{setting}').run()["passes"]
    assert (passes["drop_nops"]["verdict"], passes["drop_nops"]["idle_catchers"]) == ("caught", [])
    assert (passes["drop_dups"]["verdict"], passes["drop_dups"]["fired_in"]) == ("missed", fired_in)


def test_every_report_marks_it(counting):
    assert counting.run()["passes"]["fuse_incs"]["idle_catchers"] == [COUNTER]
    table = counting.passcov("report").out
    assert [line.split()[0] for line in table.splitlines() if "weakly caught" in line] == ["fuse_incs"]
    counting.passcov("report", "--html", "../r.html", "--junit", "../r.xml", "--markdown", "../r.md")
    assert counting.read("../r.html").count('class="tag weak"') == 1
    assert f"fuse_incs is weakly caught by {COUNTER}" in counting.read("../r.xml")
    assert "Weakly caught, only by tests in which they change no IR: `fuse_incs`" in counting.read("../r.md")
    which = counting.passcov("which", "fuse_incs")
    assert (which.out, "fuse_incs is weakly caught" in which.err) == (f"{COUNTER}\n", True)
    assert "It is weakly caught" in counting.passcov("explain", "fuse_incs").out
    assert f"fuse_incs (edited) is weakly caught by {COUNTER}" in counting.passcov("review", "--since", "HEAD").out


def test_the_gate_marks_it_until_an_update_finds_a_test_in_which_it_fires(counting):
    counting.passcov("gate", "--update")
    assert "Weakly caught" in counting.passcov("gate").out
    fusing = "from compiler import optimize\ndef test_fuses():\n    assert optimize(['inc', 'inc']) == ['add2']"
    counting.write("test_fusing.py", fusing).passcov("gate", "--update")
    assert "test_fuses" in counting.read("passcov.lock")
    assert "Weakly caught" not in counting.passcov("gate").out


@pytest.mark.parametrize("also", ["", "optimize([]) == [] and "], ids=["no call", "an idle call"])
def test_a_test_that_reads_a_cached_firing_is_not_idle(project, also):
    project.copy("tiny", "memory_cache").edit("test_compiler.py", 'assert "nop"', f'assert {also}"nop"')
    found = project.run()["passes"]["drop_nops"]
    assert (found["verdict"], found["idle_catchers"]) == ("caught", [])
