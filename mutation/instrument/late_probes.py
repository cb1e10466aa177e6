"""Gives a compiler its probes after it has been imported, where that leaves the process as if it had always had them.

The passes can be found only by importing the compiler, and the probes depend on the passes. Swapping the code of the
live functions spares a second import. It is exact unless a probe would have seen something by now, or the old code can
still run. Each way for that to happen is checked here, and passcov then imports the compiler again.
"""

import ast
import gc
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from inspect import CO_OPTIMIZED
from types import CodeType, FunctionType

from ..discovery.source import source_of
from ..discovery.syntax import Function, first_line_of, name_of, own_nodes, position_of
from ..model.catalog import Catalog, CodePlace, Span
from ..model.site import Site
from .audit_hook import Arguments, AuditHook
from .import_hook import ImportHook, all_code, by_definition, file_of_module
from .probe_ids import LINES, RUNTIME
from .programs import STARTING_A_PROCESS, is_harmless
from .started_code import StartedCode

# A function that is made of these alone runs all of its lines, or raises.
_Straight = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return | ast.Pass | ast.Assert | ast.FunctionDef

Lines = set[tuple[str, int]]


class TooLateError(Exception):
    """The probes cannot be added now. The message says why, and the process is of no further use."""


class LateProbes:
    """Keeps a record of the imports while there are no probes, and then adds them by `add`."""

    def __init__(self, import_hook: ImportHook, audit_hook: AuditHook) -> None:
        """Starts the record. It must come before anything of the project's is imported."""
        self._import_hook = import_hook
        self._started = StartedCode()
        self._modules: list[tuple[str, CodeType]] = []  # the path and the code of each that has been imported
        self._copied: set[str] = set()  # the files of which code was copied
        self._other_process: str | None = None  # one that was started, and may have run a pass
        self._is_recording = True
        import_hook.on_plain_import = lambda path, code: self._modules.append((path, code))
        audit_hook.subscribe(["code.__new__", "marshal.dumps"], self._on_copy)
        audit_hook.subscribe(STARTING_A_PROCESS, self._on_new_process)

    def _on_copy(self, event: str, arguments: Arguments) -> None:
        """Notes code that is copied or serialized, since such a copy would stay without probes."""
        if not self._is_recording:
            return
        if event == "code.__new__":
            self._copied.add(arguments[1])
        elif isinstance(code := arguments[0], CodeType) and code.co_name != "<module>":  # that is a `.pyc`
            self._copied.add(code.co_filename)

    def _on_new_process(self, event: str, arguments: Arguments) -> None:
        """Notes a new process, in which a pass may run unseen."""
        if self._is_recording and not is_harmless(arguments):
            self._other_process = os.fsdecode(arguments[0]) if arguments else "a fork"

    def stop_recording(self) -> None:
        """Marks the end of the tests' collection. What passcov itself starts from here on does not count."""
        self._is_recording = False

    def imported_files(self) -> list[str]:
        """The paths of the imported modules that need probes, by the catalog that the import hook has now."""
        return list(dict.fromkeys(path for path, _ in self._modules if self._import_hook.wants(path)))

    def add(self, catalog: Catalog) -> Lines:
        """Swaps the code of the live functions, and gives the lines of the passes' own code that have run so far.

        The import hook must have the catalog already. Raises TooLateError if the result would not be exact.
        """
        self._import_hook.on_plain_import = None
        paths = set(self.imported_files())
        modules = [(path, code) for path, code in self._modules if path in paths]
        self._modules = []
        try:
            self._check_surroundings(catalog, paths)
            lines = set().union(*(self._lines_run(path, code, catalog) for path, code in modules))
        finally:
            self._started.stop()
        replacements: dict[int, CodeType | None] = {}
        for path, module in modules:
            replacements |= _replacements(module, self._import_hook.probed_code(path))
        known = {id(code) for _, module in modules for code in all_code(module)}
        _swap_code(paths | catalog.files, known, replacements)
        for _, module in modules:
            _require_unreachable(module, replacements)
        return lines

    def _check_surroundings(self, catalog: Catalog, imported: set[str]) -> None:
        """Raises if a pass may have run, or may yet run, in a way that the record of the imports does not cover."""
        if not self._started.works:
            raise TooLateError("this Python does not tell which functions have run")
        if self._other_process:
            raise TooLateError(f"{self._other_process} was started while the tests were collected")
        if copied := self._copied & (imported | catalog.files):
            raise TooLateError(f"code of {copied.pop()} was copied")
        for file in filter(None, map(file_of_module, list(sys.modules.values()))):
            if file not in imported and self._import_hook.wants(file):
                raise TooLateError(f"{file} was imported by a loader of its own")
        files = set(map(os.path.realpath, imported))
        for pass_ in catalog.passes:
            if pass_.item and pass_.item.reference and pass_.item.file in files:
                raise TooLateError(f"the table of {pass_.name} has been built")

    def _lines_run(self, path: str, module: CodeType, catalog: Catalog) -> Lines:
        """The lines of the passes' own code that have run in this module. Raises if more than that would be noted."""
        file = os.path.realpath(path)
        spans = [span for span in _probed_spans(catalog) if span.file == file]
        lines: Lines = set()
        for code in all_code(module):
            if code.co_flags & CO_OPTIMIZED and code in self._started and _overlaps(code, spans):
                lines.update((file, line) for line in _own_lines_of_started(code, file, catalog))
        return lines


