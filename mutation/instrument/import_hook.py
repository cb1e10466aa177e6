"""Gives modules their probes as they are imported, by whatever name and finder."""

import gc
import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from types import CodeType, FunctionType, ModuleType

from ..model.catalog import Catalog
from ..patches.for_importlib import PlainCode, importing_by
from .probe_ids import RUNTIME

_Definition = tuple[str, int]  # a function's qualified name and its first line


class ImportHook:
    """Compiles the catalog's files, and those that have changed, with probes. `cache` is a folder for their code."""

    def __init__(self, catalog: Catalog, changed_files: frozenset[str], cache: str | None) -> None:
        """`changed_files` are those that `--since` found changed. Their probes tell which tests run code in them."""
        self._changed_files = changed_files
        self._open, self._stat = open, os.stat  # bound now, since a test may put a fake file system in place
        self._imports: dict[str, object] = {}  # `_wanted_imports` when the hook was last taken out
        # It is told the path and the code of each module that Python's or pytest's loader imports without probes.
        self.on_plain_import: Callable[[str, CodeType], None] | None = None
        self.use(catalog, cache)

    def use(self, catalog: Catalog, cache: str | None) -> None:
        """Gives the modules that are imported from now on the probes of this catalog."""
        self._catalog = catalog
        # Probes depend on the catalog, so each catalog has a folder of its own. Plain code is kept in the one above.
        self._probed_cache = cache
        self._plain_cache = None if cache is None else os.path.dirname(cache)
        self._files = catalog.files | self._changed_files
        self._file_names = {os.path.basename(file) for file in self._files}

    def code_for(self, loader: SourceFileLoader, plain_code: PlainCode) -> CodeType | None:
        """The code for a module that is being imported: with probes if it needs them, or else what Python would use."""
        if code := self.probed_code(loader.path):
            return code
        if type(loader) is not SourceFileLoader:
            return plain_code()
        if sys.dont_write_bytecode and not _has_bytecode(loader.path):
            # Python would compile it again in each of the run's processes.
            code = self._cached(loader.path, self._plain_cache, plain_code)
        else:
            code = plain_code()
        if code:
            self.note_plain_import(loader.path, code)
        return code

    def note_plain_import(self, path: str, code: CodeType) -> None:
        """Tells `on_plain_import`, if there is one, that this module is about to run without probes."""
        if self.on_plain_import:
            self.on_plain_import(path, code)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Within this context all imports go through the hook. Modules that were imported before get probes too."""
        with importing_by(self.code_for):
            if any(self._imports.get(name) is not spec for name, spec in self._wanted_imports().items()):
                self._probe_live_functions()
            try:
                yield
            finally:
                self._imports = self._wanted_imports()

    def _wanted_imports(self) -> dict[str, object]:
        """The loaded modules that need probes, each with an object that a reload or a new import would replace.

        Comparing two of these shows whether such a module was imported while the hook was not installed.
        """
        imports = {}
        for name, module in list(sys.modules.items()):
            variables = getattr(module, "__dict__", {})
            file = variables.get("__file__")
            if isinstance(file, str) and os.path.basename(file) in self._file_names and self.wants(file):
                imports[name] = variables.get("__spec__") or variables
        return imports

    def _probe_live_functions(self) -> None:
        """Swaps the code of existing functions for code with probes, where their module was imported without the hook.

        A function that cannot be matched for sure with its new code stays as it is.
        """
        probed: dict[str, dict[_Definition, list[CodeType]]] = {}
        for function in gc.get_objects():
            if type(function) is not FunctionType:
                continue
            old = function.__code__
            file = old.co_filename
            if not self.wants(file) or RUNTIME in old.co_names:
                continue
            if file not in probed:
                probed[file] = by_definition(self.probed_code(file))
            versions = probed[file].get((old.co_qualname, old.co_firstlineno), [])
            if len(versions) == 1 and versions[0].co_freevars == old.co_freevars:
                function.__code__ = versions[0].replace()  # a copy, so that closures can be told apart

    def fill_cache(self) -> None:
        """Compiles every file that needs probes, so that other processes find it in the cache."""
        for file in sorted(self._files):
            self.probed_code(file)

    def wants(self, path: str) -> bool:
        """Whether the file at this path, or behind this link, needs probes."""
        if not self._files:
            return False
        may_be = os.path.basename(path) in self._file_names or os.path.islink(path)  # cheaper than `realpath`
        return may_be and os.path.realpath(path) in self._files

    def probed_code(self, path: str) -> CodeType | None:
        """The code of a file with its probes, or None for a file that needs none."""
        if not self.wants(path):
            return None
        return self._cached(path, self._probed_cache, lambda: self._compile(path))

    def _compile(self, path: str) -> CodeType:
        """Compiles a file with probes. The rewriter is imported only now, as most processes need just the cache."""
        import ast

        from .rewrite import add_probes

        file = os.path.realpath(path)
        with self._open(file, "rb") as stream:
            tree = ast.parse(stream.read(), path)
        probed = add_probes(tree, file, self._catalog, file in self._changed_files)
        return compile(probed, path, "exec", dont_inherit=True)

    def _cached(self, path: str, folder: str | None, make: Callable[[], CodeType | None]) -> CodeType | None:
        """The code of a source file from the cache in `folder`, or else what `make` gives, which is then stored."""
        if folder is None:
            return make()
        entry = os.path.join(folder, self._entry_name(path))
        with suppress(OSError), self._open(entry, "rb") as stream:
            cached: CodeType = marshal.loads(stream.read())
            return cached
        code = make()
        with suppress(OSError):
            draft = f"{entry}.{os.getpid()}"
            with self._open(draft, "xb") as output:
                output.write(marshal.dumps(code))
            os.replace(draft, entry)
        return code

    def _entry_name(self, path: str) -> str:
        """The name in the cache for this version of a source file, as this interpreter compiles it.

        The source stays unopened, since an open is what gives away a process that has no probes.
        """
        status = self._stat(path)
        key = zlib.crc32(os.fsencode(path)), status.st_ino, status.st_ctime_ns, status.st_size, sys.flags.optimize
        return ".".join(map(str, (os.path.basename(path), *key, sys.implementation.cache_tag)))


def file_of_module(module: object) -> str | None:
    """The file of an entry of `sys.modules`, if it has one. A module that loads lazily is not made to."""
    if not issubclass(type(module), ModuleType):
        return None
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return file if isinstance(file, str) else None


def _has_bytecode(path: str) -> bool:
    return os.path.exists(cache_from_source(path))


def all_code(code: CodeType | None) -> Iterator[CodeType]:
    """A code object, and those of all the functions and classes inside it."""
    if code:
        yield code
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from all_code(constant)


def by_definition(module: CodeType | None) -> dict[_Definition, list[CodeType]]:
    """The code of each function in a module by its qualified name and first line, to match it with a live function.

    Lambdas on one line cannot be told apart, and share an entry.
    """
    found: dict[_Definition, list[CodeType]] = {}
    for code in all_code(module):
        found.setdefault((code.co_qualname, code.co_firstlineno), []).append(code)
    return found
