"""`passcov suggest` changes no file by its guesses, its patch breaks no test, and it says truly what that closes."""

import sys

import pytest
from harness import verdicts

from passcov.model.addition import Addition, Insertion, edited_files

slow = pytest.mark.slow

COMPILER = """
    def strip_waits(ops):
        ops[:] = [op for op in ops if op != "wait"]

    def optimize(ops):
        strip_waits(ops)
        return ops

    def loads_in(ops):
        return optimize(list(ops)).count("load")
"""


@pytest.fixture
def compiler(project):
    return project.write("compiler.py", COMPILER)


def configure(project, *lines, find="compiler:strip_waits"):
    return project.write("passcov.toml", "\n".join([*lines, "[[passes]]", f'find = "{find}"', ""]))


def apply_suggestion(project):
    """Gives the patch, once it has shown that the whole suite passes with it, and fails without the pass."""
    project.passcov("suggest", "strip_waits", "--patch", "gap.patch")
    assert project.call("git", "apply", "gap.patch").code == 0
    assert project.pytest("-m", "").code == 0, project.read("gap.patch")
    project.edit("compiler.py", 'if op != "wait"', "")
    assert project.pytest("-m", "").code == 1
    return project.read("gap.patch")


def test_the_added_lines_are_known_by_their_numbers_in_the_edited_file():
    original = b"def test():\n    run()\n\ndef test_last():\n    pass"
    insertions = Insertion(16, 0, "kept = "), Insertion(22, 1, "    one\n    two\n"), Insertion(48, 1, "    three\n")
    (edited,) = edited_files([Addition("file", original, insertions, "file::test")])
    lines = edited.content.decode().splitlines()
    assert [lines[number - 1].strip() for number in sorted(edited.added_lines)] == ["one", "two", "three"]


@slow
def test_what_runs_in_a_test_process_imports_nothing_but_the_standard_library_and_pytest(project):
    project.write(
        "imports.py",
        """
        import importlib, pkgutil, sys, sysconfig
        import pytest

        sysconfig.get_config_vars()  # loads a module of the standard library that is not listed as one
        before = set(sys.modules)
        package = importlib.import_module("passcov.suggest.in_test_process")
        for module in pkgutil.iter_modules(package.__path__):
            importlib.import_module(f"{package.__name__}.{module.name}")
        print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
        """,
    )
    assert project.call(sys.executable, "imports.py").out.split() == ["passcov"]


SAVING = {
    "by path": "Path(self.path).write_text(str(self._ops))",
    "hiding the error": "with suppress(OSError): Path(self.path).write_text(str(self._ops))",
    "through an open file": "self._file.write(str(self._ops))",
    "by a program": "subprocess.run(['cp', os.devnull, self.path])",
    "by native code": "assert ctypes.CDLL(None).truncate(os.fsencode(self.path), ctypes.c_long(0)) == 0",
}


@slow
@pytest.mark.parametrize("way", SAVING)
def test_a_method_that_saves_is_neither_let_nor_proposed(compiler, way):
    is_confined = "from passcov.support.landlock import *; exit(not restrict_writing_to([]))"
    if way == "by native code" and compiler.call(sys.executable, "-c", is_confined).code:
        pytest.skip("the kernel has no Landlock")
    outside = compiler.root.parent / "outside.ir"
    outside.write_text("wait load")
    configure(compiler).write(
        "unit.py",
        f"""
        import ctypes, os, subprocess
        from contextlib import suppress
        from pathlib import Path
        from compiler import optimize

        class Unit:
            def __init__(self, path):
                self.path, self._file = path, open(path, "r+")
                self._ops = optimize(self._file.read().split())

            def store(self):
                {SAVING[way]}
                return self._ops
        """,
    )
    compiler.write(
        "test_unit.py",
        f"""
        from unit import Unit

        def test_opens():
            unit = Unit({str(outside)!r})

        def test_stores(tmp_path):
            (tmp_path / "empty.ir").touch()
            assert Unit(tmp_path / "empty.ir").store() == []
        """,
    )
    patch = compiler.passcov("suggest", "strip_waits").out
    assert outside.read_text() == "wait load"
    assert "+def test_strip_waits_rewrites_its_input" in patch


