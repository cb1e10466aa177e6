"""An output replaces only a file of the kind that it writes."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import PASSCOV, PROJECTS
from test_report_samples import Reporter, every_verdict, minimal, save

from passcov.cli import main
from passcov.commands.output_files import check_outputs
from passcov.formats import file_kinds
from passcov.formats.file_kinds import PATCH, RESULT, FileKind, is_own_output
from passcov.model.config import Config
from passcov.support.errors import UsageError

KINDS = [kind for kind in vars(file_kinds).values() if isinstance(kind, FileKind)]

OTHER_PEOPLES = {
    "test_it.py": "def test_it():\n    pass\n",
    "__init__.py": "",
    "package.json": '{"name": "compiler", "format": 1}',
    "pipeline.json": '{"format": 1, "passes": {"dce": true, "cse": "verdict"}}',
    "README.md": "## passcov\n\nHow we use it.\n",
    "pom.xml": '<?xml version="1.0" encoding="utf-8"?>\n<project/>',
    "junit.xml": '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"/>',
    "index.html": "<!doctype html>\n<html><head><title>passcov: our notes</title></head></html>",
    "play.yml": "--- # a/playbook\n- hosts: all\n",
    "work.patch": "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n",
}


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    return Reporter(tmp_path, monkeypatch, capsys)


def check(root, *files, kind=RESULT):
    check_outputs(Config(root, passes=()), {f"--{number}": (root / file, kind) for number, file in enumerate(files)})


@pytest.mark.parametrize("name", OTHER_PEOPLES)
def test_no_kind_of_output_replaces_someone_elses_file(tmp_path, name):
    (tmp_path / name).write_text(OTHER_PEOPLES[name])
    for kind in KINDS:
        with pytest.raises(UsageError, match="would be overwritten"):
            check(tmp_path, name, kind=kind)


@pytest.mark.parametrize("name", ["test_it.py", "package.json", "README.md", "junit.xml", "index.html", "work.patch"])
def test_someone_elses_file_counts_among_the_sources(tmp_path, name):
    (tmp_path / name).write_text(OTHER_PEOPLES[name])
    assert not is_own_output(str(tmp_path / name))


@pytest.mark.parametrize(
    "command",
    [
        "run --json",
        "run --html",
        "baseline",
        "gate --json",
        "gate --html",
        "gate --junit",
        "gate --markdown",
        "merge absent.json --json",
        "merge absent.json --html",
        "report ../result.json --html",
        "report ../result.json --junit",
        "report ../result.json --markdown",
        "review --since HEAD --json",
        "review --since HEAD --html",
        "review --since HEAD --markdown",
        "suggest --all --patch",
        "sweep --json",
        "sweep --html",
    ],
)
def test_every_output_is_refused_before_a_test_runs(project, monkeypatch, capsys, command):
    before = project.copy("tiny").write("../result.json", json.dumps(minimal())).read("test_compiler.py")
    monkeypatch.chdir(project.root)
    assert main([*command.split(), "test_compiler.py"]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert project.read("test_compiler.py") == before
    assert not (project.root / ".passcov").exists()


@pytest.mark.parametrize("name", ["test_compiler.py", "passcov.toml", "compiler.py/lock"])
def test_a_lock_is_not_written_over_another_file(project, monkeypatch, name):
    project.copy("tiny").write("passcov.toml", f"lock = '{name}'\n{project.read('passcov.toml')}")
    monkeypatch.chdir(project.root)
    assert main(["gate", "--update"]) == 2
    assert not (project.root / ".passcov").exists()


@pytest.mark.parametrize(
    ("option", "other"), [("--html", "--junit"), ("--junit", "--markdown"), ("--markdown", "--html")]
)
def test_a_report_replaces_an_empty_file_and_itself_but_no_other_report(report, option, other):
    Path("out").touch()
    report(save(minimal()), option, "out")
    first = Path("out").read_bytes()
    assert is_own_output("out")
    report(save(every_verdict()), option, "out")
    assert Path("out").read_bytes() != first
    report("result.json", other, "out", code=2)


def test_released_and_reformatted_results_can_be_replaced(tmp_path):
    released = (PROJECTS / "released/result.json").read_text()
    for text in released, json.dumps(json.loads(released), sort_keys=True), "\ufeff" + released:
        (tmp_path / "result.json").write_text(text)
        assert RESULT.matches(tmp_path / "result.json")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "command", "code"),
    [
        ("tiny", "baseline", 0),
        ("tiny", "review --since HEAD --markdown", 0),
        ("unnoticed", "suggest drop_nops --patch", 0),
        ("sweep_tiles", "sweep --json", 1),
    ],
)
def test_a_command_can_write_its_output_again(project, folder, command, code):
    project.copy(folder).commit().passcov(*command.split(), "../out", code=code)
    assert (project.root.parent / "out").stat().st_size
    project.passcov(*command.split(), "../out", code=code)


def test_a_patch_that_adds_a_file_is_a_patch(tmp_path):
    (tmp_path / "new.patch").write_text("--- /dev/null\n+++ b/test_new.py\n@@ -0,0 +1 @@\n+pass\n")
    assert PATCH.matches(tmp_path / "new.patch")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["to_source"], "is not a passcov result"),
        (["absent/../source.py"], "is not a passcov result"),
        (["new", "to_new"], "named twice"),
        (["to_lock"], "as the lock"),
        (["pyproject.toml"], "as a configuration"),
        (["new", "new/inside"], "the other's folder"),
        (["loop"], "cannot write"),
        (["source.py/out"], "is not a folder"),
        (["absent/" + "n" * 300], "too long"),
        (["/dev/fd/987"], "cannot write"),
    ],
)
def test_a_path_counts_as_the_file_that_it_leads_to(tmp_path, files, cause):
    (tmp_path / "source.py").write_text("pass")
    for link, target in {"to_source": "source.py", "to_new": "new", "to_lock": "passcov.lock", "loop": "loop"}.items():
        (tmp_path / link).symlink_to(target)
    with pytest.raises(UsageError, match=cause):
        check(tmp_path, *files)


def test_a_link_to_an_output_stays_a_link_and_the_longest_name_is_written(report):
    Path("link").symlink_to("n" * 255)
    report(save(minimal()), "--markdown", "link")
    assert Path("link").is_symlink()
    assert Path("n" * 255).read_text().startswith("## passcov")


def test_several_outputs_can_share_a_pipe(report):
    reader, writer = os.pipe()
    report(save(minimal()), "--junit", f"/dev/fd/{writer}", "--markdown", f"/dev/fd/{writer}", "--html", os.devnull)
    os.close(writer)
    with open(reader) as pipe:
        assert "</testsuites>\n## passcov" in pipe.read()


def test_standard_output_that_goes_to_a_log_adds_to_the_log(project):
    project.write("result.json", json.dumps(minimal())).write("build.log", "earlier\n")
    with open(project.root / "build.log", "a") as log:
        command = [*PASSCOV, "report", "result.json", "--markdown", "/dev/stdout"]
        subprocess.run(command, cwd=project.root, env=project.env, stdout=log, check=True)
    assert project.read("build.log").startswith("earlier\n## passcov")
