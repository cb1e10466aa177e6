"""What `--verbose` shows and the journal keeps."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from .text import printable

log = logging.getLogger("passcov")
log.setLevel(logging.INFO)
log.propagate = False  # the program that calls passcov has a log of its own


@contextmanager
def logging_to(stream: TextIO) -> Iterator[None]:
    """Copies passcov's log to the stream for the length of the block."""
    handler = _Handler(stream)
    handler.setFormatter(_OneSafeLine())
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


class _Handler(logging.StreamHandler[TextIO]):
    """Writes the log to a stream, and is silent if it cannot."""

    def handleError(self, record: logging.LogRecord) -> None:
        """Drops the record. The answer matters more than its log, on a full disk too."""


class _OneSafeLine(logging.Formatter):
    """Formats each record so that no name in it can act on a terminal or on a CI service."""

    def format(self, record: logging.LogRecord) -> str:
        """The time and the message, on one line."""
        # GitHub's runner would obey `##[` anywhere in a line.
        message = printable(record.getMessage()).replace("##[", r"\x23#[")
        return f"{self.formatTime(record, '%H:%M:%S')} {message}"
