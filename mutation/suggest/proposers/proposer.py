"""What a proposer is given, and what it must answer. It only guesses: the proof decides what is handed out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...model.addition import Addition
from ...support.errors import NoAnswerError, PasscovError
from ..edited_suite import EditedSuite
from ..gaps import Gap, Target

Proposals = Mapping[str, Sequence[Addition]]  # for each mutant, the best first
Round = Callable[[Sequence[str]], Proposals]  # is given the proposer's mutants that are still open


@dataclass(frozen=True)
class Request:
    """The gaps to propose for, and what the user has said about them."""

    suite: EditedSuite
    gaps: Sequence[Gap]
    targets: Sequence[Target]  # those of the gaps' targets that are still open
    tries: int  # how many inputs a search may draw
    file: Path | None  # the name for a new file, if the user gave one
    is_for_one_gap: bool
    names_a_pass: bool  # or a mutant, as against all the project's gaps
    wants_file: bool  # the user has asked for a new file to be written


@dataclass(frozen=True)
class Rejection:
    """An addition that failed its proof for a mutant."""

    mutant: str
    addition: Addition
    objection: str


class Proposer(ABC):
    """Offers additions for some mutants, and says why where it has none that holds."""

    mutants: Sequence[str]
    most_tries: int | None = 4  # of one round's additions for one mutant, since each proof takes a session

    @classmethod
    @abstractmethod
    def for_request(cls, request: Request) -> Iterable[Self]:
        """The proposers of this kind that can offer checks for the request's gaps.

        There are none if this kind cannot help, and several if it tries each gap by itself.
        """

    @abstractmethod
    def rounds(self) -> Sequence[Round]:
        """Its ways to propose checks, the best first: functions that give proposals for the mutants still uncaught.

        Each is called only after the proposals of those before it have been tried.
        """

    @abstractmethod
    def why_none(self, mutant: str) -> str | None:
        """Why it proposed nothing for a mutant, as a clause. With None, an earlier proposer's reason stands."""

    def why_rejected(self, last: Rejection) -> str | None:
        """Why a mutant stays open whose proposals all failed their proof, given the last of them."""
        return f"`{last.addition.check}` failed its proof: {last.objection}"

    def attempts(self) -> Sequence[str]:
        """Sentences on what it has tried, for a user who asks about one pass and gets no test."""
        return ()

    def tolerates(self, error: PasscovError) -> bool:
        """Whether `suggest` should go on after this error in proposing or proving, with these mutants left uncaught.

        If not, the command ends.
        """
        return isinstance(error, NoAnswerError)
