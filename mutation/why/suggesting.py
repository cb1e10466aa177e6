"""From a pass's verdict to a proved test that catches it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..catalog import Pass
from ..errors import NoAnswerError, UsageError
from ..files import work_folder
from ..lab.lab import Lab
from ..progress import Progress
from ..result import MutantResult, PassResult
from ..session import in_lab
from ..settings import Config
from ..study.search import Depth
from ..trials import Noops, Trial, file_of
from ..words import How, Verdict
from .case import Case, for_whole_pass, open_case
from .drafting import drafts
from .firings import calls_in
from .outings import Outings
from .seeker import Quest
from .spelling import snake_case
from .trying import Attempt, Tripwire

TRIES = 1000
_SECONDS_OF_SAMPLING = 10.0
_MOST_TEXTS = 30


@dataclass(frozen=True)
class Gap:
    """What the project's own tests show of a pass."""

    found: Pass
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
class Wish:
    """What `passcov suggest` is asked for."""

    name: str
    write: bool = False
    file: Path | None = None  # in place of a new one beside the pass's tests
    tries: int = TRIES
    budget: float | None = None


def suggest(config: Config, wish: Wish, progress: Progress) -> Suggestion:
    deadline = None if wish.budget is None else time.monotonic() + wish.budget
    config = for_whole_pass(config, wish.name)
    gap = _study(config, wish, progress)
    spec = gap.found.spec
    if not gap.open or not (spec.search or (spec.replay and gap.texts)):
        return Suggestion(gap)
    outings = Outings(config, gap.noops, gap.neighbour, progress, deadline)
    with TemporaryDirectory(prefix="suggest-", dir=work_folder(config.root)) as scratch:
        folder = Path(scratch)
        unwired, is_caught = gap.unwired.name if gap.unwired else None, not gap.judged.verdict.is_gap
        quest = Quest(gap.found, config.pipelines, unwired, is_caught, gap.texts, wish.tries, Tripwire(folder / "wire"))
        answer = outings.seek(quest, folder)
        if answer.error:
            raise answer.error
        nothing = Suggestion(gap, attempts=answer.attempts)
        sources = chain.from_iterable(drafts(gap.found.name, find) for find in answer.finds)
        for number, source in enumerate(sources):
            # A test that is to be written is proved where it will stand, under that folder's fixtures.
            file = (wish.file or new_file(gap, config.root)) if wish.write else folder / f"test_draft_{number}.py"
            with _created(file, source) as kept:
                proof = outings.prove(file, gap.open)
                if proof.objection is None:
                    kept.append(file)
                    return replace(nothing, source=source, caught=proof.caught, written=file if wish.write else None)
            nothing = replace(nothing, objections=(*nothing.objections, proof.objection))
        return nothing


def _study(config: Config, wish: Wish, progress: Progress) -> Gap:
    async def work(lab: Lab, deadline: float | None) -> Gap:
        case = await open_case(lab, wish.name, Depth.FIRST, progress, deadline)
        judged = case.judged
        if judged.verdict is Verdict.UNKNOWN:
            raise NoAnswerError(f"{judged.name} is unknown: {judged.reason}")
        firing = case.cheapest_first(judged.fired_in if judged.fired_in is not None else judged.called_in)
        nearest = (*firing, *case.cheapest_first(judged.called_in), *lab.collection.tests)[0]
        paths = lab.collection.paths
        neighbour = Path(paths[file_of(nearest)]) if file_of(nearest) in paths else None
        names = frozenset(Path(path).name for path in paths.values())
        gap = Gap(case.found, judged, case.unwired, lab.noops, next(iter(firing), None), (), neighbour, names)
        async with asyncio.timeout_at(deadline):
            return replace(gap, texts=await _texts(case)) if gap.open and case.found.spec.replay else gap

    return in_lab(config, work, progress, wish.budget)


async def _texts(case: Case) -> tuple[str, ...]:
    example = case.judged.example
    texts = {example.before} if example else set()
    chosen = case.affordable(case.judged.fired_in, _SECONDS_OF_SAMPLING)
    tests = tuple(sorted(chosen, key=case.bench.seen.position.__getitem__))
    async for run in case.runs(Trial(tests, watch=True, capture=frozenset([case.found.name]))):
        texts |= {c.before for c in calls_in(run) if c.pass_name == case.found.name and c.before != c.after}
    return tuple(sorted(texts, key=lambda text: (len(text), text))[:_MOST_TEXTS])


def new_file(gap: Gap, root: Path) -> Path:
    """pytest refuses two test files of one name, unless they are in packages."""
    is_in_project = gap.neighbour is not None and gap.neighbour.is_relative_to(root)
    folder = gap.neighbour.parent if gap.neighbour and is_in_project else root
    stem = f"test_{snake_case(gap.found.name)}"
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
