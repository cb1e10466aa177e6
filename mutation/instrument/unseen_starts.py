"""Notices a test that starts a tool without the stand-in that switches and watches its passes.

A script may know the tool's path, or another program may start it. The dynamic loader sees them all. Given LD_DEBUG,
it writes a file for each process of a test, with the program's name. A stand-in takes that variable from its own tool.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_ATTRIBUTE = "passcov_tools"  # of a lit configuration
_START = re.compile(rb"\ttransferring control: (.*)")


def expect_stand_ins(config: Any, is_tool: Callable[[str], bool]) -> None:
    """Says that this lit configuration's tests should start no program by themselves whose name `is_tool`."""
    setattr(config, _ATTRIBUTE, {*getattr(config, _ATTRIBUTE, ()), is_tool})


class StartedPrograms:
    """The programs that the tests of one trial start, at any depth."""

    def __init__(self, trace_file: str) -> None:
        self._trace_file = trace_file
        self._folder = Path(f"{trace_file}-started")

    def environment_for(self, config: Any, is_watched: bool) -> dict[str, str]:
        """The configuration's environment, in which the loader reports if that is wanted, and else does not."""
        environment = dict(config.environment)
        if environment.get("LD_DEBUG_OUTPUT", "").endswith("-started/process"):  # from the trial before
            del environment["LD_DEBUG"], environment["LD_DEBUG_OUTPUT"]
        if is_watched and hasattr(config, _ATTRIBUTE) and "LD_DEBUG" not in environment:
            self._folder.mkdir(exist_ok=True)
            # Of the topics for which the loader names the program, this is the shortest.
            environment |= {"LD_DEBUG": "reloc", "LD_DEBUG_OUTPUT": str(self._folder / "process")}
        return environment

    def report(self, config: Any) -> None:
        """Writes `unseen` to the trace if the test that has just ended started a tool without its stand-in."""
        if "LD_DEBUG_OUTPUT" not in config.environment:
            return
        names = self._take_names()
        if any(is_tool(name) for is_tool in getattr(config, _ATTRIBUTE, ()) for name in names):
            with open(self._trace_file, "a", encoding="utf-8") as trace:
                trace.write("unseen\n")

    def _take_names(self) -> set[str]:
        """The names of the programs that have started since the last call."""
        names: set[str] = set()
        for file in self._folder.glob("process.*"):
            names.update(os.path.basename(os.fsdecode(path)) for path in _START.findall(file.read_bytes()))
            file.unlink()
        return names
