"""Runs LLVM's tests on installed tools, without a build of LLVM. `--param opt_flags=FLAGS` adds to each `opt`."""

# ruff: noqa: F821 (lit defines `config` and `lit_config`)

import os
import shutil
from pathlib import Path

from lit.formats import ShTest

suite = Path(__file__).parent
tools = Path(shutil.which("opt-22")).resolve().parent  # The tools have their plain names there.

config.name = "LLVM"
config.suffixes = [".ll"]
config.excludes = ["Inputs"]
config.test_format = ShTest()
config.test_source_root = str(suite)
config.test_exec_root = str(suite.with_name("build"))
config.environment["PATH"] = f"{tools}{os.pathsep}{config.environment['PATH']}"
config.llvm_tools_dir = str(tools)

# The folders of tests for one target ask for these.
config.targets = {"AArch64", "ARM", "SystemZ", "X86"}
for target in config.targets:
    config.available_features.add(f"{target.lower()}-registered-target")

# As in LLVM's own configuration, the word `opt` becomes a whole path, unless it is part of a flag or a file's name.
opt = f"{tools / 'opt'} {lit_config.params.get('opt_flags', '')}"
config.substitutions.append((r"(?<![-./\w])opt(?![-./\w])", opt.strip()))
