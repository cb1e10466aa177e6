"""The gate and its lock."""

import tomllib

import pytest

PROOF = 'drop_nops = { test = "test_compiler.py::test_drops_nops", how = "assertion" }'
LOCK = f'format = 1\n\n[caught]\n{PROOF}\n\n[gaps]\nfuse_incs = "only speed"\n'
EVIDENCE = '\n[gap_evidence]\nfuse_incs = { verdict = "missed", test = "test_compiler.py::test_keeps_the_value" }\n'
CATCHES_FUSION = "from compiler import optimize\ndef test_fuses():\n    assert optimize(['inc', 'inc']) == ['add2']"


@pytest.fixture
def locked(project):
    return project.copy("tiny").write("passcov.lock", LOCK)


def lock(project):
    return tomllib.loads(project.read("passcov.lock"))


def test_without_a_lock_it_holds_only_when_all_is_caught(project):
    assert "fuse_incs is missed" in project.copy("tiny").passcov("gate", code=1).out
    project.write("test_more.py", CATCHES_FUSION).passcov("gate")
    assert not (project.root / "passcov.lock").exists()


def test_update_adds_a_gap_only_with_accept(project):
    project.copy("tiny").passcov("gate", "--update", code=1)
    assert (list(lock(project)["caught"]), lock(project)["gaps"]) == (["drop_nops"], {})
    project.passcov("gate", "--update", "--accept", "only speed")
    assert project.read("passcov.lock").endswith(LOCK + EVIDENCE)


def test_a_lock_that_holds_runs_only_its_own_tests_and_is_not_written(locked):
    locked.edit("test_compiler.py", "def test_keeps_the_value():", "def test_keeps_the_value():\n    open('ran', 'w')")
    assert "The gate holds: 1 mutant caught, 1 known gap." in locked.passcov("gate").out
    assert not (locked.root / "ran").exists()
    assert locked.read("passcov.lock") == LOCK


def test_a_test_that_stops_catching_fails_the_gate_and_update_keeps_its_line(locked):
    locked.edit("test_compiler.py", '== ["inc"]', "")
    assert "drop_nops is missed" in locked.passcov("gate", code=1).out
    locked.passcov("gate", "--update", code=1)
    assert locked.read("passcov.lock").endswith(LOCK + EVIDENCE)
    locked.passcov("gate", "--update", "--accept", "given up")
    assert (lock(locked)["caught"], lock(locked)["gaps"]) == ({}, {"drop_nops": "given up", "fuse_incs": "only speed"})


@pytest.mark.parametrize("write", ["Path('out').write_text(name)", "os.system(f'printf {name} > out')"])
def test_locked_tests_that_fail_only_beside_each_other_do_not_hold(project, write):
    project.copy("tiny").edit("passcov.toml", "mutants", "timeout = 60\nmutants")
    project.write(
        "test_compiler.py",
        f"""
        import os, time, pytest
        from pathlib import Path
        from compiler import optimize

        @pytest.mark.parametrize("name", ["a", "b"])
        def test_it(name):
            is_off = optimize(["nop", "inc", "inc"]) != ["add2"]
            {write}
            time.sleep(0.3 * is_off)
            assert Path("out").read_text() == name
        """,
    )
    proof = '{} = {{ test = "test_compiler.py::test_it[{}]", how = "assertion" }}\n'.format
    project.write("passcov.lock", f"format = 1\n[caught]\n{proof('drop_nops', 'a')}{proof('fuse_incs', 'b')}")
    out = project.passcov("gate", "--jobs", "2", code=1).out
    assert ("drop_nops is missed" in out, "fuse_incs is missed" in out) == (True, True)


def test_a_test_that_moved_is_searched_for(locked):
    (locked.root / "test_compiler.py").rename(locked.root / "test_moved.py")
    assert "test_moved.py::test_drops_nops catches it" in locked.passcov("gate").out
    locked.passcov("gate", "--update")
    assert lock(locked)["caught"]["drop_nops"]["test"] == "test_moved.py::test_drops_nops"


def test_an_assertion_must_not_give_way_to_something_weaker(locked):
    locked.edit("test_compiler.py", 'assert optimize(["nop", "inc"]) == ["inc"]', '[_] = optimize(["nop", "inc"])')
    assert "now only by exception" in locked.passcov("gate", code=1).out
    locked.passcov("gate", "--update", "--accept", "on purpose")
    assert lock(locked)["caught"]["drop_nops"]["how"] == "exception"


def test_update_prefers_an_assertion_to_a_cheaper_exception(project):
    project.copy("tiny").edit(
        "test_compiler.py", "def test_drops_nops():", "def test_drops_nops():\n    sum(range(3_000_000))"
    )
    project.write("test_a.py", "from compiler import optimize\ndef test_raises():\n    [] = optimize(['nop'])")
    project.passcov("gate", "--update", code=1)
    assert PROOF in project.read("passcov.lock")


