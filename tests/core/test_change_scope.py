"""Which files, tests and passes a change concerns."""

from dataclasses import replace

import pytest
from simulation import suite_of

from passcov.model.catalog import Catalog, Pass, Span
from passcov.model.config import PassSpec
from passcov.model.gate import Lock
from passcov.model.site import Site
from passcov.project.change import Change
from passcov.project.changed_files import sort_files
from passcov.project.changed_passes import changed_passes, unlocked_native_passes
from passcov.project.changed_tests import ChangedTests
from passcov.project.installed_copy import installed_copies
from passcov.project.old_files import store_old_files


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def change_of(root, now, before=None):
    """A change that has written the files in `now`. Those in `before` were there with that text."""
    write(root, now)
    change = Change("main", root, "abc", tuple(root / name for name in {**now, **(before or {})}))
    vars(change)["before"] = {root / name: text.encode() for name, text in (before or {}).items()}
    return change


def suite_in(root, tests):
    suite = suite_of("p", tests, 1)
    paths = {file: str(root / file) for file in map(suite.runner.file_of, tests)}
    return replace(suite, collection=replace(suite.collection, paths=paths))


@pytest.mark.parametrize(
    ("name", "text", "part"),
    [
        ("src/c/passes.py", "import pytest", "python"),
        ("src/c/lower.py", "def lower(x):\n    assert x", "python"),
        ("src/c/testing/shapes.py", "", "of_tests"),
        ("src/c/testing/used.py", "", "python"),
        ("src/c/test_utils.py", "", "of_tests"),
        ("src/c/fixtures.py", "import pytest", "of_tests"),
        ("src/c/fold.cpp", "", "native"),
        ("tests/helpers.py", "", "of_tests"),
        ("tests/inputs/loop.c", "", "of_tests"),
        ("checks/golden/a.txt", "", "of_tests"),
        ("conftest.py", "", "of_tests"),
        ("expect.py", "def expect(x):\n    assert x", "of_tests"),
        ("pipeline.py", "def run(x):\n    assert x\n    return x", "python"),
        ("src/c/tensor_spec.py", "", "python"),
        ("src/c/driver.py", "from unittest import mock", "python"),
        ("src/c/grammar.lark", "", "python"),
        ("examples/hello.c", "", None),
        ("docs/index.md", "", None),
    ],
)
def test_a_changed_file_is_the_compilers_or_the_tests(tmp_path, name, text, part):
    write(
        tmp_path,
        {"src/c/passes.py": "from c import ir", "src/c/ir.py": "import c.testing.used", "src/c/__init__.py": ""},
    )
    suite = suite_in(tmp_path, ["test_a.py::test", "checks/test_b.py::test"])
    files = sort_files(change_of(tmp_path, {name: text}), suite, [tmp_path / "src/c/passes.py"])
    assert [key for key, found in vars(files).items() if found] == ([part] if part else [])


def test_a_compiler_whose_passes_only_the_trace_names_is_native(tmp_path):
    suite = suite_in(tmp_path, ["test_a.py::test"])
    suite = replace(suite, catalog=Catalog(), config=replace(suite.config, passes=(PassSpec(trace=True, learn=True),)))
    assert sort_files(change_of(tmp_path, {"optimizer.mjs": ""}), suite, []).native == (tmp_path / "optimizer.mjs",)


SOURCE = """
def test_named(): load("data/loops.ir")
def test_stem(): load("branches")
def test_each(case): load("loops.ir", "calls.ir")
"""
TESTS = ["test_named", "test_stem", "test_each[loops.ir]", "test_each[nested-calls]"]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("data/loops.ir", ["test_named", "test_each[loops.ir]"]),
        ("unit/cases/branches.sql", ["test_stem"]),
        ("docs/branches.md", []),
        ("unit/cases/nested-calls.ir", ["test_each[nested-calls]"]),
        ("unit/__snapshots__/test_a.ambr", TESTS),
        ("unit/__snapshots__/test_a/test_stem.json", TESTS),
    ],
)
def test_a_data_file_brings_the_tests_that_name_it(tmp_path, changed, expected):
    write(tmp_path, {"unit/test_a.py": SOURCE})
    suite = suite_in(tmp_path, [f"unit/test_a.py::{test}" for test in TESTS])
    found = ChangedTests(change_of(tmp_path, {changed: ""}), suite)
    assert [test.partition("::")[2] for test in found.tests] == expected
    assert (tmp_path / changed in found.tied_files) == bool(expected)


def test_a_new_id_is_a_test_of_the_change_though_its_file_is_not(tmp_path):
    write(tmp_path, {"test_a.py": ""})
    old, new = "test_a.py::test[fold]", "test_a.py::test[fuse]"
    assert ChangedTests(change_of(tmp_path, {"passes.py": ""}), suite_in(tmp_path, [old, new]), [old]).tests == (new,)


