"""Finds the modules inside a compiler's package that are there for its tests: fixtures, mocks and helpers."""

import re
from collections.abc import Mapping

from ..project.modules import Module
from .index import imports_of
from .name_patterns import is_home_of_passes, words

_FOR_TESTS = re.compile(r"tests?|testing|testcases?|testutils?|fixtures?|mocks?")


def without_support_for_tests(modules: Mapping[str, Module]) -> dict[str, Module]:
    """The modules without those that are named for tests, and that none of the others imports.

    Neither sign is enough alone, as only the tests import most of a library of passes.
    """
    suspects = {name for name, module in modules.items() if is_named_for_tests(module)}
    imported: set[str] = set()
    for name, module in modules.items() if suspects else ():
        if name not in suspects:
            targets = [target for _, target in imports_of(module)]
            imported.update(targets, (target.rpartition(".")[0] for target in targets))
    return {name: module for name, module in modules.items() if name not in suspects or name in imported}


def is_named_for_tests(module: Module) -> bool:
    """Whether its path says so. In MLIR's custom, `transforms/test_unroll.py` is a pass all the same."""
    below_the_top = module.name.partition(".")[2]
    folder = module.package.rpartition(".")[2]
    return any(map(_FOR_TESTS.fullmatch, words(below_the_top))) and not is_home_of_passes(folder)
