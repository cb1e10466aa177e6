"""Undo: a change's tests on the compiler as it was."""

import json
import shutil

import pytest

pytestmark = pytest.mark.slow

NEW = "test_compiler.py::test_new"
FIX = 'word != "nop"', 'word not in ("nop", "skip")'


@pytest.fixture
def tiny(project):
    return project.copy("tiny").write(".gitignore", "__pycache__").commit()


def add_test(project, body):
    return project.write("test_compiler.py", f"{project.read('test_compiler.py')}\n\ndef test_new():\n    {body}\n")


def undo(project, *arguments, code=0):
    """What a review prints, and its JSON's `undo`."""
    file = project.root.parent / "result.json"
    done = project.passcov("review", "--since", "HEAD", "--json", str(file), *arguments, code=code)
    return done.out, json.loads(file.read_text())["undo"]


def contents(project):
    """Of all the project's files, and of git's index."""
    files = [file for file in project.root.rglob("*") if file.is_file()]
    ignored = {".passcov", "__pycache__"}
    return {file: file.read_bytes() for file in files if ignored.isdisjoint(file.parts)}


def test_a_test_that_passes_without_the_fix_fails_the_review_until_it_asserts_on_it(tiny):
    add_test(tiny.edit("compiler.py", *FIX), 'assert "nop" not in optimize(["nop", "skip"])')
    (tiny.root / "passcov.toml").touch()  # git would now refresh its index
    before = contents(tiny)
    out, found = undo(tiny, code=1)
    assert (found["verdict"], found["differs_in"]) == ("missed", {"drop_nops": [NEW]})
    assert f"No test fails without this change, though drop_nops leaves another IR in {NEW}." in out
    assert "-['skip']\n  +[]" in out
    assert contents(tiny) == before
    assert tiny.pytest("-k", "test_new").code == 0

    out, found = undo(tiny.edit("test_compiler.py", '"nop" not in', "[] =="))
    assert (found["verdict"], found["how"], found["missing_name_in"]) == ("caught", {NEW: "assertion"}, [])
    assert f"{NEW} fails without this change." in out


@pytest.mark.parametrize("edit", [('word != "nop"', '"nop" != word'), ("drop_nops", "remove_nops")])
def test_a_refactoring_needs_no_test(tiny, edit):
    out, found = undo(add_test(tiny.edit("compiler.py", *edit), 'assert optimize(["nop"]) == []'))
    assert (found["verdict"], found["differs_in"]) == ("never-fired", {})
    assert "No test needs this change" in out


def test_a_test_that_only_misses_a_new_module_is_said_to(tiny):
    tiny.write("helpers/__init__.py", "").write("helpers/words.py", "NOP = 'nop'")
    tiny.write("test_words.py", "from helpers.words import NOP\ndef test_nop(): assert NOP")
    out, found = undo(tiny)
    assert found["caught_by"] == found["missing_name_in"] == ["test_words.py"]
    assert "but only for a missing name" in out


def test_the_old_version_finds_the_modules_that_the_change_has_moved(tiny):
    tiny.write("old/__init__.py", "").write("old/words.py", "NOP = 'nop'")
    tiny.edit("compiler.py", 'word != "nop"', "word != NOP").edit(
        "compiler.py", "PASSES =", "from old.words import NOP\nPASSES ="
    )
    tiny.commit()
    shutil.move(tiny.root / "old", tiny.root / "new")
    add_test(tiny.edit("compiler.py", "old.words", "new.words"), 'assert optimize(["nop"]) == []')
    assert undo(tiny)[1]["verdict"] == "never-fired"


def test_a_base_that_does_not_import_leaves_the_rest_of_the_review(tiny):
    tiny.edit("compiler.py", "PASSES =", "PASSES ==== ").commit().edit("compiler.py", "====", "=")
    out, found = undo(add_test(tiny, 'assert optimize(["nop"]) == []'), code=3)
    assert found["reason_code"] == "base-does-not-run"
    assert "SyntaxError" in found["reason"]
    assert f"drop_nops (edited) is caught by {NEW}" in out


