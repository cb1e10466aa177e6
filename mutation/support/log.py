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
    handler = _Handler(stream)
    handler.setFormatter(_Lines())
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


class _Handler(logging.StreamHandler[TextIO]):
    def handleError(self, record: logging.LogRecord) -> None:
        """The answer matters more than its log, on a full disk too."""


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # GitHub's runner would obey `##[` anywhere in a line.
        return f"{self.formatTime(record, '%H:%M:%S')} {printable(record.getMessage())}".replace("##[", r"\x23#[")
