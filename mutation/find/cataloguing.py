"""Names the passes that a configuration finds, and lists their mutants."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from ..catalog import Catalog, Mutant, Pass
from ..errors import UsageError
from ..settings import Config, PassSpec
from ..words import Kind
from .anatomy import Anatomy, dissect
from .conditions import conditions
from .named import named_passes
from .objects import load, module_variables
from .places import Place, Survey
from .search import Match, search
from .source import Definition, Function, Source, name_of


def find_catalog(config: Config, test_files: Collection[str] = ()) -> Catalog:
    found = _distinct_passes(config, test_files)
    _settle_names(found)
    survey = Survey(config.pipelines, found)
    # Pipeline order, where a pipeline shows it.
    first_place = {id(anatomy): index for index, (anatomy, _) in reversed(list(enumerate(survey.places)))}
    found.sort(key=lambda anatomy: first_place.get(id(anatomy), len(survey.places)))
    homes = {anatomy.home[1] for anatomy in found if anatomy.home}
    passes, mutants, skipped = [], [], []
    for anatomy in found:
        own_code = _own_code(anatomy, homes)
        described = _describe(anatomy, own_code, found)
        passes.append(described)
        mutants.append(Mutant(described.name, Kind.OFF, described.file, described.line))
        if survey.sites and not described.spec.switch:
            places = [place for holder, place in survey.places if holder is anatomy]
            if not places and "[" in anatomy.match.label:  # in a list that the pipeline is handed when it runs
                places = [Place(survey.routes[0].first, survey.routes[0], listed=True)] * anatomy.occurrences
            mutants += _wiring(described.name, places, survey, config.mutants)
        for mutant, reason in conditions(described.name, _guarded(anatomy, own_code), config.mutants):
            if reason:
                skipped.append((mutant, reason))
            else:
                mutants.append(mutant)
    for described in named_passes(config, taken={other.name for other in passes}):
        passes.append(described)
        mutants.append(Mutant(described.name, Kind.OFF, described.file, described.line))
    if not passes:
        raise UsageError("no pass found: nothing matches, or `exclude` leaves nothing")
    routes = tuple(survey.routes) if Kind.SLOT in config.mutants else ()
    return Catalog(tuple(passes), tuple(mutants), tuple(survey.sites), routes, tuple(skipped))


def _distinct_passes(config: Config, test_files: Collection[str]) -> list[Anatomy]:
    for spec in config.passes:
        _check_references(spec)
    matches = [match for spec in config.passes for match in search(spec)]
    packages = {match.module.partition(".")[0] for match in matches}
    variables = [*module_variables(packages), *((match.value, match.locator, match.label) for match in matches)]
    distinct: dict[object, Anatomy] = {}
    for match in matches:
        if _is_excluded(match.spec, match.label, getattr(match.value, "__name__", "")):
            continue
        anatomy = dissect(match, variables)
        # A test may put a pass of its own into the compiler's registry.
        is_tests_own = anatomy.home and anatomy.home[0].file in test_files and anatomy.module != match.module
        if not is_tests_own and not _is_excluded(match.spec, anatomy.name, f"{anatomy.module}.{anatomy.name}"):
            first = distinct.setdefault(anatomy.key, anatomy)
            first.occurrences += first is not anatomy and _same_list(first.match, match)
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


def _settle_names(found: list[Anatomy]) -> None:
    """Tells apart passes that `module.Name` does not."""
    names = Counter(anatomy.name for anatomy in found)
    for anatomy in found:
        if names[anatomy.name] > 1 and anatomy.label:
            anatomy.name, anatomy.module = anatomy.label
    counts = Counter((anatomy.module, anatomy.name) for anatomy in found)
    numbers: Counter[tuple[str, str]] = Counter()
    for anatomy in found:
        key = anatomy.module, anatomy.name
        if counts[key] > 1:
            numbers[key] += 1
            source, node = anatomy.home or (None, None)
            qualified = source.qualified_names[node].replace(".<locals>", "") if source and node else anatomy.name
            anatomy.name = qualified if qualified.endswith(f".{anatomy.name}") else f"{anatomy.name}[{numbers[key]}]"


def _describe(anatomy: Anatomy, own_code: list[tuple[Source, Definition]], found: list[Anatomy]) -> Pass:
    full_name = f"{anatomy.module}.{anatomy.name}"
    clashes = any(other.name == anatomy.name and other is not anatomy for other in found)
    sites = tuple(source.site(function) for source, function in anatomy.functions)
    obstacle = anatomy.obstacle
    for site, function in zip(sites, anatomy.functions, strict=True):
        is_shared = any(function in other.functions for other in found if other is not anatomy)
        if is_shared and anatomy.identity.kind in ("class", "object") and not site.is_method:
            obstacle = f"it shares the static method {site.name} with another pass, so it cannot be switched alone"
    # The pass's own `def`, where it has one; else its class.
    working = next((f for f in anatomy.functions if anatomy.home and _holds(anatomy.home, f)), anatomy.home)
    return Pass(
        name=full_name if clashes else anatomy.name,
        aliases=(full_name, anatomy.name, anatomy.match.label, f"{anatomy.match.module}.{anatomy.name}"),
        file=working[0].file if working else anatomy.module,
        line=working[1].lineno if working else 1,
        spec=anatomy.match.spec,
        sites=sites,
        identity=anatomy.identity,
        locator=anatomy.match.locator,
        own_code=tuple(source.span(node) for source, node in own_code),
        obstacle=None if anatomy.match.spec.switch else obstacle,
    )


def _holds(outer: tuple[Source, Definition], inner: tuple[Source, Definition]) -> bool:
    around, within = outer[0].span(outer[1]), inner[0].span(inner[1])
    return around.file == within.file and around.first <= within.first <= around.last


def _own_code(anatomy: Anatomy, homes: set[Definition]) -> list[tuple[Source, Definition]]:
    """Its definition, any method that it inherits, and the helpers beside them."""
    roots: list[tuple[Source, Definition]] = [anatomy.home] if anatomy.home else []
    roots += [function for function in anatomy.functions if not (anatomy.home and _holds(anatomy.home, function))]
    helpers = [(source, helper) for source, root in roots for helper in source.helpers_of([root], homes)]
    return list(dict.fromkeys(roots + helpers))


def _guarded(anatomy: Anatomy, own_code: list[tuple[Source, Definition]]) -> Iterator[tuple[Source, Function]]:
    """The functions whose conditions are mutated: the pass's, and its private helpers'."""
    for source, root in own_code:
        if (source, root) == anatomy.home or (source, root) in anatomy.functions or name_of(root).startswith("_"):
            yield from ((source, node) for node in ast.walk(root) if isinstance(node, Function))


def _wiring(name: str, places: list[Place], survey: Survey, kinds: Collection[Kind]) -> Iterator[Mutant]:
    if Kind.UNWIRED in kinds:
        pipeline = survey.sites[0]
        file, line = (places[0].statement.file, places[0].line) if places else (pipeline.file, pipeline.position[0])
        yield Mutant(f"{name}@unwired", Kind.UNWIRED, file, line)
    if Kind.SLOT in kinds:
        for number, place in enumerate(places, 1):
            statement = place.statement
            yield Mutant(f"{name}@slot:{number}", Kind.SLOT, statement.file, place.line, statement, place.listed)
