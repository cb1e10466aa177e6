"""What can go wrong, and the exit code for each."""

from collections.abc import Iterable
from enum import IntEnum

_LONGEST_LINE = 2000
_LONGEST_WORD = 500


class Exit(IntEnum):
    """The exit codes of every command."""

    DONE = 0
    NOT_CAUGHT = 1
    USAGE = 2
    NO_ANSWER = 3


class PasscovError(Exception):
    """A failure whose message is all that the user needs."""

    exit_code = Exit.NO_ANSWER


class UsageError(PasscovError):
    """The command line, the configuration or a stored file is wrong."""

    exit_code = Exit.USAGE

    def __str__(self) -> str:
        """The message with its very long lines shortened, since it may quote user input of any length."""
        return "\n".join(map(_abridged, super().__str__().split("\n")))


class NoAnswerError(PasscovError):
    """The tests cannot give a trustworthy answer."""


class NoPassingTestError(NoAnswerError):
    """All the tests that were chosen fail, or are skipped."""


def _abridged(line: str) -> str:
    """The line, or only its beginning and its end if it is very long."""
    if len(line) <= _LONGEST_LINE:
        return line
    return f"{line[: _LONGEST_LINE // 4]} [...] {line[-_LONGEST_LINE // 4 :]}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A clause that names the nearest known word, to end an error message with."""
    from difflib import get_close_matches

    if len(word) > _LONGEST_WORD:  # which is no slip of the finger, and slow to compare
        return ""
    words = sorted(known)
    in_another_case = [other for other in words if other.casefold() == word.casefold()]
    nearest = in_another_case or get_close_matches(word, words, n=1, cutoff=0)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
