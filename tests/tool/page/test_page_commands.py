"""The commands and patches that the page gives to copy."""

import subprocess

from harness import Project
from in_browser import MARKS, expect, texts
from test_report_samples import every_verdict

pytestmark = MARKS


def copied(page, selector):
    page.locator(selector).first.click()
    return page.evaluate("navigator.clipboard.readText()")


def run_in_shell(project, command):
    return subprocess.run(["sh", "-c", command], cwd=project.root, env=project.env, capture_output=True, text=True)


def test_a_weak_catch_gets_a_caution_and_every_catch_its_command(show):
    page = show(every_verdict(), "#pass=fold")
    expect(page.locator("#pass .caution")).to_contain_text("Only tests that call it directly")
    commands = [
        "python -m pytest --passcov-off fold test_a.py::test_folds",
        "python -m pytest --passcov-off fold@guard:fold:02 test_a.py::test_value",
    ]
    page.click(".has-mutants.caught > summary")
    assert texts(page, "#pass .command code") == commands
    page.locator("#pass [data-copy]").first.click()
    assert page.evaluate("navigator.clipboard.readText()") == commands[0]
    page.click("#pipeline >> text=lower")
    expect(page.locator("#pass .caution")).to_contain_text("No assertion catches it")


def test_a_shadowed_pass_shows_its_cause_and_a_copied_patch_closes_a_gap(show, project):
    project.copy("unnoticed").write(
        "tests/test_values.py",
        'from compiler import *\n\ndef test_it():\n    program = optimize(parse("skip\\nnop"))\n',
    )
    page = show(project.run("--explain"), "#pass=drop_idle")
    expect(page.locator("#pass .advice")).to_contain_text("shadowed by drop_skips")
    expect(page.locator("#pass .explanation")).to_contain_text(
        "It fires once drop_skips is off, in tests/test_values.py"
    )
    page.click("#pipeline >> text=drop_nops")
    assert texts(page, "#pass .patch .added") == ['+    assert "nop" not in str(program)']
    assert copied(page, "#pass >> text=Copy the patch").startswith("--- a/tests/test_values.py\n")
    page.click("#views >> text=Patch (2)")
    assert run_in_shell(project, copied(page, "#patch-view >> text=Copy as a command")).returncode == 0
    verdicts = {name: found["verdict"] for name, found in project.run()["passes"].items()}
    assert (verdicts["drop_nops"], verdicts["drop_skips"]) == ("caught", "caught")


def test_without_an_explanation_an_idle_pass_gets_both_causes_and_the_command_that_tells(show):
    page = show({**every_verdict(), "replay": "passcov replay --config 'a b.toml' {mutant} {tests}"}, "#pass=split")
    expect(page.locator("#pass .advice")).to_contain_text("No input needs it, or an earlier pass takes its work")
    assert texts(page, "#pass .step code") == ["passcov explain split --config 'a b.toml'"]


def test_a_command_made_with_an_absolute_config_runs_in_another_checkout(show, project, tmp_path):
    project.copy("why_words")
    config = (project.root / "passcov.toml").rename(project.root / "tests/mine.toml")
    page = show(project.run("--config", str(config), "drop_nops"), "#pass=drop_nops")
    elsewhere = Project(project.root.rename(tmp_path / "elsewhere"))
    done = run_in_shell(elsewhere, copied(page, "#pass .command button"))
    assert (done.returncode, "1 failed" in done.stdout) == (1, True)
