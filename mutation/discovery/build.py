"""Names the passes that a configuration finds, and lists their mutants."""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from ..model.catalog import Catalog, Mutant, Switch
from ..model.config import Config, PassSpec
from ..model.enums import Kind
from ..support.errors import UsageError
from .conditions import conditions
from .describe import Describer, holds
from .faults import Faults
from .match import Match, search
from .named import named_passes
from .names import settle_names
from .objects import load, module_variables
from .pass_code import PassCode, code_of
from .pipelines import Pipelines, Place
from .source import Definition, Function, Source, name_of
from .variables import Variables


def find_catalog(config: Config, test_files: Collection[str] = ()) -> Catalog:
    faults = Faults(collects=config.is_draft)
    codes = _distinct_passes(config, test_files, faults)
    settle_names(codes)
    describer = Describer(codes)
    pipelines = Pipelines(config.pipelines, codes, faults)
    # Pipeline order, where a pipeline shows it.
    first_place = {id(code): index for index, (code, _) in reversed(list(enumerate(pipelines.places)))}
    places_of: dict[int, list[Place]] = defaultdict(list)
    for holder, place in pipelines.places:
        places_of[id(holder)].append(place)
    codes.sort(key=lambda code: first_place.get(id(code), len(pipelines.places)))
    homes = {code.home[1] for code in codes if code.home}
    passes, mutants, skipped = [], [], []
    for code in codes:
        own_code = _own_code(code, homes)
        described = describer.describe(code, own_code)
        passes.append(described)
        mutants.append(Mutant(described.name, Kind.OFF, described.file, described.line))
        if pipelines.sites and described.switch is Switch.PROBE:
            places = places_of[id(code)][: 1 if code.is_rule else None]
            if not places and "[" in code.match.label:  # in a list that the pipeline is handed when it runs
                places = [Place(pipelines.routes[0].first, pipelines.routes[0], listed=True)] * code.occurrences
            mutants += _wiring(described.name, places, pipelines, config.mutants)
        for mutant, reason in conditions(described.name, _guarded(code, own_code), config.mutants):
            if reason:
                skipped.append((mutant, reason))
            else:
                mutants.append(mutant)
    for described in named_passes(config, taken={other.name for other in passes}):
        passes.append(described)
        mutants.append(Mutant(described.name, Kind.OFF, described.file, described.line))
        if described.spec.unwired and Kind.UNWIRED in config.mutants:
            mutants.append(Mutant(f"{described.name}@unwired", Kind.UNWIRED, described.file, described.line))
    if not passes and not config.is_draft:
        left_out = "".join(f"\nleft out {module}: {cause}" for module, cause in faults.causes.items())
        raise UsageError(f"no pass found: nothing matches, or `exclude` leaves nothing{left_out}")
    is_lazy = Kind.UNWIRED in config.mutants and any(site.is_lazy for pass_ in passes for site in pass_.sites)
    routes = tuple(pipelines.routes) if Kind.SLOT in config.mutants or is_lazy else ()
    unfound = tuple(faults.causes.items())
    return Catalog(tuple(passes), tuple(mutants), tuple(pipelines.sites), routes, tuple(skipped), unfound)


def _distinct_passes(config: Config, test_files: Collection[str], faults: Faults) -> list[PassCode]:
    for spec in config.passes:
        _check_references(spec)
    matches = [match for spec in config.passes for match in _without_borrowed(search(spec, faults))]
    packages = {match.module.partition(".")[0] for match in matches}
    written = {id(match.value) for match in matches if match.item and isinstance(match.item.part, ast.Call)}
    variables = Variables([*module_variables(packages), *((m.value, m.locator, m.label) for m in matches)], written)
    distinct: dict[object, PassCode] = {}
    for match in matches:
        if _is_excluded(match.spec, match.label, getattr(match.value, "__name__", "")):
            continue
        code = None
        with faults.blaming(match.pattern):
            code = code_of(match, variables)
        if code is None:
            continue
        # A test may put a pass of its own into the compiler's registry.
        is_tests_own = code.home and code.home[0].file in test_files and code.module != match.module
        if not is_tests_own and not _is_excluded(match.spec, code.name, f"{code.module}.{code.name}"):
            first = distinct.setdefault(code.key, code)
            first.occurrences += first is not code and not code.is_rule and _same_list(first.match, match)
    # Where its objects are passes, a class that `*` has matched as well is not one more.
    with_objects = {code.identity.class_name for code in distinct.values() if code.identity.kind == "object"}
    return [code for code in distinct.values() if not _is_only_their_class(code, with_objects)]


