"""What `merge`, `--since`, `--resume` and `--baseline` learn from the snapshot."""

import os
import shutil
from pathlib import Path

import pytest
from file_states import add_submodule

from passcov.instrument.programs import ProgramFinder
from passcov.model.config import Config
from passcov.project import git
from passcov.project.inputs import Inputs
from passcov.project.snapshot import Snapshot
from passcov.project.stamps import source_stamp
from passcov.project.surroundings import libraries_of

slow = pytest.mark.slow


@pytest.fixture
def nested(project):
    """A project with a submodule in a submodule, both of which git is told to ignore. Gives the innermost."""
    project.write("compiler.py", "").write("suite/cases/a.ir", "first")
    outer = type(project)(project.root / "suite")
    inner = add_submodule(outer, "cases", ignore="all")
    project.write(".gitmodules", '[submodule "suite"]\npath = suite\nurl = ./suite\nignore = all\n').commit()
    return inner


@pytest.mark.parametrize("is_committed", [False, True])
def test_each_edit_in_a_nested_submodule_is_another_source(project, nested, is_committed):
    stamps = {source_stamp(project.root)}
    for text in ("second", "third"):
        nested.write("a.ir", text)
        if is_committed:
            nested.commit()
        stamps.add(source_stamp(project.root))
        assert git.changed_files(project.root, "HEAD") == [nested.root / "a.ir"]
    assert len(stamps) == 3
    assert git.contents_at(project.root, "HEAD", [nested.root / "a.ir"]) == {nested.root / "a.ir": b"first"}


def test_a_new_file_in_a_submodule_has_changed(project, nested):
    nested.write("test_new.py", "")
    assert git.changed_files(project.root, "HEAD") == [nested.root / "test_new.py"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_counts(project, flag):
    clean = source_stamp(project.copy("tiny").commit().root)
    project.call("git", "update-index", flag, "compiler.py")
    assert source_stamp(project.root) == clean
    assert source_stamp(project.write("compiler.py", "").root) != clean


def test_the_source_is_the_same_in_another_checkout_with_the_same_edits_and_other_outputs(project):
    project.copy("tiny").write("requirements.txt", "").write("data/a.json", "").commit().write("compiler.py", "edited")
    other = type(project)(shutil.copytree(project.root, project.root.with_name("other")))
    other.write("shard.txt", "a log").write("data/1.json", '{\n "format": 1,\n "passes": {}}')
    assert source_stamp(other.root) == source_stamp(project.root)
    assert source_stamp(other.write("data/b.json", "a new input").root) != source_stamp(project.root)


def test_a_project_that_its_repository_ignores_goes_by_its_files(project):
    project.write(".gitignore", "inner").commit()
    stamps = {source_stamp(project.write("inner/compiler.py", text).root / "inner") for text in "ab"}
    assert len(stamps) == 2


def inputs_of(project, *paths):
    """Stores the inputs of tests that use these paths, and gives a function that says what has changed since."""
    config = Config(project.root, ())
    snapshot = Snapshot.take(project.root, Snapshot(""))
    snapshot.time_ns += 10**9  # as if the files had been made long before
    inputs = Inputs.of(config, snapshot, snapshot.pack(), [str(project.root / path) for path in paths], ["own.log"])
    return lambda **options: list(Inputs.unpack(inputs.pack()).changes(config, **options))


def test_a_stored_answer_ends_with_a_link_that_leads_elsewhere(project):
    project.write("../one", "1").write("../two", "2")
    link = project.root.parent / "current"
    link.symlink_to("one")
    changes = inputs_of(project, link)
    assert changes() == []
    link.unlink()
    link.symlink_to("two")
    assert changes() == [str(link)]


def test_a_stored_answer_outlasts_logs_but_no_file_that_a_test_looked_for(project):
    changes = inputs_of(project.write("own.log", "").write("run.log", ""), "settings.txt")
    project.write("own.log", "by the tests").write("job.txt", "")
    with (project.root / "run.log").open("w") as log:
        print("by the shell", file=log, flush=True)
        assert (changes(allows_logs=True), changes()) == ([], ["job.txt"])
    project.write("settings.txt", "")
    assert changes(allows_logs=True) == ["run.log", "settings.txt"]


def program(project, name, text="#!/bin/sh\n"):
    """Writes an executable file, and gives its path."""
    path = project.write(name, text).root / name
    path.chmod(0o755)
    return path


def test_a_stored_answer_ends_with_a_program_on_the_path(project, monkeypatch):
    compiler = program(project, "../bin/cc")
    monkeypatch.setenv("PATH", str(compiler.parent))
    changes = inputs_of(project)
    compiler.write_text("rebuilt")
    assert changes() == ["a program on PATH"]


def test_a_commands_programs_are_found_by_their_paths_through_a_shell_and_a_wrapper(project):
    real, on_path = program(project, "build/opt"), program(project, "tools/check")
    wrapper = program(project, "wrapper", f'#!/bin/sh\nexec {real} "$@"\n')
    project.write("input.ll", "")
    command = ["/bin/sh", "-c", "./wrapper <input.ll | check"]
    event = "/bin/sh", command, project.root, {"PATH": str(on_path.parent)}
    found = {Path(os.path.normpath(path)) for path in ProgramFinder().files_in("subprocess.Popen", event)}
    assert found == {Path("/bin/sh"), wrapper, real, on_path, project.root / "input.ll"}


@pytest.mark.skipif(not shutil.which("ldd"), reason="needs ldd")
def test_a_native_program_brings_its_libraries():
    assert any("libc" in library for library in libraries_of([shutil.which("git")]))


STARTS_IT = "import subprocess\n\ndef test_starts():\n    subprocess.run(['../cc'], check=True)"


@slow
def test_a_baseline_does_not_stand_for_a_rebuilt_program(project):
    compiler = program(project.copy("tiny").write("test_starts.py", STARTS_IT), "../cc")
    project.commit().passcov("baseline", "whole")
    assert "taking a baseline here" not in project.passcov("run", "--baseline", "whole").err
    compiler.write_text("#!/bin/sh\ntrue\n")
    assert "cc was different" in project.passcov("run", "--baseline", "whole").err


@slow
def test_shards_whose_tests_read_other_untracked_files_are_refused(project):
    project.copy("tiny").write("test_reads.py", "def test_reads():\n    open('words.txt').close()").commit()
    for number in (1, 2):
        project.write("words.txt", str(number)).passcov("run", "--shard", f"{number}/2", "--json", f"{number}.json")
    assert "another words.txt" in project.passcov("merge", "1.json", "2.json", code=2).err
