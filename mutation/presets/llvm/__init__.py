"""LLVM: the passes of `opt`, under lit. A stand-in for `opt` switches them, and writes the trace."""

from ..lit_suites import SuiteFinder
from ..preset import NativePreset
from .by_hand import BY_HAND

_IN_LIT = f"{__name__}.in_lit"

PRESET = NativePreset(
    settings={"runner": "lit"},
    keys={
        "names": f"{_IN_LIT}:pass_names()",
        "known": f"{_IN_LIT}:pass_names",
        "required": f"{_IN_LIT}:required_names",
        "prepare": f"{_IN_LIT}:prepare",
        "trace": True,
        "unwired": True,
    },
    find_tests=SuiteFinder(BY_HAND.tool, folders=("Transforms", "CodeGen")),
    by_hand=BY_HAND,
)
