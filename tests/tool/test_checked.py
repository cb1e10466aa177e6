"""What passcov assumes of a compiler is tried on its suite: promises 6 to 9, end to end."""

import textwrap

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, short, verdicts

pytestmark = pytest.mark.slow


def one_pass(project, compiler, tests, keys=""):
    project.write("compiler.py", compiler).write("test_it.py", "from compiler import *\n" + textwrap.dedent(tests))
    return project.write("passcov.toml", f'[[passes]]\nfind = "compiler:simplify"\n{keys}')


# Watching changes nothing


def test_an_ir_that_changes_by_being_printed_is_watched_more_lightly(project):
    compiler = """
        class Program(list):
            prints = 0

            def __repr__(self):
                Program.prints += 1
                return super().__repr__()

        def simplify(program):
            return Program(word for word in program if word != "nop")
    """
    tests = """
        def test_it():
            assert simplify(Program(["nop"])) == []
            assert Program.prints == 0
    """
    result = one_pass(project, compiler, tests).run()
    assert (result["red"], catchers(result)) == ([], {"simplify": ["test_it"]})
    assert "compared by their attributes" in result["warnings"][0]


def test_a_test_that_only_passes_without_passcov_is_not_red_and_leaves_the_uncaught_unknown(project):
    project.copy("tiny").write(
        "test_names.py",
        "import compiler\n\ndef test_names():\n    assert compiler.drop_nops.__code__.co_names == ()\n",
    )
    result = project.run(code=3)
    assert (result["red"], verdicts(result)) == ([], {"drop_nops": "caught", "fuse_incs": "unknown"})
    assert "test_names passes without passcov" in result["passes"]["fuse_incs"]["reason"]


def test_a_pass_that_a_matcher_copies_with_few_globals_still_runs(project):
    compiler = """
        import types

        def simplify(program):
            return program[1:]

        copy = types.FunctionType(simplify.__code__, {})
    """
    result = one_pass(project, compiler, "def test_it():\n    assert copy([1]) == []").run()
    assert (result["red"], catchers(result)) == ([], {"simplify": ["test_it"]})


def test_watching_a_boundary_does_not_overflow_a_number_of_fixed_width(project):
    compiler = "def simplify(width):\n    return width < width.dtype.type(255)\n"
    tests = """
        import numpy, pytest

        @pytest.mark.filterwarnings("error")
        def test_it():
            assert simplify(numpy.uint8(3))
    """
    assert one_pass(project, compiler, tests).run("--mutants", "boundary")["red"] == []


# Off is the same as having nothing to do

COUNTING = """
    import time

    def simplify(program, symbols):
        kept = [word for word in program if word != "nop"]
        return {"program": kept, "symbols": symbols, "seconds": time.perf_counter(), "stage": "late"}

    def run(program):
        result = simplify(program, {"x": 1})
        return result["program"], result["symbols"]["x"], result["stage"].upper(), result["seconds"] + 1
"""


def test_what_is_constant_or_handed_through_stays_so_in_the_no_op(project):
    tests = "def test_idle():\n    assert run(['inc'])[1:3] == (1, 'LATE')\n\ndef test_fires():\n    run(['nop'])"
    found = one_pass(project, COUNTING, tests).run()["passes"]["simplify"]
    assert (found["verdict"], found["noop_is_guess"]) == ("missed", False)
    assert "'symbols': symbols" in found["noop"]["simplify"]


def test_a_failure_under_a_guessed_no_op_is_no_catch_unless_it_is_the_tests_assertion(project):
    compiler = "def simplify(program):\n    return program[1:], str(len(program) * 7)\n"
    project = one_pass(
        project, compiler, "def test_it():\n    1 / (int(simplify([1, 2])[1]) == 14) / (int(simplify([1])[1]) == 7)"
    )
    found = project.run(code=3)["passes"]["simplify"]
    assert (found["verdict"], found["noop_is_guess"]) == ("unknown", True)
    assert "set `noop`" in found["reason"]


def test_the_gate_arrives_at_the_no_op_of_the_run(project):
    compiler = """
        def simplify(program):
            kept = [word for word in program if word != "nop"]
            return kept, "same" if kept == program else "shorter"
    """
    tests = """
        def test_idle():
            simplify(["inc"])

        def test_fires():
            program, status = simplify(["nop"])
            assert status in ("same", "shorter")
            assert program == []
    """
    one_pass(project, compiler, tests).passcov("gate", "--update")
    assert 'idle = "test_it.py::test_idle"' in project.read("passcov.lock")
    project.edit("test_it.py", "assert program == []", "pass")
    assert "simplify is missed" in project.passcov("gate", code=1).out


