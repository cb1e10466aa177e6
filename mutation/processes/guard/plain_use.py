"""What the tests are seen to read and write with no mutant, which spares an ordinary suite's outputs any inquiry."""

import os
from collections.abc import Iterable
from pathlib import Path

from ...model.config import relative
from ...model.trial import Note, Read, Wrote


class PlainUse:
    """Files go by their names in the snapshot. Only what Python opens is seen."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._notes: set[Read | Wrote] = set()
        self.read: set[str] = set()  # as they were before the process wrote them
        self.written: set[str] = set()

    def add(self, notes: Iterable[Note]) -> None:
        new = {note for note in notes if isinstance(note, Read | Wrote)} - self._notes
        self._notes |= new
        for note in new:
            if note.path:
                names = self.read if isinstance(note, Read) else self.written
                names.add(relative(os.path.realpath(note.path), self._root))
