"""Names the passes that a configuration finds, and lists their mutants."""

import ast
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from ..model.catalog import Catalog, Mutant, Pass, Switch
from ..model.config import Config, PassSpec
from ..model.enums import Kind
from ..support.errors import UsageError
from .conditions import conditions
from .match import Match, search
from .named import named_passes
from .objects import load, module_variables
from .pass_code import PassCode, code_of
from .pipelines import Pipelines, Place
from .source import Definition, Function, Source, name_of, source_of


def find_catalog(config: Config, test_files: Collection[str] = ()) -> Catalog:
    codes = _distinct_passes(config, test_files)
    _settle_names(codes)
    pipelines = Pipelines(config.pipelines, codes)
    # Pipeline order, where a pipeline shows it.
    first_place = {id(code): index for index, (code, _) in reversed(list(enumerate(pipelines.places)))}
    codes.sort(key=lambda code: first_place.get(id(code), len(pipelines.places)))
    homes = {code.home[1] for code in codes if code.home}
    passes, mutants, skipped = [], [], []
    for code in codes:
        own_code = _own_code(code, homes)
        described = _describe(code, own_code, codes)
        passes.append(described)
        mutants.append(Mutant(described.name, Kind.OFF, described.file, described.line))
        if pipelines.sites and described.switch is Switch.PROBE:
            places = [place for holder, place in pipelines.places if holder is code]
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
    if not passes:
        raise UsageError("no pass found: nothing matches, or `exclude` leaves nothing")
    is_lazy = Kind.UNWIRED in config.mutants and any(site.is_lazy for pass_ in passes for site in pass_.sites)
    routes = tuple(pipelines.routes) if Kind.SLOT in config.mutants or is_lazy else ()
    return Catalog(tuple(passes), tuple(mutants), tuple(pipelines.sites), routes, tuple(skipped))


def _distinct_passes(config: Config, test_files: Collection[str]) -> list[PassCode]:
    for spec in config.passes:
        _check_references(spec)
    matches = [match for spec in config.passes for match in search(spec)]
    packages = {match.module.partition(".")[0] for match in matches}
    variables = [*module_variables(packages), *((match.value, match.locator, match.label) for match in matches)]
    distinct: dict[object, PassCode] = {}
    for match in matches:
        if _is_excluded(match.spec, match.label, getattr(match.value, "__name__", "")):
            continue
        code = code_of(match, variables)
        # A test may put a pass of its own into the compiler's registry.
        is_tests_own = code.home and code.home[0].file in test_files and code.module != match.module
        if not is_tests_own and not _is_excluded(match.spec, code.name, f"{code.module}.{code.name}"):
            first = distinct.setdefault(code.key, code)
            first.occurrences += first is not code and _same_list(first.match, match)
    return list(distinct.values())


def _same_list(one: Match, other: Match) -> bool:
    return "[" in one.label and one.label.rpartition("[")[0] == other.label.rpartition("[")[0]


def _check_references(spec: PassSpec) -> None:
    for key in ("noop", "switch", "fingerprint", "known"):
        reference = getattr(spec, key)
        if reference and ":" in reference and not callable(load(reference)):
            raise UsageError(f"`{key} = {reference!r}` is not a function")


def _is_excluded(spec: PassSpec, *names: object) -> bool:
    return any(name == pattern or fnmatchcase(str(name), pattern) for name in names for pattern in spec.exclude)


def _settle_names(codes: list[PassCode]) -> None:
    """Tells apart passes that `module.Name` does not."""
    names = Counter(code.name for code in codes)
    for code in codes:
        if names[code.name] > 1 and code.label:
            code.name, code.module = code.label
    counts = Counter((code.module, code.name) for code in codes)
    numbers: Counter[tuple[str, str]] = Counter()
    for code in codes:
        key = code.module, code.name
        if counts[key] > 1:
            numbers[key] += 1
            source, node = code.home or (None, None)
            qualified = source.qualified_names[node].replace(".<locals>", "") if source and node else code.name
            code.name = qualified if qualified.endswith(f".{code.name}") else f"{code.name}[{numbers[key]}]"


def _describe(code: PassCode, own_code: list[tuple[Source, Definition]], codes: list[PassCode]) -> Pass:
    full_name = f"{code.module}.{code.name}"
    clashes = any(other.name == code.name and other is not code for other in codes)
    sites = tuple(source.site(function) for source, function in code.functions)
    obstacle = code.obstacle
    for site, function in zip(sites, code.functions, strict=True):
        is_shared = any(function in other.functions for other in codes if other is not code)
        if is_shared and code.identity.kind in ("class", "object") and not site.is_method:
            obstacle = f"it shares the static method {site.name} with another pass, so it cannot be switched alone"
    # The pass's own `def`, where it has one; else its class.
    working = next((f for f in code.functions if code.home and _holds(code.home, f)), code.home)
    table = source_of(getattr(sys.modules.get(code.match.module), "__file__", None) or "")
    return Pass(
        name=full_name if clashes else code.name,
        aliases=(full_name, code.name, code.match.label, f"{code.match.module}.{code.name}"),
        file=working[0].file if working else code.module,
        line=working[1].lineno if working else 1,
        spec=code.match.spec,
        sites=sites,
        identity=code.identity,
        locator=code.match.locator,
        found_in=table.file if table else None,
        own_code=tuple(source.span(node) for source, node in own_code),
        obstacle=None if code.match.spec.switch else obstacle,
    )


def _holds(outer: tuple[Source, Definition], inner: tuple[Source, Definition]) -> bool:
    around, within = outer[0].span(outer[1]), inner[0].span(inner[1])
    return around.file == within.file and around.first <= within.first <= around.last


def _own_code(code: PassCode, homes: set[Definition]) -> list[tuple[Source, Definition]]:
    """Its definition, any method that it inherits, and the helpers beside them."""
    roots: list[tuple[Source, Definition]] = [code.home] if code.home else []
    roots += [function for function in code.functions if not (code.home and _holds(code.home, function))]
    helpers = [(source, helper) for source, root in roots for helper in source.helpers_of([root], homes)]
    return list(dict.fromkeys(roots + helpers))


def _guarded(code: PassCode, own_code: list[tuple[Source, Definition]]) -> Iterator[tuple[Source, Function]]:
    """The functions whose conditions are mutated: the pass's, and its private helpers'."""
    for source, root in own_code:
        if (source, root) == code.home or (source, root) in code.functions or name_of(root).startswith("_"):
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