def test_an_uncaught_pass_is_not_hidden_by_another_from_a_test_that_reads_a_cache(project):
    project.write(
        "compiler.py",
        """
        import functools

        def lower(program):
            return program.replace("a", "b")

        def finish(program):
            return program.replace("b", "c")

        optimize = functools.cache(lambda program: finish(lower(program)))
        """,
    )
    tests = "from compiler import optimize\n\ndef test_fills():\n    optimize('a')\n\ndef test_reads():\n"
    project.write("test_it.py", f"{tests}    assert optimize('a') != 'b'\n")
    project.write("passcov.toml", '[[passes]]\nfind = ["compiler:lower", "compiler:finish"]')
    assert catchers(project.run()) == {"lower": [], "finish": ["test_reads"]}


# The switch works, and does nothing else


def test_a_stand_in_with_the_passes_name_is_no_copy_of_it(project):
    project.copy("tiny").write(
        "test_mock.py",
        """
        from unittest import mock
        import compiler

        def test_mocked():
            with mock.patch("compiler.fuse_incs", autospec=True):
                compiler.fuse_incs([])
        """,
    )
    assert verdicts(project.run()) == TINY_VERDICTS


def test_a_dropped_guard_is_not_evaluated(project):
    compiler = """
        def simplify(program):
            if program.pop() == "stop":
                return
            program.append("done")
    """
    tests = "def test_it():\n    simplify(program := ['go'])\n    assert program == ['done']"
    (guard,) = one_pass(project, compiler, tests).run("--mutants", "guard")["passes"]["simplify"]["mutants"]
    assert short(guard["caught_by"]) == ["test_it"]


@pytest.mark.parametrize(
    ("line", "reason"), [("RUN: true", "reaches the compiler"), ("RUN: sh -c 'test -z \"$OFF\"'", "made-up name")]
)
def test_a_switch_that_is_not_heard_or_is_refused_gives_no_verdict(project, line, reason):
    pytest.importorskip("lit")
    project.copy("lit_native", "named_switch").write("tests/fold.test", line)
    project.edit("passcov.toml", '["fold"]', '"passes:names()"').write("passes.py", 'names = lambda: ["fold", "sink"]')
    passes = project.run(code=3)["passes"].values()
    assert [(found["verdict"], reason in found["reason"]) for found in passes] == [("unknown", True)] * 2


# The trial ran what it was asked to


def test_a_test_that_skips_in_a_fork_gets_a_process_of_its_own(project):
    project.copy("tiny").write(
        "test_own_process.py",
        """
        import os, pytest
        from compiler import fuse_incs

        FIRST = os.getpid()

        def test_fuses():
            if os.getpid() != FIRST:
                pytest.skip("the device belongs to another process")
            assert fuse_incs(["inc", "inc"]) == ["add2"]
        """,
    )
    assert catchers(project.run())["fuse_incs"] == ["test_fuses"]


def test_a_suite_whose_driver_refuses_forks_runs_in_new_processes(project):
    project.copy("tiny").write(
        "conftest.py",
        """
        import os, pytest

        FIRST = os.getpid()

        @pytest.fixture(autouse=True)
        def device():
            if os.getpid() != FIRST:
                raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
        """,
    )
    result = project.run()
    assert (catchers(result), verdicts(result), result["flaky"]) == (TINY_CATCHERS, TINY_VERDICTS, [])


def test_a_shared_fixtures_teardown_fails_the_test_that_the_whole_suite_blames(project):
    project.copy("tiny").write(
        "test_ledger.py",
        """
        import pytest
        from compiler import fuse_incs

        @pytest.fixture(scope="module")
        def ledger():
            yield (programs := [])
            assert all(len(program) == 1 for program in programs)

        def test_first(ledger):
            ledger.append(fuse_incs(["inc", "inc"]))

        def test_last(ledger):
            pass
        """,
    )
    assert catchers(project.run())["fuse_incs"] == ["test_last"]


def test_the_gate_does_not_take_a_test_that_only_passes_once_for_a_proof(project):
    project.copy("tiny").passcov("gate", "--update", "--accept", "later")
    once = 'open("ran", "x").close()'
    project.edit("test_compiler.py", 'assert optimize(["nop", "inc"]) == ["inc"]', f'optimize(["nop"]); {once}')
    assert project.call("passcov", "gate").code in (1, 3)
