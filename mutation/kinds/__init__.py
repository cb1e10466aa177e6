"""The kinds of mutant, a module for each. `interface.py` says what such a module provides.

To add a kind, name it in `Kind` (`model/enums.py`), and write the module of that name here, with an `IMPLEMENTATION`.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..model.enums import Kind
    from .interface import MutantKind


@cache
def implementation_of(kind: Kind) -> MutantKind:
    """The code that finds, probes, edits and words the mutants of this kind.

    It is imported on demand, so that the Python children of a test load only the kinds that the run uses.
    """
    implementation: MutantKind = import_module(f"{__name__}.{kind.value}").IMPLEMENTATION
    return implementation
