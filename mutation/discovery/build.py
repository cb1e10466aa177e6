"""Makes the catalog: finds the passes of a configuration, puts them in order, and lists their mutants."""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

from ..kinds import implementation_of
from ..kinds.interface import FoundPass
from ..model.catalog import Catalog, Pass, PipelineEntry
from ..model.config import Config, PassSpec
from ..support.errors import UsageError
from ..ways import way_of
from .describe import Describer, holds
from .faults import Faults
from .match import Match, search
from .mutants import MutantList, spellings_of
from .named import learners_of, named_passes
from .names import settle_names
from .objects import load, module_variables
from .pass_code import PassCode, code_of
from .pipelines import Pipelines
from .source import Source
from .syntax import Definition, Function, name_of
from .variables import Variables


def find_catalog(config: Config, test_files: Collection[str] = ()) -> Catalog:
    """Imports the compiler, and describes its passes and their mutants. Passes defined in `test_files` are left out."""
    may_lack_passes = config.is_draft or config.old is not None
    faults = Faults(collects=may_lack_passes)
    codes = _distinct_passes(config, test_files, faults)
    settle_names(codes)
    describer = Describer(codes)
    pipelines = Pipelines(config.pipelines, codes, faults)
    entries_of: dict[int, list[PipelineEntry]] = defaultdict(list)
    for code, entry in pipelines.entries:
        entries_of[id(code)].append(entry)
    # In pipeline order, and then those that no pipeline names.
    rank = {key: index for index, key in enumerate(entries_of)}
    codes.sort(key=lambda code: rank.get(id(code), len(rank)))

    definitions = {code.home[1] for code in codes if code.home}
    passes: list[Pass] = []
    mutants = MutantList(config.mutants)
    has_inside_kinds = any(kind.is_inside_pass for kind in config.mutants)
    for code in codes:
        own_code = _own_code(code, definitions)
        pass_ = replace(describer.describe(code, own_code), is_wired=bool(entries_of[id(code)]))
        passes.append(pass_)
        found = _with_pipeline_places(pass_, code, entries_of[id(code)], pipelines)
        if has_inside_kinds:
            found = found._replace(own_functions=_own_functions(own_code))
        mutants.add(found, _functions_to_mutate(code, own_code))
    for pass_ in named_passes(config, taken={other.name for other in passes}):
        passes.append(pass_)
        mutants.add(FoundPass(pass_))
    learners = tuple(learners_of(config))
    if not passes and not learners and not may_lack_passes:
        left_out = "".join(f"\nleft out {module}: {cause}" for module, cause in faults.causes.items())
        raise UsageError(f"no pass found: nothing matches, or `exclude` leaves nothing{left_out}")

    needs_routes = any(implementation_of(kind).needs_routes(passes) for kind in config.mutants)
    return Catalog(
        passes=tuple(passes),
        mutants=tuple(mutants.mutants),
        pipelines=tuple(pipelines.sites),
        routes=tuple(pipelines.routes) if needs_routes else (),
        skipped=tuple(mutants.skipped),
        unfound=tuple(faults.causes.items()),
        learners=learners,
    )


def _with_pipeline_places(pass_: Pass, code: PassCode, entries: list[PipelineEntry], pipelines: Pipelines) -> FoundPass:
    """Bundles a pass with the `entries` at which the pipelines name it, from which `slot` and `unwired` are made.

    The pass gets none if there is no pipeline, or if it is switched off by other means than probes (the code that
    passcov inserts), since only those can leave out a single call.
    """
    if not pipelines.sites or not way_of(pass_).switch.returns_noop:
        return FoundPass(pass_)
    if code.is_rule:  # its probes do not tell two places in a pipeline apart
        entries = entries[:1]
    if not entries and code.match.is_in_list:  # the pipeline may be handed that list as it runs
        pipeline = pipelines.routes[0]
        entries = [PipelineEntry(pipeline.first, pipeline, is_listed=True)] * code.occurrences
    return FoundPass(pass_, pipelines.sites[0], entries)


def _distinct_passes(config: Config, test_files: Collection[str], faults: Faults) -> list[PassCode]:
    """The passes that the `find` patterns match, each once however often it is matched, and without the excluded.

    A pass that stands several times in one list has that counted in its `occurrences`.
    """
    for spec in config.passes:
        _check_references(spec)
    matches = [match for spec in config.passes for match in _without_borrowed(search(spec, faults))]
    variables = _index_variables(matches)
    distinct: dict[object, PassCode] = {}
    for match in matches:
        code = _pass_of(match, variables, test_files, faults)
        if code is None:
            continue
        first = distinct.setdefault(code.key, code)
        if first is not code and not code.is_rule and _are_in_same_list(first.match, match):
            first.occurrences += 1
    classes_with_objects = {code.identity.class_name for code in distinct.values() if code.identity.kind == "object"}
    return [code for code in distinct.values() if not _is_class_of_object_passes(code, classes_with_objects)]


def _index_variables(matches: list[Match]) -> Variables:
    """Indexes the matched values, and all that the modules of the same top-level packages hold.

    The index later tells which variable holds a pass, and which other values share its class or its `def`.
    """
    packages = {match.module.partition(".")[0] for match in matches}
    matched = [(match.value, match.locator, match.label) for match in matches]
    made_in_item = {id(match.value) for match in matches if match.item and isinstance(match.item.part, ast.Call)}
    return Variables([*module_variables(packages), *matched], made_in_item)


