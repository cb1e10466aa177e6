"""Finds the files whose tests can run the code of an edited test file, whether `tests` selects them or not."""

import ast
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ...project.imports import parse
from ...project.stamps import python_files


class RelatedFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._direct: dict[str, set[str]] = {}

    def importers(self, file: str) -> list[str]:
        """The project's other Python files that import this one, however indirectly."""
        found, pending = {file}, [file]
        while pending:
            new = self._direct_importers(pending.pop()) - found
            found |= new
            pending += new
        return sorted(found - {file})

    def is_used_as_helper(self, file: str, function: str) -> bool:
        """Whether some code calls this test function, or gives it another name. Any test may then run its lines."""
        for source in (file, *self.importers(file)):
            if any(_refers_to(node, function) for node in _nodes_if_it_mentions(source, function)):
                return True
        return False

    def _direct_importers(self, file: str) -> set[str]:
        """By the last part of the module's name alone, since the rest depends on `sys.path`."""
        if file not in self._direct:
            name = Path(file).parent.name if Path(file).stem == "__init__" else Path(file).stem
            self._direct[file] = set()
            for source in self._sources:
                if any(_imports(node, name) for node in _nodes_if_it_mentions(source, name)):
                    self._direct[file].add(source)
        return self._direct[file]

    @cached_property
    def _sources(self) -> list[str]:
        return [str(file) for file in python_files(self._root)]


def _nodes_if_it_mentions(file: str, word: str) -> Iterable[ast.AST]:
    """To look for the word is much quicker than to parse."""
    try:
        content = Path(file).read_bytes()
    except OSError:
        return ()
    return ast.walk(ast.Module(parse(content), [])) if word.encode() in content else ()


def _imports(node: ast.AST, name: str) -> bool:
    match node:
        case ast.alias(name=dotted) | ast.ImportFrom(module=str(dotted)):
            return name in dotted.split(".")
        case ast.Call(func=called, args=[ast.Constant(value=str(dotted)), *_]):  # as `import_module` or `importorskip`
            return "import" in ast.unparse(called) and name in dotted.split(".")
    return False


def _refers_to(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Name(id=used) | ast.Attribute(attr=used) | ast.alias(name=used, asname=str()):
            return used == name
    return False
