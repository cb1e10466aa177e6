"""Drafts a configuration without running a test: a preset where one applies, and entries for the other passes."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from ..model.catalog import Catalog
from ..presets import Preset, load_preset, preset_names, tests_of
from ..project.modules import project_modules
from ..session.open import find_passes
from ..support.errors import PasscovError, UsageError
from ..support.progress import Progress
from .check import CheckedDraft, check
from .draft import Draft, module_of
from .entry import ProposedEntry
from .googletest import find_googletest_suite
from .index import Index, Symbol
from .pipelines import propose_pipelines
from .proposers import propose_entries

# A preset is not used if this many times as many candidates lie outside the packages where it finds passes.
_MANY_TIMES = 10
# These keys at their defaults. An entry that spells one out keeps the preset from filling in the framework's value.
_DEFAULT_KEYS = {"noop": "auto", "ir": "$1", "fires": "auto"}


def first_draft(root: Path, tests: tuple[str, ...], progress: Progress) -> CheckedDraft:
    """The draft for the project in `root`, with the passes that it finds. `tests` are the user's, if any were given."""
    checked = _native_draft(root, tests, progress) or _python_draft(root, tests, progress)
    # A compiler in Python may have a runtime in C++, whose tests say nothing of its passes.
    if not checked.catalog.passes and not checked.draft.preset and (suite := find_googletest_suite(root)):
        return CheckedDraft(Draft(root, Index({}), tests=tests, is_native=True, googletest=suite), Catalog())
    return checked


def _native_draft(root: Path, tests: tuple[str, ...], progress: Progress) -> CheckedDraft | None:
    """The draft for a compiler that is not written in Python, if a preset recognises its test suite."""
    suites = _native_suites(root)
    if not suites:
        return None
    # In a project with several, the user's `tests` say which is meant.
    meant = [name for name, found in suites.items() if _overlap(found, tests)]
    name = (meant or list(suites))[0]
    draft = Draft(root, Index({}), preset=name, tests=tests or suites[name], is_native=True)
    try:
        return CheckedDraft(draft, find_passes(replace(draft.config(), file="passcov.toml"), progress))
    except PasscovError as error:
        if (in_python := _python_draft(root, tests, progress)).catalog.passes:  # its tool only has a similar name
            progress.tell(f"left out the lit suite in {suites[name][0]}: {error}")
            return in_python
        advice = "If the suite needs a build, make one, and name its folder of tests with --tests."
        suite = f'{" ".join(draft.tests)} looks like a suite for `preset = "{name}"`'
        raise UsageError(f"{suite}, but does not load, so nothing was written\n{error}\n{advice}") from None


def _native_suites(root: Path) -> dict[str, tuple[str, ...]]:
    """The `tests` of each preset that recognises a suite in the project, by its name."""
    suites = {}
    for name in preset_names():
        with suppress(UsageError):  # someone else's preset does not load, and this project may not need it
            suites[name] = tests_of(name, root)
    return {name: tests for name, tests in suites.items() if tests}


def _overlap(some: Sequence[str], others: Sequence[str]) -> bool:
    """Whether one of these paths lies within one of the others, or around it."""
    pairs = product(map(Path, some), map(Path, others))
    return any(one.is_relative_to(other) or other.is_relative_to(one) for one, other in pairs)


def _python_draft(root: Path, tests: tuple[str, ...], progress: Progress) -> CheckedDraft:
    """Drafts the configuration for a compiler in Python, from its source.

    A module that tries to act outside the process when it is imported is refused: it is a script, and no part of the
    compiler. Its lists and calls have shaped the other entries, so the drafting starts again without it.
    """
    modules = project_modules(root)
    refused: dict[str, str] = {}
    while True:
        index = Index({name: module for name, module in modules.items() if name not in refused})
        checked = _fill_in(Draft(root, index, tests=tests, dropped=refused), progress)
        if checked.draft.refused.keys() <= refused.keys():
            return _noting_rules(checked)
        refused = refused | checked.draft.refused


def _noting_rules(checked: CheckedDraft) -> CheckedDraft:
    """Marks the draft if most of its passes are rewrite rules, for which it will then ask for no mutant but `off`."""
    passes = checked.catalog.passes
    rules = [pass_ for pass_ in passes if pass_.spec.fires == "matched"]
    return replace(checked, draft=replace(checked.draft, is_mostly_rules=2 * len(rules) > len(passes)))


def _fill_in(blank: Draft, progress: Progress) -> CheckedDraft:
    """Gives an empty draft the first preset that suits the project, if any, and entries for the other passes.

    The result has been tried in a test process, and comes with the passes that it finds.
    """
    entries = propose_entries(blank.index)
    for preset, draft in _drafts_with_presets(blank):
        checked = check(draft, progress)
        if _preset_suits(checked, entries):
            return _completed(checked, preset, entries, progress)
    return check(_with_entries(blank, entries, set()), progress)


