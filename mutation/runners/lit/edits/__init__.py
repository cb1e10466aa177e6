"""Adding a check to a lit test: it is a FileCheck directive for one of the test's RUN lines."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...edits import Edits
from .run_lines import CheckedRun


class LitEdits(Edits[CheckedRun]):
    """A test is a file, which several suites may each run and a neighbour's RUN line may read."""

    place_type = CheckedRun

    def places_in(self, file: str, test: str) -> Sequence[CheckedRun]:
        """The test's RUN lines that pipe into FileCheck, for each of which a directive could be added.

        There are none if another test reads this file, since a new directive might then apply to that one too.
        """
        if _is_read_by_neighbour(Path(file)):
            return ()
        return CheckedRun.all_in(file, Path(file).read_bytes(), test)

    def name_of(self, test: str) -> str:
        """The test's path in its suite, which is the same in another suite of the same files."""
        return test.rpartition("::")[2]


def _is_read_by_neighbour(file: Path) -> bool:
    """Whether a RUN line of another file in its folder names this one, as in `FileCheck %S/other.ll`."""
    naming = re.compile(rb"RUN:.*/" + re.escape(os.fsencode(file.name)) + rb"(?![\w.])")
    for other in file.parent.iterdir():
        with suppress(OSError):
            if other != file and other.is_file() and naming.search(other.read_bytes()):
                return True
    return False


EDITS = LitEdits
