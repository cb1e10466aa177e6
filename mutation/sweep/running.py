"""Runs the tests that spaces have made, and then their failures with one pass off at a time."""

from __future__ import annotations

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config import with_kinds
from ..errors import NoAnswerError, UsageError
from ..lab.following import Live
from ..lab.lab import Lab
from ..lab.supervisor import Limits
from ..progress import Progress
from ..session import in_lab
from ..settings import Config
from ..study import planning
from ..study.noops import learn_noops
from ..study.search import together
from ..trials import Note, Outcome, Status, Trial, function_of
from . import listing
from .listing import Point
from .tally import Cure, Ending, Shot, Sweep, shot_of

HANG_SECONDS = 60.0
_SAMPLE = {Ending.FAIL: 12, Ending.CRASH: 4, Ending.HANG: 1}  # of each kind of failure, tried with every pass off


def run_sweeps(config: Config, target: str | None, progress: Progress, budget: float | None = None) -> list[Sweep]:
    """`target` is the pass under test, in place of the ones that the spaces name."""
    if config.runner != "pytest":
        raise UsageError(f"sweeps are pytest tests, and the configured runner is {config.runner!r}")
    with TemporaryDirectory(prefix="passcov-") as folder:
        file = Path(folder, "listing.json")
        tests, env = ("-p", listing.__name__, *config.tests), (*config.env, (listing.FILE_VARIABLE, str(file)))

        async def work(lab: Lab, deadline: float | None) -> list[Sweep]:
            lab.require_tests()
            points = listing.read_points(file)
            if not points:
                raise UsageError("none of these tests is parametrized by a `passcov.sweep` space; name those that are")
            async with asyncio.timeout_at(deadline):
                return await _Runner(lab, progress).run(points, target)

        return in_lab(replace(with_kinds(config, ()), tests=tests, env=env), work, progress, budget)


class _Runner:
    def __init__(self, lab: Lab, progress: Progress) -> None:
        self._lab = lab
        self._progress = progress
        self._notes: list[Note] = list(lab.collection_notes)
        self._peak_memory = 0
        self._seconds = lab.config.timeout or HANG_SECONDS

    async def run(self, points: Sequence[Point], target: str | None) -> list[Sweep]:
        catalog = self._lab.catalog
        by_test: dict[str, list[Point]] = defaultdict(list)
        for point in points:
            by_test[function_of(point.test)].append(point)
        named = {test: target or group[0].target for test, group in by_test.items()}
        targets = {test: catalog.resolve(name) for test, name in named.items() if name}
        valid = [point.test for point in points if point.invalid is None]
        self._progress.stage("Running the vectors", len(valid))
        outcomes = await self._outcomes(valid, watch=True)
        self._lab.noops = learn_noops(catalog, self._notes)
        self._lab.tracked.accept_plain_run()

        def shot(point: Point) -> Shot:
            if point.invalid is not None:
                return Shot(point, Ending.INVALID, point.invalid)
            if point.test not in outcomes:
                raise NoAnswerError(f"{point.test} did not run; does its id differ from one process to the next?")
            return shot_of(point, outcomes[point.test], catalog.pass_named)

        sweeps = [Sweep(test, tuple(map(shot, group)), targets.get(test)) for test, group in by_test.items()]
        return [await self._with_cures(sweep) if sweep.failures else sweep for sweep in sweeps]

    async def _outcomes(self, tests: Sequence[str], off: str | None = None, watch: bool = False) -> dict[str, Outcome]:
        lab = self._lab
        outcomes: dict[str, Outcome] = {}
        memory = planning.memory_limit(lab.config, self._peak_memory) if off else lab.config.memory or math.inf
        limits = Limits(lambda _: self._seconds, memory)

        async def run_share(share: tuple[str, ...]) -> None:
            while share:
                live = Live(lambda _: self._progress.advance()) if watch else None
                run = await lab.run(Trial(share, frozenset([off] if off else []), watch=watch), limits, live=live)
                outcomes.update(run.outcomes)
                self._notes += run.notes
                self._peak_memory = max(self._peak_memory, 0 if off else run.peak_memory)
                share = run.rest if run.rest != share else ()

        await together(run_share(tuple(tests[job :: lab.jobs])) for job in range(lab.jobs))
        return outcomes

    async def _passing(self, tests: Sequence[str], off: str | None = None) -> list[str]:
        outcomes = await self._outcomes(tests, off)
        return [test for test in tests if test in outcomes and outcomes[test].status is Status.PASSED]

    async def _with_cures(self, sweep: Sweep) -> Sweep:
        """A pass that cures some of a sample is tried on all the failures, but for the hangs, which cost too much."""
        sample = [shot for ending, size in _SAMPLE.items() for shot in _spread(sweep.ending_in(ending), size)]
        unsteady = await self._passing([shot.point.test for shot in sample])
        sample = [shot for shot in sample if shot.point.test not in unsteady]
        sampled = [shot.point.test for shot in sample]
        others = [s.point.test for s in sweep.ending_in(Ending.FAIL, Ending.CRASH) if s.point.test not in sampled]
        others = [test for test in others if test not in unsteady]
        suspects = {name for shot in sample for name in shot.suspects}
        self._progress.stage("Switching passes off", len(suspects))
        cures = []
        for name in filter(suspects.__contains__, self._lab.catalog.pass_named):
            if cured := await self._passing([shot.point.test for shot in sample if name in shot.suspects], name):
                cures.append(Cure(name, (*cured, *await self._passing(others, name)), len(sampled) + len(others)))
            self._progress.advance()
        return replace(sweep, cures=tuple(sorted(cures, key=lambda cure: -len(cure.tests))), unsteady=tuple(unsteady))


def _spread(shots: Sequence[Shot], size: int) -> list[Shot]:
    """Evenly from first to last."""
    indices = {round(step * (len(shots) - 1) / max(size - 1, 1)) for step in range(size)}
    return [shots[index] for index in sorted(indices)] if shots else []
