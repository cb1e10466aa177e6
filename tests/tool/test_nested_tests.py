"""A failure belongs to the test that failed, also where tests nest or run elsewhere."""

import json
import shutil

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, short, verdicts

from passcov.runners.command.junit import read_reports

slow = pytest.mark.slow


def hows(result, name="drop_nops"):
    return {test.partition("::")[2]: how for test, how in result["passes"][name]["how"].items()}


@slow
def test_a_forked_test_fails_as_it_would_in_place_and_is_credited_with_its_fixtures(project):
    pytest.importorskip("pytest_forked")
    project.env["PYTEST_PLUGINS"] += ",pytest_forked"
    if project.copy("tiny").write("pytest.ini", "[pytest]\naddopts = --forked").pytest().code:
        pytest.skip("pytest-forked does not work with this pytest")
    project.write(
        "test_more.py",
        """
        import os, pytest
        from compiler import optimize

        @pytest.fixture(scope="module")
        def compiled():
            return optimize(["nop"])

        def test_fixture(compiled):
            assert compiled == []

        def test_raises():
            {0: "fine"}[len(optimize(["nop"]))]

        def test_dies():
            if optimize(["nop"]):
                os.abort()
        """,
    )
    result = project.run()
    expected = {"test_drops_nops": "assertion", "test_fixture": "assertion"}
    assert hows(result) == {**expected, "test_raises": "exception", "test_dies": "crash"}
    assert short(result["passes"]["drop_nops"]["fired_in"]) == sorted(hows(result))
    assert verdicts(result) == TINY_VERDICTS


@slow
def test_only_the_attempt_that_a_plugin_reports_counts(project):
    project.copy("tiny").write(
        "conftest.py",
        """
        from _pytest.runner import runtestprotocol

        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, log=False, nextitem=nextitem)
            runtestprotocol(item, nextitem=nextitem)
            return True
        """,
    )
    project.write(
        "test_compiler.py",
        """
        from compiler import optimize

        ATTEMPTS = []

        def test_second_attempt():
            ATTEMPTS.append(optimize(["nop"]))
            assert len(ATTEMPTS) > 1
            {0: "fine"}[len(ATTEMPTS[-1])]
        """,
    )
    assert hows(project.run()) == {"test_second_attempt": "exception"}


@slow
@pytest.mark.parametrize("leader", [0, -1], ids=["first", "last"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_tests_that_run_in_the_turn_of_another_keep_their_own_failures(project, leader, is_reversed):
    project.copy("tiny").write(
        "conftest.py",
        f"""
        from _pytest.runner import runtestprotocol

        def pytest_collection_modifyitems(items):
            if {is_reversed}:
                items.reverse()

        def pytest_runtest_protocol(item):
            if item is item.session.items[{leader}]:
                for member in item.session.items:
                    runtestprotocol(member, nextitem=None)
            return True
        """,
    )
    result = project.run()
    assert (catchers(result), verdicts(result)) == (TINY_CATCHERS, TINY_VERDICTS)


@slow
def test_a_pytest_inside_a_test_fails_nothing_by_itself(project):
    project.copy("tiny").write("pytest.ini", "[pytest]\naddopts = -p pytester").write(
        "test_a_inner.py",
        """
        INNER = "from compiler import optimize\\ndef test_drops_nops(): assert not optimize(['nop'])"

        def test_ignores_it(pytester):
            pytester.makepyfile(test_compiler_inner=INNER)
            pytester.runpytest_inprocess()

        def test_checks_it(pytester):
            pytester.makepyfile(test_compiler_inner=INNER)
            pytester.runpytest_inprocess().assert_outcomes(passed=1)
        """,
    )
    assert hows(project.run()) == {"test_checks_it": "assertion", "test_drops_nops": "assertion"}


def cases_in(tmp_path, xml):
    (tmp_path / "junit.xml").write_text(f"<testsuites>{xml}</testsuites>")
    return {test: case.how for test, case in read_reports([tmp_path / "junit.xml"]).items()}


def test_namesakes_in_two_suites_are_two_tests(tmp_path):
    xml = """
        <testsuite name="fold"><testcase classname="c" name="works"><failure/></testcase></testsuite>
        <testsuite name="sink"><testcase classname="c" name="works"/><testcase classname="c" name="own"/></testsuite>
    """
    assert cases_in(tmp_path, xml) == {"c::fold > works": "assertion", "c::sink > works": None, "c::own": None}


def test_namesakes_in_one_suite_have_the_same_ids_in_any_order(tmp_path):
    red, green = '<testcase name="t"><error/></testcase>', '<testcase name="t"/>'
    for twins in (red + green, green + red):
        assert cases_in(tmp_path, f'<testsuite name="s">{twins}</testsuite>') == {"s::t": "exception", "s::t (2)": None}


def test_a_parent_fails_in_the_way_that_its_subtest_does(tmp_path):
    xml = """
        <testsuite name="s">
          <testcase name="Flat"><failure message="Failed"/></testcase>
          <testcase name="Flat/child"><failure message="Failed">panic: no operand</failure></testcase>
          <testcase name="outer"><failure/><testcase name="inner"><error/></testcase></testcase>
        </testsuite>
    """
    assert cases_in(tmp_path, xml) == dict.fromkeys(["s::Flat", "s::Flat/child", "s::outer", "s::inner"], "exception")


def configure(project, command, names, select=()):
    lines = ['runner = "command"', f"command = {json.dumps(command)}"]
    lines += [f"select = {json.dumps(select)}"] if select else []
    lines += ["[[passes]]", f"names = {json.dumps(names)}", 'switch_env = { OFF = "{name}" }']
    return project.write("passcov.toml", "\n".join(lines))


@slow
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.parametrize("select", [[], ["--test-name-pattern=^{name}$"]])
def test_node_s_parents_subtests_and_namesakes_each_answer_for_themselves(project, select):
    project.write(
        "passes.test.mjs",
        """
        import assert from "node:assert";
        import { after, describe, it, test } from "node:test";

        const needs = (name) => assert.notEqual(process.env.OFF, name);
        test("parent #1", async (t) => {
          needs("early");
          await t.test("child", () => needs("child"));
          needs("late");
        });
        describe("red", () => it("works", () => assert.fail()));
        describe("green", () => {
          it("works", () => needs("namesake"));
          after(() => needs("hook"));
        });
        test("bystander", () => {});
        """,
    )
    command = ["node", "--test", "--test-reporter=junit", "--test-reporter-destination={junit}"]
    result = configure(project, command, ["early", "child", "late", "namesake", "hook"], select).run()
    assert {name: hows(result, name) for name in result["passes"]} == {
        "early": {"parent #1": "assertion"},
        "child": {"child": "assertion"},
        "late": {"parent #1": "assertion"},
        "namesake": {"green > works": "assertion"},
        "hook": {"green > works": "exception"},
    }


@slow
@pytest.mark.skipif(not shutil.which("ctest"), reason="CTest is not installed")
def test_ctest_s_crash_is_no_assertion(project):
    project.write("check.sh", "case $OFF in guard) kill -SEGV $$ ;; fold) exit 1 ;; esac")
    project.write("build/CTestTestfile.cmake", f'add_test(check "sh" "{project.root}/check.sh")')
    result = configure(project, ["ctest", "--test-dir", "build", "--output-junit", "{junit}"], ["guard", "fold"]).run()
    assert (hows(result, "guard"), hows(result, "fold")) == ({"check": "crash"}, {"check": "assertion"})
