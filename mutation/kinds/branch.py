"""`PASS@branch:FUNCTION:HASH`: one branch of the pass is never taken, as when a pattern stops matching.

A branch is an `if` or an `elif` that is no guard, or a `case`:

    if is_matmul(node):       ->      if False:
        fuse(node)                        fuse(node)
"""

import ast
from collections.abc import Iterator, Mapping

from ..model.catalog import Mutant
from ..model.enums import Verdict
from .conditions import ConditionProbes, is_never_true, made_false, may_have_effects, probed
from .guard import is_guard
from .interface import Candidate, Editor, FoundPass, MutantKind, ProbeCall, Recorder, lines_of

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this branch. Test the code that leads to it.",
    Verdict.NEVER_FIRED: "the IR is the same without this branch. Test an input that needs it, or remove it.",
    Verdict.MISSED: "without this branch the IR differs in {tests}, and all pass. Assert on what it does{hint}.",
}


class Branch(MutantKind):
    """Makes the condition of an `if` false, or keeps a `case` from matching. It takes effect where that one holds."""

    advice = _ADVICE
    node_types = (ast.If, ast.Match)

    def find_at(self, node: ast.If | ast.Match, found: FoundPass) -> Iterator[Candidate]:
        """Gives a mutant for an `if` that is no guard, or one for each `case` of a `match`."""
        if isinstance(node, ast.Match):
            for part, case in enumerate(node.cases):
                yield _without_case(case, part)
        elif not is_guard(node) and not is_never_true(node.test):
            yield Candidate(
                code=node.test,
                line=node.lineno,
                diff=(f"- if {ast.unparse(node.test)}:", "+ if False:"),
                comment_lines=[node.lineno, *lines_of(node.test)],
                may_have_effects=may_have_effects(node.test),
            )

    def add_probe(self, node: ast.If | ast.Match, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Rewrites the test of an `if`, or the cases of a `match`, so that each can be made false at run time.

        A case gets the probe as its `if`, which runs only after a match. So one more case records that it was tried.
        """
        if isinstance(node, ast.If):
            node.test = probed(node.test, tuple(mutants), probe)
            return
        cases = []
        for part, case in enumerate(node.cases):
            numbers = tuple(number for number, mutant in mutants.items() if mutant.code_place.part == part)
            if numbers:
                cases.append(_reporting_case(case, numbers, probe))
                case.guard = probed(case.guard or ast.copy_location(ast.Constant(True), case.pattern), numbers, probe)
            cases.append(case)
        node.cases = cases

    def make_probes(self, recorder: Recorder) -> object:
        """The object that the rewritten conditions call at run time."""
        return ConditionProbes(recorder)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, for the audit: writes `False` for the condition, or for the case's `if`."""
        file = editor.file(mutant.file)
        statement = file.node_at(mutant.code_place.position, ast.If | ast.Match)
        if isinstance(statement, ast.If):
            file.replace(statement.test, made_false(statement.test, file))
            return
        case = statement.cases[mutant.code_place.part]
        if case.guard:
            file.replace(case.guard, made_false(case.guard, file))
        else:
            colon = _colon_after(file.span(case.pattern)[1], file.text)
            file.change(colon, colon, " if False")


def _without_case(case: ast.match_case, part: int) -> Candidate:
    """The mutant in which this case, the one with the index `part` in its `match`, never matches."""
    heading = ast.match_case(case.pattern, case.guard, [])
    last_line = (case.guard or case.pattern).end_lineno or case.pattern.lineno
    return Candidate(
        code=heading,
        line=case.pattern.lineno,
        diff=(f"- {ast.unparse(heading)}", f"+ case {ast.unparse(case.pattern)} if False:"),
        comment_lines=range(case.pattern.lineno, last_line + 1),
        part=part,
        may_have_effects=case.guard is not None and may_have_effects(case.guard),
    )


def _reporting_case(case: ast.match_case, numbers: tuple[int, ...], probe: ProbeCall) -> ast.match_case:
    """A case to put before this one, which never matches, and records that the `match` has come this far.

    The case's own probe cannot, since it runs only once the pattern has matched.
    """
    anything = ast.copy_location(ast.MatchAs(), case.pattern)
    reached = ast.copy_location(probe("reach", numbers), case.pattern)
    return ast.match_case(anything, reached, [ast.copy_location(ast.Pass(), case.pattern)])


def _colon_after(end_of_pattern: int, text: str) -> int:
    """The offset of the colon that ends a case's heading. Only brackets and comments stand before it."""
    offset = end_of_pattern
    while text[offset] != ":":
        offset = text.index("\n", offset) if text[offset] == "#" else offset + 1
    return offset


IMPLEMENTATION = Branch()
