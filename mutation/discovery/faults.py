"""What becomes of a module or a name that cannot be found."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..support.errors import UsageError
from .objects import RefusedImportError


class Faults:
    """Raises or collects what goes wrong in the search for passes.

    A user's configuration stops at the first fault. A draft of `init` collects them all, since each try starts the
    compiler anew. A refused import is collected either way, since only passcov's own guess led to it.
    """

    def __init__(self, collects: bool) -> None:
        self._collects = collects
        self.causes: dict[str, str] = {}

    @contextmanager
    def blaming(self, culprit: str) -> Iterator[None]:
        """If a `UsageError` in the block is collected, it ends the block and is kept under the name `culprit`."""
        try:
            yield
        except UsageError as error:
            if not self._collects and not isinstance(error, RefusedImportError):
                raise
            self.causes.setdefault(culprit, str(error))
