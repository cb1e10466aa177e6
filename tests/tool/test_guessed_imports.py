"""The modules that `init` and the presets import on their own guess cannot change files."""

import tomllib

import pytest

from passcov.project.modules import imported_by_tests, project_modules

slow = pytest.mark.slow

COMPILER = """
def fold_zeros(graph):
    return [node for node in graph if node != "+0"]

def fold_ones(graph):
    return [node for node in graph if node != "*1"]

PASSES = [fold_zeros, fold_ones]
"""
STUDY = """
import contextlib, os, pathlib, subprocess
from kiln.folding import fold_zeros

def fold_all(graph):
    return []

PASSES = [fold_zeros, fold_all]
"""


@pytest.fixture
def notes(project):
    """A file outside the project, which nothing would put back."""
    file = project.root.parent / "notes.txt"
    file.write_text("kept")
    project.env["NOTES"] = str(file)
    project.env["XDG_CACHE_HOME"] = str(project.root.parent / "users_cache")
    project.write("kiln/__init__.py", "").write("kiln/folding.py", COMPILER)
    return file


def test_tests_import_what_their_modules_import_at_once_and_not_what_those_put_off(project):
    project.write("kiln/__init__.py", "from . import ir").write("kiln/ir.py", "").write("kiln/study.py", "")
    project.write(
        "kiln/cli.py", "def main():\n    import kiln.study\nif __name__ == '__main__':\n    import kiln.study"
    )
    project.write("tests/test_it.py", "def test_it():\n    from kiln.cli import main")
    modules = project_modules(project.root)
    assert imported_by_tests(project.root, modules) & modules.keys() == {"kiln", "kiln.ir", "kiln.cli"}


@slow
@pytest.mark.parametrize(
    ("module", "work", "cause"),
    [
        ("study", "os.remove(os.environ['NOTES'])", "delete"),
        ("study", "done = subprocess.run(['rm', os.environ['NOTES']])", "start rm"),
        ("kiln.study", "with contextlib.suppress(OSError):\n    open(os.environ['NOTES'], 'w')", "write"),
    ],
)
def test_init_leaves_out_and_names_a_module_that_works_at_import(project, notes, module, work, cause):
    project.write(f"{module.replace('.', '/')}.py", STUDY + work)
    project.write("test_it.py", "from kiln.folding import *\ndef test_it(): assert not fold_zeros(['+0'])")
    done = project.passcov("init")
    assert f"left out {module}: when imported, it would {cause}" in done.err
    assert "study" not in project.read("passcov.toml")
    listed = project.passcov("list").out
    assert ("fold_zeros" in listed, "fold_ones" in listed, notes.read_text()) == (True, True, "kept")


@slow
@pytest.mark.parametrize(
    ("setting_up", "is_tested"),
    [
        ("pathlib.Path(os.environ['XDG_CACHE_HOME'], 'kiln').mkdir(parents=True, exist_ok=True)", False),
        ("pathlib.Path('.kiln_cache').mkdir(exist_ok=True)", False),
        ("tempfile.TemporaryDirectory().cleanup()", False),
        ("import library", False),
        ("pathlib.Path('tables.out').write_text(subprocess.getoutput('echo 1'))", True),
    ],
)
def test_init_still_finds_a_package_that_sets_itself_up_at_import(project, notes, setting_up, is_tested):
    project.write("../installed/library.py", "open(__file__ + '.settings', 'w').close()")
    project.env["PYTHONPATH"] = str(project.root.parent / "installed")
    project.write("kiln/__init__.py", f"import os, pathlib, subprocess, tempfile\n{setting_up}")
    project.write("test_it.py", "import kiln" if is_tested else "")
    done = project.passcov("init", "--print", "--no-run")
    assert tomllib.loads(done.out)["passes"] == [{"find": "kiln.folding:PASSES"}]
    assert "left out" not in done.err


@slow
def test_a_presets_search_leaves_out_and_names_such_a_module_unless_the_user_names_it(project, notes):
    preset = "from passcov.presets import *\nPRESET = Preset('kiln', (Style(mentions='def fold_'),))"
    project.write("../plugin/kiln_preset.py", preset).env["PYTHONPATH"] = str(project.root.parent / "plugin")
    project.write("../plugin/kiln_preset-1.dist-info/METADATA", "Name: kiln-preset\nVersion: 1\n")
    project.write("../plugin/kiln_preset-1.dist-info/entry_points.txt", "[passcov.presets]\nkiln = kiln_preset:PRESET")
    project.write("study.py", f"{STUDY}pathlib.Path(os.environ['NOTES']).write_text('lost')")
    project.write("test_it.py", "from kiln.folding import *\ndef test_it(): assert not fold_zeros(['+0'])")
    assert "study" not in project.passcov("init", "--print", "--no-run").out
    project.write("passcov.toml", 'preset = "kiln"')
    assert "left out study: when imported, it would write" in project.passcov("list").err
    result = project.run()
    assert set(result["passes"]) == {"fold_zeros", "fold_ones"}
    assert any("study was not searched" in warning for warning in result["warnings"])
    assert notes.read_text() == "kept"
    project.write("passcov.toml", 'preset = "kiln"\n[[passes]]\nfind = "study:*"')
    assert "fold_all" in project.passcov("list").out


def test_a_module_that_reads_like_a_program_is_no_script_if_a_test_imports_it(project):
    for name in ("compiler", "study"):
        project.write(f"{name}.py", "def build_tables(): ...\nbuild_tables()")
    modules = project_modules(project.write("test_it.py", "import compiler").root)
    assert [name for name, module in modules.items() if module.is_script] == ["study"]