@slow
def test_a_search_does_not_let_a_pipeline_write_where_its_input_points(compiler):
    outside = compiler.root.parent / "outside.ir"
    outside.write_text("kept")
    build = "\n    def build(ops):\n        open(ops[0], 'w').close()\n        return optimize(ops[1:])\n"
    compiler.write("compiler.py", COMPILER + build)
    compiler.write("test_it.py", "from compiler import *\ndef test_idle(): optimize([])")
    compiler.write(
        "inputs.py",
        f"""
        from passcov.sweep import Space

        def make(op):
            return [{str(outside)!r}, op]

        SPACE = Space(op=["load", "wait"]).building(make)
        """,
    )
    configure(compiler, 'pipelines = ["compiler:build"]', 'search = "inputs:SPACE"')
    assert "strip_waits(result)" in compiler.passcov("suggest", "strip_waits").out
    assert outside.read_text() == "kept"


@slow
@pytest.mark.parametrize(
    "test",
    [
        "def test_loads(program):\n    assert loads_in(program) == 1\n",
        "class TestIt:\n    ops = ['wait', 'load']\n\n"
        "    def test_loads(self):\n        program = self.ops\n        assert loads_in(program) == 1\n",
    ],
    ids=["fixture", "class attribute"],
)
def test_no_added_call_changes_what_other_tests_share(compiler, test):
    fixture = "import pytest\n@pytest.fixture(scope='session')\ndef program():\n    return ['wait', 'load']\n"
    compiler.write("conftest.py", fixture).write("test_first.py", f"from compiler import loads_in, optimize\n\n{test}")
    configure(compiler, 'pipelines = ["compiler:optimize"]', 'mutants = ["off"]')
    assert "optimize(program)" not in apply_suggestion(compiler)


@slow
@pytest.mark.parametrize("tests", ["test_first.py", "."])
def test_no_added_call_leaves_behind_what_breaks_a_later_test(compiler, tests):
    compiler.edit("compiler.py", "    strip_waits(ops)", "    RUNS.append(1)\n    strip_waits(ops)")
    compiler.write("compiler.py", f"RUNS = []\n{compiler.read('compiler.py')}")
    first = "from compiler import *\n\ndef test_loads():\n    ops = ['wait']\n    assert loads_in(ops) == 0\n"
    compiler.write("test_first.py", first)
    compiler.write("test_later.py", "from compiler import RUNS\n\ndef test_runs():\n    assert len(RUNS) < 2\n")
    compiler.write("test_red.py", "def test_red():\n    assert False\n")
    configure(compiler, f'tests = ["{tests}"]', 'pipelines = ["compiler:optimize"]', 'mutants = ["off"]')
    compiler.passcov("suggest", "strip_waits", "--patch", "gap.patch")
    assert compiler.call("git", "apply", "gap.patch").code == 0
    assert "1 failed, 3 passed" in compiler.pytest().out


BASE = """
    import pytest
    from compiler import optimize

    class TestBase:
        step = staticmethod(optimize)

        def test_loads(self):
            ops = self.step(["wait", "load"])
            assert "load" in ops
"""
HEIR = "class TestPlain(TestBase):\n    step = staticmethod(list)\n"


@slow
@pytest.mark.parametrize(
    "files",
    [
        {"test_heir.py": f"from test_base import TestBase\n{HEIR}"},
        {"bases.py": "from test_base import *", "test_heir.py": f"from bases import *\n{HEIR}"},
        {"test_heir.py": f"from test_base import *\n@pytest.mark.nightly\n{HEIR}"},
        {"test_heir.py": f"from test_base import *\n@pytest.mark.skip(reason='no device')\n{HEIR}"},
        {"test_heir.py": f"from test_base import *\npytest.importorskip('no_device')\n{HEIR}"},
        {
            "test_caller.py": "import test_base, types\n"
            "def test_plain():\n    test_base.TestBase.test_loads(types.SimpleNamespace(step=list))\n"
        },
    ],
    ids=["subclass", "through a helper", "marker", "skipped", "not collected", "caller"],
)
def test_no_line_is_added_that_would_not_hold_in_a_test_outside_the_selection(compiler, files):
    compiler.write("test_base.py", BASE).write("pytest.ini", "[pytest]\nmarkers = nightly\naddopts = -m 'not nightly'")
    for name, text in files.items():
        compiler.write(name, text)
    configure(compiler, 'tests = ["test_base.py"]')
    assert "+def test_strip_waits_rewrites_its_input" in apply_suggestion(compiler)


