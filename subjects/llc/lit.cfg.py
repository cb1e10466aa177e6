"""Runs LLVM's CodeGen tests on installed tools. `--param tool_flags=FLAGS` adds to each `llc` and `opt`."""

# ruff: noqa: F821 (lit defines `config` and `lit_config`)

import os
import shutil
from pathlib import Path

from lit.formats import ShTest

suite = Path(__file__).parent
tools = Path(shutil.which("llc-22")).resolve().parent  # The tools have their plain names there.

config.name = "LLVM"
config.suffixes = [".ll", ".mir"]
config.test_format = ShTest()
config.test_source_root = str(suite)
config.test_exec_root = str(suite.with_name("build"))
config.environment["PATH"] = f"{tools}{os.pathsep}{config.environment['PATH']}"

# As in LLVM's own configuration, a tool's name becomes a whole path, unless it is part of a flag or a file's name.
for tool in ("llc", "opt"):
    command = f"{tools / tool} {lit_config.params.get('tool_flags', '')}"
    config.substitutions.append((rf"(?<![-./\w]){tool}(?![-./\w])", command.strip()))
