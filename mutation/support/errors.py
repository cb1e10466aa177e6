"""What can go wrong, and the exit code for each."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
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


class NoAnswerError(PasscovError):
    """The tests cannot give a trustworthy answer."""


class NoPassingTestError(NoAnswerError):
    """All the tests that were chosen fail, or are skipped."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A clause that names the nearest known word, to end an error message with."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, sorted(known), n=1, cutoff=0)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
