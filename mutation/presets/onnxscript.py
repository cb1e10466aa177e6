"""onnxscript's rewriter: its rules, alone or in sets, and the ONNX IR passes around them."""

from dataclasses import replace
from functools import cache
from typing import Any

from . import onnx_ir
from .preset import Preset, Style, is_a, project_variables

_REWRITER = "onnxscript.rewriter.pattern"
_MAKES_RULES = r"\bRewriteRule(Set|ClassBase)?[()]|\.rule\("
# The keys of a rule: it fires when it matches, and returns None when it does not.
_RULE = {"fires": "matched", "noop": "none"}


def _rule_style(base: str, method: str, where: str, name: str = "*") -> Style:
    """Describes how to find the rules that are instances or subclasses of `base`, a class of onnxscript's rewriter.

    `method` does a rule's work, `where` names the function of this module that accepts a candidate, and `name` is the
    pattern to look for in each module.
    """
    return Style(
        base=f"{_REWRITER}:{base}",
        method=method,
        mentions=_MAKES_RULES,
        where=f"{__name__}:{where}",
        keys=_RULE,
        name=name,
    )


PRESET = Preset(
    framework="onnxscript",
    styles=(
        _rule_style("RewriteRule", method="try_rewrite", where="is_rule"),
        _rule_style("RewriteRuleSet", method="try_rewrite", where="is_set", name="*.rules"),
        _rule_style("RewriteRuleClassBase", method="rewrite", where="is_lone_class"),
        # The partial evaluators of the constant folder.
        Style(mentions=r"(?m)^def .*\bOptimizerState\b", keys={**_RULE, "decorated_by": "register"}),
        *(replace(style, keys={**onnx_ir.PRESET.keys, **style.keys}) for style in onnx_ir.PRESET.styles),
    ),
    pipelines=("optimize_ir", "optimize_for_ort", "RewriteRuleSet.apply_to_model"),
)


def is_rule(value: object) -> bool:
    """Whether the value is a single `RewriteRule`."""
    return is_a(value, "RewriteRule")


def is_set(value: object) -> bool:
    """Whether the value is a `RewriteRuleSet`, whose `rules` are the passes."""
    return is_a(value, "RewriteRuleSet")


def is_lone_class(value: object) -> bool:
    """Whether the value is a class of rules that must count as a pass itself, since no variable holds its rules.

    That is so where its rules are only made inside functions, where passcov cannot find them.
    """
    return isinstance(value, type) and not any(issubclass(kind, value) for kind in _classes_with_rules())


@cache
def _classes_with_rules() -> set[type]:
    """The classes that made the rules in the project's variables. A rule's condition is a method of its maker."""
    rules: list[Any] = []
    for value in project_variables():
        if is_set(value):
            rules += value.rules
        elif is_rule(value):
            rules.append(value)
    return {type(getattr(rule._condition_function, "__self__", None)) for rule in rules}
