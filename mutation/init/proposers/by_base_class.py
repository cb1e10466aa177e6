"""Proposes the subclasses of a base class of passes, as in `class Inline(FunctionPass)`."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from ..entry import ProposedEntry
from ..entry_keys import guess_keys
from ..index import Index, Symbol
from ..name_patterns import (
    WORK_METHODS,
    head_noun,
    looks_like_pass,
    manages_passes,
    may_name_passes,
    may_rewrite,
    share,
    surely_names_passes,
    surely_rewrites,
    words,
)
from ..syntax import calls, dotted, is_abstract, is_property, names_in


def propose(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """A `[[passes]]` entry for each base class whose subclasses are passes, without those that are already `known`.

    The most general base gets the first pick.
    """
    claimed = set(known)
    for base in sorted(index.subclasses, key=lambda base: len(index.lineage(base))):
        classes = [symbol for symbol in index.subclasses[base] if symbol not in claimed]
        family = _Family(index, base, classes)
        if not classes or not family.consists_of_passes():
            continue
        method = family.work_method()
        if method is None or family.is_several_families(method):
            continue
        members = [symbol for symbol in classes if family.is_pass(symbol, method)]
        claimed.update(members)
        claimed.update(symbol for symbol in classes if index.method(symbol, method))
        if members:
            yield family.entry(members, method)


@dataclass(frozen=True)
class _Family:
    """A base class, and those of its subclasses that no entry has claimed yet."""

    index: Index
    base: Symbol
    classes: Sequence[Symbol]

    def consists_of_passes(self) -> bool:
        """Whether the names say that these classes are passes. The less the base's name says, the more theirs must."""
        if manages_passes(self.base.name):
            return False
        noun = head_noun(self.base.name)
        if surely_names_passes(noun):
            return True
        if len(self.classes) < 2:
            return False
        if may_name_passes(noun):
            with_rewriting_method = share(self.classes, lambda symbol: any(map(surely_rewrites, symbol.methods)))
            return with_rewriting_method >= 0.5 or share(self.classes, looks_like_pass) >= 0.5
        # A base of any name will do, unless one with a better name is among the ancestors of its subclasses.
        if share(self.classes, self._has_ancestor_named_like_pass) >= 0.5:
            return False
        return share(self.classes, lambda symbol: surely_rewrites(symbol.name)) > 0.6

    def _has_ancestor_named_like_pass(self, symbol: Symbol) -> bool:
        return any(may_name_passes(ancestor.name) for ancestor in self.index.ancestors(symbol))

    @cached_property
    def _method_counts(self) -> Counter[str]:
        """For each method's name, how many of the classes write it or inherit it from a class below the base."""
        counts: Counter[str] = Counter()
        for symbol in self.classes:
            names: set[str] = set()
            for holder in self.index.lineage(symbol):
                if self.base in self.index.ancestors(holder):
                    names.update(name for name, node in holder.methods.items() if not is_property(node))
            counts.update(sorted(names))
        return counts

    def work_method(self) -> str | None:
        """The method in which these classes do their work, by the surest sign that there is."""
        return next(self._work_methods(), None)

    def _work_methods(self) -> Iterator[str]:
        """The methods in which these classes may do their work, the likeliest first."""
        # Most of the classes write the `common` methods. The base leaves the `declared` ones abstract.
        common = [name for name, number in self._method_counts.most_common() if number >= 0.6 * len(self.classes)]
        declared = [name for name in self._method_counts if is_abstract(self._base_method(name))]

        # A rule that does not match is off, whatever its caller expects of `rewrite`.
        if ("rewrite" in common and self._base_method("match")) or ("match" in common and len(common) > 1):
            yield "match"
        # A wrapper such as `__call__` can be bypassed, and the one method that all must write cannot.
        if len(declared) == 1 and declared[0] in common and self._is_wrapped(declared[0]):
            yield declared[0]

        yield from (name for name in WORK_METHODS if name in declared)
        yield from (name for name in WORK_METHODS if name in common)
        public = [name for name in common if not name.startswith("_")]
        yield from (name for name in declared + public if may_rewrite(name) or name.startswith("run"))
        for name in WORK_METHODS:
            inherited = self._base_method(name)
            if inherited and not is_abstract(inherited):
                yield name

        # The classes may write only handlers, such as `visit_Add`, to which a method of the base dispatches.
        if self.base.is_foreign and any(name.startswith("call_") for name in self._method_counts):
            yield "call"
        if any(name.startswith("visit") for name in self._method_counts):
            yield "visit"

        if surely_names_passes(head_noun(self.base.name)):
            yield from (name for name in common if name in declared and not name.startswith("__"))

    def _base_method(self, name: str) -> ast.FunctionDef | None:
        return self.index.method(self.base, name)

    def _is_wrapped(self, method: str) -> bool:
        """Whether the base class calls this method from one with a usual name, such as `run` or `__call__`."""
        wrappers = filter(None, map(self._base_method, WORK_METHODS))
        return any(method in _methods_called(wrapper) for wrapper in wrappers)

    def is_several_families(self, method: str) -> bool:
        """Whether the base is too general for one entry, as a `Pass` above `ModulePass` and `FunctionPass` can be.

        It is if it lacks `method`, the one guessed to do the work, and a class between it and the passes declares an
        abstract method for that. Such a class is then tried as a base in its turn.
        """
        if self._base_method(method):
            return False
        bases = [symbol for symbol in self.classes if symbol in self.index.subclasses]
        return any(is_abstract(base.methods.get(name)) for base in bases for name in WORK_METHODS)

    def is_pass(self, symbol: Symbol, method: str) -> bool:
        """Whether one of the classes is a pass that can be run, given that `method` does the family's work."""
        if symbol.is_private or manages_passes(symbol.name) or self._is_only_a_base(symbol, method):
            return False
        if body := self.index.method(symbol, method):
            return not is_abstract(body)
        # The project does not write the method, so it can only come from another library.
        return any(holder.is_foreign for holder in self.index.lineage(self.base))

    def _is_only_a_base(self, symbol: Symbol, method: str) -> bool:
        """Whether a class is only there for its subclasses to build on, and so is no pass itself.

        One with subclasses is still a pass if it writes `method`, which does the work, or an abstract method of the
        base, unless it is named like a base or leaves a part of the work to them.
        """
        if symbol not in self.index.subclasses:
            return False
        if "base" in words(symbol.name) or _leaves_work_to_subclasses(self.index, symbol):
            return True
        own = symbol.methods
        if method in own or (method == "match" and "rewrite" in own):
            return False
        return not any(is_abstract(self._base_method(name)) for name in own)

    def entry(self, members: Sequence[Symbol], method: str) -> ProposedEntry:
        """The entry that finds these members by their base, and excludes its other subclasses."""
        keys = {"type": self.base.reference, **guess_keys(self.index, members, method)}
        hooks = self._with_sibling_hooks(members, method)
        if len(hooks) > 1:
            keys["method"] = hooks
        others = [symbol for symbol in self.index.subclasses[self.base] if symbol not in members]
        bystanders = tuple(symbol for symbol in others if not is_abstract(self.index.method(symbol, method)))
        reason = f"Subclasses of {self.base.name}"
        return ProposedEntry(reason, tuple(members), keys, by_wildcard=True, bystanders=bystanders)

    def _with_sibling_hooks(self, members: Sequence[Symbol], method: str) -> list[str]:
        """The methods to name in the key `method` for the classes `members`, which may not all write the same one.

        Where the base's `rewrite` calls `rewrite_block` or `rewrite_op`, a pass may write any of the three. Without
        such a group, it is `method` alone.
        """
        for name, node in self.base.methods.items():
            hooks = [hook for hook in _methods_called(node) if hook.startswith(f"{name}_")]
            siblings = dict.fromkeys([name, *hooks])
            if len(hooks) > 1 and method in siblings:
                return [hook for hook in siblings if any(hook in member.methods for member in members)]
        return [method]


def _methods_called(method: ast.FunctionDef) -> list[str]:
    """The names of the methods that a method calls on `self`."""
    called = (dotted(call.func) for call in calls(method))
    return [name.removeprefix("self.") for name in called if name.startswith("self.")]


def _leaves_work_to_subclasses(index: Index, symbol: Symbol) -> bool:
    """Whether a class uses a method that only its subclasses write."""
    used = {name for method in symbol.methods.values() for name in names_in(method)}
    written_below = {name for subclass in index.subclasses[symbol] for name in subclass.methods}
    hooks = [index.method(symbol, name) for name in written_below if f"self.{name}" in used]
    return any(hook is None or is_abstract(hook) for hook in hooks)
