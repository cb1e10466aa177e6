"""Finds the files whose tests can run the code of an edited test file, whether `tests` selects them or not."""

import ast
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ....project.imports import parse
from ....project.stamps import python_files


class RelatedFiles:
    """Tells from the project's sources which of its files use a test file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._direct: dict[str, set[str]] = {}  # the direct importers of each file that was asked about

    def importers(self, file: str) -> list[str]:
        """The project's other Python files that import this one, however indirectly."""
        found = {file}
        pending = [file]
        while pending:
            new = self._direct_importers(pending.pop()) - found
            found |= new
            pending += new
        return sorted(found - {file})

    def is_used_as_helper(self, file: str, function: str) -> bool:
        """Whether some code calls this test function, or gives it another name, so that any test might run it."""
        for source in (file, *self.importers(file)):
            if any(_refers_to(node, function) for node in _nodes_if_it_mentions(source, function)):
                return True
        return False

    def _direct_importers(self, file: str) -> set[str]:
        """The files that may import this one by a statement or a call of their own.

        Only the last part of the module's name is compared, since the rest depends on `sys.path`.
        """
        if file not in self._direct:
            path = Path(file)
            module = path.parent.name if path.stem == "__init__" else path.stem
            self._direct[file] = {source for source in self._sources if _file_imports(source, module)}
        return self._direct[file]

    @cached_property
    def _sources(self) -> list[str]:
        return [str(file) for file in python_files(self._root)]


def _file_imports(file: str, module: str) -> bool:
    return any(_imports(node, module) for node in _nodes_if_it_mentions(file, module))


def _nodes_if_it_mentions(file: str, word: str) -> Iterable[ast.AST]:
    """All the nodes of a file's syntax tree, or none if the file lacks the word, which is much quicker to find out."""
    try:
        content = Path(file).read_bytes()
    except OSError:
        return ()
    if word.encode() not in content:
        return ()
    return ast.walk(ast.Module(parse(content), []))


def _imports(node: ast.AST, name: str) -> bool:
    """Whether the node imports something that has `name` as a part of its dotted name."""
    match node:
        case ast.alias(name=dotted) | ast.ImportFrom(module=str(dotted)):
            return name in dotted.split(".")
        case ast.Call(func=called, args=[ast.Constant(value=str(dotted)), *_]):  # as `import_module` or `importorskip`
            return "import" in ast.unparse(called) and name in dotted.split(".")
    return False


def _refers_to(node: ast.AST, name: str) -> bool:
    """Whether the node uses this name, as a variable or an attribute, or imports it under another."""
    match node:
        case ast.Name(id=used) | ast.Attribute(attr=used) | ast.alias(name=used, asname=str()):
            return used == name
    return False
