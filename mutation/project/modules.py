"""Which Python modules are the project's own, told without importing any."""

import ast
import os
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from .imports import imported_names
from .tree import is_environment

_SOURCE_FOLDERS = ("src", "python", "lib")
_BESIDE_THE_CODE = re.compile(
    r"docs?|examples?|samples|demos?|tutorials?|notebooks|bench(marks?)?|scripts?|bin|tools|build|dist|typings|ci"
    r"|testing|setup|noxfile|fabfile|versioneer"
)
_TESTS = re.compile(r"tests?|unittests|tests?_.*|.*_tests?|conftest")
_NEVER_THE_CODE = re.compile(
    rf"{_TESTS.pattern}|__main__|__pycache__|node_modules"
    r"|_?vendor(ed)?|third_?party|_?(auto_?gen(erated)?|generated)|.*_pb2(_grpc)?"
)
_GENERATED = re.compile(
    r"^\W*(.*\bdo not (edit|modify)\b|(this file (is|was) |@|auto(matically)?[ -]?)generated)", re.I | re.M
)
_NOT_AT_IMPORT = re.compile(r"__main__|TYPE_CHECKING")  # in the condition of an `if`
_CALLS_OF_A_PROGRAM = ("main", "print", "exit", "input", "parse_args")
_REGISTERS = re.compile("register|add|rule|pass|init")  # in the name of a function
_HEADER = 600  # characters
_LONGEST_HANDWRITTEN_SOURCE = 1_000_000  # characters


@dataclass(frozen=True)
class Module:
    """One Python file of the project, whose text is read and parsed when first needed."""

    name: str
    file: Path
    source_folder: Path  # what must be on `sys.path` for it to import
    # Gives the modules that the project's tests import. That takes long to find out, and is seldom needed.
    tested: Callable[[], Set[str]] = field(default=frozenset, compare=False, repr=False)

    @property
    def package(self) -> str:
        """The name of the package from which its relative imports start."""
        return self.name if self.file.name == "__init__.py" else self.name.rpartition(".")[0]

    @cached_property
    def text(self) -> str:
        """Its source, in the encoding that it declares. Empty for a file that cannot be read."""
        try:
            with tokenize.open(self.file) as stream:
                return stream.read()
        except (OSError, SyntaxError, UnicodeError):
            return ""

    @cached_property
    def tree(self) -> ast.Module:
        """Its syntax tree, which is empty for a file that does not parse."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(self.text)
            except (SyntaxError, ValueError, RecursionError):
                return ast.Module([], [])

    @cached_property
    def is_generated(self) -> bool:
        """Whether a program wrote it, going by its header or its great length."""
        return len(self.text) > _LONGEST_HANDWRITTEN_SOURCE or _GENERATED.search(self.text[:_HEADER]) is not None

    @cached_property
    def is_script(self) -> bool:
        """Whether the module is a program that starts at import, and so must not be imported to look for passes.

        It is if it stands outside any package, reads like one, and no test imports it. An import that changes files is
        refused when it happens. This is for the rest: a program may run for hours, or wait for input.
        """
        if (self.file.parent / "__init__.py").exists():
            return False
        own = {node.name for node in self.tree.body if isinstance(node, ast.FunctionDef)}
        starts_work = any(_starts_work(statement, own) for statement in self.tree.body)
        return starts_work and self.name not in self.tested()


def project_modules(root: Path) -> dict[str, Module]:
    """The modules that may hold the compiler, by name: those in the root and in a source folder such as `src`.

    Tests, generated and vendored code, and what is kept beside the code, such as examples, are left out.
    """
    folders = [root / name for name in _SOURCE_FOLDERS if not _is_imported_as_package(root / name)]
    modules: dict[str, Module] = {}
    tested = cache(lambda: imported_by_tests(root, modules))
    for source_folder in (root, *folders):
        for found in _modules_in(source_folder, folders):
            module = replace(found, tested=tested)
            if not module.is_generated:
                modules[module.name] = module
    return modules


def _is_imported_as_package(folder: Path) -> bool:
    """Whether a folder such as `src` is a package. Its `__init__.py` is a stray one if most imports leave it out."""
    if not (folder / "__init__.py").exists():
        return False
    imports = Counter(name.partition(".")[0] for name in _imports_of_tests(folder.parent))
    return imports[folder.name] >= sum(imports[child.stem] for child in folder.iterdir())


def imported_by_tests(root: Path, modules: Mapping[str, Module]) -> set[str]:
    """The names of the modules that the tests import, themselves or through those of `modules`."""
    pending = list(_imports_of_tests(root))
    imported: set[str] = set()
    while pending:
        name = pending.pop()
        if not name or name in imported:
            continue
        imported.add(name)
        pending.append(name.rpartition(".")[0])
        if module := modules.get(name):
            pending += _imports_among(_run_at_import(module.tree), module)
    return imported


def _imports_of_tests(root: Path) -> Iterator[str]:
    """The absolute name of each thing that the tests import themselves, as often as they do."""
    for test in _test_modules(root):
        yield from _imports_among(ast.walk(test.tree), test)


def _test_modules(root: Path) -> Iterator[Module]:
    """The test files and conftests, and the helpers in the tests' folders."""
    for path, subfolders, files in os.walk(root):
        above = Path(path).relative_to(root).parts
        if above and is_environment(path):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for stem in _python_stems(files):
            if any(map(_TESTS.fullmatch, (*above, stem))):
                yield _module_at(root, above, stem)


