"""`runner = "lit"`, on a compiler in Python and on a shell script that stands for a native one."""

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

pytest.importorskip("lit")


def hows(result):
    return {name: found["how"] for name, found in result["passes"].items() if found["how"]}


def switching(project, *names):
    return project.edit("passcov.toml", '["fold"]', repr(list(names)))


@pytest.fixture
def native(project):
    return project.copy("lit_native", "named_switch")


def test_python_passes_are_followed_into_the_tools_that_lit_starts(project):
    pytest.importorskip("filecheck")
    result = project.copy("lit_stack").run()
    assert verdicts(result) == {
        "drop_nops": "caught",
        "lower_squares": "caught",
        "drop_double_swaps": "missed",
        "drop_double_negations": "never-fired",
        "unroll": "never-called",
    }
    assert hows(result) == {
        "drop_nops": {"stack :: nops.test": "assertion"},
        "lower_squares": {"stack :: squares.test": "exception"},
    }
    assert result["passes"]["drop_double_swaps"]["fired_in"] == ["stack :: swaps.test"]


def test_a_tool_that_dies_is_told_from_the_check_that_fails_after_it(native):
    result = switching(native, "fold", "legalize", "guard_stack").run()
    assert hows(result) == {
        "fold": {"native :: fold.test": "assertion"},
        "legalize": {"native :: fold.test": "exception"},
        "guard_stack": {"native :: fold.test": "crash"},
    }


def test_an_external_shell_tells_a_tool_s_end_from_a_failed_check(native):
    native.write("tests/fold.test", "RUN: %cc > %t\nRUN: grep fold %t")
    native.edit("tests/lit.cfg", "ShTest()", "ShTest()\nconfig.test_format.execute_external = True")
    assert hows(switching(native, "fold", "legalize", "guard_stack").run()) == {
        "fold": {"native :: fold.test": "assertion"},
        "legalize": {"native :: fold.test": "exception"},
        "guard_stack": {"native :: fold.test": "crash"},
    }


def test_a_test_in_python_catches_by_its_own_assert(native):
    native.edit("tests/lit.cfg", '".test"', '".py"')
    native.write("tests/own.py", '# RUN: python %s\nimport os\nassert os.environ.get("OFF") != "fold"')
    assert hows(native.run()) == {"fold": {"native :: own.py": "assertion"}}


def test_lit_s_own_time_limit_is_a_timeout(native):
    switching(native, "break_cycles")
    done = native.passcov("replay", "break_cycles", "native :: fold.test", "--", "--timeout=1", code=1)
    assert "TIMEOUT: stopped at lit's own time limit" in done.out


def test_each_of_lit_s_results_keeps_its_meaning(native):
    native.write("tests/xfail.test", "XFAIL: *\nRUN: false")
    native.write("tests/xpass_without_it.test", "XFAIL: *\nRUN: %cc | not grep fold")
    native.write("tests/xpass.test", "XFAIL: *\nRUN: true")
    native.write("tests/unsupported.test", "REQUIRES: gpu\nRUN: false")
    native.write("tests/unresolved.test", "There is nothing to run.")
    result = native.run()
    assert result["red"] == ["native :: unresolved.test", "native :: xpass.test"]
    assert hows(result)["fold"] == {"native :: fold.test": "assertion", "native :: xpass_without_it.test": "assertion"}


def test_tests_are_lit_s_own_arguments(native):
    native.write("tests/gpu.test", "REQUIRES: gpu\nRUN: %cc | grep fold")
    result = native.run("--", "tests/gpu.test", "--param", "feature=gpu", "--filter", "gpu", "-sv")
    assert list(result["tests"]) == result["passes"]["fold"]["caught_by"] == ["native :: gpu.test"]


def test_a_flag_switches_a_pass_through_a_parameter(native):
    native.edit("passcov.toml", 'switch = "switches:off"', 'switch_flag = "--param=off={name}"')
    assert verdicts(native.run()) == {"fold": "caught"}


def test_configured_variables_reach_the_tests_and_a_switch_beats_the_suite_s_own_value(native):
    native.edit("passcov.toml", "runner", 'env = { TARGET = "x86", CACHE = "{tmp}" }\nrunner')
    native.edit("passcov.toml", 'switch = "switches:off"', 'switch_env = { OFF = "{name}" }')
    native.write("tests/lit.local.cfg", 'config.environment["OFF"] = "nothing"')
    native.write("tests/fold.test", """RUN: sh -c 'test "$TARGET" = x86 -a -d "$CACHE"'\nRUN: %cc | grep fold""")
    assert verdicts(native.run()) == {"fold": "caught"}


def test_each_trial_has_an_empty_output_folder_and_the_usual_working_folder(native):
    native.write("tests/wanted", "fold")
    native.write("tests/fold.test", "RUN: test ! -e %t\nRUN: %cc > %t\nRUN: grep -f wanted %t")
    result = native.run("--jobs", "2")
    assert (verdicts(result), result["flaky"]) == ({"fold": "caught"}, [])
    assert sorted(path.name for path in (native.root / "tests").iterdir()) == ["fold.test", "lit.cfg", "wanted"]


def test_namesakes_in_two_suites_are_both_run(native):
    native.write("more/lit.cfg", native.read("tests/lit.cfg")).write("more/fold.test", "RUN: true")
    result = native.run("--", "more")
    assert list(result["tests"]) == ["native :: fold.test", "native :: fold.test (2)"]
    assert result["passes"]["fold"]["caught_by"] == ["native :: fold.test (2)"]


def test_the_gate_locks_a_lit_test_and_notices_when_it_weakens(native):
    native.edit("passcov.toml", '["fold"]', '"passes:names()"').write("passes.py", 'names = lambda: ["fold", "sink"]')
    native.write("tests/sink.test", "RUN: %cc | grep sink")
    native.passcov("gate", "--update")
    assert 'test = "native :: fold.test"' in native.read("passcov.lock")
    native.write("tests/fold.test", "RUN: %cc")
    assert "fold is missed" in native.passcov("gate", code=1).out


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--filter=nothing", "filter did not match any tests"),
        ("--no-such-option", "unrecognized arguments"),
        ("--no-execute", "passes every test without running it"),
    ],
)
def test_arguments_under_which_lit_runs_nothing_are_an_error(native, argument, cause):
    assert cause in native.passcov("run", "--", argument, code=3).err


def test_a_missing_lit_is_named(native):
    native.write("lit.py", "")  # hides the package
    assert "pip install lit" in native.passcov("run", code=3).err


def test_a_test_that_needs_lit_s_own_output_folder_leaves_no_gap(native):
    native.write("tests/sink.test", "RUN: %cc > %t\nRUN: grep sink Output/sink.test.tmp")
    found = switching(native, "fold", "sink").run(code=3)["passes"]["sink"]
    assert "sink.test passes without passcov" in found["reason"]
    assert not (native.root / "tests/Output").exists()
