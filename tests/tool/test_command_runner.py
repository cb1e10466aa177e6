"""`runner = "command"`, and the JUnit XML that it reads."""

import json

import pytest
from harness import verdicts

from passcov.runners.command.junit import read_reports

pytestmark = pytest.mark.slow

SELECT = 'select = ["{name}"]'
SWITCH = 'switch = "switches:off"'
ALL_THAT_RUN = ["cc::folds", "cc::runs", "cc::selects"]


def configure(project, names=("fold",), command=("sh", "check.sh", "{junit}"), more=""):
    return project.write(
        "passcov.toml",
        f'runner = "command"\ncommand = {json.dumps(list(command))}\n{more}\n'
        f"[[passes]]\nnames = {json.dumps(list(names))}\n{SWITCH}\n",
    )


def hows(result):
    return {name: found["how"] for name, found in result["passes"].items()}


@pytest.fixture
def native(project):
    return project.copy("command_native", "named_switch")


@pytest.mark.parametrize("select", ["", SELECT])
def test_a_failure_is_an_assertion_and_an_error_is_an_exception(native, select):
    result = configure(native, ["fold", "legalize"], more=select).run()
    assert hows(result) == {"fold": {"cc::folds": "assertion"}, "legalize": {"cc::selects": "exception"}}
    assert list(result["tests"]) == ["cc::folds", "cc::later", "cc::runs", "cc::selects"]
    assert ("1 fold" in native.read("runs.log")) == bool(select)


def test_a_mutant_that_no_test_catches_costs_one_run(native):
    configure(native, ["passes:names()"]).write("passes.py", 'names = lambda: ["fold", "sink"]')
    assert verdicts(native.run("--jobs", "2")) == {"fold": "caught", "sink": "missed"}
    assert native.read("runs.log").splitlines().count("0 sink") == 1


def test_a_command_that_breaks_down_under_a_mutant_catches_it_with_all_its_tests(native):
    result = configure(native, ["guard_stack", "flush", "open_files", "free_memory"]).run()
    assert hows(result) == {
        "guard_stack": dict.fromkeys(ALL_THAT_RUN, "crash"),
        "flush": dict.fromkeys(ALL_THAT_RUN, "exception"),
        "open_files": dict.fromkeys(ALL_THAT_RUN, "exception"),
        "free_memory": dict.fromkeys(ALL_THAT_RUN, "exception"),
    }


def test_select_narrows_a_breakdown_to_its_test(native):
    result = configure(native, ["guard_stack", "flush"], more=SELECT).run()
    assert hows(result) == {"guard_stack": {"cc::runs": "crash"}, "flush": {"cc::runs": "exception"}}


def test_a_hang_under_a_mutant_fails_all_the_tests_of_its_run_at_once(native):
    done = configure(native, ["break_cycles"], more="timeout = 1").passcov(
        "replay", "break_cycles", *ALL_THAT_RUN, code=1
    )
    assert done.out.count("the command did not end within") == len(ALL_THAT_RUN)
    assert native.read("runs.log").count("break_cycles") == 1


@pytest.mark.parametrize("switch", ['switch_env = { OFF = "{name}" }', 'switch_flag = "{name}"'])
def test_a_variable_or_a_flag_reaches_the_command(native, switch):
    configure(native, command=["sh", "-c", 'OFF=${1:-$OFF} sh check.sh "$0"', "{junit}"])
    assert hows(native.edit("passcov.toml", SWITCH, switch).run()) == {"fold": {"cc::folds": "assertion"}}
    assert native.read("runs.log").splitlines()[:3] == ["0 ", "0 ", "0 fold"]


def test_a_name_that_select_cannot_express_is_run_with_the_whole_suite(native):
    native.edit("check.sh", "set -- folds", "set -- 'folds+'").edit("check.sh", '"folds fold"', '"folds+ fold"')
    native.edit("check.sh", "shift\n", "shift\n[ \"$1\" != 'folds+' ] || set -- nothing\n")
    assert hows(configure(native, more=SELECT).run()) == {"fold": {"cc::folds+": "assertion"}}


def test_names_reach_the_command_as_text_and_never_too_many_at_once(project):
    project.copy("named_switch").write(
        "check.py",
        """
        import os, sys

        names = [f"{n} $(touch pwned); {{classname}} '{'x' * 2000}" for n in range(60)]
        assert sum(map(len, sys.argv)) < 100_000
        failing = {names[-1], "red"} if os.environ.get("OFF") == "fold" else {"red"}
        with open(sys.argv[1], "w") as report:
            report.write("<testsuite name='s'>")
            for name in sys.argv[2:] or [*names, "red"]:
                report.write(f"<testcase name=\\"{name}\\">{'<failure/>' * (name in failing)}</testcase>")
            report.write("</testsuite>")
        with open("sizes", "a") as sizes:
            print(len(sys.argv[2:]), file=sizes)
        """,
    )
    result = configure(project, command=["python", "-S", "check.py", "{junit}"], more=SELECT).run()
    assert [test[:22] for test in result["passes"]["fold"]["caught_by"]] == ["s::59 $(touch pwned); "]
    assert 10 < max(map(int, project.read("sizes").split())) < 50
    assert not (project.root / "pwned").exists()