def _run_at_import(node: ast.AST) -> Iterator[ast.AST]:
    """The statements under a node, less those that wait for a call or for the module to be run as a program."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            continue
        if isinstance(child, ast.If) and _NOT_AT_IMPORT.search(ast.unparse(child.test)):
            continue
        yield child
        yield from _run_at_import(child)


def _imports_among(nodes: Iterable[ast.AST], module: Module) -> Iterator[str]:
    """The absolute names of all that these nodes of the module import."""
    package = module.package.split(".")
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from imported_names(node, package)


def _modules_in(source_folder: Path, other_source_folders: list[Path]) -> Iterator[Module]:
    """The modules below one source folder whose names may be the compiler's, in order."""
    for path, subfolders, files in os.walk(source_folder):
        folder = Path(path)
        above = folder.relative_to(source_folder).parts
        is_top = not above
        if not is_top and (is_environment(path) or folder in other_source_folders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if _is_code(name, is_top))
        for stem in sorted(_python_stems(files)):
            module = _module_at(source_folder, above, stem)
            if module.name and module.file.is_file() and (_is_code(stem, is_top) or _only_sounds_like_test(module)):
                yield module


def _python_stems(files: Iterable[str]) -> Iterator[str]:
    return (file.removesuffix(".py") for file in files if file.endswith(".py"))


def _module_at(source_folder: Path, packages: tuple[str, ...], stem: str) -> Module:
    """The module of the file `stem.py` in these nested packages: `("a", "b")` and `"c"` give the module `a.b.c`."""
    parts = packages if stem == "__init__" else (*packages, stem)
    return Module(".".join(parts), source_folder.joinpath(*packages, f"{stem}.py"), source_folder)


def _is_code(name: str, is_top: bool) -> bool:
    """Whether a folder or module of this name may be part of the compiler, and so is worth searching for passes.

    `tests` never is. A name such as `tools` or `docs` is ruled out only if it `is_top`, directly in a source folder.
    """
    if not name.isidentifier() or _NEVER_THE_CODE.fullmatch(name):
        return False
    return not (is_top and _BESIDE_THE_CODE.fullmatch(name))


def _only_sounds_like_test(module: Module) -> bool:
    """Whether a module in a package is named `test_*`, and yet holds no test.

    In MLIR's custom, a pass that exists to try out a transformation has such a name.
    """
    is_in_package = "." in module.name and module.file.stem.startswith("test_") and module.file.stem.isidentifier()
    return is_in_package and not re.search(r"\bdef test|\b(pytest|unittest)\b", module.text)


def _starts_work(statement: ast.stmt, own_functions: set[str]) -> bool:
    """Whether a statement at the top of a module reads like the start of a program, and not like a definition.

    That is a call such as `main()` or `print()`, a bare call of one of the module's `own_functions` that does not seem
    to register something, a `while` loop or a `raise`.
    """
    if isinstance(statement, ast.For | ast.With):
        return any(_starts_work(inner, own_functions) for inner in statement.body)
    if isinstance(statement, ast.Expr | ast.Assign) and isinstance(statement.value, ast.Call):
        name = ast.unparse(statement.value.func).rpartition(".")[2]
        runs_own = isinstance(statement, ast.Expr) and name in own_functions
        return name in _CALLS_OF_A_PROGRAM or (runs_own and not _REGISTERS.search(name))
    return isinstance(statement, ast.Raise | ast.While)