def _pass_of(match: Match, variables: Variables, test_files: Collection[str], faults: Faults) -> PassCode | None:
    """Turns something that `find` matched into a pass, or gives None if it is to be left out.

    It is left out if `exclude` names it, if a test file defines it, or if it is unusable and `faults` collects that
    error instead of raising it.
    """
    if _is_excluded(match.spec, match.label, getattr(match.value, "__name__", "")):
        return None
    code = None
    with faults.blaming(match.pattern):
        code = code_of(match, variables)
    if code is None or _is_excluded(match.spec, code.name, f"{code.module}.{code.name}"):
        return None
    # A test may put a pass of its own into the compiler's registry.
    is_tests_own = code.home and code.home[0].file in test_files and code.module != match.module
    return None if is_tests_own else code


def _without_borrowed(matches: list[Match]) -> list[Match]:
    """Drops the extra matches of a rule that one table includes from another, as in `ALL = BASIC + [...]`.

    A `*` in `find` matches both tables. The rule is kept for the one that it is written in, so that its id names that
    table.
    """
    in_own_table = {match.item.node for match in matches if match.item and _is_written_in_its_table(match)}

    def is_borrowed(match: Match) -> bool:
        if "*" not in match.pattern or match.item is None:
            return False
        return match.item.node in in_own_table and not _is_written_in_its_table(match)

    return [match for match in matches if not is_borrowed(match)]


def _is_written_in_its_table(match: Match) -> bool:
    """Whether a matched rule is spelled out in the assignment of its table, and not included from another table."""
    assert match.item and match.table
    source = match.item.source
    value = source.assigned.get(match.table.partition(".")[0])
    is_inside = value is not None and value.lineno <= match.item.node.lineno <= (value.end_lineno or 0)
    return is_inside and source.file == getattr(sys.modules[match.module], "__file__", None)


def _is_class_of_object_passes(code: PassCode, classes_with_objects: Collection[tuple[str, str]]) -> bool:
    """Whether `*` has matched a class whose objects are the passes, so that the class must not count as one more.

    `classes_with_objects` has the module and the name of each class that has such objects.
    """
    is_by_wildcard = any("*" in pattern.partition(":")[2] for pattern in code.match.spec.find)
    return isinstance(code.subject, type) and is_by_wildcard and code.identity.class_name in classes_with_objects


def _are_in_same_list(one: Match, other: Match) -> bool:
    """Whether two matches are positions in one list, as `PASSES[0]` and `PASSES[3]` are."""
    return one.is_in_list and one.label.rpartition("[")[0] == other.label.rpartition("[")[0]


def _check_references(spec: PassSpec) -> None:
    """Raises if a key of a `[[passes]]` entry, such as `noop`, has a `module:name` that is no function."""
    for key in ("noop", "switch", "fingerprint", "known", "required", "prepare"):
        reference = getattr(spec, key)
        if reference and ":" in reference and not callable(load(reference)):
            raise UsageError(f"`{key} = {reference!r}` is not a function")


def _is_excluded(spec: PassSpec, *names: object) -> bool:
    """Whether the `exclude` of a `[[passes]]` entry matches any of these names, which all belong to one pass."""
    pairs = product(map(str, names), spec.exclude)
    return any(name == pattern or fnmatchcase(name, pattern) for name, pattern in pairs)


def _own_code(code: PassCode, all_passes: set[Definition]) -> list[tuple[Source, Definition]]:
    """The definitions that count as the pass's own code, each with its file.

    They are its `def` or `class`, any inherited method that does its work, and the helpers that these use in their
    modules, other than `all_passes`. An object such as `Rewriter(fold)`, which was given functions or is of another
    package's class, owns only those functions and their helpers.
    """
    class_package = code.identity.class_name[0].partition(".")[0]
    is_made_from_framework = code.maker and code.module.partition(".")[0] != class_package
    roots: list[tuple[Source, Definition]]
    if code.held or is_made_from_framework:
        roots = list(code.held)
    elif code.home:
        inherited = [function for function in code.functions if not holds(code.home, function)]
        roots = [code.home, *inherited]
    else:
        roots = list(code.functions)
    helpers = [(source, helper) for source, root in roots for helper in source.helpers_of([root], all_passes)]
    return list(dict.fromkeys(roots + helpers))


def _functions_to_mutate(
    code: PassCode, own_code: list[tuple[Source, Definition]]
) -> Iterator[tuple[Source, Function]]:
    """The functions that get mutants inside them: the pass's own, and those of its private helpers."""
    itself = [code.home, *code.functions, *code.held]
    for source, root in own_code:
        if (source, root) in itself or name_of(root).startswith("_"):
            yield from ((source, node) for node in ast.walk(root) if isinstance(node, Function))


def _own_functions(own_code: list[tuple[Source, Definition]]) -> frozenset[str]:
    """All the names by which a pass's code can call the functions in it."""
    spellings = set()
    for source, root in own_code:
        for node in ast.walk(root):
            if isinstance(node, Function):
                spellings |= spellings_of(source, node)
    return frozenset(spellings)
