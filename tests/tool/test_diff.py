"""`passcov diff` gives a patch for the file's own bytes, and shows it safely on a terminal."""

import os
import pty
import subprocess

import pytest
from harness import PASSCOV

from passcov.audit.patch import patch_folder, patch_of
from passcov.audit.text import File, edit_of

SOURCE = b"def fold(ir):\n    return ir[1:]\n"

SAVED_AS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "mixed ends": lambda text: b"# one\r\n# two\r# three\n" + text + b"# four\r\n",
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "no final newline": lambda text: text.rstrip(),
    "form feed": lambda text: b"\f\n# \x1c \xe2\x80\xa8\n" + text,
    "no-break space": lambda text: "# 4\N{NO-BREAK SPACE}kB\n".encode() + text,
    "Latin-1": lambda text: b"# coding: latin-1\n" + text.replace(b"return ir[", b"'\xe9'; return ir["),
    "Shift JIS": lambda text: b"# coding: cp932\n# \xfa\x4a\n" + text,  # which decodes, and encodes as other bytes
}


def applied(root, path):
    """The file's content after `git apply` of an edit that adds a line and changes another."""
    file = File(str(path))
    statements = file.tree.body[0].body
    top = file.offset(statements[0].lineno, 0)
    file.change(top, top, "    pass\n")
    file.replace(statements[-1].value.slice.lower, "2")
    edit = edit_of([file], has_noop=False)
    subprocess.run(["git", "apply"], input=patch_of(edit, root), cwd=patch_folder(edit, root), check=True)
    return path.read_bytes()


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_patch_changes_only_the_bytes_of_the_edit(tmp_path, form):
    saved = SAVED_AS[form]
    (tmp_path / "passes.py").write_bytes(saved(SOURCE))
    assert applied(tmp_path, tmp_path / "passes.py") == saved(b"def fold(ir):\n    pass\n    return ir[2:]\n")


@pytest.mark.parametrize("folder", ["two words", "é", "a\tb", "a\nb", 'a"b\\c', "-", os.fsdecode(b"\xe9")])
def test_the_patch_finds_a_file_of_any_name(project, folder):
    project.write(f"{folder}/passes.py", SOURCE.decode())
    assert b"ir[2:]" in applied(project.root, project.root / folder / "passes.py")


@pytest.mark.parametrize("source", ["compiler/passes.py", "library/passes.py"])
def test_the_patch_applies_where_the_project_is_a_folder_of_its_repository(project, source):
    project.write(source, SOURCE.decode()).write("compiler/passcov.toml", "").commit()
    assert b"ir[2:]" in applied(project.root / "compiler", project.root / source)


@pytest.mark.slow
def test_a_piped_diff_has_the_mutants_effect(project):
    source = project.copy("tiny").root / "compiler.py"
    source.write_bytes(b"# coding: latin-1\r\n# \xe9\r\n" + source.read_bytes().replace(b"\n", b"\r\n"))
    assert project.commit().call("sh", "-c", "passcov diff drop_nops | git apply").code == 0
    assert "FAILED test_compiler.py::test_drops_nops" in project.pytest().out


@pytest.mark.slow
def test_on_a_terminal_the_source_cannot_act(project):
    project.copy("tiny").edit("compiler.py", "def drop_nops(program):", "def drop_nops(program):  # \x1b]0;title\a")
    screen, terminal = pty.openpty()
    subprocess.run([*PASSCOV, "diff", "drop_nops"], cwd=project.root, env=project.env, stdout=terminal, check=True)
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert rb"# \x1b]0;title\x07" in shown
