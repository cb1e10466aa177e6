"""Works out a project's configuration: a preset where one applies, and entries for the other passes."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..config_file.load import with_kinds
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.result import PassResult
from ..presets import Entry, Preset, load_preset, preset_names
from ..project.modules import project_modules
from ..support.errors import PasscovError, UsageError
from ..support.progress import Progress
from . import by_call_order, by_class, by_registry
from .by_suite import draft_by_suite
from .correct import corrected, widened
from .draft import Draft, module_of
from .findings import Finding
from .first_verdicts import first_verdicts
from .index import Index, Symbol
from .observe import Observed, observe
from .pipelines import find_pipelines
from .test_files import SAMPLE_FILES, Tests, choose_tests
from .validate import check, config_of

_SHARE_FOR_THE_SAMPLE = 0.55
_LEAST_SECONDS = 3.0
_MANY_TIMES = 10
_GO_ON = "--continue-on-collection-errors"

_WAYS = (
    by_class.subclasses,
    by_registry.decorated,
    by_registry.rule_tables,
    by_registry.listed,
    by_class.overrides,
    by_call_order.called_in_turn,
    by_call_order.beside_others,
)
# These go by names alone, so they count only in a package that has surer passes, or where there are none.
_LAST_WAYS = (by_class.lone_classes, by_call_order.loose_functions)

# What an entry says to keep a preset from assuming that its passes are the framework's.
_UNASSUMING = {"noop": "auto", "ir": "$1", "fires": "auto"}


@dataclass(frozen=True)
class Proposal:
    text: str
    catalog: Catalog
    preset: str | None
    pipelines: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...]  # where passes seemed to be, and why they could not be found
    tests: tuple[str, ...] = ()
    seen: Observed | None = None  # where tests have run
    caught: tuple[PassResult, ...] = ()
    refused: tuple[str, ...] = ()  # those left out because their import would act outside the process


def propose(root: Path, tests: tuple[str, ...], progress: Progress, seconds: float = 0.0) -> Proposal:
    """Runs tests for as long as is left of `seconds` once the passes are found."""
    deadline = time.monotonic() + seconds
    progress.stage("Reading the source")
    if native := draft_by_suite(root, tests, progress):
        return _of_native(*native, root, progress, deadline)
    draft, catalog, index = _draft_without_scripts(tests, root, progress)
    seen: Observed | None = None
    caught: tuple[PassResult, ...] = ()
    draft = replace(
        draft, is_mostly_rules=2 * sum(p.spec.fires == "matched" for p in catalog.passes) > len(catalog.passes)
    )
    if catalog.passes and seconds:
        draft, catalog, seen = _tried(draft, catalog, root, index, progress, deadline)
        caught = _caught(config_of(draft, root, index), seen, deadline, progress)
    wanted = {module_of(p) for entry in draft.preset_entries for p in entry["find"]}
    wanted |= draft.refused.keys()
    wanted |= {member.module for finding in draft.findings for member in finding.members}
    left_out = tuple((name, cause) for name, cause in draft.dropped if name in wanted or ":" in name)
    text = draft.text(index)
    pipelines = tuple(found.reference for found in draft.pipelines if f'"{found.reference}"' in text)
    return Proposal(text, catalog, draft.preset, pipelines, left_out, draft.tests, seen, caught, tuple(draft.refused))


def _draft_without_scripts(tests: tuple[str, ...], root: Path, progress: Progress) -> tuple[Draft, Catalog, Index]:
    """Drafts again whenever a module's import is refused, since its lists and calls have shaped the other findings."""
    modules = project_modules(root)
    refused: dict[str, str] = {}
    while True:
        index = Index({name: module for name, module in modules.items() if name not in refused})
        blank = Draft(tests=tests, dropped=tuple(refused.items()))
        draft, catalog = _best_draft(blank, root, index, progress)
        if draft.refused.keys() <= refused.keys():
            return draft, catalog, index
        refused |= draft.refused


def _of_native(draft: Draft, catalog: Catalog, root: Path, progress: Progress, deadline: float) -> Proposal:
    index = Index({})
    proposal = Proposal(draft.text(index), catalog, draft.preset, (), (), draft.tests)
    if (seconds := (deadline - time.monotonic()) * _SHARE_FOR_THE_SAMPLE) < _LEAST_SECONDS:
        return proposal
    config = config_of(draft, root, index)
    seen = observe(config, seconds, progress)
    return replace(proposal, seen=seen, caught=_caught(config, seen, deadline, progress))


def _caught(config: Config, seen: Observed, deadline: float, progress: Progress) -> tuple[PassResult, ...]:
    with suppress(PasscovError):  # the configuration stands without them
        if (left := deadline - time.monotonic()) > _LEAST_SECONDS:
            return tuple(first_verdicts(config, seen, left, progress))
    return ()


