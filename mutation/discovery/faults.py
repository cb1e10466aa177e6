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
        """With `collects`, an error goes into `causes` under the module or pattern that failed, and is not raised."""
        self._collects = collects
        self.causes: dict[str, str] = {}

    @contextmanager
    def blaming(self, culprit: str) -> Iterator[None]:
        """Guards one step of the search, so that a `UsageError` ends only that step and is noted under `culprit`.

        The error is raised as usual unless errors are being collected, or it is an import that passcov refused.
        """
        try:
            yield
        except UsageError as error:
            if not self._collects and not isinstance(error, RefusedImportError):
                raise
            self.causes.setdefault(culprit, str(error))
