"""MLIR: the passes and rewrite patterns of `mlir-opt`, or of a project's own `*-opt`, under lit.

Such a tool has no option to skip a pass, so a stand-in deletes the pass from its command line.

| module | holds |
|---|---|
| `in_lit`, `listing` | The tool's description for the stand-in, and the passes that it has. |
| `hook` | What the stand-in does before a call. `needs_hook.sh` says before which. |
| `pipelines`, `command_line`, `deletion` | The places in which a pass stands, and its deletion from them. |
| `watch`, `logs`, `side_runs` | Which passes a call runs, from an extra run of the tool. |
| `plugin`, `plugin_build` | How the action handler of passcov/mlir.h, which reaches the patterns, gets into the tool. |
| `patterns` | The patterns of a call that the handler does not see. |
| `show` | The IR before and after a pass, for `explain`. |
| `by_hand`, `patterns_by_hand` | The edits of a RUN line, for `audit` and `suggest`. |
"""

from ..lit_suites import SuiteFinder
from ..preset import NativePreset
from .by_hand import BY_HAND

_IN_LIT = f"{__name__}.in_lit"

PRESET = NativePreset(
    settings={"runner": "lit"},
    keys={
        "names": f"{_IN_LIT}:pass_names()",
        "learn": True,  # for the passes of a plugin that a test loads
        "exclude": ["test-*"],  # by MLIR's custom these are harnesses for tests, and no part of the compiler
        "prepare": f"{_IN_LIT}:prepare",
        "trace": True,
        "unwired": True,
    },
    find_tests=SuiteFinder(BY_HAND.tool),
    rules={"table": "pattern", "prepare": f"{_IN_LIT}:prepare", "trace": True},
    by_hand=BY_HAND,
)
