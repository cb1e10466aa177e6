"""tinygrad: the `(pattern, function)` items of each `PatternMatcher`."""

from .preset import Preset, Style, is_a

PRESET = Preset(
    framework="tinygrad",
    styles=(
        Style(
            base="builtins:object",
            mentions=r"(?m)^\s*\w+(: *\w+)? *\+?=.*\bPatternMatcher\(",
            where=f"{__name__}:is_matcher",
            name="*.patterns",
        ),
    ),
    keys={"fires": "matched"},
    pipelines=("graph_rewrite", "graph_rewrite_map"),
)


def is_matcher(value: object) -> bool:
    """Whether the value is a `PatternMatcher`, whose items are the rules."""
    return is_a(value, "PatternMatcher")
