"""What passcov tells the plugin that it loads into the sessions of an edited suite."""

from __future__ import annotations

import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

# The edited copies load where pytest rewrites assertions, so that must be on.
PLUGIN_ARGUMENTS = ("-p", f"{__package__}.plugin", "--assert=rewrite")
_VARIABLE = "PASSCOV_EDITED_SUITE"


class Scope(Enum):
    """Which tests a session collects. Only the first heeds `-k`, `-m` and `--deselect`."""

    SELECTED = auto()  # those of the configuration
    RELATED = auto()  # those of the edited files, and of the files that import one
    PROJECT = auto()  # all that pytest finds by itself


@dataclass(frozen=True)
class Instructions:
    """What one session is to collect, and which of its code is to be confined."""

    scope: Scope
    files: tuple[str, ...]  # that are collected in any scope but the configuration's
    new_files: tuple[str, ...]  # likewise
    importers: tuple[str, ...]  # likewise, where pytest takes them for test files
    added_lines: Mapping[str, frozenset[int]]  # of each edited file
    extended_tests: frozenset[str]  # the names of the existing test functions that have added lines
    trusted_tests: frozenset[str]  # the selected and the new ones; all others are confined

    def save(self, folder: Path) -> tuple[str, str]:
        """Writes the instructions into the folder, for the pytest plugin in a test process to `load`.

        It gives the name and the value of the environment variable that the process needs to find them.
        """
        file = folder / "instructions"
        file.write_bytes(pickle.dumps(self))
        return _VARIABLE, str(file)

    @staticmethod
    def load() -> Instructions:
        """What passcov has told this test process to collect and to confine, read from the file that `save` wrote."""
        instructions: Instructions = pickle.loads(Path(os.environ[_VARIABLE]).read_bytes())
        return instructions
