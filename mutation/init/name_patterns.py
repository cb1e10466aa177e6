"""The words by which compiler writers name passes, pipelines and IRs.

A noun says that something is or holds passes, as in `REWRITES`. A verb says what a pass does, as in `fold_constants`.
Each comes in a sure kind, which counts by itself, and a likely kind, which needs some other sign beside it.
"""

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import TypeVar

from .index import Symbol

Item = TypeVar("Item")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Each of these is matched against one whole word of a name.
_SURE_NOUN = re.compile(r"pass(es)?|rewrit(e|es|er|ers|ing)|optimi[sz]ations?|opts?|peepholes?")
_LIKELY_NOUN = re.compile(
    r"rules?|optimi[sz]ers?|transform(s|ers?|ations?)?|patterns?|matchers?|mutators?|simplifiers?|pipelines?|phases?"
    r"|stages?|fusions?"
)
_SURE_VERB = re.compile(
    r"fold\w*|fus(e|er|ion|ing)|elim(inat\w*)?|simplif\w*|canonicali\w*|inlin\w*|hoist\w*|sink(ing)?|propagat\w*"
    r"|dce|cse|gvn|licm|dedup\w*|rewrit\w*|optimi[sz]\w*|unroll\w*|legali[sz]\w*|pushdown|peephole|coalesc\w*"
    r"|dead|unused|redundant|desugar\w*|cull"
)
_LIKELY_VERB = re.compile(
    r"lower\w*|merg\w*|remov\w*|drop|prun\w*|strip|normali[sz]\w*|decompos\w*|vectori[sz]\w*|reorder\w*|replace"
    r"|split|move|push|lift|cancel\w*|combine|collapse|reduce|flatten|expand|unnest|tile|speciali[sz]\w*|clean\w*"
)
_OTHER_VERB = re.compile(
    r"get|is|has|can|should|check|verify|validate|assert|ensure|print|dump|log|show|draw|export|import|parse|load"
    r"|save|write|read|to|as|find|collect|count|lint|make|create|build|register|format|emit|copy|clone|debug|visit"
    r"|evaluate|eval|interpret|tokenize|render|trace|walk|iter|supports|needs|dprint"
)
_PIPELINE = re.compile(r"passes|pipeline|optimi[sz](e|er|ations)|opts|rewrites|transforms|transformations|rules")
_MANAGER = re.compile(r"manager|pipeline|sequence|sequential|registry|database|db|mixin|error|exception|config|result")

# Both lists have the likeliest first.
_IR_WORDS = (
    *("graph", "gm", "fgraph", "dag", "ir", "module", "mod", "function", "func", "fn", "program", "prog", "model"),
    *("circuit", "cfg", "tree", "ast", "expression", "expr", "plan", "dsk", "op", "node", "block", "blocks", "term"),
    *("instructions", "instrs", "ops", "nodes", "code", "kernel", "stmt", "g", "ctx", "context"),
)
# The methods in which a pass that is a class usually does its work.
WORK_METHODS = (
    *("run_pass", "match_and_rewrite", "apply", "run", "call", "transform", "rewrite", "optimize", "apply_pass"),
    *("run_on_module", "run_on_function", "transform_module", "transform_function", "execute", "process", "__call__"),
)


@cache
def words(name: str) -> tuple[str, ...]:
    """The words of a name in any style, in lower case: ("fold", "ir") for `FoldIR` and for `fold_ir`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def _has_word(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, words(name)))


def head_noun(name: str) -> str:
    """The word that says what a thing is: "pass" for `FunctionPassBase`. It is the last one that is no filler."""
    telling = [word for word in words(name) if word not in ("base", "abc", "interface", "impl")]
    return telling[-1] if telling else ""


def surely_names_passes(name: str) -> bool:
    """Whether a name has a word such as "pass" or "rewrites"."""
    return _has_word(_SURE_NOUN, name)


def may_name_passes(name: str) -> bool:
    """Whether a name surely names passes, or has a word such as "rule" or "stage", which other things have too."""
    return surely_names_passes(name) or _has_word(_LIKELY_NOUN, name)


def surely_rewrites(name: str) -> bool:
    """Whether this is the name of one pass, such as `fold_constants` or `LayoutPass`."""
    return (_has_word(_SURE_VERB, name) or head_noun(name) == "pass") and not does_other_work(name)


def may_rewrite(name: str) -> bool:
    """Whether a name surely rewrites, or has a verb such as "merge" or "remove", which other functions have too."""
    return surely_rewrites(name) or (_has_word(_LIKELY_VERB, name) and not does_other_work(name))


def does_other_work(name: str) -> bool:
    """Whether a name starts with a verb for reading, checking, making or converting an IR, as `is_folded` does."""
    return bool(words(name) and _OTHER_VERB.fullmatch(words(name)[0]))


def is_home_of_passes(module: str) -> bool:
    """Whether a module's name, or a file's path, suggests that it is about passes, as `compiler.transforms` does."""
    return may_name_passes(module) or _has_word(_SURE_VERB, module)


def looks_like_pass(symbol: Symbol) -> bool:
    """Whether a function or class looks like a pass, by its own name or by that of its module."""
    if surely_rewrites(symbol.short_name):
        return True
    return is_home_of_passes(symbol.module) and not does_other_work(symbol.short_name)


def runs_passes(name: str) -> bool:
    """Whether a function is named like a pipeline, as `optimize` and `apply_rules` are."""
    return _has_word(_PIPELINE, name)


def lists_available(name: str) -> bool:
    """Whether a function is named like `all_passes`, which lists what there is to choose from and not what runs."""
    return not {"all", "available", "known", "registered", "registry"}.isdisjoint(words(name))


def manages_passes(name: str) -> bool:
    """Whether a class is named like the machinery around passes, as `PassManager` and `SequentialPass` are."""
    return bool(_MANAGER.fullmatch(head_noun(name))) or words(name)[:1] in (("sequential",), ("composite",))


def ir_rank(name: str) -> int | None:
    """How likely a variable of this name is to hold the IR: 0 is the likeliest, and None is not at all."""
    last = words(name)[-1] if words(name) else ""
    return _IR_WORDS.index(last) if last in _IR_WORDS else None


def names_ir(name: str) -> bool:
    """Whether a variable of this name may hold the IR."""
    return ir_rank(name) is not None


def share(items: Collection[Item], test: Callable[[Item], object]) -> float:
    """The fraction of the items for which `test` is true, or 0 if there are none.

    A single name can mislead, so a group of candidates is judged by the share of them that fit.
    """
    if not items:
        return 0.0
    return sum(bool(test(item)) for item in items) / len(items)
