"""`passcov review`, and the gate on a change."""

import json

import pytest

slow = pytest.mark.slow

NEW_PASS = """def drop_pops(program):
    return [word for word in program if word != "pop"]


PASSES = [drop_pops, """
MUST_NOT_RUN = "import pathlib\n" + "".join(f"def test_{n}():\n    pathlib.Path('ran').touch()\n" for n in range(4))


@pytest.fixture
def tiny(project):
    return project.copy("tiny").write(".gitignore", "__pycache__\nran").write("test_rest.py", MUST_NOT_RUN).commit()


def add_test(project, body, name="test_new", decorator=""):
    text = f"import pytest\n{project.read('test_compiler.py')}\n\n{decorator}\ndef {name}():\n    {body}\n"
    return project.write("test_compiler.py", text)


def review(project, *arguments, code=0, widens=False):
    """The output and the JSON of a review, which must run the rest of the suite just where it `widens`."""
    file = project.root.parent / "result.json"
    done = project.passcov("review", "--since", "HEAD", "--json", str(file), *arguments, code=code)
    assert ("ran too, in case" in done.out) == widens
    assert widens or not (project.root / "ran").exists()
    (project.root / "ran").unlink(missing_ok=True)
    return done.out, json.loads(file.read_text())


def test_a_new_pass_needs_a_test_that_catches_it(tiny, tmp_path):
    tiny.edit("compiler.py", "PASSES = [", NEW_PASS).write("notes.txt", "")
    add_test(tiny, 'assert optimize(["nop"]) == []')
    out, result = review(tiny, "--markdown", str(tmp_path / "comment.md"), code=1, widens=True)
    assert (result["undo"]["verdict"], result["complete"]) == ("never-fired", False)
    assert "No test catches drop_pops." in out
    comment = (tmp_path / "comment.md").read_text()
    assert "passes without the change; calls `drop_pops` and never fires it; catches `drop_nops`." in comment
    assert "- `notes.txt`" in comment


@slow
def test_a_new_pass_with_its_test_costs_only_that_test(tiny):
    add_test(tiny.edit("compiler.py", "PASSES = [", NEW_PASS), 'assert optimize(["pop"]) == []')
    out, result = review(tiny)
    assert list(result["tests"]) == result["undo"]["caught_by"] == ["test_compiler.py::test_new"]
    assert "drop_pops (new) is caught by test_compiler.py::test_new." in out
    assert "The rest of the suite was not run." in out


@slow
def test_an_old_test_can_clear_a_new_pass(tiny):
    add_test(tiny, 'assert optimize(["pop"]) == []').commit()
    out, _ = review(tiny.edit("compiler.py", "PASSES = [", NEW_PASS), widens=True)
    assert "drop_pops (new) is caught by test_compiler.py::test_new." in out


@slow
def test_without_a_test_only_a_new_pass_fails_it(tiny):
    assert "No test could be tied" in review(tiny)[0]
    assert "drop_nops (edited)" in review(tiny.edit("compiler.py", 'word != "nop"', '"nop" != word'))[0]
    assert "drop_pops (new)" in review(tiny.edit("compiler.py", "PASSES = [", NEW_PASS), code=1, widens=True)[0]


@slow
def test_a_pass_is_new_when_a_pipeline_first_names_it(project):
    project.write("passcov.toml", 'pipelines = ["compiler:optimize"]\n[[passes]]\nfind = "compiler:drop_*"')
    passes = "".join(f"def drop_{w}(words):\n    return [w for w in words if w != '{w}']\n" for w in ("nop", "pop"))
    project.write("compiler.py", passes + "def optimize(words):\n    return drop_nop(words)\n")
    project.write("test_it.py", "from compiler import *\ndef test_it(): assert optimize(['nop']) == []").commit()
    out, _ = review(
        project.edit("compiler.py", "drop_nop(words)\n", "drop_pop(drop_nop(words))\n"), code=1, widens=True
    )
    assert "drop_pop (new in the pipeline) is never-fired" in out


@slow
def test_a_test_that_never_fires_the_pass_it_is_named_for_leads_the_comment(tiny, tmp_path):
    add_test(tiny, 'assert optimize(["inc", "nop"]) == ["inc"]', name="test_fuse_incs_twice")
    out, _ = review(tiny, "--markdown", str(tmp_path / "comment.md"))
    lead = (tmp_path / "comment.md").read_text().split("\n\n")[1]
    assert lead == "**`test_compiler.py::test_fuse_incs_twice` is named for `fuse_incs`, and never fires it.**"
    assert "leaves no new pass uncaught" not in out


