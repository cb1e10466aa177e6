"""The few words by which `init` breaks a tie between things that behave alike, or finds passes where no test ran."""

import re
from functools import cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Each of these is matched against one whole word of a name.
_PASS = re.compile(r"pass(es)?|rewrit(e|es|er|ers|ings?)|optimi[sz]ations?|peepholes?")
_TOPIC = re.compile(rf"{_PASS.pattern}|opts?|optimi[sz](e|ers?)|(transform|xform)(s|ers?|ations?)?|rules?|pipelines?")
_REWRITES = re.compile(
    r"fold\w*|fus(e|ion)|elim\w*|simplif\w*|canonicali\w*|inlin\w*|hoist\w*|propagat\w*|dce|cse|dead|unused|lower\w*"
)
_READS = re.compile(
    r"get|is|has|count|check|verify|validate|assert|print|dump|copy|clone|parse|load|find|register|accept|visit"
)
_EXPORTS = re.compile(r"(as|to)_?(dict|json|list|tuple)")  # a whole name
_HANDLER = re.compile(r"visit|[a-z]+_(?=[A-Z][a-z])")  # the start of a whole name
_RUNS = re.compile(r"passes|pipeline|optimi[sz](e|ations)|rewrites|transforms|rules")
_BESIDE_THE_IR = re.compile(
    r"ctx|context|options?|opts|settings|config|caches?|manager|compiler|registry|target|errors|name"
)

# The methods in which a class usually does its work, for where no test shows one. The likeliest is the first.
USUAL_METHODS = ("run_pass", "match_and_rewrite", "apply", "run", "call", "transform", "rewrite", "__call__")
# Those in which a rule does its work once its method `match` has found something.
METHODS_AFTER_A_MATCH = ("rewrite", "apply", "replace", "transform", "substitute")


@cache
def words(name: str) -> tuple[str, ...]:
    """The words of a name in any style, in lower case: ("fold", "ir") for `FoldIR` and for `fold_ir`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def is_called_pass(name: str) -> bool:
    """Whether a name says that the thing is a pass or holds passes, as `FunctionPassBase` and `REWRITES` do."""
    telling = [word for word in words(name) if word not in ("base", "abc")]
    return bool(telling and _PASS.fullmatch(telling[-1]))


def is_about_passes(name: str) -> bool:
    """Whether a name or a path has a word such as "transforms" or "optimizer"."""
    return any(map(_TOPIC.fullmatch, words(name)))


def says_it_rewrites(name: str) -> bool:
    """Whether a name has a verb that passes have and little else does, as `fold_constants` has."""
    return any(map(_REWRITES.fullmatch, words(name))) and not says_it_reads(name)


def is_home_of_passes(path: str) -> bool:
    """Whether a module's name or a file's path is about passes, or about the work of one, as `kiln.simplify` is.

    "Lowering" does not count, as that is often what a front end is called.
    """
    return is_about_passes(path) or any(_REWRITES.fullmatch(word) and word != "lowering" for word in words(path))


def says_it_reads(name: str) -> bool:
    """Whether a name starts with a verb for reading, checking or copying, as `verify_graph` does."""
    return bool(words(name) and _READS.fullmatch(words(name)[0]))


def is_query_method(name: str) -> bool:
    """Whether a method's name says that it only reads. That of a visitor does not, since it may rewrite."""
    return (says_it_reads(name) and not name.startswith("visit")) or _EXPORTS.fullmatch(name) is not None


def is_private_method(name: str) -> bool:
    """Whether a method's name says that only its own class is to call it."""
    return name.startswith("_") and name != "__call__"


def handler_prefix(method: str) -> str | None:
    """How the names of a visitor's handlers start, if this is one: "visit" for `visit_if`, "map_" for `map_Add`."""
    found = _HANDLER.match(method)
    return found[0] if found else None


def is_about_analyses(path: str) -> bool:
    """Whether a module's name says that it is for analyses, which may note their results in the IR."""
    return not {"analysis", "analyses"}.isdisjoint(words(path))


def is_about_utilities(module: str) -> bool:
    """Whether a module's name ends as that of shared helpers does, as `passes.graph_utils` does."""
    return not {"util", "utils", "utilities", "helpers"}.isdisjoint(words(module)[-1:])


def says_it_runs_passes(name: str) -> bool:
    """Whether a function is named like a pipeline, as `optimize` and `apply_rules` are."""
    return any(map(_RUNS.fullmatch, words(name)))


def is_beside_the_ir(name: str) -> bool:
    """Whether a parameter is named like what a pass gets along with its IR, as `options` is, or is unused."""
    return name == "_" or bool(words(name) and _BESIDE_THE_IR.fullmatch(words(name)[-1]))
