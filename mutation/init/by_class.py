"""Finds passes that are classes: the subclasses of a base, and the overrides of a rewriting method."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from . import name_patterns
from .findings import Finding, behaviour, looks_like_pass, named_findings, share
from .index import Index, Symbol, dotted, methods, statements

_FEWEST_OVERRIDES = 4
_NO_BASES = frozenset({"abc", "typing", "typing_extensions", "enum", "collections"})


def subclasses(index: Index, _: Set[Symbol]) -> Iterator[Finding]:
    claimed: set[Symbol] = set()
    family = _descendants(index)
    for base in sorted(family, key=lambda base: len(index.lineage(base))):
        classes = [symbol for symbol in family[base] if symbol not in claimed]
        method = _work_method(index, base, classes) if classes and _holds_passes(index, base, classes) else None
        if method is None or (not index.method(base, method) and any(_is_interface(c) for c in classes if c in family)):
            continue
        members = [symbol for symbol in classes if _is_pass(index, symbol, base, method, family.get(symbol, ()))]
        claimed.update(s for s in classes if s in members or index.method(s, method))
        if members:
            keys = {"type": base.reference, **behaviour(index, members, method)}
            if len(hooks := _with_sibling_hooks(index, base, members, method)) > 1:
                keys["method"] = hooks
            bystanders = (s for s in family[base] if s not in members and not _is_abstract(index.method(s, method)))
            yield Finding(f"Subclasses of {base.name}", tuple(members), keys, (), True, tuple(bystanders))


def lone_classes(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    """Classes that are called passes, or rewrite by their name and their home, and belong to no family."""
    bases = _descendants(index)
    members = [
        symbol
        for symbol in index.classes
        if symbol not in known and symbol not in bases and symbol.name[0] != "_"
        if not any(dotted(base).endswith(("type", "Meta")) for base in getattr(symbol.node, "bases", ()))
        if name_patterns.head_noun(symbol.name) == "pass"
        or (not known and name_patterns.surely_rewrites(symbol.name) and not name_patterns.manages_passes(symbol.name))
        if not any(map(_is_abstract, methods(symbol).values()))
    ]
    yield from named_findings(index, "Classes that are named like passes", members)


def overrides(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    """Nodes that rewrite themselves, through a hook that does nothing in their base class."""
    for base, classes in _descendants(index).items():
        hooks = [
            name
            for name, node in methods(base).items()
            if name_patterns.surely_rewrites(name) and _does_nothing(node) and not node.decorator_list
            if sum(name in methods(symbol) for symbol in classes) >= _FEWEST_OVERRIDES
        ]
        members = [s for s in classes if s not in known and any(hook in methods(s) for hook in hooks)]
        if members:
            keys = {"method": hooks if len(hooks) > 1 else hooks[0], "ir": "self", "fires": "matched"}
            yield Finding(f"Subclasses of {base.name} that override {' or '.join(hooks)}", tuple(members), keys)


def _descendants(index: Index) -> dict[Symbol, list[Symbol]]:
    family: dict[Symbol, list[Symbol]] = {}
    for symbol in index.classes:
        for base in index.lineage(symbol)[1:]:
            if base.module not in _NO_BASES and (base.is_class or base.node is None):
                family.setdefault(base, []).append(symbol)
    return family


def _is_interface(symbol: Symbol) -> bool:
    """Whether it declares a work method for its own subclasses, which are then a family apart."""
    return any(_is_abstract(methods(symbol).get(name)) for name in name_patterns.WORK_METHODS)


def _holds_passes(index: Index, base: Symbol, classes: Sequence[Symbol]) -> bool:
    noun = name_patterns.head_noun(base.name)
    if name_patterns.manages_passes(base.name):
        return False
    if name_patterns.surely_names_passes(noun):
        return True
    if name_patterns.may_name_passes(noun):
        rewrites = share(classes, lambda symbol: any(map(name_patterns.surely_rewrites, methods(symbol))))
        return len(classes) > 1 and max(rewrites, share(classes, looks_like_pass)) >= 0.5
    # A base of any name will do, unless a better one stands between it and its subclasses.
    nearer = share(classes, lambda s: any(name_patterns.may_name_passes(a.name) for a in index.lineage(s)[1:]))
    return len(classes) > 1 and nearer < 0.5 and share(classes, lambda s: name_patterns.surely_rewrites(s.name)) > 0.6


def _work_method(index: Index, base: Symbol, classes: Sequence[Symbol]) -> str | None:
    def written_below(symbol: Symbol) -> set[str]:
        below = (ancestor for ancestor in index.lineage(symbol) if base in index.lineage(ancestor)[1:])
        return {name for ancestor in below for name, node in methods(ancestor).items() if not _is_property(node)}

    counts = Counter(name for symbol in classes for name in sorted(written_below(symbol)))
    common = [name for name, number in counts.most_common() if number >= 0.6 * len(classes)]
    if ("rewrite" in common and index.method(base, "match")) or ("match" in common and len(common) > 1):
        return "match"  # a rule that does not match is off, whatever its caller expects of `rewrite`
    declared = [name for name in counts if _is_abstract(index.method(base, name))]
    # A wrapper such as `__call__` can be bypassed, and the one method that all must write cannot.
    wrappers = filter(None, (index.method(base, name) for name in name_patterns.WORK_METHODS))
    if len(declared) == 1 and declared[0] in common and any(declared[0] in _own_calls(w) for w in wrappers):
        return declared[0]
    usual = [name for name in name_patterns.WORK_METHODS if name in common or name in declared]
    verbs = [name for name in (*declared, *common) if name_patterns.may_rewrite(name) or name.startswith("run")]
    inherited = [name for name in name_patterns.WORK_METHODS if (m := index.method(base, name)) and not _is_abstract(m)]
    verbs = [name for name in verbs if name in declared or name[0] != "_"]
    visits = ["visit"] if any(name.startswith("visit") for name in counts) else []
    if base.node is None and any(name.startswith("call_") for name in counts):
        visits = ["call"]
    is_sure = name_patterns.surely_names_passes(name_patterns.head_noun(base.name))
    others = [name for name in common if name in declared and name[:2] != "__"] if is_sure else []
    return next(
        iter([name for name in usual if name in declared] or usual or verbs or inherited or visits or others), None
    )


def _own_calls(method: ast.FunctionDef) -> list[str]:
    called = (dotted(node.func) for node in ast.walk(method) if isinstance(node, ast.Call))
    return [name.removeprefix("self.") for name in called if name.startswith("self.")]


def _with_sibling_hooks(index: Index, base: Symbol, members: Sequence[Symbol], method: str) -> list[str]:
    """Where the base's `rewrite` calls `rewrite_block` or `rewrite_op`, a pass may write any of the three."""
    for name, node in methods(base).items():
        hooks = [hook for hook in _own_calls(node) if hook.startswith(f"{name}_")]
        if len(hooks) > 1 and method in (name, *hooks):
            return [hook for hook in dict.fromkeys([name, *hooks]) if any(hook in methods(m) for m in members)]
    return [method]


