"""A stand-in for a native tool under lit, which gives the trace to a compiler that knows nothing of passcov.

A preset describes each of its tools as a `Tool`, and has lit's configurations prepared by `StandIns.prepare`.

| module | holds |
|---|---|
| `tool` | What a preset says of its tool, and the stand-in's script that follows from that. |
| `in_lit` | Finds the tool in a lit configuration, and puts the script in its place. |
| `used_programs` | Tells which of the programs that were found the tests use. |
| `call` | What a tool's hook works with, for all that a flag and a pattern cannot do. |
| `response_files` | Reads the arguments that `@FILE` stands for. |
"""

from .in_lit import StandIns
from .tool import ALWAYS, WATCHED_OR_UNWIRED, LogLine, Tool

__all__ = ["ALWAYS", "WATCHED_OR_UNWIRED", "LogLine", "StandIns", "Tool"]
