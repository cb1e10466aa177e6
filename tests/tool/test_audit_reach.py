"""The audit's edit reaches the tests by whatever way they load the compiler, or else the audit does not agree."""

import inspect
import shutil
import sys

import inotify_simple
import pytest

from passcov.config_file.load import load_config
from passcov.model.enums import Kind, Verdict
from passcov.model.result import PassResult, Result
from passcov.project.stamps import suite_stamp

pytestmark = pytest.mark.slow

HEAD = """\
import importlib.util, inspect, os, pickle, runpy, shutil, subprocess, sys, tarfile, zipfile
import pytest
import compiler

CHECK = "import compiler; assert compiler.optimize(['inc', 'inc']) == ['add2']"

def test_more(tmp_path):
"""


def audit_a_gap(project, *body, code):
    """The audit's output, for a last run that says that no test catches `fuse_incs`, and one more test."""
    project.copy("tiny").write("test_more.py", HEAD + "".join(f"    {line}\n" for line in body))
    gap = PassResult(
        name="fuse_incs", kind=Kind.OFF, where="", verdict=Verdict.MISSED, noop={"fuse_incs": "return program"}
    )
    Result(passes={"fuse_incs": gap}, suite=suite_stamp(load_config(project.root))).save(
        project.root / ".passcov/last.json"
    )
    return project.passcov("audit", "fuse_incs", code=code).out


RUN_THE_COPY = "subprocess.run([sys.executable, '-c', CHECK], cwd=tmp_path, check=True)"


@pytest.mark.parametrize(
    "body",
    [
        ["shutil.copy2('compiler.py', tmp_path)", RUN_THE_COPY],
        ["assert runpy.run_path('compiler.py')['fuse_incs'](['inc', 'inc']) == ['add2']"],
        [
            "exec(inspect.getsource(compiler.fuse_incs), own := {})",
            "assert own['fuse_incs'](['inc', 'inc']) == ['add2']",
        ],
        ["subprocess.run([sys.executable, '-c', CHECK], env={}, check=True)"],
    ],
    ids=["a copy", "runpy", "its text", "a cleared environment"],
)
def test_the_edit_reaches_a_test_that_does_not_just_import_the_compiler(project, body):
    assert "test_more fails with the edit" in audit_a_gap(project, *body, code=1)


def test_to_a_test_the_edited_file_is_an_ordinary_one(project):
    body = [
        "with tarfile.open(tmp_path / 'it.tar', 'w') as tar: tar.add('compiler.py')",
        "with tarfile.open(tmp_path / 'it.tar') as tar: packed = tar.extractfile('compiler.py').read()",
        "with open('compiler.py', 'rb') as file: assert (file.name, file.read()) == ('compiler.py', packed)",
        "shutil.copytree('__pycache__', tmp_path / 'copy')",
        "assert pickle.loads(pickle.dumps([open, os.stat])) == [open, os.stat]",
        "assert type('Reader', (), {'read': open})().read is open",
    ]
    assert "1 agree" in audit_a_gap(project, *body, code=0)
    assert "3 passed" in project.pytest().out


@pytest.mark.skipif(sys.platform != "linux", reason="it needs inotify")
@pytest.mark.parametrize(
    "body",
    [
        ["subprocess.run([sys.executable, '-E', '-c', CHECK], check=True)"],
        ["subprocess.run(f'PYTHONPATH=. {sys.executable} -c \"{CHECK}\"', shell=True, check=True)"],
        ["subprocess.run(['cp', 'compiler.py', tmp_path])", RUN_THE_COPY],
    ],
    ids=["-E", "a shell's own PYTHONPATH", "cp"],
)
def test_it_does_not_agree_where_a_process_gets_the_file_on_disk(project, body):
    assert "read compiler.py as it is on disk" in audit_a_gap(project, *body, code=3)


def test_without_inotify_it_does_not_agree_with_a_gap_where_tests_start_programs(project):
    used_up = "\ndef INotify(*_, **__):\n    raise OSError(24, 'Too many open files')\n"
    project.write("../hidden/inotify_simple.py", inspect.getsource(inotify_simple) + used_up)
    project.env["PYTHONPATH"] = str(project.root.parent / "hidden")
    assert "without inotify" in audit_a_gap(project, "os.system('true')", code=3)
    assert "1 agree" in audit_a_gap(project, "pass", code=0)


def test_it_does_not_agree_where_an_older_copy_runs(project):
    project.copy("tiny").write("build/README", "")
    shutil.copy(project.root / "compiler.py", project.root / "build/built.py")
    assert "build/built.py ran, which is a copy" in audit_a_gap(project, "import build.built", code=3)


def test_it_does_not_agree_where_no_test_imports_the_edit(project):
    project.copy("tiny").write("test_compiler.py", "def test_nothing():\n    pass")
    assert "compiler.py was never imported" in project.passcov("audit", "fuse_incs", code=3).out


def test_it_does_not_agree_where_no_test_reaches_the_edit_of_a_pass_that_the_run_saw_called(project):
    project.copy("tiny").passcov("run")
    project.write("compiler.py", project.read("compiler.py") + "\ndef cached(program):\n    return ['add2']\n")
    project.edit("test_compiler.py", "optimize", "cached")
    assert "no test reached the edit" in project.passcov("audit", "fuse_incs", code=3).out


@pytest.mark.parametrize(
    ("hook", "failure"),
    [
        ("pytest.register_assert_rewrite('compiler')", "AssertionError, match='assert 1 == 2'"),
        ("typeguard.install_import_hook('compiler')", "__import__('typeguard').TypeCheckError"),
        ("beartype.claw.beartype_package('compiler')", "__import__('beartype.roar').roar.BeartypeCallHintViolation"),
    ],
    ids=["pytest", "typeguard", "beartype"],
)
def test_other_import_hooks_get_the_edit_and_keep_none_of_it(project, hook, failure):
    module = hook.partition("(")[0].rpartition(".")[0]
    pytest.importorskip(module)
    project.copy("tiny").write("conftest.py", f"import {module}\n{hook}")
    project.write("compiler.py", project.read("compiler.py") + "\ndef two(number: str):\n    assert number == 2\n")
    project.write(
        "test_hooked.py",
        f"""
        import compiler, pytest

        def test_hooked():
            with pytest.raises({failure}):
                compiler.two(1)
        """,
    )
    assert "3 passed" in project.pytest().out  # which leaves each hook's bytecode behind
    assert "agrees: the run says caught, and the edit fails 1 test" in project.passcov("audit", "drop_nops").out
    assert "3 passed" in project.pytest().out
