"""The LLVM preset, on a real `opt`."""

import shutil
import tomllib

import pytest
from harness import verdicts

from passcov.presets.llvm.pipelines import without_pass

needs_opt = pytest.mark.skipif(not shutil.which("opt-22"), reason="opt-22 is not installed")


@pytest.mark.slow
@needs_opt
def test_init_and_run_give_every_verdict_and_leave_the_output_alone(project):
    project.copy("preset_llvm").passcov("init")
    assert tomllib.loads(project.read("passcov.toml")) == {"preset": "llvm", "tests": ["test"]}
    result = project.run("sroa", "dce", "adce", "always-inline", "loop-fusion", code=3)
    assert result["red"] == []
    assert verdicts(result) == {
        "sroa": "caught",
        "dce": "missed",
        "adce": "never-fired",
        "always-inline": "unknown",
        "loop-fusion": "never-called",
    }


@pytest.mark.slow
@needs_opt
def test_unwired_is_off_in_the_standard_pipeline_and_on_where_a_test_names_it(project):
    project.copy("preset_llvm").write("passcov.toml", 'preset = "llvm"\ntests = ["test"]')
    found = verdicts(project.run("sroa@unwired", "tailcallelim@unwired"))
    assert [found[name] for name in ("sroa", "sroa@unwired", "tailcallelim@unwired")] == [
        "caught",
        "never-fired",
        "caught",
    ]


@pytest.mark.slow
def test_an_opt_without_the_switch_is_refused(project):
    project.copy("preset_llvm").write("passcov.toml", 'preset = "llvm"\ntests = ["test"]')
    project.write("old/opt-22", "#!/bin/sh\n")
    (project.root / "old/opt-22").chmod(0o755)
    project.env["PATH"] = f"{project.root / 'old'}:{project.env['PATH']}"
    assert "does not take -opt-disable" in project.passcov("run", code=2).err


def test_a_pass_leaves_a_printed_pipeline_with_its_parameters_and_no_longer_name_does():
    edited = without_pass("loop(licm<allowspeculation>,lnicm,licm-x),loop(licm)", "licm", "loop")
    assert edited == "loop(no-op-loop,lnicm,licm-x),loop(no-op-loop)"
