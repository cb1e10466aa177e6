"""What passcov tells the plugin that it loads into the sessions of an edited suite."""

import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

_VARIABLE = "PASSCOV_EDITED_SUITE"


class Scope(Enum):
    """Which tests a session collects. Only the first heeds `-k`, `-m` and `--deselect`."""

    SELECTED = auto()  # those of the configuration
    RELATED = auto()  # those of the edited files, and of the files that import one
    PROJECT = auto()  # all that pytest finds by itself


@dataclass(frozen=True)
class Instructions:
    scope: Scope
    files: tuple[str, ...]  # that are collected in any scope but the configuration's
    new_files: tuple[str, ...]  # likewise
    importers: tuple[str, ...]  # likewise, where pytest takes them for test files
    added_lines: Mapping[str, frozenset[int]]  # of each edited file
    extended_tests: frozenset[str]  # the names of the existing test functions that have added lines
    trusted_tests: frozenset[str]  # the selected and the new ones; all others are confined

    def save(self, folder: Path) -> tuple[str, str]:
        """Gives the environment variable by which a test process finds them."""
        file = folder / "instructions"
        file.write_bytes(pickle.dumps(self))
        return _VARIABLE, str(file)

    @staticmethod
    def load() -> "Instructions":
        instructions: Instructions = pickle.loads(Path(os.environ[_VARIABLE]).read_bytes())
        return instructions
