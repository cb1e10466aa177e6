"""Which suites of compilers that are not in Python `init` recognises, and what it writes for GoogleTest."""

import pytest

from passcov.init.draft import Draft
from passcov.init.googletest import find_googletest_suite
from passcov.init.index import Index
from passcov.presets import tests_of as suite_for
from passcov.support.errors import UsageError

GTEST_SOURCE = "#include <gtest/gtest.h>\nTEST(Fold, Adds) {}\n"
GTEST_BINARY = "\x7fELF ... --gtest_list_tests ..."


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).chmod(0o755)
    return root


@pytest.mark.parametrize(
    ("file", "run_line", "llvm", "mlir"),
    [
        ("a.ll", "opt -S %s", ("test",), ()),
        ("a.ll", "llvm-as < %s | llc-22 -o -", ("test",), ()),
        ("a.mir", "not %llc -run-pass=x %s", ("test",), ()),
        ("a.mlir", "mlir-opt %s -cse", (), ("test",)),
        ("a.mlir", "%toy-opt %s -cse", (), ("test",)),
        ("a.mlir", "toy-translate %s --opt -x-opt-level", (), ()),
    ],
)
def test_a_lit_suite_goes_to_the_preset_of_the_tool_that_it_runs(tmp_path, file, run_line, llvm, mlir):
    lay_out(tmp_path, {"test/lit.cfg.py": "", f"test/{file}": f"// RUN: {run_line}\n"})
    assert (suite_for("llvm", tmp_path), suite_for("mlir", tmp_path)) == (llvm, mlir)


def test_llvm_s_own_layout_gives_the_build_s_folders_for_opt_and_llc(tmp_path):
    tests = {"Transforms/a.ll": "; RUN: opt %s\n", "CodeGen/a.ll": "; RUN: llc %s\n", "MC/a.ll": "; RUN: llc %s\n"}
    lay_out(tmp_path / "llvm/test", {"lit.cfg.py": "", **tests})
    lay_out(
        tmp_path, {"b/lit.site.cfg.py": "clang/test/lit.cfg.py", "build/test/lit.site.cfg.py": "llvm/test/lit.cfg.py"}
    )
    assert suite_for("llvm", tmp_path) == ("build/test/Transforms", "build/test/CodeGen")


def test_the_suite_of_a_submodule_is_not_the_project_s(tmp_path):
    lay_out(tmp_path, {"llvm/.git": "", "llvm/test/lit.cfg": "", "llvm/test/a.ll": "; RUN: opt %s\n"})
    assert suite_for("llvm", tmp_path) == ()
    assert suite_for("llvm", tmp_path / "llvm") == ("test",)


def test_a_tool_that_the_project_installs_as_a_python_script_is_no_mlir_tool(tmp_path):
    scripts = '[project.scripts]\ntoy-opt = "toy.main:main"\n'
    lay_out(tmp_path, {"pyproject.toml": scripts, "test/lit.cfg": "", "test/a.mlir": "// RUN: toy-opt %s\n"})
    assert suite_for("mlir", tmp_path) == ()


def config_for(root):
    return Draft(root, Index({}), is_native=True, googletest=find_googletest_suite(root)).config()


def test_one_googletest_binary_is_run_by_itself_and_the_missing_includes_are_named(tmp_path):
    lay_out(tmp_path, {"a_test.cc": GTEST_SOURCE, "a_test": GTEST_BINARY, "compiler": "\x7fELF", "empty": ""})
    assert config_for(tmp_path).command == ("./a_test", "--gtest_output=xml:{junit}")
    trace, listener, rebuild = find_googletest_suite(tmp_path).to_do
    assert "passcov::run_pass" in trace
    assert "passcov/gtest.h" in listener
    assert "--include-dir" in rebuild


def test_ctest_is_used_where_it_knows_each_test_and_nothing_is_left_to_do_once_the_headers_are_in(tmp_path):
    sources = {"a_test.cc": GTEST_SOURCE + "#include <passcov/gtest.h>\n", "pm.cc": 'passcov::run_pass("a", f);'}
    build = {"out/CTestTestfile.cmake": "", "out/t/CTestTestfile.cmake": "include(a_include.cmake)"}
    lay_out(tmp_path, sources | build | {"out/t/a": GTEST_BINARY})
    assert config_for(tmp_path).command[:3] == ("ctest", "--test-dir", "out")
    assert find_googletest_suite(tmp_path).to_do == ()


def test_a_googletest_binary_that_the_command_leaves_out_is_named(tmp_path):
    lay_out(tmp_path, {"a_test.cc": GTEST_SOURCE, "out/a": GTEST_BINARY, "out/b": GTEST_BINARY})
    assert "runs out/a alone. To cover out/b too" in find_googletest_suite(tmp_path).to_do[-1]


def test_googletest_tests_must_be_built_and_a_copy_of_the_library_is_no_suite(tmp_path):
    assert find_googletest_suite(lay_out(tmp_path, {"googletest/test/a.cc": GTEST_SOURCE})) is None
    with pytest.raises(UsageError, match="no binary"):
        find_googletest_suite(lay_out(tmp_path, {"a_test.cc": GTEST_SOURCE}))
