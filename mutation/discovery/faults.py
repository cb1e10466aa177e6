"""What becomes of a module or a name that cannot be found."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..support.errors import UsageError
from .objects import RefusedImportError


class Faults:
    """A user's configuration stops at the first. A draft collects them all, since each try starts the compiler anew."""

    def __init__(self, collects: bool) -> None:
        self._collects = collects
        self.causes: dict[str, str] = {}

    @contextmanager
    def blaming(self, culprit: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            if not self._collects and not isinstance(error, RefusedImportError):
                raise
            self.causes.setdefault(culprit, str(error))