def test_an_old_compiler_that_fails_on_every_input_gives_no_catch(tiny):
    tiny.edit("compiler.py", "    for step", "    import a_library_that_is_gone\n    for step").commit()
    tiny.edit("compiler.py", "    import a_library_that_is_gone\n", "")
    found = undo(add_test(tiny, 'optimize(["nop"])'), code=3)[1]
    assert "test_drops_nops fails there with ModuleNotFoundError" in found["reason"]


def test_data_in_the_compilers_package_is_undone_with_its_reader(project):
    project.write("passcov.toml", '[[passes]]\nfind = "cc.passes:drop"').write("cc/__init__.py", "")
    reader = "import json\ndef drop(words): return [w for w in words if w != json.load(open('cc/ops.json'))['nop']]"
    project.write("cc/passes.py", reader).write("cc/ops.json", '{"nop": "nop"}')
    project.write("test_compiler.py", "from cc.passes import drop\ndef test_old(): assert not drop(['nop'])").commit()
    project.edit("cc/passes.py", "['nop']", "['idle']").write("cc/ops.json", '{"idle": "nop"}')
    (project.root / "alias").symlink_to("cc")
    assert undo(add_test(project, "drop(['nop'])"))[1]["verdict"] == "never-fired"


def test_a_pass_that_is_only_new_to_the_configuration_makes_no_difference(tiny):
    tiny.edit("passcov.toml", "compiler:PASSES", "compiler:drop_nops").commit()
    tiny.edit("passcov.toml", "compiler:drop_nops", "compiler:PASSES").edit("compiler.py", "A program", "Each program")
    assert undo(add_test(tiny, 'assert optimize(["inc", "inc"]) == ["add2"]'))[1]["verdict"] == "never-fired"


def test_a_test_that_skips_without_the_change_is_said_to(tiny):
    tiny.write("extra.py", "")
    out, found = undo(add_test(tiny, '__import__("pytest").importorskip("extra"); optimize(["nop"])'))
    assert (found["verdict"], found["not_run"]) == ("never-fired", [NEW])
    assert f"{NEW} does not run without the change" in out


def test_a_hang_that_the_change_mends_is_a_catch(tiny):
    tiny.write("passcov.toml", "timeout = 1\n" + tiny.read("passcov.toml"))
    tiny.edit("compiler.py", "    for step", '    while "loop" in program:\n        pass\n    for step').commit()
    add_test(tiny.edit("compiler.py", "pass\n", "break\n"), 'optimize(["loop"])')
    assert undo(tiny)[1]["how"] == {NEW: "timeout"}


def test_a_python_child_gets_the_old_source_too_and_a_script_gives_no_verdict(tiny):
    main = "\nif __name__ == '__main__':\n    print(optimize(['skip']))\n"
    tiny.write("compiler.py", tiny.read("compiler.py") + main).commit().edit("compiler.py", *FIX)
    check = "import subprocess, sys; assert subprocess.check_output([sys.executable, '-m', 'compiler']) == b'[]\\n'"
    assert undo(add_test(tiny, check))[1]["caught_by"] == [NEW]
    found = undo(tiny.edit("test_compiler.py", "'-m', 'compiler'", "'compiler.py'"), code=3)[1]
    assert found["reason_code"] == "new-source-ran"


def test_an_installed_copy_is_undone_in_place_of_the_source(project, tmp_path):
    project.copy("tiny").write(".gitignore", "__pycache__").write("src/compiler.py", project.read("compiler.py"))
    (project.root / "compiler.py").unlink()
    installed = shutil.copytree(project.root / "src", tmp_path / "site-packages")
    project.commit().env["PYTHONPATH"] = str(installed)
    add_test(project.edit("src/compiler.py", *FIX), 'assert optimize(["skip"]) == []')
    assert "lacks the change to src/compiler.py" in project.passcov("review", "--since", "HEAD", code=2).err
    shutil.copy(project.root / "src/compiler.py", installed)
    out, found = undo(project)
    assert found["caught_by"] == [NEW]
    assert "drop_nops (edited)" in out


