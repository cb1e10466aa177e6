"""Proves the lines of a lock again, without watching the whole suite."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ..lab.lab import Lab
from ..lab.scheduler import Company
from ..lab.supervisor import Limits
from ..lock import Proof
from ..progress import Progress
from ..trials import Conduct, Seen, Status, Trial, TrialRun, file_of, is_test
from ..words import How, pass_of
from . import planning
from .evidence import failures_after_switch
from .noops import learn_noops
from .search import together
from .watching import watch_limits


class Reproof:
    """Keeps what it has found when it is cancelled."""

    def __init__(self, lab: Lab, proofs: Mapping[str, Proof], progress: Progress) -> None:
        self._lab, self._proofs, self._progress = lab, proofs, progress
        self.holding: dict[str, How] = {}
        self.skipped: set[str] = set()
        self._has_met_collision = False
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # a test is likeliest to collide with itself

    async def run(self) -> None:
        lab = self._lab
        self._progress.stage("Proving the lock", len(self._proofs))
        sequences = list({proof.tests for proof in self._proofs.values()})
        limits = watch_limits(lab, is_fork=lab.forkable)
        # Watched, to learn what the passes return.
        runs = await asyncio.gather(*(lab.run(_trial(tests, watch=True), limits) for tests in sequences))
        controls = dict(zip(sequences, runs, strict=True))
        for tests, control in controls.items():
            # It may have failed only beside another, or because watching printed an IR.
            if (outcome := control.outcome_of(tests[-1])) and outcome.failed:
                self._has_met_collision = True
                careful = replace(_trial(tests, watch=True), by_structure=True)
                controls[tests] = await lab.run(careful, limits, company=Company.NONE)
        lab.tracked.accept_plain_run()
        notes = [*lab.collection_notes, *(note for control in controls.values() for note in control.notes)]
        lab.noops = learn_noops(lab.catalog, notes)
        await together(self._reprove(name, proof, controls[proof.tests]) for name, proof in self._proofs.items())

    def note_skipped_files(self) -> None:
        skipped = {file.test for file in self._lab.collection.files if file.status is Status.SKIPPED}
        self.skipped.update(name for name, proof in self._proofs.items() if file_of(proof.tests[-1]) in skipped)

    async def _reprove(self, mutant: str, proof: Proof, control: TrialRun) -> None:
        lab, test = self._lab, proof.tests[-1]
        file = next((outcome for outcome in lab.collection.files if outcome.test == file_of(test)), None)
        on = file if file and file.status is not Status.PASSED else control.outcome_of(test)
        if on and not on.failed:
            how = None
            if proof.how is How.ASSERTION and self._keeps_to_itself(mutant, control):
                async with self._turns[test]:
                    how = await self._how_it_fails(mutant, proof, control, Company.ANY)
            if how is not How.ASSERTION:
                how = await self._how_it_fails(mutant, proof, control, Company.NONE)
            if how and not (proof.how is How.ASSERTION and how is not How.ASSERTION):
                self.holding[mutant] = how
            elif on.status is Status.SKIPPED:
                self.skipped.add(mutant)
        self._progress.advance()

    def _keeps_to_itself(self, mutant: str, control: TrialRun) -> bool:
        """Whether all that the proof's tests do could be watched, and none of it can meet another trial."""
        lab = self._lab
        is_watched = lab.config.runner == "pytest" and lab.catalog.pass_named[pass_of(mutant)].sites
        is_hazard = any(o.conduct & (Conduct.SHARES | Conduct.RUNS_PROGRAM) for o in control.outcomes.values())
        return bool(is_watched) and not is_hazard and not self._has_met_collision

    async def _how_it_fails(self, mutant: str, proof: Proof, control: TrialRun, company: Company) -> How | None:
        lab, config = self._lab, self._lab.config
        usual = lab.startup_seconds + sum(o.seconds + o.shared_seconds for o in control.outcomes.values())
        seconds = (planning.patient_limit if proof.how is How.TIMEOUT else planning.time_limit)(config, usual)
        limits = Limits(lambda _: seconds, planning.memory_limit(config, control.peak_memory))
        run = await lab.run(_trial(proof.tests, mutant), limits, company=company)
        failure = run.outcome_of(proof.tests[-1])
        if not any(failure is caused for caused in failures_after_switch(run, mutant)[0]):
            return None
        assert failure
        is_noops_fault = any(o.saw(pass_of(mutant), Seen.ODD_NOOP | Seen.NO_NOOP) for o in run.outcomes.values())
        is_hasty = failure.how is How.TIMEOUT and proof.how is not How.TIMEOUT
        return None if is_hasty or is_noops_fault else failure.how


def _trial(tests: tuple[str, ...], *mutants: str, watch: bool = False) -> Trial:
    return Trial(tuple(filter(is_test, tests)), frozenset(mutants), watch=watch, shares_cores=True)
