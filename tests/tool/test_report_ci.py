"""The gate's reports, the workflow, the hook and the commands in the docs, on a real project."""

import shutil
import sys
from xml.etree import ElementTree

import pytest
from harness import REPOSITORY
from test_report_samples import code_blocks

from passcov.decide.gate import rule
from passcov.model.enums import How, Kind, Verdict
from passcov.model.gate import Lock, Proof
from passcov.model.result import BrokenMarker, MutantResult, PassResult, Result
from passcov.project.lock_file import lock_text, read_lock
from passcov.report.checks import checklist_of_gate
from passcov.report.junit import junit_xml

WORKFLOW = REPOSITORY / "examples/github/passcov.yml"
LOCK = """
    format = 1
    [caught]
    drop_nops = { test = "test_compiler.py::test_drops_nops", how = "assertion" }
    [gaps]
    fuse_incs = "no device | for it"
"""


def cases(xml):
    return {case.get("name"): case[0] for case in ElementTree.fromstring(xml).iter("testcase")}


def shell(project, script):
    done = project.call("bash", "-ec", script)
    assert done.code == 0, f"{script}\n{done.out}\n{done.err}"
    return done


def on_github(project):
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.root / "summary.md")}
    return project


def test_a_known_gap_is_skipped_with_its_reason_and_is_no_change(project):
    on_github(project.copy("tiny").write("passcov.lock", LOCK)).passcov("run", "--json", "base.json")
    done = project.passcov("gate", "--junit", "gate.xml", "--markdown", "gate.md", "--base", "base.json")
    gap = cases(project.read("gate.xml"))["fuse_incs"]
    assert (gap.tag, gap.get("message")) == ("skipped", "fuse_incs is a known gap: no device | for it")
    assert "No verdict changed." in project.read("gate.md")
    headline = done.out.splitlines()[0]
    assert headline == "The gate holds: 1 mutant caught, 1 known gap."
    assert f"**{headline}**" in project.read("summary.md")
    assert "::error" not in done.out


def test_a_failing_gate_annotates_the_line_of_the_pass(project):
    on_github(project.copy("tiny").write("passcov.lock", LOCK))
    project.edit("test_compiler.py", 'optimize(["nop", "inc"]) == ["inc"]', 'optimize(["nop", "inc"])')
    done = project.passcov("gate", "--junit", "gate.xml", code=1)
    (annotation,) = [line for line in done.out.splitlines() if line.startswith("::")]
    assert annotation.startswith("::error file=compiler.py,line=4,title=drop_nops%3A missed::")
    assert annotation.endswith("It used to be caught by test_compiler.py::test_drops_nops.")
    assert cases(project.read("gate.xml"))["drop_nops"].tag == "failure"


def test_each_standing_against_the_lock_has_its_place_in_junit():
    def judged(name, verdict=Verdict.CAUGHT, how=How.ASSERTION):
        tests = ("t.py::new",) if verdict is Verdict.CAUGHT else ()
        facts = {"caught_by": tests, "proof": tests, "how": dict.fromkeys(tests, how)}
        return PassResult(**vars(MutantResult(name=name, kind=Kind.OFF, where="c.py:1", verdict=verdict, **facts)))

    passes = [*map(judged, ["moved", "new", "closed"]), judged("weaker", how=How.CRASH)]
    passes += [judged("unsure", Verdict.UNKNOWN), judged("uncaught", Verdict.MISSED)]
    names = [found.name for found in passes]
    locked = dict.fromkeys(["moved", "weaker", "gone", "moved@unwired"], Proof(("t.py::old",), How.ASSERTION))
    result = Result(
        passes=dict(zip(names, passes, strict=True)), broken_markers=(BrokenMarker("t.py::m", "new", "no"),)
    )
    checklist = checklist_of_gate(rule(result, Lock(locked, {"closed": "later"}), names, names), "passcov.lock")
    assert {name: case.tag for name, case in cases(junit_xml(checklist)).items()} == {
        **dict.fromkeys(["moved", "new", "closed"], "system-out"),
        **dict.fromkeys(["weaker", "uncaught", "gone", "t.py::m"], "failure"),
        "unsure": "error",
        "moved@unwired": "skipped",
    }
    assert checklist.headline == "The gate fails: 3 mutants caught, 4 failures, 1 unknown verdict."


@pytest.mark.parametrize(
    ("option", "file", "cause"), [("--base", "absent.json", "cannot read"), ("--junit", "passcov.lock", "named twice")]
)
def test_the_gate_refuses_a_bad_file_before_it_runs_a_test(project, option, file, cause):
    assert cause in project.copy("tiny").passcov("gate", option, file, code=2).err
    assert not (project.root / ".passcov").exists()


def test_the_gate_starts_without_the_writers(project):
    modules = project.call(sys.executable, "-c", "import sys, passcov.commands.gate; print(*sys.modules)").out.split()
    assert "passcov.commands.gate" in modules
    assert not {"jinja2", "passcov.report.checks", "passcov.report.junit", "passcov.report.markdown"} & set(modules)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflow(project):
    done = project.call("actionlint", WORKFLOW)
    assert (done.code, done.out) == (0, "")


@pytest.mark.slow
def test_the_commands_of_the_workflow_make_one_report_from_shards(project):
    jobs = pytest.importorskip("yaml").safe_load(WORKFLOW.read_text())["jobs"]
    on_github(project.copy("tiny").commit().write("passcov.lock", LOCK).commit())
    for job in jobs.values():
        shards = job.get("strategy", {}).get("matrix", {}).get("shard", [1])
        for number in shards:
            project.env |= {"SHARD": f"{number}/{len(shards)}", "NUMBER": str(number)}
            for step in job["steps"]:
                if "passcov " in step.get("run", ""):
                    shell(project, step["run"])
    assert "2 passes: 1 caught, 1 missed." in project.read("comment.md")
    assert "The tests catch 1 of 2 passes" in project.read("report.html")
    assert project.read("base.json") == project.read("result.json")


def test_the_workflow_goes_on_to_save_its_base_after_merge_has_failed_for_an_unknown_verdict():
    steps = pytest.importorskip("yaml").safe_load(WORKFLOW.read_text())["jobs"]["report"]["steps"]
    merge = next(number for number, step in enumerate(steps) if "passcov merge" in step.get("run", ""))
    later = steps[merge + 1 :]
    assert any(step.get("uses", "").startswith("actions/cache/save") for step in later)
    # GitHub skips a step after a failed one, unless its condition asks for the job's status.
    assert all("!cancelled()" in step["if"] for step in later)


def test_the_hook_runs_the_gate_without_file_names(project):
    yaml = pytest.importorskip("yaml")
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    (documented,) = yaml.safe_load(code_blocks("ci.md", "yaml")[0])["repos"][0]["hooks"]
    assert (hook["id"], hook["pass_filenames"]) == (documented["id"], False)
    done = project.copy("tiny").call(*hook["entry"].split())
    assert (done.code, "fuse_incs is missed" in done.out) == (1, True)


@pytest.mark.slow
def test_the_commands_in_the_docs_run(project):
    project.copy("tiny")
    for script in code_blocks("reports.md", "sh"):
        shell(project, script)
    assert "The tests catch 1 of 2 passes" in project.read("report.html")
    assert "No verdict changed." in project.read("comment.md")


def test_the_lock_in_the_docs_is_one(project):
    lock = read_lock(project.write("passcov.lock", code_blocks("ci-reference.md", "toml")[0]).root / "passcov.lock")
    assert lock_text(lock) == project.read("passcov.lock")
