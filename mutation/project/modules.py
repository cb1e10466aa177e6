"""Which Python modules are the project's own, told without importing any."""

import ast
import os
import re
import tokenize
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

_SOURCE_FOLDERS = ("src", "python", "lib")
_BESIDE_THE_CODE = re.compile(
    r"docs?|examples?|samples|demos?|tutorials?|notebooks|bench(marks?)?|scripts?|bin|tools|build|dist|typings|ci"
    r"|testing|setup|noxfile|fabfile|versioneer"
)
_NEVER_THE_CODE = re.compile(
    r"tests?|unittests|test_.*|.*_tests?|conftest|__main__|__pycache__|node_modules"
    r"|_?vendor(ed)?|third_?party|_?(auto_?gen(erated)?|generated)|.*_pb2(_grpc)?"
)
_GENERATED = re.compile(
    r"^\W*(.*\bdo not (edit|modify)\b|(this file (is|was) |@|auto(matically)?[ -]?)generated)", re.I | re.M
)
_TESTS = re.compile(r"tests?|unittests|test_.*|.*_tests?|conftest")
_NOT_AT_IMPORT = re.compile(r"__main__|TYPE_CHECKING")  # in the condition of an `if`
_HEADER = 600  # characters
_LONGEST_BY_HAND = 1_000_000


@dataclass(frozen=True)
class Module:
    name: str
    file: Path
    source_folder: Path  # what must be on `sys.path` for it to import
    # Gives the modules that the project's tests import. That takes long to find out, and is seldom needed.
    tested: Callable[[], Set[str]] = field(default=frozenset, compare=False, repr=False)

    @property
    def package(self) -> str:
        return self.name if self.file.name == "__init__.py" else self.name.rpartition(".")[0]

    @cached_property
    def text(self) -> str:
        try:
            with tokenize.open(self.file) as stream:
                return stream.read()
        except (OSError, SyntaxError, UnicodeError):
            return ""

    @cached_property
    def tree(self) -> ast.Module:
        """Empty for a file that does not parse."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(self.text)
            except (SyntaxError, ValueError, RecursionError):
                return ast.Module([], [])

    @cached_property
    def is_generated(self) -> bool:
        return len(self.text) > _LONGEST_BY_HAND or _GENERATED.search(self.text[:_HEADER]) is not None

    @cached_property
    def is_script(self) -> bool:
        """Whether it stands outside any package, reads like a program that starts at import, and no test imports it.

        An import that changes files is refused when it happens. This is for the rest: a program may run for hours, or
        wait for input, and its functions are no passes of the compiler.
        """
        if (self.file.parent / "__init__.py").exists():
            return False
        own = {node.name for node in self.tree.body if isinstance(node, ast.FunctionDef)}
        starts_work = any(_starts_work(statement, own) for statement in self.tree.body)
        return starts_work and self.name not in self.tested()


def project_modules(root: Path) -> dict[str, Module]:
    """Those in the root and in a source folder, less tests and what is kept beside the code."""
    folders = [root / name for name in _SOURCE_FOLDERS if not (root / name / "__init__.py").exists()]
    found = (module for folder in (root, *folders) for module in _modules_in(folder, folders))
    tested = cache(lambda: imported_by_tests(root, modules))
    own = (replace(module, tested=tested) for module in found)
    modules: dict[str, Module] = {module.name: module for module in own if not module.is_generated}
    return modules


def imported_by_tests(root: Path, modules: Mapping[str, Module]) -> set[str]:
    """The names of the modules that the tests import, themselves or through those of `modules`."""
    pending: list[str] = []
    for test in _test_modules(root):
        pending += _imported_names(test, ast.walk(test.tree))
    imported: set[str] = set()
    while pending:
        name = pending.pop()
        if not name or name in imported:
            continue
        imported.add(name)
        pending.append(name.rpartition(".")[0])
        if module := modules.get(name):
            pending += _imported_names(module, _run_at_import(module.tree))
    return imported


def _test_modules(root: Path) -> Iterator[Module]:
    """The test files and conftests, and the helpers in the tests' folders."""
    for path, subfolders, files in os.walk(root):
        above = Path(path).relative_to(root).parts
        if above and _is_environment(subfolders, files):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for stem in (file[:-3] for file in files if file.endswith(".py")):
            if any(map(_TESTS.fullmatch, (*above, stem))):
                parts = above if stem == "__init__" else (*above, stem)
                yield Module(".".join(parts), Path(path, f"{stem}.py"), root)


def _is_environment(subfolders: list[str], files: list[str]) -> bool:
    return "pyvenv.cfg" in files or "conda-meta" in subfolders


def _run_at_import(node: ast.AST) -> Iterator[ast.AST]:
    """The statements under a node, less those that wait for a call or for the module to be run as a program."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            continue
        if isinstance(child, ast.If) and _NOT_AT_IMPORT.search(ast.unparse(child.test)):
            continue
        yield child
        yield from _run_at_import(child)


def _imported_names(module: Module, nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The absolute name of all that these nodes of the module import, be it a module or something in one."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = module.package.split(".")
            start = package[: len(package) + 1 - node.level] if node.level else []
            for alias in node.names:
                yield ".".join(filter(None, [*start, node.module, alias.name]))


def _modules_in(source_folder: Path, others: list[Path]) -> Iterator[Module]:
    for path, subfolders, files in os.walk(source_folder):
        folder = Path(path)
        above = folder.relative_to(source_folder).parts
        if above and (_is_environment(subfolders, files) or folder in others):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if _is_code(name, is_top=not above))
        for stem in sorted(file[:-3] for file in files if file.endswith(".py")):
            parts = above if stem == "__init__" else (*above, stem)
            module = Module(".".join(parts), folder / f"{stem}.py", source_folder)
            if parts and module.file.is_file() and (_is_code(stem, is_top=not above) or _only_sounds_like_test(module)):
                yield module


def _is_code(name: str, is_top: bool) -> bool:
    return (
        name.isidentifier()
        and not _NEVER_THE_CODE.fullmatch(name)
        and not (is_top and _BESIDE_THE_CODE.fullmatch(name))
    )


def _only_sounds_like_test(module: Module) -> bool:
    """In MLIR's custom, a pass that exists to try out a transformation is named `test_*`."""
    is_in_package = "." in module.name and module.file.stem.startswith("test_") and module.file.stem.isidentifier()
    return is_in_package and not re.search(r"\bdef test|\b(pytest|unittest)\b", module.text)


def _starts_work(statement: ast.stmt, own_functions: set[str]) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=called)) | ast.Assign(value=ast.Call(func=called)):
            name = ast.unparse(called).rpartition(".")[2]
            runs_own = isinstance(statement, ast.Expr) and name in own_functions
            if runs_own and not re.search("register|add|rule|pass|init", name):
                return True
            return name in ("main", "print", "exit", "input", "parse_args")
        case ast.For(body=body) | ast.With(body=body):
            return any(_starts_work(inner, own_functions) for inner in body)
    return isinstance(statement, ast.Raise | ast.While)
