"""Asks each kind of mutant for those of a pass, and names the ones that lie inside its code."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..kinds import implementation_of
from ..kinds.interface import Candidate, FoundPass
from ..model.catalog import CodePlace, Mutant
from ..model.enums import Kind
from .source import Source
from .syntax import Function, name_of, own_nodes, position_of

_SKIP = re.compile(r"#\s*passcov:\s*skip\b[\s:-]*(\S.*)")


class MutantList:
    """The mutants of the passes that have been added, in the order in which reports list them."""

    def __init__(self, kinds: Sequence[Kind]) -> None:
        """Starts an empty list for the configured `kinds`, and for the kind that switches a whole pass off."""
        self._kinds = [kind for kind in Kind if kind.stands_for_pass or kind in kinds]
        self._inside = [(kind, implementation_of(kind)) for kind in self._kinds if kind.is_inside_pass]
        self._times_named: Counter[tuple[str, str, str]] = Counter()
        self.mutants: list[Mutant] = []
        self.skipped: list[tuple[Mutant, str]] = []  # each with the reason that its `# passcov: skip` gives

    def add(self, found: FoundPass, functions: Iterable[tuple[Source, Function]] = ()) -> None:
        """Adds the mutants of one pass: first those that leave out its calls, then those inside its `functions`."""
        for kind in self._kinds:
            self.mutants += implementation_of(kind).find(found)
        if self._inside:
            for source, function in functions:
                self._add_inside(found, source, function)

    def _add_inside(self, found: FoundPass, source: Source, function: Function) -> None:
        """Adds the mutants that change code within one function of a pass, such as a dropped guard, in source order.

        One that has a `# passcov: skip` comment goes to `skipped` instead.
        """
        found = found._replace(own_functions=found.own_functions - spellings_of(source, function))
        for node in own_nodes(function):
            for kind, implementation in self._inside:
                if not isinstance(node, implementation.node_types):
                    continue
                for candidate in implementation.find_at(node, found):
                    name = self._name(f"{found.pass_.name}@{kind}:{name_of(function).strip('<>')}", candidate)
                    place = CodePlace(position_of(node), candidate.part)
                    effects = candidate.may_have_effects
                    mutant = Mutant(name, kind, source.file, candidate.line, place, effects, candidate.diff)
                    if reason := _skip_reason(source, candidate):
                        self.skipped.append((mutant, reason))
                    else:
                        self.mutants.append(mutant)

    def _name(self, prefix: str, candidate: Candidate) -> str:
        """Names a mutant within a pass's code `PREFIX:HASH`, and then any suffix of its own, such as `:up`.

        The hash is of the changed code without its formatting or position. Where a function has the same code again, a
        count goes into it too. Lock files hold these names, so the recipe must not change.
        """
        text = ast.unparse(candidate.code)
        key = prefix, text, candidate.suffix
        self._times_named[key] += 1
        if self._times_named[key] > 1:
            text += f" #{self._times_named[key]}"
        return f"{prefix}:{hashlib.sha256(text.encode()).hexdigest()[:8]}{candidate.suffix}"


def spellings_of(source: Source, function: Function) -> set[str]:
    """The ways in which a pass's code can call one of its functions: `_fold`, or `self.visit` and `Folder.visit`."""
    if isinstance(function, ast.Lambda):
        return set()
    owner = source.parents[function]
    if isinstance(owner, ast.ClassDef):
        return {f"{receiver}.{function.name}" for receiver in ("self", "cls", owner.name)}
    return {function.name}


def _skip_reason(source: Source, candidate: Candidate) -> str | None:
    """The reason that a `# passcov: skip` comment gives for leaving the candidate out, if it has one."""
    for number in candidate.comment_lines:
        if comment := _SKIP.search(source.lines[number - 1]):
            return comment[1].strip()
    return None