def _is_pass(index: Index, symbol: Symbol, base: Symbol, method: str, children: Sequence[Symbol]) -> bool:
    body = index.method(symbol, method)
    has_own_work = any(name == method or _is_abstract(index.method(base, name)) for name in methods(symbol))
    has_own_work |= method == "match" and "rewrite" in methods(symbol)
    is_unfinished = "base" in name_patterns.words(symbol.name) or _leaves_work_to(index, symbol, children)
    is_only_a_base = children and (is_unfinished or not has_own_work)
    is_inherited_from_outside = body is None and any(a.node is None for a in index.lineage(base))
    works = (body and not _is_abstract(body)) or is_inherited_from_outside
    return (
        bool(works) and not is_only_a_base and not name_patterns.manages_passes(symbol.name) and symbol.name[0] != "_"
    )


def _leaves_work_to(index: Index, symbol: Symbol, children: Sequence[Symbol]) -> bool:
    """Whether it uses a method that only its subclasses write."""
    used = {dotted(node) for method in methods(symbol).values() for node in ast.walk(method)} if children else set()
    hooks = (name for child in children for name in methods(child) if f"self.{name}" in used)
    return any((own := index.method(symbol, name)) is None or _is_abstract(own) for name in hooks)


def _code(function: ast.FunctionDef) -> list[ast.stmt]:
    """Without the docstring and `...`."""
    return [s for s in statements(function) if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]


def _is_abstract(function: ast.FunctionDef | None) -> bool:
    if function is None or _is_property(function):
        return False
    is_marked = any("abstract" in dotted(decorator) for decorator in function.decorator_list)
    return is_marked or [type(statement) for statement in _code(function)] in ([], [ast.Raise], [ast.Pass])


def _is_property(function: ast.FunctionDef) -> bool:
    return any("property" in dotted(decorator) for decorator in function.decorator_list)


def _does_nothing(function: ast.FunctionDef) -> bool:
    return all(ast.unparse(line) in ("pass", "return", "return None", "return self") for line in _code(function))
