"""From mutants that fire unnoticed to proved edits of the tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...runners import lit
from .close import Closing, Proposer, close
from .edited_suite import EditedSuite, Target
from .edits import Edit
from .in_lit import LitProposer
from .in_python import PythonProposer
from .other_tests import OtherTests
from .proof import objections


def edit_tests(suite: EditedSuite, targets: Sequence[Target]) -> Closing:
    if not targets:
        return Closing()
    proposer: Proposer = (
        LitProposer(suite) if suite.known.suite.runner is lit.RUNNER else PythonProposer(suite, targets)
    )

    other_tests = OtherTests(suite)

    def prove(edits: Mapping[str, Edit]) -> dict[str, str]:
        found = objections(suite, edits, proposer.unreliable)
        if not suite.known.suite.runner.isolates_tests:
            found |= other_tests.objections({mutant: edit for mutant, edit in edits.items() if mutant not in found})
        return found

    return replace(close(targets, proposer, prove), unselected=frozenset(other_tests.unselected))
