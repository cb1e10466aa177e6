"""How the sentences of a review are written in each of its formats."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..support.text import some_of

_MOST_TESTS = 3


@dataclass(frozen=True)
class Style:
    """How a format writes a name, and other text that may hold some."""

    name: Callable[[str], str]
    text: Callable[[str], str]
    function_of: Callable[[str], str]  # the test function of which a test is a case

    def names(self, names: Iterable[str]) -> str:
        """The first few of these names, and how many more there are."""
        return some_of(list(map(self.name, names)))

    def tests(self, tests: Iterable[str]) -> str:
        """The first few of these tests, with all the cases of a function as one."""
        functions = dict.fromkeys(map(self.function_of, tests))
        return some_of(list(map(self.name, functions)), _MOST_TESTS)

    def verb(self, tests: Iterable[str], for_one: str, for_several: str) -> str:
        """The form of a verb that goes with `tests(tests)`."""
        return for_one if len(set(map(self.function_of, tests))) == 1 else for_several
