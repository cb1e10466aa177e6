"""No catcher is overlooked."""

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, short, verdicts

pytestmark = pytest.mark.slow


def test_every_user_of_a_shared_fixture_can_catch(project):
    assert catchers(project.copy("tiny", "shared_fixture").run()) == {
        "drop_nops": ["test_second_user", "test_user_by_request"],
        "fuse_incs": ["TestClass::test_b"],
    }


def test_a_test_that_only_reads_a_cache_makes_the_pass_caught(project):
    result = project.copy("tiny", "memory_cache").run()
    assert verdicts(result) == TINY_VERDICTS
    assert catchers(result)["drop_nops"] == ["test_reads_the_cache"]


def test_compiling_at_import_is_caught_by_tests_parameters_and_files(project):
    result = project.copy("tiny", "at_import").run()
    assert catchers(result) == {
        "drop_nops": ["test_compiled_at_import", "test_word[nop]"],
        "fuse_incs": ["test_collects.py"],
    }
    assert result["passes"]["fuse_incs"]["how"] == {"test_collects.py": "exception"}


def test_a_conftest_that_fails_to_import_catches_as_that_file(project):
    project.copy("tiny").write("conftest.py", "import compiler\n(ONLY,) = compiler.optimize(['inc', 'inc'])")
    assert catchers(project.run()) == {"drop_nops": ["test_drops_nops"], "fuse_incs": ["conftest.py"]}


def test_a_failed_subtest_is_its_parents_catch(project):
    found = project.copy("tiny", "subtests").run()["passes"]["drop_nops"]
    assert found["how"] == {"test_compiler.py::TestCases::test_parent": "assertion"}


@pytest.mark.parametrize("option", ["-x", "--maxfail=2"])
def test_stopping_early_in_addopts_does_not_cut_the_list(project, option):
    project.copy("tiny", "three_catchers").write("pytest.ini", f"[pytest]\naddopts = {option}")
    assert catchers(project.run())["drop_nops"] == ["test_drops[1]", "test_drops[2]", "test_drops[3]"]


def test_a_strict_xfail_that_passes_catches(project):
    found = project.copy("tiny", "strict_xfail").run()["passes"]["fuse_incs"]
    assert found["how"] == {"test_xfail.py::test_keeps_the_length": "assertion"}


def test_a_snapshot_that_rewrites_itself_is_put_back_and_catches_nothing(project):
    golden = project.copy("tiny", "snapshots").commit().read("golden.txt")
    assert catchers(project.run()) == TINY_CATCHERS
    assert project.read("golden.txt") == golden


def test_a_tracked_file_that_every_run_rewrites_stops_nothing(project):
    project.copy("tiny").write("stamp.txt", "")
    project.write("conftest.py", "import time, pytest\n@pytest.fixture(autouse=True)\ndef stamp():\n    open('stamp.txt', 'w').write(str(time.time()))")  # fmt: skip  # noqa: E501
    assert catchers(project.commit().run()) == TINY_CATCHERS


def test_a_disk_cache_is_right_with_env(project):
    project.copy("tiny", "disk_cache").edit(
        "passcov.toml", "mutants", 'env = { COMPILE_CACHE = "{tmp}/cache" }\nmutants'
    )
    result = project.run()
    assert (catchers(result), verdicts(result)) == (TINY_CATCHERS, TINY_VERDICTS)


def test_firing_comes_from_the_ir_and_not_from_a_flag(project):
    result = project.copy("tiny", "wrong_flag").run()
    assert verdicts(result) == {"modest": "missed", "boastful": "never-fired", "boastful_in_place": "never-fired"}


def test_a_test_in_which_the_pass_is_idle_can_catch_it(project):
    result = project.copy("tiny", "idle_catcher").run()
    assert verdicts(result) == {**dict.fromkeys("abce", "never-fired"), "d": "caught"}
    assert short(result["passes"]["d"]["caught_by"]) == ["test_side_effect"]


def test_passes_that_cover_for_each_other_are_reported_and_stay_uncaught(project):
    result = project.copy("tiny", "cover_for_each_other").run()
    assert verdicts(result) == {"drop_nops": "missed", "tidy": "never-fired"}
    assert result["cover_for_each_other"] == [["drop_nops", "tidy"]]


def test_each_trial_reads_a_file_that_was_opened_at_import_from_its_start(project):
    result = project.copy("tiny", "open_file").run()
    assert (set(verdicts(result).values()), result["flaky"]) == ({"caught"}, [])