@slow
@pytest.mark.parametrize("selection", ['"-m", "not nightly"', '"--deselect", "test_it.py::test_loads[list]"'])
def test_an_assertion_holds_for_deselected_parameters(compiler, selection):
    compiler.write("pytest.ini", "[pytest]\nmarkers = nightly").write(
        "test_it.py",
        """
        import pytest
        from compiler import optimize

        @pytest.mark.parametrize("step", [optimize, pytest.param(list, marks=pytest.mark.nightly)])
        def test_loads(step):
            ops = step(["wait", "load"])
        """,
    )
    assert "not in str(ops)" not in apply_suggestion(configure(compiler, f"tests = [{selection}]"))


@slow
def test_the_tests_that_were_not_selected_change_nothing_when_suggest_runs_them(compiler):
    outside = compiler.root.parent / "published"
    compiler.write("test_base.py", BASE)
    compiler.write("test_release.py", f"def test_publishes():\n    open({str(outside)!r}, 'w').close()\n")
    configure(compiler, 'tests = ["test_base.py"]')
    assert '+        assert "wait" not in str(ops)' in compiler.passcov("suggest", "strip_waits").out
    assert not outside.exists()


@slow
def test_a_patch_is_credited_with_all_that_it_closes_and_with_no_more(compiler):
    compiler.write(
        "compiler.py",
        """
        def strip_waits(ops):
            ops[:] = [op for op in ops if op != "wait"]

        def strip_nops(ops):
            ops[:] = [op for op in ops if op != "nop"]

        def optimize(ops):
            strip_waits(ops)
            strip_nops(ops)
            return ops
        """,
    )
    compiler.write(
        "test_it.py",
        """
        import pytest
        from compiler import optimize

        def test_idle():
            assert optimize(["load"]) == ["load"]

        @pytest.mark.xfail
        def test_waits():
            assert optimize(["wait"]) == []
        """,
    )
    result = configure(compiler, 'pipelines = ["compiler:optimize"]', find="compiler:strip_*").run("--explain")
    mutants = [mutant for found in result["passes"].values() for mutant in (found, *found["mutants"])]
    (compiler.root / "gaps.patch").write_text(result["patch"])
    assert compiler.call("git", "apply", "gaps.patch").code == 0
    caught = {name for name, verdict in verdicts(compiler.run()).items() if verdict == "caught"}
    assert {mutant["name"] for mutant in mutants if mutant["patch"]} == caught == {"strip_waits", "strip_waits@unwired"}


@slow
def test_it_says_when_the_selection_leaves_its_new_test_out(compiler):
    compiler.write(
        "test_it.py", "from compiler import loads_in\n\ndef test_loads():\n    assert loads_in(['wait']) == 0\n"
    )
    done = configure(compiler, 'tests = ["-k", "loads"]').passcov("suggest", "strip_waits")
    assert "`tests` does not select the new test_it.py::test_strip_waits_rewrites_its_input" in done.err


@slow
def test_it_does_not_say_that_there_is_no_gap_where_a_verdict_is_unknown(compiler):
    compiler.write("test_it.py", "import time\n\ndef test_long():\n    time.sleep(250)\n")
    done = configure(compiler).passcov("suggest", "--all", "--budget", "8s", code=3)
    assert "There is no gap" not in done.err


@slow
def test_no_check_line_goes_into_a_lit_test_that_another_reads(project):
    pytest.importorskip("lit"), pytest.importorskip("filecheck")
    project.copy("lit_stack").write("tests/input.txt", "1 2 swap swap add")
    project.write("tests/swaps.test", "RUN: xargs %stackc < %S/input.txt | filecheck %s\nCHECK: add\n")
    project.write("tests/unoptimized.test", "RUN: filecheck %S/swaps.test < %S/input.txt\n")
    assert project.passcov("suggest", "drop_double_swaps", code=1).out == ""
