"""From a pass's verdict to a proved test that catches it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..decide.search import Depth
from ..engine.executor import Progress
from ..engine.trials import TrialRunner
from ..explain.case import Case, for_whole_pass, open_case, watched
from ..explain.firings import calls_in
from ..model.catalog import Pass
from ..model.config import Config
from ..model.enums import How, Verdict
from ..model.noop import Noops
from ..model.result import MutantResult, PassResult
from ..session.open import in_session
from ..support.errors import NoAnswerError, UsageError
from ..support.files import work_folder
from .codegen import snake_case
from .compare import Attempt, CrashMarker
from .draft import drafts
from .generated_run import GeneratedRun
from .in_worker import SearchRequest

TRIES = 1000
_SECONDS_OF_SAMPLING = 10.0
_MOST_TEXTS = 30


@dataclass(frozen=True)
class Gap:
    """What the project's own tests show of a pass."""

    pass_: Pass
    judged: PassResult
    unwired: MutantResult | None
    noops: Noops
    cheapest: str | None  # of the tests in which it fires
    texts: tuple[str, ...]  # on which it fires, smallest first
    neighbour: Path | None  # the test file beside which a new one belongs
    file_names: frozenset[str]  # of all the test files

    @property
    def open(self) -> list[str]:
        """The mutants to catch, the one that matters most first."""
        return [mutant.name for mutant in (self.judged, self.unwired) if mutant and mutant.verdict.is_gap]


@dataclass(frozen=True)
class Suggestion:
    gap: Gap
    source: str | None = None
    caught: dict[str, How] = field(default_factory=dict)
    written: Path | None = None
    attempts: tuple[Attempt, ...] = ()
    objections: tuple[str, ...] = ()  # to the drafts that failed their proof


@dataclass(frozen=True)
class SuggestOptions:
    """What `passcov suggest` is asked for."""

    name: str
    write: bool = False
    file: Path | None = None  # in place of a new one beside the pass's tests
    tries: int = TRIES
    budget: float | None = None


def suggest(config: Config, options: SuggestOptions, progress: Progress) -> Suggestion:
    deadline = None if options.budget is None else time.monotonic() + options.budget
    config = for_whole_pass(config, options.name)
    gap = _find_gap(config, options, progress)
    spec = gap.pass_.spec
    if not gap.open or not (spec.search or (spec.replay and gap.texts)):
        return Suggestion(gap)
    generated = GeneratedRun(config, gap.noops, gap.neighbour, progress, deadline)
    with TemporaryDirectory(prefix="suggest-", dir=work_folder(config.root)) as scratch:
        folder = Path(scratch)
        unwired, is_caught = gap.unwired.name if gap.unwired else None, not gap.judged.verdict.is_gap
        request = SearchRequest(
            gap.pass_, config.pipelines, unwired, is_caught, gap.texts, options.tries, CrashMarker(folder / "marker")
        )
        answer = generated.search(request, folder)
        if answer.error:
            raise answer.error
        nothing = Suggestion(gap, attempts=answer.attempts)
        sources = chain.from_iterable(drafts(gap.pass_.name, witness) for witness in answer.witnesses)
        for number, source in enumerate(sources):
            # A test that is to be written is proved where it will stand, under that folder's fixtures.
            file = (options.file or new_file(gap, config.root)) if options.write else folder / f"test_draft_{number}.py"
            with _created(file, source) as kept:
                proof = generated.prove(file, gap.open)
                if proof.objection is None:
                    kept.append(file)
                    return replace(nothing, source=source, caught=proof.caught, written=file if options.write else None)
            nothing = replace(nothing, objections=(*nothing.objections, proof.objection))
        return nothing


def _find_gap(config: Config, options: SuggestOptions, progress: Progress) -> Gap:
    async def work(runner: TrialRunner) -> Gap:
        case = await open_case(runner, options.name, Depth.FIRST)
        judged, collection, file_of = case.judged, runner.suite.collection, runner.suite.runner.file_of
        if judged.verdict is Verdict.UNKNOWN:
            raise NoAnswerError(f"{judged.name} is unknown: {judged.reason}")
        firing = case.cheapest_first(judged.fired_in if judged.fired_in is not None else judged.called_in)
        nearest = (*firing, *case.cheapest_first(judged.called_in), *collection.tests)[0]
        paths = collection.paths
        neighbour = Path(paths[file_of(nearest)]) if file_of(nearest) in paths else None
        names = frozenset(Path(path).name for path in paths.values())
        gap = Gap(
            case.pass_, judged, case.unwired, runner.baseline.noops, next(iter(firing), None), (), neighbour, names
        )
        async with asyncio.timeout_at(runner.deadline):
            return replace(gap, texts=await _texts(case)) if gap.open and case.pass_.spec.replay else gap

    return in_session(config, work, progress, options.budget)


async def _texts(case: Case) -> tuple[str, ...]:
    example = case.judged.example
    texts = {example.before} if example else set()
    chosen = case.affordable(case.judged.fired_in, _SECONDS_OF_SAMPLING)
    tests = case.runner.baseline.in_order(chosen)
    async for run in case.runner.run_to_end(watched(tests, capture=[case.pass_.name])):
        texts |= {c.before for c in calls_in(run) if c.pass_name == case.pass_.name and c.before != c.after}
    return tuple(sorted(texts, key=lambda text: (len(text), text))[:_MOST_TEXTS])


def new_file(gap: Gap, root: Path) -> Path:
    """pytest refuses two test files of one name, unless they are in packages."""
    is_in_project = gap.neighbour is not None and gap.neighbour.is_relative_to(root)
    folder = gap.neighbour.parent if gap.neighbour and is_in_project else root
    stem = f"test_{snake_case(gap.pass_.name)}"
    names = chain([f"{stem}.py", f"{stem}_fires.py"], (f"{stem}_fires_{number}.py" for number in count(2)))
    return next(folder / name for name in names if name not in gap.file_names and not (folder / name).exists())


@contextmanager
def _created(file: Path, source: str) -> Iterator[list[Path]]:
    """A new file, which goes again unless it is put into the list."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "x", encoding="utf-8") as stream:
            stream.write(source)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None
    kept: list[Path] = []
    try:
        yield kept
    finally:
        if not kept:
            file.unlink(missing_ok=True)
            # The next draft may have the same size and time, and pytest would then run this one's compiled code.
            for compiled in (file.parent / "__pycache__").glob(f"{file.stem}.*.pyc"):
                compiled.unlink(missing_ok=True)