def _drafts_with_presets(blank: Draft) -> list[tuple[Preset, Draft]]:
    """Each preset whose framework the project imports, with a draft that has only that preset.

    The one that looks for passes in the most places comes first.
    """
    drafts = []
    for name in preset_names():
        with suppress(UsageError):  # someone else's preset does not load, and this project may not need it
            preset = load_preset(name)
            if isinstance(preset, Preset) and _imports(blank.index, preset.framework.partition(".")[0]):
                entries = tuple(preset.discover(blank.index.modules.values()))
                drafts.append((preset, replace(blank, preset=name, preset_entries=entries)))
    return sorted(drafts, key=lambda pair: -_pattern_count(pair[1]))


def _pattern_count(draft: Draft) -> int:
    """How many different `find` patterns the draft's preset has for this project."""
    return len({pattern for entry in draft.preset_entries for pattern in entry["find"]})


def _imports(index: Index, package: str) -> bool:
    """Whether any module of the project imports this top-level package."""
    statement = re.compile(rf"^\s*(from|import) {re.escape(package)}\b", re.M)
    return any(statement.search(module.text) for module in index.modules.values())


def _preset_suits(with_preset: CheckedDraft, entries: Sequence[ProposedEntry]) -> bool:
    """Whether to use a preset, given the passes that it finds and the `entries` that were proposed from the source.

    It must find some, and not be dwarfed by the proposed passes in other packages. A preset that only knows a small
    side package would lend its keys to a compiler that they do not fit.
    """
    packages = {module.partition(".")[0] for module in with_preset.draft.preset_modules}
    elsewhere = [member for entry in entries for member in entry.members if member.top_package not in packages]
    return len(elsewhere) < _MANY_TIMES * len(with_preset.catalog.passes)


def _completed(
    with_preset: CheckedDraft, preset: Preset, entries: Sequence[ProposedEntry], progress: Progress
) -> CheckedDraft:
    """Completes a draft that has only a preset, with pipelines and with the proposed passes that the preset misses.

    It is tried again in a test process if it now has entries of its own, or a pipeline in a module not yet tried.
    """
    draft = with_preset.draft
    aliases = {alias for pass_ in with_preset.catalog.passes for alias in pass_.aliases}
    covered = {symbol for symbol in draft.index.definitions if symbol.full_name in aliases}
    uncovered = _uncovered(entries, preset, covered, draft.dropped.keys())
    draft = _with_entries(draft, [_with_own_defaults(entry, preset, draft.root) for entry in uncovered], covered)
    if pipelines := _pipelines_of_framework(draft.index, preset):
        draft = replace(draft, pipelines=pipelines, has_sure_pipelines=True)
    # A pipeline is a guess too, and its module must have been imported safely before it is written down.
    if draft.entries or any(pipeline.module not in draft.preset_modules for pipeline in draft.pipelines):
        return check(draft, progress)
    return replace(with_preset, draft=draft)


def _uncovered(
    entries: Sequence[ProposedEntry], preset: Preset, covered: Set[Symbol], dropped: Set[str]
) -> Iterator[ProposedEntry]:
    """Cuts the proposed `[[passes]]` entries down to the passes that a preset misses, so that none is listed twice.

    `covered` are those that it finds, and `dropped` the modules that failed. An entry for the code of the preset's
    framework, or for subclasses of it, is left out whole: there the preset knows best.
    """
    for entry in entries:
        home = module_of(entry.keys.get("type", entry.members[0].module))
        if _is_in(home, preset.framework):
            continue
        definitions = [member for member in entry.members if member.is_definition]
        rest = tuple(member for member in definitions if member not in covered and member.module not in dropped)
        if len(rest) == len(definitions):
            yield entry
        elif rest:
            yield replace(entry, members=rest, registries=())


def _with_own_defaults(entry: ProposedEntry, preset: Preset, root: Path) -> ProposedEntry:
    """Shields a proposed `[[passes]]` entry from the preset, as its passes are not written on that framework.

    A preset fills in the keys that an entry lacks, such as `noop`. So those are spelled out, with passcov's defaults.
    """
    filled = preset(root, ({"find": "*:name", **entry.keys},))[0]
    defaults = {key: value for key, value in _DEFAULT_KEYS.items() if key in filled and key not in entry.keys}
    return replace(entry, keys={**entry.keys, **defaults})


def _pipelines_of_framework(index: Index, preset: Preset) -> tuple[Symbol, ...]:
    """The pipelines that a preset names. A project has them only if it is a checkout of the framework itself."""
    named = [function for function in index.functions if function.name in preset.pipelines]
    return tuple(function for function in named if _is_in(function.module, preset.framework))


def _is_in(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _with_entries(draft: Draft, entries: Sequence[ProposedEntry], preset_passes: Set[Symbol]) -> Draft:
    """The draft with these entries, and with the pipelines that run their members and the preset's passes."""
    passes = set(preset_passes)
    for entry in entries:
        # Where a pass is a node that rewrites itself, a function that makes such a node is not running it.
        if entry.keys.get("ir") != "self":
            passes.update(entry.members)
    pipelines = propose_pipelines(draft.index, passes) if passes else []
    return replace(draft, entries=tuple(entries), pipelines=tuple(pipelines))
