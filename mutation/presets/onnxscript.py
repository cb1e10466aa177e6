"""onnxscript's rewriter: its rules, alone or in sets, and the ONNX IR passes around them."""

from dataclasses import replace
from functools import cache
from typing import Any

from . import onnx_ir
from .preset import Preset, Style, is_a, project_variables

_REWRITER = "onnxscript.rewriter.pattern"
_MAKES_RULES = r"\bRewriteRule(Set|ClassBase)?[()]|\.rule\("
_RULE = {"fires": "matched", "noop": "none"}

PRESET = Preset(
    framework="onnxscript",
    styles=(
        Style(f"{_REWRITER}:RewriteRule", "try_rewrite", _MAKES_RULES, f"{__name__}:is_rule", _RULE),
        Style(f"{_REWRITER}:RewriteRuleSet", "try_rewrite", _MAKES_RULES, f"{__name__}:is_set", _RULE, "*.rules"),
        Style(f"{_REWRITER}:RewriteRuleClassBase", "rewrite", _MAKES_RULES, f"{__name__}:is_lone_class", _RULE),
        Style(mentions=r"(?m)^def .*\bOptimizerState\b", keys={**_RULE, "decorated_by": "register"}),
        *(replace(style, keys={**onnx_ir.PRESET.keys, **style.keys}) for style in onnx_ir.PRESET.styles),
    ),
    pipelines=("optimize_ir", "optimize_for_ort", "RewriteRuleSet.apply_to_model"),
)


def is_rule(value: object) -> bool:
    return is_a(value, "RewriteRule")


def is_set(value: object) -> bool:
    return is_a(value, "RewriteRuleSet")


def is_lone_class(value: object) -> bool:
    """One whose rules are only made inside functions, so that no variable holds them."""
    return isinstance(value, type) and not any(issubclass(kind, value) for kind in _classes_with_rules())


@cache
def _classes_with_rules() -> set[type]:
    rules: list[Any] = []
    for value in project_variables():
        rules += value.rules if is_set(value) else [value] if is_rule(value) else []
    return {type(getattr(rule._condition_function, "__self__", None)) for rule in rules}