@pytest.mark.parametrize(
    ("select", "credited"),
    [('select = ["{name}"]', ["stack::swaps"]), ("", ["stack::nops", "stack::squares", "stack::swaps"])],
)
def test_python_passes_are_credited_to_single_tests_only_with_select(project, select, credited):
    result = project.copy("lit_stack", "command_stack").edit("passcov.toml", SELECT, select).run()
    assert verdicts(result) == {
        "drop_nops": "caught",
        "lower_squares": "caught",
        "drop_double_swaps": "missed",
        "drop_double_negations": "never-fired",
        "unroll": "never-called",
    }
    assert hows(result)["drop_nops"] == {"stack::nops": "assertion"}
    assert result["passes"]["drop_double_swaps"]["fired_in"] == credited


def test_a_folder_of_reports_is_read_and_the_gate_holds_on_it(native):
    configure(native, command=["sh", "-c", 'mkdir "$0" && sh check.sh "$0/TEST-cc.xml"', "{junit}"])
    native.passcov("gate", "--update")
    assert 'fold = { test = "cc::folds", how = "assertion" }' in native.read("passcov.lock")
    native.passcov("gate")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo no such target; exit 2", "exit code 2, and wrote no JUnit XML to {junit}\nno such target"),
        ("kill -SEGV $$", "was ended by SIGSEGV"),
        ("sleep 100", "did not end within"),
        ('echo "<testsuite><testcase" > "$1"', "junit.xml is not well-formed XML"),
        ('echo "<html/>" > "$1"', "is not JUnit XML: it starts with <html>"),
        ('echo "<testsuites/>" > "$1"', "reported no test"),
        ('sh check.sh "$1"; exit 5', "exit code 5, which no test in its report accounts for"),
        ('[ $# = 1 ] && sh check.sh "$1"', "did not run cc::runs when `select` asked for it"),
    ],
)
def test_a_command_that_breaks_down_unmutated_is_an_error(native, script, cause):
    native.write("broken.sh", script)
    configure(native, command=["sh", "broken.sh", "{junit}"], more=f"timeout = 0.2\n{SELECT}")
    assert cause in native.passcov("run", code=3).err


def test_a_missing_command_is_named(native):
    done = configure(native, command=["no-such-runner", "{junit}"]).passcov("run", code=3)
    assert "'no-such-runner' does not start: No such file" in done.err


@pytest.mark.parametrize(
    ("body", "status", "how"),
    [
        ('><failure message="assert 1 == 2"/>', "FAILED", "assertion"),
        ('><failure type="org.opentest4j.AssertionFailedError"/>', "FAILED", "assertion"),
        ("><failure>Error: expect(received).toBe(expected)</failure>", "FAILED", "assertion"),
        ('><failure message="KeyError: 3"/>', "FAILED", "exception"),
        ('><failure message="SEGFAULT"/>', "FAILED", "crash"),
        ('><failure message="Timeout"/>', "FAILED", "timeout"),
        ("><failure>\x1b[31mred&#27;[0m</failure>", "FAILED", "assertion"),
        ('><error message="assert False"/>', "FAILED", "exception"),
        ('><skipped type="pytest.xfail"/>', "XFAILED", None),
        ('><skipped type="todo"/><failure/>', "XFAILED", None),
        (
            '><failure type="testCodeFailure">Error: x {\n  cause: TypeError [Error]: x}</failure>',
            "FAILED",
            "exception",
        ),
        ('status="notrun">', "SKIPPED", None),
        ('time="1,234.5"><flakyFailure/><system-out>failure</system-out>', "PASSED", None),
    ],
)
def test_the_dialects_of_real_tools_are_read(tmp_path, body, status, how):
    file = tmp_path / "junit.xml"
    suite = f'<testsuite name="outer"><testsuite name="s"><testcase name="t" {body}</testcase></testsuite></testsuite>'
    file.write_text(f'\n<?xml version="1.0"?><testsuites xmlns="urn:junit">{suite}</testsuites>')
    assert [(test, case.status.name, case.how) for test, case in read_reports([file]).items()] == [
        ("s::t", status, how)
    ]


@pytest.mark.parametrize(
    ("message", "how"),
    [
        ("unknown file&#10;C++ exception with description &quot;no&quot; thrown in the test body.", "exception"),
        ("panic: runtime error: index out of range", "exception"),
        ("thread 'fold' panicked at src/lib.rs:3:5:&#10;called unwrap on a None value", "exception"),
        ("thread 'fold' panicked at src/lib.rs:3:5:&#10;assertion `left == right` failed", "assertion"),
    ],
)
def test_what_a_native_test_throws_is_no_assertion_and_other_xml_is_passed_over(project, message, how):
    project.write(
        "a.xml", f'<testsuite name="s"><testcase name="t"><failure message="{message}"/></testcase></testsuite>'
    )
    project.write("failsafe-summary.xml", "<failsafe-summary/>")
    assert [case.how for case in read_reports(project.root.glob("*.xml")).values()] == [how]


def test_a_test_that_passes_only_after_another_is_not_red(project):
    project.copy("tiny").write(
        "test_compiler.py",
        """
        from compiler import optimize

        PROGRAMS = []

        def test_compiles():
            PROGRAMS.append(optimize(["nop"]))

        def test_reads():
            assert PROGRAMS == [[]]
        """,
    )
    runner = 'runner = "command"\ncommand = ["python", "-m", "pytest", "--junitxml={junit}"]\n'
    project.edit("passcov.toml", "pipelines", f'{runner}select = ["test_compiler.py::{{name}}"]\npipelines')
    result = project.run()
    assert (result["red"], hows(result)["drop_nops"]) == ([], {"test_compiler::test_reads": "assertion"})
    assert result["passes"]["drop_nops"]["idle_catchers"] == []
