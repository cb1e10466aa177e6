"""Where a test may run a pass out of the probes' sight, the pass is not called uncaught."""

import sys

import pytest
from harness import TINY_VERDICTS, catchers, verdicts

pytestmark = pytest.mark.slow

FUSION_IS_UNKNOWN = {"drop_nops": "caught", "fuse_incs": "unknown"}
CHECK = "import compiler; assert compiler.optimize(['inc', 'inc']) == ['add2']"


def with_script(project, script):
    project.env["PYTHON"] = sys.executable
    project.copy("tiny").write("check.py", CHECK).write("check.sh", script)
    return project.write("test_script.py", "import os\ndef test_script():\n    assert os.system('sh check.sh') == 0")


@pytest.mark.parametrize(
    "script",
    [
        'PYTHONPATH=. "$PYTHON" check.py',
        'env -i "$PYTHON" check.py',
        '"$PYTHON" -S -B check.py',
        'cp check.py compiler.py "$TMPDIR" && "$PYTHON" "$TMPDIR/check.py"',
    ],
)
def test_a_script_that_loses_the_probes_makes_an_uncaught_pass_unknown(project, script):
    result = with_script(project, script).run(code=3)
    assert verdicts(result) == FUSION_IS_UNKNOWN
    assert "test_script" in result["passes"]["fuse_incs"]["reason"]


def test_a_script_that_runs_as_the_tests_are_collected_does_so_too(project):
    with_script(project, '"$PYTHON" -E check.py').write(
        "test_script.py", "import os\nassert not os.system('sh check.sh')"
    )
    assert verdicts(project.run(code=3)) == FUSION_IS_UNKNOWN


def test_a_script_that_keeps_the_probes_catches(project):
    assert catchers(with_script(project, '"$PYTHON" check.py').run())["fuse_incs"] == ["test_script"]


def test_programs_that_leave_the_compiler_alone_change_no_verdict(project):
    assert verdicts(with_script(project, 'cat check.py && "$PYTHON" -I -c pass').run()) == TINY_VERDICTS


def test_a_test_that_reads_the_source_itself_changes_no_verdict(project):
    project.copy("tiny").write(
        "test_text.py",
        """
        import os, pathlib
        def test_is_documented():
            os.system("true")
            assert pathlib.Path("compiler.py").read_text().startswith('"')
        """,
    )
    assert verdicts(project.run()) == TINY_VERDICTS


def test_a_copy_of_the_compiler_makes_an_uncaught_pass_unknown(project):
    project.copy("tiny").write(
        "test_copy.py",
        f"""
        import pathlib, subprocess, sys
        def test_copy(tmp_path):
            (tmp_path / "compiler.py").write_text(pathlib.Path("compiler.py").read_text())
            subprocess.run([sys.executable, "-c", {CHECK!r}], cwd=tmp_path, check=True)
        """,
    )
    assert verdicts(project.run(code=3)) == FUSION_IS_UNKNOWN


def with_pool(project, start_method):
    pool = f"import multiprocessing\nPOOLS = []\n\ndef pool():\n    POOLS[:] = POOLS or [multiprocessing.get_context({start_method!r}).Pool(1)]\n    return POOLS[0]\n\nPASSES ="  # noqa: E501
    project.copy("tiny").edit("passcov.toml", '["off"]', '["off", "unwired"]').edit("compiler.py", "PASSES =", pool)
    return project.edit("compiler.py", "step(program)", "pool().apply(step, [program])")


def test_a_pass_that_a_pipeline_hands_to_a_pool_is_not_called_unwired(project):
    result = with_pool(project, "spawn").run(code=3)
    assert verdicts(result) == {**TINY_VERDICTS, "drop_nops@unwired": "unknown", "fuse_incs@unwired": "unknown"}


def test_a_worker_that_a_pipeline_has_forked_is_in_it_only_while_it_runs(project):
    with_pool(project, "fork").write(
        "test_later.py",
        """
        import compiler
        def test_direct():
            compiler.optimize([])
            assert compiler.pool().apply(compiler.fuse_incs, [["inc", "inc"]]) == ["add2"]
        """,
    )
    found = verdicts(project.run())
    assert (found["drop_nops@unwired"], found["fuse_incs"], found["fuse_incs@unwired"]) == (
        "caught",
        "caught",
        "missed",
    )


PADDING = "def pad(program):\n    return ['nop', *program]\n\n\nPASSES = [pad, drop_nops]"
SLOW_TEST = "import time\ndef test_slow():\n    time.sleep(1.1)"
READERS = {
    "a cache": """
        import functools, compiler
        compiled = functools.cache(lambda: compiler.optimize(["inc"]))
        def test_first():
            assert "inc" in compiled()
        def test_reader():
            assert "nop" not in compiled()
        def test_last_reader():
            assert compiled()
        """,
    "a variable": """
        import compiler
        RESULTS = {}
        def test_first():
            RESULTS["inc"] = compiler.optimize(["inc"])
        def test_reader():
            assert "nop" not in RESULTS["inc"]
        """,
    "a list that may be empty": """
        import compiler
        RESULTS = []
        def test_first():
            RESULTS.append(compiler.optimize(["inc"]))
        def test_reader():
            assert all("nop" not in result for result in RESULTS)
        """,
}


@pytest.mark.parametrize("reads", READERS)
def test_an_uncaught_pass_does_not_hide_another_from_a_later_test(project, reads):
    project.copy("tiny").edit("compiler.py", "PASSES = [drop_nops, fuse_incs]", PADDING)
    project.write("test_compiler.py", READERS[reads]).write("test_slow.py", SLOW_TEST)
    assert catchers(project.run()) == {"pad": [], "drop_nops": ["test_reader"]}


def test_a_test_that_only_reads_a_cache_catches_a_finer_mutant(project):
    project.copy("tiny").write("test_compiler.py", READERS["a cache"])
    project.edit("compiler.py", "PASSES = [drop_nops, fuse_incs]", PADDING.replace("[pad,", "[drop_nops, pad,"))
    found = verdicts(project.run("drop_nops", "--mutants", "slot"))
    assert (found["drop_nops@slot:1"], found["drop_nops@slot:2"]) == ("never-fired", "caught")
