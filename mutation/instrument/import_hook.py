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
from types import CodeType, FunctionType

from ..model.catalog import Catalog
from ..patches.for_importlib import PlainCode, importing_by
from .probe_ids import RUNTIME


class ImportHook:
    def __init__(self, catalog: Catalog, changed_files: frozenset[str], cache: str | None) -> None:
        self._catalog = catalog
        self._changed_files = changed_files
        self._cache = cache
        self._open, self._stat = open, os.stat  # bound now, since a test may put a fake file system in place
        self._files = catalog.files | changed_files
        self._file_names = {os.path.basename(file) for file in self._files}
        self._imports: dict[str, object] = {}  # that have their probes; a reload makes a new one

    def code_for(self, loader: SourceFileLoader, plain_code: PlainCode) -> CodeType | None:
        if code := self.probed_code(loader.path):
            return code
        if sys.dont_write_bytecode and type(loader) is SourceFileLoader and not _has_bytecode(loader.path):
            # Python would compile it again in each of the run's processes.
            return self._cached(loader.path, "plain", plain_code)
        return plain_code()

    @contextmanager
    def installed(self) -> Iterator[None]:
        with importing_by(self.code_for):
            if any(self._imports.get(name) is not spec for name, spec in self._wanted_imports().items()):
                self._probe_live_functions()
            try:
                yield
            finally:
                self._imports = self._wanted_imports()

    def _wanted_imports(self) -> dict[str, object]:
        modules = ((name, getattr(module, "__dict__", {})) for name, module in list(sys.modules.items()))
        return {
            name: variables.get("__spec__") or variables
            for name, variables in modules
            if isinstance(file := variables.get("__file__"), str)
            if os.path.basename(file) in self._file_names and self.wants(file)
        }

    def _probe_live_functions(self) -> None:
        """For modules that were imported without the hook: gives their functions the new code."""
        probed: dict[str, dict[tuple[str, int], list[CodeType]]] = {}
        for function in gc.get_objects():
            if (
                type(function) is FunctionType
                and self.wants(file := function.__code__.co_filename)
                and not _has_probes(function)
            ):
                if file not in probed:
                    probed[file] = {}
                    for code in all_code(self.probed_code(file)):
                        probed[file].setdefault((code.co_qualname, code.co_firstlineno), []).append(code)
                old = function.__code__
                versions = probed[file].get((old.co_qualname, old.co_firstlineno), [])
                if len(versions) == 1 and versions[0].co_freevars == old.co_freevars:
                    function.__code__ = versions[0].replace()  # a copy, so that closures can be told apart

    def fill_cache(self) -> None:
        for file in sorted(self._files):
            self.probed_code(file)

    def wants(self, path: str) -> bool:
        may_be = os.path.basename(path) in self._file_names or os.path.islink(path)  # cheaper than `realpath`
        return may_be and os.path.realpath(path) in self._files

    def probed_code(self, path: str) -> CodeType | None:
        if not self.wants(path):
            return None
        return self._cached(path, "probed", lambda: self._compile(path))

    def _compile(self, path: str) -> CodeType:
        import ast

        from .rewrite import add_probes

        file = os.path.realpath(path)
        with self._open(file, "rb") as stream:
            tree = ast.parse(stream.read(), path)
        return compile(
            add_probes(tree, file, self._catalog, file in self._changed_files), path, "exec", dont_inherit=True
        )

    def _cached(self, path: str, kind: str, make: Callable[[], CodeType | None]) -> CodeType | None:
        if self._cache is None:
            return make()
        # The source stays unopened, since an open is what gives away a process that has no probes.
        status = self._stat(path)
        # Probes depend on the catalog, and each catalog has a folder of its own.
        folder = self._cache if kind == "probed" else os.path.dirname(self._cache)
        key = zlib.crc32(os.fsencode(path)), status.st_ino, status.st_ctime_ns, status.st_size, sys.flags.optimize
        entry = os.path.join(folder, ".".join(map(str, (os.path.basename(path), *key, sys.implementation.cache_tag))))
        with suppress(OSError), self._open(entry, "rb") as stream:
            cached: CodeType = marshal.loads(stream.read())
            return cached
        code = make()
        with suppress(OSError):
            with self._open(draft := f"{entry}.{os.getpid()}", "xb") as output:
                output.write(marshal.dumps(code))
            os.replace(draft, entry)
        return code


def _has_bytecode(path: str) -> bool:
    return os.path.exists(cache_from_source(path))


def all_code(code: CodeType | None) -> Iterator[CodeType]:
    if code:
        yield code
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from all_code(constant)


def _has_probes(function: FunctionType) -> bool:
    return RUNTIME in function.__code__.co_names