def _probed_sites(catalog: Catalog) -> list[Site]:
    """The functions whose calls the probes see: those of the pipelines, and those of the passes."""
    sites = list(catalog.pipelines)
    for pass_ in catalog.passes:
        sites += pass_.sites
    return sites


def _probed_spans(catalog: Catalog) -> Iterator[Span]:
    """All the stretches of source in which there can be a probe."""
    yield from catalog.routes
    yield from (Span(site.file, site.first_line, site.last_line) for site in _probed_sites(catalog))
    for pass_ in catalog.passes:
        yield from pass_.own_code


def _overlaps(code: CodeType, spans: Iterable[Span]) -> bool:
    """Whether the code has a line in any of these spans of its file."""
    lines = {line for *_, line in code.co_lines() if line}
    return any(span.first <= line <= span.last for span in spans for line in lines)


def _own_lines_of_started(code: CodeType, file: str, catalog: Catalog) -> set[int]:
    """The lines that the probes would have marked in a function that has run, such as the `__init__` of a pass.

    Raises if they would have seen a pass, a pipeline or a mutant's place, or if it is not clear which lines ran.
    """
    if code.co_name.startswith(("<", "__annotate")) and code.co_name != "<lambda>":
        return set()  # a comprehension or the like, which has no statement and runs only where its function does
    source = source_of(file)
    function = source.function_of(code) if source else None
    if function is None or name_of(function) != code.co_name or _reports_events(function, file, catalog):
        raise TooLateError(f"{code.co_qualname} ran while the tests were collected")
    own_spans = [span for pass_ in catalog.passes for span in pass_.own_code if span.file == file]
    nodes = list(own_nodes(function))
    statements = [node for node in nodes if isinstance(node, ast.stmt) and not _is_bare_constant(node)]
    lines = {line for statement in statements for line in (statement.lineno, first_line_of(statement))}
    own = {line for line in lines if any(span.first <= line <= span.last for span in own_spans)}
    may_stop = any(isinstance(node, ast.Yield | ast.YieldFrom | ast.Await) for node in nodes)
    if own and (may_stop or not all(isinstance(statement, _Straight) for statement in statements)):
        raise TooLateError(f"some lines of {code.co_qualname} ran while the tests were collected")
    return own


def _is_bare_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _reports_events(function: Function, file: str, catalog: Catalog) -> bool:
    """Whether the function is a pass or a pipeline, or has the place of a mutant in it."""
    position = position_of(function)
    if any(site.file == file and site.position == position for site in _probed_sites(catalog)):
        return True
    places = (m.place.position for m in catalog.mutants if m.file == file and isinstance(m.place, CodePlace))
    return any(position[:2] <= place[:2] <= position[2:] for place in places)


def _replacements(plain: CodeType, probed: CodeType | None) -> dict[int, CodeType | None]:
    """By the id of each function's code in a module that is to get probes, its code with them.

    That is None where it is not clear, as for two lambdas on one line.
    """
    versions: dict[tuple[str, int], list[CodeType]] = defaultdict(list, by_definition(probed))
    replacements: dict[int, CodeType | None] = {}
    for code in all_code(plain):
        candidates = versions[code.co_qualname, code.co_firstlineno]
        if code.co_flags & CO_OPTIMIZED and (not candidates or any(map(_has_probes, candidates))):
            is_clear = len(candidates) == 1 and candidates[0].co_freevars == code.co_freevars
            replacements[id(code)] = candidates[0] if is_clear else None
    return replacements


def _has_probes(code: CodeType) -> bool:
    return any(RUNTIME in part.co_names or LINES in part.co_names for part in all_code(code))


def _swap_code(files: set[str], known: set[int], replacements: dict[int, CodeType | None]) -> None:
    """Gives each live function of these files its replacement. `known` has the ids of all their imported code."""
    for function in [found for found in gc.get_objects() if type(found) is FunctionType]:
        code = function.__code__
        if id(code) in replacements:
            probed = replacements[id(code)]
            if probed is None:
                raise TooLateError(f"{code.co_qualname} in {code.co_filename} cannot be told from its neighbour")
            function.__code__ = probed.replace()  # a copy, so that closures can be told apart
        elif code.co_filename in files and id(code) not in known:
            raise TooLateError(f"{code.co_qualname} has code that no import of {code.co_filename} made")


def _require_unreachable(module: CodeType, replaced: dict[int, CodeType | None]) -> None:
    """Raises if anything holds replaced code, such as a generator or a JIT, other than the code that it stands in."""
    _, usual = next(_references(compile("lambda: None", "<passcov>", "eval")))
    for holder in all_code(module):
        for index, count in _references(holder):
            if count > usual and id(holder.co_consts[index]) in replaced:
                raise TooLateError(f"the code of {holder.co_consts[index].co_qualname} is kept somewhere")


def _references(holder: CodeType) -> Iterator[tuple[int, int]]:
    """The index of each code object among the holder's constants, and the number of references to it."""
    for index in range(len(holder.co_consts)):
        if isinstance(holder.co_consts[index], CodeType):
            yield index, sys.getrefcount(holder.co_consts[index])
