"""A configuration for a native compiler, whose preset recognises its test suite."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..model.catalog import Catalog
from ..presets import preset_names, tests_of
from ..session.open import find_passes
from ..support.errors import UsageError
from ..support.progress import Progress
from .draft import Draft
from .index import Index
from .validate import config_of


def draft_by_suite(root: Path, tests: tuple[str, ...], progress: Progress) -> tuple[Draft, Catalog] | None:
    for name in preset_names():
        found: tuple[str, ...] = ()
        with suppress(UsageError):  # someone else's preset, which this project may not need
            found = tests_of(name, root)
        if found:
            draft = Draft(preset=name, tests=tests or found, is_native=True)
            return draft, find_passes(replace(config_of(draft, root, Index({})), file="passcov.toml"), progress)
    return None
