"""`PASS@step:FUNCTION:HASH`: one step of the pass is dropped.

A step is a statement that only calls another of the pass's own functions:

    self._merge_stores(block)      ->      pass
"""

import ast
from collections.abc import Iterator, Mapping

from ..model.catalog import Mutant
from ..model.enums import Verdict
from .interface import Candidate, Editor, FoundPass, MutantKind, ProbeCall, Recorder, lines_of

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this step. Test the code that leads to it.",
    Verdict.NEVER_FIRED: "the IR is the same without this step. Test an input that needs it, or remove it.",
    Verdict.MISSED: "without this step the IR differs in {tests}, and all pass. Assert on what it does{hint}.",
}


class Step(MutantKind):
    """Leaves out one call, with its arguments. It takes effect wherever the call is made."""

    advice = _ADVICE
    node_types = (ast.Expr,)

    def find_at(self, node: ast.Expr, found: FoundPass) -> Iterator[Candidate]:
        """Gives a mutant for a statement that only calls, or awaits, another of the pass's own functions."""
        call = node.value.value if isinstance(node.value, ast.Await) else node.value
        if isinstance(call, ast.Call) and ast.unparse(call.func) in found.own_functions:
            yield Candidate(node.value, node.lineno, (f"- {ast.unparse(node)}", "+ pass"), lines_of(node))

    def add_probe(self, node: ast.Expr, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Makes `step()` into `None if is_dropped(NUMBERS) else step()`, with the numbers of its mutants."""
        unless_dropped = ast.IfExp(probe("is_dropped", tuple(mutants)), ast.Constant(None), node.value)
        node.value = ast.copy_location(unless_dropped, node.value)

    def make_probes(self, recorder: Recorder) -> object:
        """The object whose `is_dropped` the rewritten statements call at run time."""
        return _StepProbes(recorder)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, for the audit: writes `pass` for the statement."""
        file = editor.file(mutant.file)
        file.replace(file.node_at(mutant.code_place.position, ast.Expr), "pass")


class _StepProbes:
    """What a probed step calls."""

    def __init__(self, recorder: Recorder) -> None:
        self._reach = recorder.reach

    def is_dropped(self, numbers: tuple[int, ...]) -> bool:
        """Records that a step is reached, and tells whether one of its mutants, which have these `numbers`, is on."""
        is_dropped = False
        for number in numbers:
            is_dropped |= self._reach(number, fires=True)
        return is_dropped


IMPLEMENTATION = Step()
