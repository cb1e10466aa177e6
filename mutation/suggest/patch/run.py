"""From mutants that fire unnoticed to proved edits of the tests."""

from collections.abc import Mapping, Sequence

from ...runners import lit
from .close import Closing, Proposer, close
from .edited_suite import EditedSuite, Target
from .edits import Edit
from .in_lit import LitProposer
from .in_python import PythonProposer
from .proof import objections


def edit_tests(suite: EditedSuite, targets: Sequence[Target]) -> Closing:
    if not targets:
        return Closing()
    proposer: Proposer = (
        LitProposer(suite) if suite.known.suite.runner is lit.RUNNER else PythonProposer(suite, targets)
    )

    def prove(edits: Mapping[str, Edit]) -> dict[str, str]:
        return objections(suite, edits, proposer.unreliable)

    return close(targets, proposer, prove)
