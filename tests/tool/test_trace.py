"""The trace, from a compiler that is built with the manual's lines of C++."""

import shutil
import sys

import pytest
from harness import REPOSITORY, catchers, verdicts
from test_docs import blocks

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("c++"), reason="c++ is not installed")]

[HEADER] = blocks("native.md", "cpp")
UNDER_LIT = blocks("native.md", "toml")[0]
PASSES = UNDER_LIT[UNDER_LIT.index("[[passes]]") :]
UNDER_COMMAND = f"""runner = "command"
command = ["{sys.executable}", "-m", "pytest", "test_cc.py", "--junitxml={{junit}}"]
select = ["-k", "{{name}}"]
{PASSES}"""
VERDICTS = {"fold": "caught", "hoist": "missed", "sweep": "never-fired", "unroll": "never-called"}


def built(project, configuration=PASSES, header=HEADER):
    project.copy("traced").write("passcov.h", header).write("passcov.toml", configuration)
    assert project.call("c++", "-o", "cc", "cc.cpp").code == 0
    return project


@pytest.mark.parametrize("configuration", [PASSES, UNDER_LIT, UNDER_COMMAND], ids=["pytest", "lit", "command"])
def test_every_runner_gets_every_verdict_and_tells_the_tests_apart(project, configuration):
    result = built(project, configuration).run()
    assert verdicts(result) == VERDICTS
    [catcher], [firing] = result["passes"]["fold"]["caught_by"], result["passes"]["hoist"]["fired_in"]
    assert "fold" in catcher
    assert "loop" in firing


def test_explain_names_the_pass_that_takes_the_work_away(project):
    assert "It fires once fold is off" in built(project).passcov("explain", "sweep").out


def test_a_compiler_that_ignores_the_switch_leaves_no_gap(project):
    result = built(project, header=HEADER.replace("if (off &&", "if (false &&")).run(code=3)
    assert verdicts(result) == {**dict.fromkeys(VERDICTS, "unknown"), "unroll": "never-called"}


def test_a_compiler_that_refuses_the_switch_catches_nothing(project):
    result = built(project, header=HEADER.replace('return trace("skipped " + name)', "std::exit(1)")).run(code=3)
    assert not any(catchers(result).values())


def test_a_test_that_hides_the_trace_from_the_compiler_leaves_no_gap(project):
    built(project).edit(
        "test_cc.py", 'compiled("lx")', 'subprocess.check_output(["env", "-i", "./cc", "lx"], text=True)'
    )
    assert verdicts(project.run(code=3)) == {**dict.fromkeys(VERDICTS, "unknown"), "fold": "caught"}


def test_one_name_stands_for_several_switches(project):
    built(project, '[[passes]]\nnames = ["pairs"]\ntrace = true\nswitches = { pairs = ["fold", "sweep"] }\n')
    project.edit("test_cc.py", '== "2"', '!= "11"')
    assert catchers(project.run()) == {"pairs": ["test_fold"]}


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_the_go_example_tells_the_phase_that_a_file_checks(project):
    change_folder, build, run = map(str.split, blocks("native.md", "sh")[0].splitlines())
    shutil.copytree(REPOSITORY / change_folder[1], project.root, dirs_exist_ok=True)
    assert project.call(*build).code == 0
    result = project.run(*run[2:], "branchelim", "phi_tighten", "--", "-k", "condmove or floats")
    assert catchers(result) == {"branchelim": ["test_codegen[condmove]"], "phi_tighten": []}