def test_a_golden_that_no_text_names_is_found_and_shows_the_pass_that_stopped_firing(tiny):
    tiny.write("tests/golden/7.out", "add2").write(
        "test_model.py",
        """
        from compiler import optimize

        def test_model():
            assert " ".join(optimize(["inc", "inc"])) == open(f"tests/golden/{3 + 4}.out").read()
        """,
    ).commit()
    tiny.edit("compiler.py", "    for step", "    program = [word.upper() for word in program]\n    for step")
    out, found = undo(tiny.write("tests/golden/7.out", "INC INC"))
    assert found["stopped_firing_in"] == {"fuse_incs": ["test_model.py::test_model"]}
    assert "fuse_incs no longer fires in test_model.py::test_model." in out


def test_a_pass_whose_output_varies_by_itself_does_not_fail_a_refactoring(tiny):
    tiny.edit("compiler.py", '!= "nop"]', '!= "nop"] + [__import__("os").urandom(4).hex()][: "random" in program]')
    tiny.commit().edit("compiler.py", 'word != "nop"', '"nop" != word')
    found = undo(add_test(tiny, 'assert optimize(["random"])'))[1]
    assert found["verdict"] == "never-fired"
    assert "varies" in found["why_not_compared"]


def test_a_new_guard_that_no_test_needs_is_shown_at_its_line(tiny):
    tiny.edit(
        "compiler.py", '    return " ".join', '    if "jump" in program:\n        return program\n    return " ".join'
    )
    out, _ = undo(add_test(tiny, 'assert optimize(["inc", "inc"]) == ["add2"]'))
    assert 'compiler.py:9 if "jump" in program: is never-fired' in out


def test_what_the_old_source_writes_is_put_back(tiny):
    writing = '    open("table.txt", "w").write("old")\n    for step'
    tiny.write("table.txt", "old").edit("compiler.py", "    for step", writing).commit()
    tiny.write("table.txt", "new").edit("compiler.py", writing, "    for step")
    undo(add_test(tiny, 'assert optimize(["nop"]) == []'))
    assert tiny.read("table.txt") == "new"


# A native compiler

TOOL = """#!/bin/sh
[ -z "$PASSCOV_TRACE" ] || echo hello >>"$PASSCOV_TRACE"
case ",$PASSCOV_OFF," in
*,fold,*) echo "skipped fold" >>"$PASSCOV_TRACE"; echo "$1"; exit ;;
esac
result=$(echo "$1" | sed '{rules}')
word=fired; [ "$result" != "$1" ] || word=called
[ -z "$PASSCOV_TRACE" ] || echo "$word fold" >>"$PASSCOV_TRACE"
echo "$result"
"""


def build(folder, rules):
    folder.mkdir(exist_ok=True)
    (folder / "cc").write_text(TOOL.format(rules=rules))
    (folder / "cc").chmod(0o755)
    return str(folder)


@pytest.mark.parametrize("program", ["build/cc", "cc"], ids=["by its path", "on PATH"])
def test_native_code_is_undone_by_the_old_build(project, tmp_path, program):
    project.write("passcov.toml", '[[passes]]\nnames = ["fold"]\ntrace = true').write("fold.cpp", "// 11")
    compile_ = f"def compiled(text): return subprocess.check_output(['{program}', text], text=True).strip()"
    project.write("test_compiler.py", f"import subprocess\n{compile_}\ndef test_old(): assert compiled('11') == '2'")
    project.write(".gitignore", "build\n__pycache__").commit().write("fold.cpp", "// 11, 22")
    project.env["PATH"] = f"{build(project.root / 'build', 's/11/2/; s/22/4/')}:{project.env['PATH']}"
    old = build(tmp_path / "old", "s/11/2/")

    out, found = undo(add_test(project, "assert compiled('22')"))
    assert found["reason_code"] == "native-change"
    assert "fold.cpp; name the old build" in out
    found = undo(project, "--old-build", old, code=1)[1]
    assert found["differs_in"] == {"fold": [NEW]}
    assert "at most whether it fires" in found["why_not_compared"]
    project.edit("test_compiler.py", "compiled('22')", "compiled('22') == '4'")
    assert undo(project, "--old-build", old)[1]["caught_by"] == [NEW]
    (tmp_path / "old/cc").rename(tmp_path / "old/other")
    assert undo(project, "--old-build", old, code=3)[1]["reason_code"] == "old-build-not-started"
    assert "is no folder" in project.passcov("review", "--since", "HEAD", "--old-build", "none", code=2).err