def _tried(
    draft: Draft, catalog: Catalog, root: Path, index: Index, progress: Progress, deadline: float
) -> tuple[Draft, Catalog, Observed]:
    names = {word for pass_ in catalog.passes for word in re.findall(r"\w{4,}", pass_.name)[:1]}
    modules = {pass_.aliases[0].removesuffix(f".{pass_.aliases[1]}") for pass_ in catalog.passes}
    names |= {pipeline.short_name for pipeline in draft.pipelines}
    modules |= {pipeline.module for pipeline in draft.pipelines}
    env = dict(config_of(draft, root, index).env)
    tests = Tests(draft.tests, draft.tests) if draft.tests else choose_tests(root, names, modules, env)
    seconds = (deadline - time.monotonic()) * _SHARE_FOR_THE_SAMPLE
    seen = Observed(error="no time was left" if tests.sample else "no test file was found")
    if tests.sample and seconds > _LEAST_SECONDS:
        config = replace(config_of(widened(draft, index), root, index), tests=(*tests.sample, _GO_ON), pipelines=())
        try:
            seen = observe(with_kinds(config, ()), seconds, progress)
        except PasscovError as error:
            seen = Observed(error=str(error))
    may_not_collect = seen.uncollected or (not draft.tests and len(tests.sample) >= SAMPLE_FILES)
    written = replace(draft, tests=(*tests.arguments, *[_GO_ON] * bool(may_not_collect and tests.arguments)))
    better = corrected(written, seen, index) if seen.baseline.outcomes else written
    return (
        (*check(better, root, index, progress), seen) if better.findings != draft.findings else (better, catalog, seen)
    )


def _best_draft(blank: Draft, root: Path, index: Index, progress: Progress) -> tuple[Draft, Catalog]:
    findings = _findings(index)
    for name, preset, entries in _presets_in_use(index):
        draft, catalog = check(replace(blank, preset=name, preset_entries=entries), root, index, progress)
        homes = {module_of(pattern).partition(".")[0] for entry in entries for pattern in entry["find"]}
        elsewhere = sum(member.module.partition(".")[0] not in homes for found in findings for member in found.members)
        # A preset that only knows a small side package would lend its keys to a compiler that they do not fit.
        if catalog.passes and elsewhere < _MANY_TIMES * len(catalog.passes):
            names = {alias for pass_ in catalog.passes for alias in pass_.aliases}
            covered = {symbol for symbol in index.definitions if f"{symbol.module}.{symbol.name}" in names}
            others = tuple(_beyond(preset, findings, covered, root, {name for name, _ in draft.dropped}))
            fuller = _with_findings(draft, others, covered, index)
            if own := [f for f in index.functions if f.name in preset.pipelines and _is_in(f.module, preset.framework)]:
                fuller = replace(fuller, pipelines=tuple(own), has_sure_pipelines=True)
            # A pipeline is a guess too, and its module must have been imported safely before it is written down.
            tried = {module_of(pattern) for entry in entries for pattern in entry["find"]}
            is_checked = not others and all(pipeline.module in tried for pipeline in fuller.pipelines)
            return (fuller, catalog) if is_checked else check(fuller, root, index, progress)
    return check(_with_findings(blank, tuple(findings), set(), index), root, index, progress)


def _with_findings(draft: Draft, findings: tuple[Finding, ...], covered: set[Symbol], index: Index) -> Draft:
    # A pipeline that makes a node is not running that node's own rewrites.
    passes = covered | {member for found in findings if found.keys.get("ir") != "self" for member in found.members}
    return replace(draft, findings=findings, pipelines=tuple(find_pipelines(index, passes)) if passes else ())


def _presets_in_use(index: Index) -> list[tuple[str, Preset, tuple[Entry, ...]]]:
    """First the one that knows the most modules."""
    found = []
    for name in preset_names():
        with suppress(UsageError):  # someone else's preset, which this project may not need
            preset = load_preset(name)
            if isinstance(preset, Preset) and _imports(index, preset.framework.partition(".")[0]):
                found.append((name, preset, tuple(preset.discover(index.modules.values()))))
    return sorted(found, key=lambda used: -len({pattern for entry in used[2] for pattern in entry["find"]}))


def _imports(index: Index, package: str) -> bool:
    statement = re.compile(rf"^\s*(from|import) {re.escape(package)}\b", re.M)
    return any(statement.search(module.text) for module in index.modules.values())


def _is_in(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _beyond(
    preset: Preset, findings: list[Finding], covered: set[Symbol], root: Path, dropped: set[str]
) -> Iterator[Finding]:
    """The findings that the preset does not speak for. Of the framework's own classes, it knows best."""
    for finding in findings:
        home = module_of(finding.keys.get("type", finding.members[0].module))
        code = [member for member in finding.members if member.is_function or member.is_class]
        rest = tuple(member for member in code if member not in covered and member.module not in dropped)
        if _is_in(home, preset.framework) or (code and not rest):
            continue
        if code and len(rest) < len(code):
            finding = replace(finding, members=rest, registries=())
        assumed = preset(root, ({"find": "*:name", **finding.keys},))[0]
        unassuming = {key: value for key, value in _UNASSUMING.items() if key in assumed and key not in finding.keys}
        yield replace(finding, keys={**finding.keys, **unassuming})


def _findings(index: Index) -> list[Finding]:
    """Tries each way of finding passes, the surest first."""
    findings: list[Finding] = []
    known: set[Symbol] = set()
    for way in (*_WAYS, *_LAST_WAYS):
        packages = {member.module.partition(".")[0] for member in known if "." in member.module}
        for found in way(index, frozenset(known)):
            is_doubtful = way in _LAST_WAYS and bool(packages)
            members = tuple(m for m in found.members if not is_doubtful or m.module.partition(".")[0] in packages)
            findings += [replace(found, members=members)] if members else []
        known.update(member for finding in findings for member in finding.members)
    return findings
