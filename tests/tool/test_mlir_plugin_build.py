"""Finding the way to an MLIR tool's patterns, with scripts for the tool and the compiler."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from passcov.presets.mlir.plugin import handler_for
from passcov.presets.mlir.plugin_build import built_plugin, header_folders

RELEASE = "91.1.2"
LOADS_PLUGINS = '--load-dialect-plugin=*) echo hello >>"$PASSCOV_TRACE" ;;'


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def script(file, text):
    write(file, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return str(file)


def install_headers(folder, release=RELEASE):
    write(folder / "mlir/IR/Action.h", "")
    write(folder / "llvm/Config/llvm-config.h", f'#define LLVM_VERSION_STRING "{release}"\n')


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Makes a tool from more branches of its `case`. Its headers are installed, and the compiler counts its builds."""
    compiler = f'[ "$1" != --version ] || exit 0\nfor last; do :; done\necho >>{tmp_path}/builds\necho code >"$last"'
    monkeypatch.setenv("CXX", script(tmp_path / "cxx", compiler))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    install_headers(tmp_path / "include")
    answers = f"--version) echo LLVM version {RELEASE} ;; --help-hidden) echo --load-dialect-plugin ;;"
    return lambda branches="": script(tmp_path / "bin/my-opt", f'case "$1" in {branches} {answers} esac')


def test_runs_that_start_together_build_the_plugin_once(tool, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        (plugin,) = set(pool.map(built_plugin, [tool()] * 4))

    assert plugin.is_relative_to(tmp_path / "cache")
    assert plugin.read_text() == "code\n"
    assert (tmp_path / "builds").read_text() == "\n"


def test_another_compiler_gets_another_plugin(tool, tmp_path):
    first = built_plugin(tool())
    compiler = tmp_path / "cxx"
    compiler.write_text(compiler.read_text().replace("exit 0", "exec echo a newer one"))

    assert built_plugin(tool()) != first


def test_a_plugin_that_says_hello_is_used(tool):
    handler = handler_for(tool(LOADS_PLUGINS))

    assert handler.is_active
    assert handler.flags == (f"--load-dialect-plugin={built_plugin(tool())}",)


def test_a_handler_that_is_compiled_in_needs_no_build(tool, tmp_path):
    assert handler_for(tool('"") echo hello >>"$PASSCOV_TRACE" ;;')) == ((), True, "")
    assert not (tmp_path / "builds").exists()


@pytest.mark.parametrize(
    ("branches", "cause"),
    [
        ("", "does not load plugins"),
        ("--help-hidden) ;;", "has no --load-dialect-plugin"),
        ("--version) ;;", "names no release"),
        (
            f"--version) echo LLVM version 91.1.3; echo calling init: /lib/libMLIR.so >&2 ;; {LOADS_PLUGINS}",
            f"91.1.3 are not installed, only those of {RELEASE}",
        ),
        ('--load*) echo hello >>"$PASSCOV_TRACE"; kill -SEGV $$ ;;', "does not load plugins"),
        ('"") printf "hello\\nunseen\\n" >>"$PASSCOV_TRACE" ;;', "an action handler of its own"),
    ],
)
def test_a_tool_whose_patterns_are_out_of_reach_is_told_why(tool, branches, cause):
    handler = handler_for(tool(branches))

    assert not handler.is_active
    assert not handler.flags
    assert cause in handler.advice


def test_a_tool_with_mlir_linked_in_is_not_sent_for_headers_that_would_not_help(tool):
    launcher = "echo calling init: /wheel/libMLIRPythonSupport.so >&2"
    advice = handler_for(tool(f"--version) echo LLVM version 91.1.3; {launcher} ;;")).advice

    assert "no shared libMLIR" in advice
    assert "install" not in advice


def test_a_build_that_fails_leaves_its_log_and_no_plugin(tool, tmp_path):
    script(tmp_path / "cxx", "echo no such header >&2; exit 1")

    handler = handler_for(tool(LOADS_PLUGINS))

    (log,) = (tmp_path / "cache/passcov/plugins").iterdir()
    assert str(log) in handler.advice
    assert log.read_text() == "no such header\n"


def test_a_cache_that_cannot_be_written_is_named(tool, tmp_path):
    write(tmp_path / "cache", "a file")

    assert "XDG_CACHE_HOME" in handler_for(tool(LOADS_PLUGINS)).advice


def test_a_build_tree_has_its_headers_where_its_cmake_files_say(tmp_path):
    install_headers(tmp_path / "source")
    write(tmp_path / "build/lib/cmake/mlir/MLIRConfig.cmake", f'set(MLIR_INCLUDE_DIRS "{tmp_path}/source;/more")\n')

    assert tmp_path / "source" in header_folders(str(tmp_path / "build/bin/mlir-opt"), RELEASE)
