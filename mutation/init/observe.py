"""Runs a sample of the tests, and sees what really happens to the candidates."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from ..decide.baseline import baseline_of
from ..engine.trials import TrialRunner, together
from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.trial import Callers, Event, Limits, Live, Purpose, Remark, Returned, Trial, TrialRun
from ..session.open import in_session
from ..support.progress import Progress

_TESTS_IN_A_TRIAL = 20
_MOST_TRIALS = 40
_TRIAL_SECONDS = 3.0  # after which the rest of its tests give way to another file's
_LIMITS = Limits(other_seconds=10.0)


@dataclass(frozen=True)
class Observed:
    catalog: Catalog = field(default_factory=Catalog)
    baseline: Baseline = field(default_factory=Baseline)
    uncollected: tuple[str, ...] = ()
    error: str | None = None

    def passes_where(self, events: Event) -> set[str]:
        return {pass_.name for pass_ in self.catalog.passes if self.baseline.tests_where(pass_.name, events)}

    def methods(self, idle: bool | None = None) -> Mapping[str, set[str]]:
        """The passes for which each method returned, with or without having done something."""
        called: dict[str, set[str]] = defaultdict(set)
        for note in self.baseline.notes:
            if isinstance(note, Returned) and idle in (None, note.idle):
                called[note.function].add(note.pass_name)
        return called

    def changed_parameters(self) -> dict[str, str]:
        """For each pass that changes another argument than the one taken for its IR: that parameter."""
        remarks = (note for note in self.baseline.notes if isinstance(note, Remark) and note.about is Event.BLIND)
        return {note.pass_name: note.text.split("`")[1] for note in remarks if note.text.startswith("it changes `")}

    def callers(self) -> dict[str, tuple[set[str], float]]:
        """For each function: the passes that ran under it, and how many calls above them it usually is."""
        passes: dict[str, set[str]] = defaultdict(set)
        depths: dict[str, Counter[int]] = defaultdict(Counter)
        for note in self.baseline.notes:
            for depth, function in enumerate(note.functions) if isinstance(note, Callers) else ():
                passes[function].add(note.pass_name)  # type: ignore[union-attr]
                depths[function][depth] += 1
        return {function: (under, depths[function].most_common(1)[0][0]) for function, under in passes.items()}


def observe(config: Config, seconds: float, progress: Progress) -> Observed:
    """Ends after `seconds`, with what has run by then."""

    async def work(runner: TrialRunner) -> Observed:
        suite, runs = runner.suite, list[TrialRun]()
        batches = _batches(runner)
        progress.stage("Running a sample of the tests", len(batches))

        async def watch(tests: tuple[str, ...]) -> None:
            def end_in_time(_: object) -> None:
                if live.started and asyncio.get_running_loop().time() > live.started + _TRIAL_SECONDS:
                    live.end_after(len(live.outcomes) + 1)

            live = Live(end_in_time)
            trial = Trial(Purpose.BASELINE, tests, watch=True, traces_callers=True, limits=_LIMITS)
            runs.append(await runner.run(trial, live))
            progress.advance()

        async with runner.until_deadline():
            await together(map(watch, batches))
        uncollected = tuple(file.test for file in suite.collection.files if file.failed)
        # A method that is called at import, such as one that builds a pattern, does not do the work.
        baseline = replace(baseline_of(suite, runs), notes=[note for run in runs for note in run.notes])
        return Observed(suite.catalog, baseline, uncollected, suite.collection.error)

    return in_session(config, work, progress, seconds)


def _batches(runner: TrialRunner) -> list[tuple[str, ...]]:
    """From each file in turn. Where each trial needs a new process, a file is one batch."""
    by_file: dict[str, list[str]] = defaultdict(list)
    for test in runner.suite.collection.tests:
        by_file[runner.suite.runner.file_of(test)].append(test)
    size = _TESTS_IN_A_TRIAL * (1 if runner.known.can_fork else 10)
    parts = ([tuple(tests[at : at + size]) for at in range(0, len(tests), size)] for tests in by_file.values())
    return [batch for turn in zip_longest(*parts) for batch in turn if batch][:_MOST_TRIALS]
