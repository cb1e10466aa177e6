"""Runs MLIR's tests on installed tools, without a build of MLIR. `--param without=NAME` deletes a pass from RUN lines.

That deletion is a few substitutions, which are enough for these tests, and shares no code with passcov's. Nor does
the small plugin that leaves out a pattern, for `--param without=pattern:NAME`.
"""

# ruff: noqa: F821 (lit defines `config` and `lit_config`)

import os
import shutil
import subprocess
from pathlib import Path

from lit.formats import ShTest

suite = Path(__file__).parent
tools = Path(shutil.which("mlir-opt-22")).resolve().parent  # The tools have their plain names there.

config.name = "MLIR"
config.suffixes = [".mlir"]
config.excludes = ["Inputs", "SuperVectorize"]
config.test_format = ShTest()
config.test_source_root = str(suite)
config.test_exec_root = str(suite.with_name("build"))
config.environment["PATH"] = f"{tools}{os.pathsep}{config.environment['PATH']}"
config.environment["FILECHECK_OPTS"] = "-enable-var-scope --allow-unused-prefixes=false"  # as in MLIR's own
config.llvm_tools_dir = config.mlir_tools_dir = str(tools)
config.available_features.add("noasserts")

# The one registered pipeline that these tests run, as flags.
DEALLOCATION = [
    "expand-realloc=emit-deallocs=false",
    "canonicalize",
    "ownership-based-buffer-deallocation",
    "canonicalize",
    "buffer-deallocation-simplification",
    "bufferization-lower-deallocations",
    "cse",
    "canonicalize",
]


def spelling_out_deallocation():
    """The substitutions that put that pipeline's passes in its place, as flags and in a `-pass-pipeline`."""
    as_flags = " ".join(f"-{flag}" for flag in DEALLOCATION)
    as_pipeline = ",".join(DEALLOCATION).replace("=emit-deallocs=false", "{emit-deallocs=false}")
    option = "=private-function-dynamic-ownership"
    with_option = as_flags.replace("based-buffer-deallocation", f"based-buffer-deallocation{option}")
    return [
        (rf"(?<=\s)-buffer-deallocation-pipeline{option}", with_option),
        (r"(?<=\s)-buffer-deallocation-pipeline", as_flags),
        (r"(?<=\()buffer-deallocation-pipeline", as_pipeline),
    ]


def deleting(name):
    """The substitutions that delete a pass: as a flag, from a pipeline, and then each nest that is left empty."""
    in_pipeline = rf"(?:(?<=[(,])|(?<=pipeline=)){name}(\{{[^}}]*\}})?(?=[,)}}])"
    edits = [(rf"""\s--?{name}(=("[^"]*"|'[^']*'|[^\s"'])*)?(?=\s|$)""", " "), (in_pipeline, "")]
    for _depth in range(3):
        edits += [(r",+(?=[,)])|(?<=\(),+", ""), (r"[\w.]+\(\)", "")]
    if name == "canonicalize":
        edits.append((r"(?<=\s)-inline(?=\s)", "-inline=default-pipeline="))
    return [*edits, (r"""--?pass-pipeline=(''|"")""", "")]


SKIPPING_PLUGIN = """
#include "mlir/IR/Action.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
using namespace mlir;

static void handle(function_ref<void()> work, const tracing::Action &action) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  action.print(stream);
  StringRef name = StringRef(text).split("pattern: ").second;
  name.consume_front("(anonymous namespace)::");
  if (name != getenv("WITHOUT"))
    work();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "skip", "1", [](DialectRegistry *registry) {
    registry->addExtension(+[](MLIRContext *context, BuiltinDialect *) { context->registerActionHandler(handle); });
  }};
}
"""


def skipping(pattern):
    """The flag with which `mlir-opt` leaves out a pattern in every pass. Its `disable-patterns` reaches only one."""
    plugin = suite.with_name("skip.so")
    flags = ["-std=c++17", "-DNDEBUG", "-fPIC", "-shared", f"-I{tools.parent}/include"]
    if not plugin.exists():
        subprocess.run(["g++", *flags, "-xc++", "-", "-o", plugin], input=SKIPPING_PLUGIN, text=True, check=True)
    config.environment["WITHOUT"] = pattern
    return f"--load-dialect-plugin={plugin}"


mlir_opt = str(tools / "mlir-opt")
without = lit_config.params.get("without", "")
if without.startswith("pattern:"):
    mlir_opt += " " + skipping(without.removeprefix("pattern:"))
elif without:
    if any(flag.startswith(without) for flag in DEALLOCATION):
        config.substitutions += spelling_out_deallocation()
    config.substitutions += deleting(without)

# As in MLIR's own configuration, the tool's name becomes a whole path, unless it is part of a flag or a file's name.
config.substitutions.append((r"(?<![-./\w])mlir-opt(?![-./\w])", mlir_opt))
