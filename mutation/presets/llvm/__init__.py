"""LLVM: the passes of `opt` and `llc`, under lit. Stand-ins for the tools switch them, and write the trace.

| module | holds |
|---|---|
| `in_lit` | The tools, and the functions that the `[[passes]]` entry names. |
| `listing`, `facts`, `names` | What `opt` says of its passes, and which names are those of transforms. |
| `hook` | The hook for `opt` and `llc`, with `command_line`, `logs`, `pipelines` and `probes`. |
| `other_tools` | The hook for tools that run the same passes, such as `lli` and `clang`. |
| `show` | The IR before and after a pass, for `explain`. |
| `by_hand` | The edits of a RUN line, for `audit` and `suggest`. |
"""

from ..lit_suites import SuiteFinder
from ..preset import NativePreset
from .by_hand import BY_HAND

_IN_LIT = f"{__name__}.in_lit"

PRESET = NativePreset(
    settings={"runner": "lit"},
    keys={
        "names": f"{_IN_LIT}:pass_names()",
        "known": f"{_IN_LIT}:known_names",
        "required": f"{_IN_LIT}:required_names",
        "prepare": f"{_IN_LIT}:prepare",
        "trace": True,
        "learn": True,
        "unwired": True,
    },
    find_tests=SuiteFinder("opt|llc", folders=("Transforms", "CodeGen")),
    by_hand=BY_HAND,
)
