"""The words by which compiler writers name passes, pipelines and IRs."""

import re
from functools import cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Whole words, unless they end in \w*.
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
_QUESTION = re.compile(
    r"get|is|has|can|should|check|verify|validate|assert|ensure|print|dump|log|show|draw|export|import|parse|load"
    r"|save|write|read|to|as|find|collect|count|lint|make|create|build|register|format|emit|copy|clone|debug|visit"
    r"|evaluate|eval|interpret|tokenize|render|trace|walk|iter|supports|needs|dprint"
)
_RUNNER = re.compile(r"passes|pipeline|optimi[sz](e|er|ations)|opts|rewrites|transforms|transformations|rules")
_MANAGER = re.compile(r"manager|pipeline|sequence|sequential|registry|database|db|mixin|error|exception|config|result")

# The likeliest first.
_IR_WORDS = (
    *("graph", "gm", "fgraph", "dag", "ir", "module", "mod", "function", "func", "fn", "program", "prog", "model"),
    *("circuit", "cfg", "tree", "ast", "expression", "expr", "plan", "dsk", "op", "node", "block", "blocks", "term"),
    *("instructions", "instrs", "ops", "nodes", "code", "kernel", "stmt", "g", "ctx", "context"),
)
WORK_METHODS = (
    *("run_pass", "match_and_rewrite", "apply", "run", "call", "transform", "rewrite", "optimize", "apply_pass"),
    *("run_on_module", "run_on_function", "transform_module", "transform_function", "execute", "process", "__call__"),
)


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _has(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, words(name)))


def surely_names_passes(name: str) -> bool:
    return _has(_SURE_NOUN, name)


def may_name_passes(name: str) -> bool:
    return _has(_SURE_NOUN, name) or _has(_LIKELY_NOUN, name)


def head_noun(name: str) -> str:
    """What a class is: "pass" for `FunctionPassBase`."""
    return next((word for word in reversed(words(name)) if word not in ("base", "abc", "interface", "impl")), "")


def surely_rewrites(name: str) -> bool:
    return (_has(_SURE_VERB, name) or head_noun(name) == "pass") and not is_question(name)


def may_rewrite(name: str) -> bool:
    return surely_rewrites(name) or (_has(_LIKELY_VERB, name) and not is_question(name))


def is_question(name: str) -> bool:
    """Whether a function of this name reads, checks or converts an IR."""
    return bool(words(name) and _QUESTION.fullmatch(words(name)[0]))


def is_home_of_passes(module: str) -> bool:
    return may_name_passes(module) or _has(_SURE_VERB, module)


def runs_passes(name: str) -> bool:
    return _has(_RUNNER, name)


def is_catalog(name: str) -> bool:
    """Whether it lists what there is to choose from, and not what runs."""
    return not {"all", "available", "known", "registered", "registry"}.isdisjoint(words(name))


def manages_passes(name: str) -> bool:
    return bool(_MANAGER.fullmatch(head_noun(name))) or words(name)[:1] in (("sequential",), ("composite",))


def ir_rank(name: str) -> int | None:
    """Lower for a variable that more likely holds the IR; None for one that does not."""
    last = words(name)[-1] if words(name) else ""
    return _IR_WORDS.index(last) if last in _IR_WORDS else None
