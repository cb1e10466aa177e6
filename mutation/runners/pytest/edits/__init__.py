"""Adding a check to a pytest test: it goes at the end of the test's function, or into a new function beside it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...edits import Edits
from .places import ExistingTest, function_name, read_python_file
from .related_files import RelatedFiles


class PytestEdits(Edits[ExistingTest]):
    """A test is a Python function, which a class in another file may inherit and any code may call."""

    place_type = ExistingTest
    tests_are_inherited = True

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._related = RelatedFiles(root)
        self._read = cache(read_python_file)

    def places_in(self, file: str, test: str) -> Sequence[ExistingTest]:
        """The end of the test's function, unless other code calls that: any test might then run the check."""
        source = self._read(file)
        if source is None or self._related.is_used_as_helper(file, function_name(test)):
            return ()
        place = ExistingTest.find(source, test)
        return [place] if place else ()

    def name_of(self, test: str) -> str:
        """The function's name, which it keeps in a subclass and in a file that imports it."""
        return function_name(test)

    def importers(self, file: str) -> Sequence[str]:
        """The project's other Python files that import this one, however indirectly."""
        return self._related.importers(file)


EDITS = PytestEdits
