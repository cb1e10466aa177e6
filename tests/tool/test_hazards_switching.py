"""The pass is really off, however the compiler holds it."""

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, short, verdicts

pytestmark = pytest.mark.slow


def test_a_pass_is_off_for_every_holder(project):
    result = project.copy("tiny", "held_everywhere").run()
    holders = ["test_default_argument", "test_from_import", "test_list", "test_partial", "test_registry"]
    assert catchers(result)["drop_nops"] == holders


@pytest.mark.parametrize("hazard", ["one_decorator", "reads_signature", "conftest_order", "factory", "copied_code"])
def test_each_pass_is_switched_alone_and_looks_the_same(project, hazard):
    result = project.copy("tiny", hazard).run()
    assert (catchers(result), verdicts(result), result["red"]) == (TINY_CATCHERS, TINY_VERDICTS, [])


def test_classes_and_objects_that_share_a_method_are_switched_alone(project):
    result = project.copy("shared_method").run()
    assert catchers(result) == {
        "DropNops": ["test_classes"],
        "FuseIncs": [],
        "shout": ["test_a_copy", "test_objects"],
        "whisper": [],
        "first_end": [],
        "second_end": ["test_objects_without_state"],
    }


def test_a_function_under_its_submodules_name_is_found_once(project):
    assert catchers(project.copy("submodule_name").run()) == {"drop_nops": ["test_drops_nops"]}


def test_a_pass_is_off_in_child_processes_and_their_test_is_credited(project):
    found = project.copy("tiny", "child_processes").run("drop_nops")["passes"]["drop_nops"]
    expected = ["test_empty_environment", "test_pool_second_user", "test_shell_after_clearing", "test_subprocess"]
    assert short(found["caught_by"]) == expected
    assert short(found["fired_in"]) == sorted([*expected, "test_pool_first_user"])


def test_a_child_out_of_reach_makes_an_uncaught_pass_unknown(project):
    result = project.copy("tiny", "isolated_child").run(code=3)
    assert verdicts(result) == {"drop_nops": "caught", "fuse_incs": "unknown"}
    assert "test_isolated" in result["passes"]["fuse_incs"]["reason"]


def test_a_file_of_passes_that_runs_as_a_script_makes_an_uncaught_pass_unknown(project):
    project.copy("tiny").write(
        "test_script.py",
        """
        import subprocess, sys
        def test_script():
            assert subprocess.run([sys.executable, "compiler.py"]).returncode == 0
        """,
    )
    assert verdicts(project.run(code=3))["fuse_incs"] == "unknown"


def test_a_pass_that_is_compiled_again_from_its_text_is_unknown(project):
    project.copy("tiny").write(
        "test_text.py",
        """
        import inspect, compiler
        def test_copy():
            exec(inspect.getsource(compiler.fuse_incs), copies := {})
            assert copies["fuse_incs"](["inc", "inc"]) == ["add2"]
        """,
    )
    assert verdicts(project.run(code=3)) == {"drop_nops": "caught", "fuse_incs": "unknown"}


def test_a_pass_stays_off_when_its_module_is_imported_again(project):
    assert catchers(project.copy("tiny", "purged_modules").run())["fuse_incs"] == ["test_imports_again"]


def test_a_src_layout_is_found(project):
    project.copy("tiny").write("pytest.ini", "[pytest]\npythonpath = src")
    project.write("src/compiler/__init__.py", project.read("compiler.py"))
    (project.root / "compiler.py").unlink()
    result = project.run()
    assert catchers(result) == TINY_CATCHERS
    assert result["passes"]["drop_nops"]["where"] == "src/compiler/__init__.py:4"


def test_a_compiler_that_is_installed_under_another_name_is_found(project, tmp_path):
    project.copy("tiny").edit("test_compiler.py", "from compiler", "from installed")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/installed.py").symlink_to(project.root / "compiler.py")
    project.env["PYTHONPATH"] = str(tmp_path / "site")
    assert catchers(project.run()) == TINY_CATCHERS


def test_a_pass_in_compiled_code_is_unknown_with_the_reason(project):
    result = project.copy("tiny", "compiled_pass").run(code=3)
    assert verdicts(result) == {"drop_nops": "caught", "neg": "unknown"}
    assert "compiled code" in result["passes"]["neg"]["reason"]