@slow
@pytest.mark.parametrize(
    ("old", "new", "mark"),
    [
        ("def test_drops", "@pytest.mark.xfail(reason='flaky')\ndef test_drops", "xfail: flaky"),
        ("from compiler", "pytest.skip('no time', allow_module_level=True)\nfrom compiler", "skip: no time"),
    ],
)
def test_a_catcher_that_gets_a_mark_is_named_with_it(tiny, old, new, mark):
    tiny.edit("test_compiler.py", "from compiler", "import pytest\nfrom compiler").commit()
    out, _ = review(tiny.edit("test_compiler.py", old, new))
    assert f"test_compiler.py::test_drops_nops caught drop_nops, and is now marked {mark}." in out


@slow
def test_a_known_gap_that_sinks_is_named(tiny):
    tiny.passcov("gate", "--update", "--accept", "only speed")
    (tiny.commit().root / "ran").unlink()
    out, _ = review(tiny.edit("compiler.py", '"inc inc"', '"inc  inc"'))
    assert "fuse_incs is a known gap, and has sunk from missed to never-fired in test_compiler.py::test_keeps" in out


@slow
def test_only_a_test_file_that_the_change_has_broken_stops_the_review(tiny):
    tiny.write("test_gpu.py", "import no_such_driver").commit()
    assert review(add_test(tiny, 'assert optimize(["nop"]) == []'))[1]["passes"]["drop_nops"]["verdict"] == "caught"
    tiny.commit().edit("compiler.py", "def evaluate", "def run")
    assert "collecting test_compiler.py" in tiny.passcov("review", "--since", "HEAD", code=3).err


@slow
def test_a_marker_that_does_not_hold_fails_it(tiny):
    add_test(tiny, 'optimize(["inc", "inc"])', decorator='@pytest.mark.catches("fuse_incs")')
    out, _ = review(tiny, code=1)
    assert "fires fuse_incs and passes without it" in out
    assert "is marked to catch fuse_incs, but it passes without the pass" in out


@slow
def test_tests_that_cannot_run_give_no_answer_for_a_new_pass(tiny):
    add_test(tiny, "pytest.skip()")
    assert "no test passes" in review(tiny)[0]
    out, result = review(tiny.edit("compiler.py", "PASSES = [", NEW_PASS), code=3, widens=True)
    assert "There is no verdict on drop_pops" in out
    assert result["undo"]["reason_code"] == "no-passing-test"
    tiny.write("test_compiler.py", "import missing")
    assert "does not collect" in tiny.passcov("review", "--since", "HEAD", code=3).err


@slow
def test_a_data_file_brings_the_tests_that_name_it_or_are_made_from_it(tiny):
    tiny.write("cases/first.txt", "nop").write("cases/second.txt", "nop").write(
        "test_data.py",
        """
        import pathlib, pytest
        from compiler import optimize

        def test_named():
            assert optimize(pathlib.Path("cases/first.txt").read_text().split()) == []

        @pytest.mark.parametrize("file", sorted(pathlib.Path("cases").iterdir()), ids=lambda file: file.stem)
        def test_each(file):
            assert optimize(file.read_text().split()) == []
        """,
    ).commit()
    _, result = review(tiny.write("cases/first.txt", "nop nop"))
    assert result["passes"]["drop_nops"]["caught_by"] == ["test_data.py::test_each[first]", "test_data.py::test_named"]


@slow
def test_under_lit_the_changed_files_are_the_tests(project):
    pytest.importorskip("lit")
    pytest.importorskip("filecheck")
    project.copy("lit_stack").write(".gitignore", "__pycache__").commit()
    (file,) = project.root.rglob("nops.test")
    file.write_text(file.read_text() + "\n")
    _, result = review(project)
    assert list(result["tests"]) == result["passes"]["drop_nops"]["caught_by"] == ["stack :: nops.test"]


@slow
def test_the_gate_proves_a_new_pass_by_the_changed_tests_and_locks_it_from_given_ones(tiny):
    tiny.passcov("gate", "--update", "--accept", "only speed")
    (tiny.commit().root / "ran").unlink()
    add_test(tiny.edit("compiler.py", "PASSES = [", NEW_PASS), 'assert optimize(["pop"]) == []')
    assert "test_compiler.py::test_new catches it" in tiny.passcov("gate", "--since", "HEAD").out
    lock = tiny.read("passcov.lock")
    tiny.passcov("gate", "--update", "drop_pops", "--tests", "test_compiler.py::test_drops_nops", code=1)
    assert tiny.read("passcov.lock") == lock
    tiny.passcov("gate", "--update", "drop_pops", "--tests", "test_compiler.py")
    added = set(tiny.read("passcov.lock").splitlines()).symmetric_difference(lock.splitlines())
    assert added == {'drop_pops = { test = "test_compiler.py::test_new", how = "assertion" }'}
    assert not (tiny.root / "ran").exists()


@pytest.mark.parametrize("arguments", [["drop_nops"], ["drop_nops", "--update", "--accept", "why"]])
def test_naming_passes_to_the_gate_only_adds_proofs(project, arguments):
    assert "only adds proofs" in project.passcov("gate", *arguments, code=2).err
