"""The proposers, which each offer one sort of addition. To add one, write a `Proposer` and list it here."""

from .check_lines import CheckLineProposer
from .new_file import InsideFileProposer, NewFileProposer
from .proposer import Proposer
from .python_checks import PythonCheckProposer

# Each is asked about the mutants that those before it have left open.
PROPOSERS: tuple[type[Proposer], ...] = (
    NewFileProposer,
    PythonCheckProposer,
    CheckLineProposer,
    InsideFileProposer,
)
