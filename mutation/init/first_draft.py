"""Drafts a configuration: a preset where one applies, and entries for the other passes."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from ..presets import Preset, load_preset, preset_names, tests_of
from ..project.modules import imported_by_tests
from ..support.errors import UsageError
from .check import CheckedDraft, Checker
from .draft import Draft, module_of
from .entry import ProposedEntry
from .findings import Findings
from .index import Index, Symbol
from .pipelines import pipelines_in_source
from .survey import Survey

# A preset is not used if this many times as many candidates lie outside the packages where it finds passes.
_MANY_TIMES = 10
# These keys at their defaults. An entry that spells one out keeps the preset from filling in the framework's value.
_DEFAULT_KEYS = {"noop": "auto", "ir": "$1", "fires": "auto"}


def native_draft(root: Path, tests: tuple[str, ...]) -> Draft | None:
    """The draft for a compiler that is not written in Python, if a preset recognises its test suite."""
    suites = _native_suites(root)
    if not suites:
        return None
    # In a project with several, the user's `tests` say which is meant.
    meant = [name for name, found in suites.items() if _overlap(found, tests)]
    name = (meant or list(suites))[0]
    return Draft(root, Index({}), preset=name, tests=tests or suites[name], is_native=True)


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


def python_draft(root: Path, survey: Survey, checker: Checker) -> CheckedDraft:
    """Drafts the configuration for a compiler in Python, but for its `tests`. Raises `TimeoutError` if it is late.

    A module that tries to act outside the process when it is imported is refused: it is a script, and no part of the
    compiler. Its lists and calls have shaped the other entries, so the drafting starts again without it.
    """
    refused: dict[str, str] = {}
    while True:
        checked = _fill_in(Draft(root, survey.index, dropped=refused), survey, checker)
        if checked.draft.refused.keys() <= refused.keys():
            return _noting_rules(checked)
        refused = refused | checked.draft.refused
        survey = survey.without(refused.keys())


def unchecked_draft(root: Path, survey: Survey) -> Draft:
    """The draft where no time is left to try one. It keeps to modules that the tests import, as no other is safe."""
    safe = imported_by_tests(root, survey.index.modules)
    if survey.sample:
        safe |= {function.module for test in survey.sample.watched for function in test.reached}
    dropped = dict.fromkeys(survey.index.modules.keys() - safe, "no test imports it, and no time was left to try it")
    return _with_findings(Draft(root, survey.index, dropped=dropped, is_checked=False), survey.findings)


def _noting_rules(checked: CheckedDraft) -> CheckedDraft:
    """Marks the draft if most of its passes are rewrite rules, for which it will then ask for no mutant but `off`."""
    passes = checked.catalog.passes
    rules = [pass_ for pass_ in passes if pass_.spec.fires == "matched" or "match" in pass_.spec.method]
    if 2 * len(rules) <= len(passes):
        return checked
    return replace(
        checked, draft=replace(checked.draft, why_only_off="for a rule, `unwired` would be the same as `off`")
    )


def _fill_in(blank: Draft, survey: Survey, checker: Checker) -> CheckedDraft:
    """Gives an empty draft the first preset that suits the project, if any, and entries for the other passes.

    The result has been tried in a test process, and comes with the passes that it finds.
    """
    for preset, draft in _drafts_with_presets(blank):
        checked = checker.check(draft)
        if _preset_suits(checked, survey.findings.entries):
            return _completed(checked, preset, survey, checker)
    return checker.check(_with_findings(blank, survey.findings))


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
    """Whether to use a preset, given the passes that it finds and the `entries` that were proposed without it.

    It must find some, and not be dwarfed by the proposed passes in other packages. A preset that only knows a small
    side package would lend its keys to a compiler that they do not fit.
    """
    packages = {module.partition(".")[0] for module in with_preset.draft.preset_modules}
    elsewhere = [member for entry in entries for member in entry.members if member.top_package not in packages]
    return len(elsewhere) < _MANY_TIMES * len(with_preset.catalog.passes)


def _completed(with_preset: CheckedDraft, preset: Preset, survey: Survey, checker: Checker) -> CheckedDraft:
    """Completes a draft that has only a preset, with pipelines and with the proposed passes that the preset misses.

    It is tried again in a test process if it now has entries of its own, or a pipeline in a module not yet tried.
    """
    draft = with_preset.draft
    aliases = {alias for pass_ in with_preset.catalog.passes for alias in pass_.aliases}
    covered = {symbol for symbol in draft.index.definitions if symbol.full_name in aliases}
    uncovered = _uncovered(survey.findings.entries, preset, covered, draft.dropped.keys())
    entries = tuple(_with_own_defaults(entry, preset, draft.root) for entry in uncovered)
    named = [survey.driver] if survey.driver else _pipelines_of_framework(draft.index, preset)
    passes = covered | {member for entry in entries for member in entry.members}
    # The findings' own pipelines may be those of other passes than the preset's.
    pipelines = named or pipelines_in_source(draft.index, passes) or (survey.findings.pipelines if entries else ())
    draft = replace(draft, entries=entries, pipelines=tuple(each for each in pipelines if each not in passes))
    # A pipeline's module must have been imported safely before it is written down.
    if draft.entries or any(pipeline.module not in draft.preset_modules for pipeline in draft.pipelines):
        return checker.check(draft)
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


def _with_findings(draft: Draft, findings: Findings) -> Draft:
    return replace(draft, entries=findings.entries, pipelines=findings.pipelines, steps_left_out=findings.left_out)
