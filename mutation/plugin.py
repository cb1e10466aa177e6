"""The pytest plugin. Unasked, it registers its marker and options and does nothing else."""

from __future__ import annotations

import pytest

CATCHES_MARKER = "catches(*mutants): this test fails when passcov switches these passes off"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", CATCHES_MARKER)