def test_a_pass_that_is_gone_fails_until_update_drops_it(locked):
    locked.edit("compiler.py", "[drop_nops, fuse_incs]", "[fuse_incs]")
    assert "drop_nops is in passcov.lock, but no such pass is found" in locked.passcov("gate", code=1).out
    assert "dropped drop_nops" in locked.passcov("gate", "--update").out
    assert lock(locked)["caught"] == {}


@pytest.mark.parametrize("skip", ["pytestmark = pytest.mark.skip", "pytest.importorskip('no_such_module')"])
def test_a_locked_test_that_is_skipped_gives_unknown(locked, skip):
    locked.edit("test_compiler.py", "from compiler", f"import pytest\n{skip}\nfrom compiler")
    assert "drop_nops is unknown: its locked test is skipped" in locked.passcov("gate", code=3).out


@pytest.mark.slow
def test_a_sure_failure_wins_over_unknown(project):
    project.copy("tiny").edit("passcov.toml", '"compiler:PASSES"', '["compiler:PASSES", "_operator:neg"]')
    project.passcov("gate", code=1)
    project.write("passcov.lock", LOCK).passcov("gate", code=3)
    project.write("passcov.lock", LOCK + 'neg = "compiled"\n').passcov("gate")
    project.passcov("run")


def test_only_full_and_update_look_at_gaps(locked):
    locked.write("test_more.py", CATCHES_FUSION)
    assert "fuse_incs" not in locked.passcov("gate").out
    assert "fuse_incs is a gap in passcov.lock, but" in locked.passcov("gate", "--full").out
    locked.passcov("gate", "--update")
    assert (sorted(lock(locked)["caught"]), lock(locked)["gaps"]) == (["drop_nops", "fuse_incs"], {})


def test_a_proof_that_needs_an_earlier_test_is_a_short_list(project):
    project.copy("tiny", "leftovers").edit("test_compiler.py", '== ["inc"]', "")
    project.passcov("gate", "--update", "--accept", "only speed")
    tests = ["test_leftovers.py::test_prepares", "test_leftovers.py::test_needs_leftovers_and_catches"]
    assert lock(project)["caught"]["drop_nops"]["test"] == tests
    assert project.passcov("gate").out.startswith("The gate holds")


@pytest.mark.slow
def test_proofs_at_import_hold(project):
    project.copy("tiny", "at_import").passcov("gate", "--update")
    assert lock(project)["caught"]["fuse_incs"] == {"test": "test_collects.py", "how": "exception"}
    assert project.passcov("gate").out.startswith("The gate holds")


@pytest.mark.parametrize(
    "arguments",
    [["--update", "--tests", "x"], ["--update", "--", "-k", "x"], ["--update", "--shard", "1/2"], ["--accept", "x"]],
)
def test_update_speaks_for_the_whole_suite_only(locked, arguments):
    assert "--update" in locked.passcov("gate", *arguments, code=2).err


def test_a_lock_from_a_newer_format_is_refused_and_kept(locked):
    locked.edit("passcov.lock", "format = 1", "format = 2")
    assert "upgrade passcov" in locked.passcov("gate", "--update", code=2).err
    assert lock(locked)["format"] == 2


def test_each_shard_checks_its_own_passes(project):
    project.copy("tiny").passcov("gate", "--shard", "1/2")
    project.passcov("gate", "--shard", "2/2", code=1)
    assert "0 mutants caught" in project.passcov("gate", "--shard", "3/3").out


@pytest.mark.slow
def test_the_gate_imports_the_test_files_that_its_lock_does_not_name(locked):
    locked.write(
        "extras.py", "import compiler\ndef reverse(ops):\n    return ops[::-1]\ncompiler.EXTRAS.append(reverse)"
    )
    locked.write("compiler.py", locked.read("compiler.py") + "\nEXTRAS = [drop_nops]\n")
    locked.edit("passcov.toml", '"compiler:PASSES"', '["compiler:PASSES", "compiler:EXTRAS"]')
    locked.write("test_extras.py", "import extras")
    assert "reverse is never-called" in locked.passcov("gate", code=1).out


@pytest.mark.slow
def test_the_gate_starts_where_the_passes_import_only_after_another_test_file(locked):
    locked.write("test_a_first.py", "import os\nos.environ['TARGET'] = 'cpu'")
    locked.write("compiler.py", locked.read("compiler.py") + "\nimport os\nTARGET = os.environ['TARGET']\n")
    assert locked.passcov("gate").out.startswith("The gate holds")
