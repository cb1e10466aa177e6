"""An old answer is never taken for a current one, and no output replaces an input."""

import os
from dataclasses import replace

import pytest

from passcov.audit.claims import last_result
from passcov.config_file.load import load_config, with_kinds
from passcov.model.enums import Kind
from passcov.model.result import Result
from passcov.project.last_run import last_result_file
from passcov.project.stamps import source_stamp
from passcov.session.stamping import with_configuration

slow = pytest.mark.slow


def is_stored(project):
    return "From the last complete run" in project.passcov("which", "drop_nops").err


@slow
@pytest.mark.parametrize("change", ["a file outside", "a hidden file", "a variable", "an edit that keeps its time"])
def test_which_runs_again_when_anything_that_the_tests_read_has_changed(project, change):
    project.copy("tiny").write("../outside.txt", "1").write(".hidden/data", "1")
    project.write(
        "test_reads.py", "def test_reads():\n    open('../outside.txt').close(), open('.hidden/data').close()"
    )
    project.passcov("run")
    assert is_stored(project)
    if change == "a variable":
        project.env["OPTIMIZE"] = "0"
    elif change == "an edit that keeps its time":
        status = (project.root / "compiler.py").stat()
        project.edit("compiler.py", "A program", "a program")
        os.utime(project.root / "compiler.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    else:
        project.write("../outside.txt" if change == "a file outside" else ".hidden/data", "2")
    assert not is_stored(project)


@slow
def test_which_always_runs_where_a_test_starts_a_program(project):
    project.copy("tiny").write("test_program.py", "import os\n\ndef test_program():\n    os.system('true')")
    project.passcov("run")
    assert not is_stored(project)


@slow
def test_since_keeps_a_pass_whose_catcher_no_longer_calls_it(project):
    project.copy("tiny").write(".gitignore", "__pycache__").write("test_other.py", "def test_other():\n    pass")
    project.commit().write("test_compiler.py", "def test_drops_nops():\n    pass")
    assert project.run("--since", "HEAD")["passes"]["drop_nops"]["verdict"] == "never-called"


def test_the_source_stamp_follows_new_sources_and_not_gits_settings(project):
    clean = source_stamp(project.copy("tiny").commit().root)
    project.write("result.json", "{}")
    assert source_stamp(project.root) == clean
    project.edit("compiler.py", "A program", "One program")
    edited = source_stamp(project.root)
    project.call("git", "config", "diff.noprefix", "true")
    assert source_stamp(project.root) == edited != clean
    project.write("more_passes.py", "")
    assert source_stamp(project.root) != edited


@pytest.mark.parametrize("name", ["passcov.lock", "passcov.toml"])
def test_an_output_cannot_replace_the_lock_or_the_configuration(project, name):
    before = project.copy("tiny").write("passcov.lock", "format = 1").read(name)
    assert "would be overwritten" in project.passcov("run", "--json", name, code=2).err
    assert project.read(name) == before


def test_the_audit_takes_a_last_run_with_other_kinds_of_mutant_but_not_with_other_variables(project):
    config = replace(load_config(project.copy("tiny").root), env=(("DEVICE", "cpu"),))
    last = with_configuration(Result(passes={}), with_kinds(config, (Kind.SLOT, Kind.GUARD)))
    last.save(last_result_file(project.root))
    assert last_result(config) == last
    assert last_result(replace(config, env=(("DEVICE", "gpu"),))) is None
