"""Lets the tests run that unittest's decorators would skip."""

import unittest
from typing import Any


def lift_skips() -> None:
    """Makes `skip`, `skipIf` and `skipUnless` do nothing in the modules that are imported from now on."""

    def skip(reason: Any) -> Any:
        is_used_bare = callable(reason)  # as `@unittest.skip`, which is handed the test
        return reason if is_used_bare else lambda test: test

    vars(unittest)["skip"] = vars(unittest.case)["skip"] = skip