def test_changed_lines_leave_out_those_that_only_moved_or_were_indented(tmp_path):
    change = change_of(tmp_path, {"a.py": "if x:\n    one\n    two\nthree"}, {"a.py": "one\r\ntwo\r\n3"})
    assert change.changed_lines(tmp_path / "a.py") == {1, 4}


FOLD = "def fold(g): return _step(g)\ndef _step(g): return g"


def catalog_of(file, first=1, name="fold", **fields):
    own_code = tuple(Span(str(file), line, line) for line in (first, first + 1))
    pass_ = Pass(name, (f"{file.stem}.fold",), str(file), first, PassSpec(), own_code=own_code, **fields)
    return Catalog((pass_,), pipelines=(Site("pipeline.py", (1, 0, 1, 0), "run", False, frozenset()),))


@pytest.mark.parametrize(
    ("file", "text", "first", "expected"),
    [
        ("a.py", "# was here\ndef fold(g): return _step( g )\ndef _step(g): return g", 2, {}),
        ("a.py", "def fold(g): return _step(g)\ndef _step(g): return 0", 1, {"fold": "edited"}),
        ("b.py", FOLD, 1, {}),
    ],
)
def test_a_pass_is_edited_only_if_its_code_reads_differently(tmp_path, file, text, first, expected):
    write(tmp_path, {"a.py": FOLD})
    before = {tmp_path / "a.py": b"", tmp_path / file: text.encode()}
    assert changed_passes(catalog_of(tmp_path / "a.py"), catalog_of(tmp_path / file, first), before) == expected


def test_a_pass_is_new_if_the_base_did_not_list_it_or_no_pipeline_named_it(tmp_path):
    file = tmp_path / "a.py"
    assert changed_passes(catalog_of(file), Catalog(), {}) == {"fold": "new"}
    assert changed_passes(catalog_of(file, is_wired=True), catalog_of(file), {}) == {"fold": "new in the pipeline"}
    assert changed_passes(catalog_of(file, name="a.fold"), catalog_of(file), {}) == {}


def test_without_the_bases_list_a_pass_is_new_only_if_its_name_was_nowhere(tmp_path):
    file = tmp_path / "a.py"
    assert changed_passes(catalog_of(file), None, {file: b"def fold(:"}) == {"fold": "edited"}
    assert changed_passes(catalog_of(file), None, {file: b"def fuse(:"}) == {"fold": "new"}
    assert changed_passes(catalog_of(file), None, {}) == {}


def test_a_module_that_neither_version_can_search_hides_no_new_pass(tmp_path):
    unfound = (("scripts", "it starts a program"),)
    now = replace(catalog_of(tmp_path / "a.py"), unfound=unfound)
    assert changed_passes(now, Catalog(unfound=unfound), {}) == {"fold": "new"}


def test_a_native_pass_that_the_lock_lacks_is_new():
    catalog = Catalog(tuple(Pass(name, (), "", 1, PassSpec()) for name in ("gvn", "licm")))
    assert unlocked_native_passes(catalog, Lock(gaps={"gvn": "later"})) == ["licm"]
    assert unlocked_native_passes(catalog, Lock()) == []


def test_a_package_without_passes_that_is_installed_beside_them_is_undone_too(tmp_path):
    files = {"c/__init__.py": "", "c/passes.py": "", "ir/__init__.py": "new"}
    write(tmp_path / "site", files)
    write(tmp_path / "src", files)
    change = change_of(tmp_path, {"src/ir/__init__.py": "new"})
    copies = installed_copies(change, [str(tmp_path / "site/c/passes.py")], [tmp_path / "src/c/passes.py"])
    assert copies == {tmp_path / "src/ir/__init__.py": tmp_path / "site/ir/__init__.py"}


def test_an_installed_package_is_matched_with_its_source_and_not_with_a_namesake(tmp_path):
    package = {"c/__init__.py": "", "c/passes.py": "new"}
    write(tmp_path / "site", package | {"other/__init__.py": "", "other/passes.py": ""})
    change = change_of(tmp_path, {f"src/{name}": text for name, text in package.items()})
    for name, expected in ("c", 2), ("other", 0):
        copies = installed_copies(change, [str(tmp_path / "site" / name / "passes.py")], change.files)
        assert len(copies) == expected
        assert all(
            copy.relative_to(tmp_path / "site") == file.relative_to(tmp_path / "src") for file, copy in copies.items()
        )


def test_folders_that_only_one_version_has_differ_too(tmp_path):
    root = tmp_path / "project"
    write(root, {"new/deep/a.py": "", "new/__pycache__/a.pyc": "", "both/a.py": "", "both/b.py": ""})
    before = {root / "new/deep/a.py": None, root / "both/a.py": None, root / "gone/a.py": b"old"}
    paths = store_old_files(before, tmp_path / "store")
    assert paths == {str(root / name) for name in ("new", "new/deep", "gone")} | set(map(str, before))
    assert (tmp_path / f"store{root}/gone/a.py").read_text() == "old"
