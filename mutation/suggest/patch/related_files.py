"""Finds the files whose tests can run the code of an edited test file, whether `tests` selects them or not."""

import ast
from functools import cached_property
from pathlib import Path

from ...project.imports import importers_of, parse
from ...project.stamps import python_files


class RelatedFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._importers: dict[str, list[str]] = {}

    def importers(self, file: str) -> list[str]:
        """The project's other Python files that import this one, however indirectly."""
        if file not in self._importers:
            others = {str(other): str(other) for other in self._sources if other != Path(file)}
            # Most test files are named nowhere, and to see that is much quicker than to follow every import.
            is_named = any(_mentions(other, Path(file).stem) for other in others)
            self._importers[file] = sorted(importers_of([Path(file)], others, self._sources)) if is_named else []
        return self._importers[file]

    def is_used_as_helper(self, file: str, function: str) -> bool:
        """Whether some code calls this test function, or gives it another name. Any test may then run its lines."""
        for source in (file, *self.importers(file)):
            if _mentions(source, function):
                module = ast.Module(parse(Path(source).read_bytes()), [])
                if any(_refers_to(node, function) for node in ast.walk(module)):
                    return True
        return False

    @cached_property
    def _sources(self) -> list[Path]:
        return python_files(self._root)


def _mentions(file: str, word: str) -> bool:
    try:
        return word.encode() in Path(file).read_bytes()
    except OSError:
        return False


def _refers_to(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Name(id=used) | ast.Attribute(attr=used) | ast.alias(name=used, asname=str()):
            return used == name
    return False