def _without_borrowed(matches: list[Match]) -> list[Match]:
    """Of the tables that `*` matches, a rule belongs to the one that it is written in, which its id then names."""
    at_home = {match.item.node for match in matches if match.item and _is_written_in_its_table(match)}
    return [
        match
        for match in matches
        if "*" not in match.pattern
        or not match.item
        or match.item.node not in at_home
        or _is_written_in_its_table(match)
    ]


def _is_written_in_its_table(match: Match) -> bool:
    assert match.item and match.table
    source = match.item.source
    value = source.assigned.get(match.table.partition(".")[0])
    is_inside = value is not None and value.lineno <= match.item.node.lineno <= (value.end_lineno or 0)
    return is_inside and source.file == getattr(sys.modules[match.module], "__file__", None)


def _is_only_their_class(code: PassCode, with_objects: Collection[tuple[str, str]]) -> bool:
    is_by_wildcard = any("*" in pattern.partition(":")[2] for pattern in code.match.spec.find)
    return isinstance(code.subject, type) and is_by_wildcard and code.identity.class_name in with_objects


def _same_list(one: Match, other: Match) -> bool:
    return "[" in one.label and one.label.rpartition("[")[0] == other.label.rpartition("[")[0]


def _check_references(spec: PassSpec) -> None:
    for key in ("noop", "switch", "fingerprint", "known", "required", "prepare"):
        reference = getattr(spec, key)
        if reference and ":" in reference and not callable(load(reference)):
            raise UsageError(f"`{key} = {reference!r}` is not a function")


def _is_excluded(spec: PassSpec, *names: object) -> bool:
    return any(name == pattern or fnmatchcase(str(name), pattern) for name in names for pattern in spec.exclude)


def _own_code(code: PassCode, homes: set[Definition]) -> list[tuple[Source, Definition]]:
    """Its definition, any method that it inherits, and the helpers beside them."""
    roots: list[tuple[Source, Definition]] = [code.home] if code.home else []
    roots += [function for function in code.functions if not (code.home and holds(code.home, function))]
    if code.held or (code.maker and code.module.partition(".")[0] != code.identity.class_name[0].partition(".")[0]):
        roots = list(code.held)  # the rest is the framework's
    helpers = [(source, helper) for source, root in roots for helper in source.helpers_of([root], homes)]
    return list(dict.fromkeys(roots + helpers))


def _guarded(code: PassCode, own_code: list[tuple[Source, Definition]]) -> Iterator[tuple[Source, Function]]:
    """The functions whose conditions are mutated: the pass's, and its private helpers'."""
    for source, root in own_code:
        if (
            (source, root) == code.home
            or (source, root) in (*code.functions, *code.held)
            or name_of(root).startswith("_")
        ):
            yield from ((source, node) for node in ast.walk(root) if isinstance(node, Function))


def _wiring(name: str, places: list[Place], pipelines: Pipelines, kinds: Collection[Kind]) -> Iterator[Mutant]:
    if Kind.UNWIRED in kinds:
        pipeline = pipelines.sites[0]
        file, line = (places[0].statement.file, places[0].line) if places else (pipeline.file, pipeline.position[0])
        yield Mutant(f"{name}@unwired", Kind.UNWIRED, file, line)
    if Kind.SLOT in kinds:
        for number, place in enumerate(places, 1):
            where = place.statement.file, place.line, place.statement, place.listed, place.reference, place.item
            yield Mutant(f"{name}@slot:{number}", Kind.SLOT, *where)
