"""The record of a run's trials, with what each printed. It becomes `.passcov/journal/` when the run ends."""

import itertools
import os
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from ..model.trial import Remark, TrialRun, WatchLevel
from ..support.files import journal_folder
from ..support.log import log, logging_to
from ..support.text import count
from .workspace import Workspace, remove

_MOST_OUTPUT = 2**18  # bytes kept of one trial's, half from each end
_MOST_MUTANTS_NAMED = 5
_LOG = "trials.log"
_WITHOUT = {WatchLevel.PLAIN: "no mutant and no probes"}


class Journal:
    def __init__(self, root: Path, workspace: Workspace, continues: bool) -> None:
        """One that `continues` adds to the last."""
        self._home = journal_folder(root)
        self._folder = workspace.folder / "journal"
        self._folder.mkdir()
        self._continues = continues
        last = (int(file.stem) for file in self._home.glob("[0-9]*.txt")) if continues else ()
        self._numbers = itertools.count(max(last, default=0) + 1)
        self._open = ExitStack()
        self._open.enter_context(
            logging_to(self._open.enter_context(self._folder.joinpath(_LOG).open("w", encoding="utf-8")))
        )

    def new_output(self) -> Path:
        return self._folder / f"{next(self._numbers)}.txt"

    def record(self, run: TrialRun, job: int, seconds: float, output: Path) -> None:
        trial = run.trial
        mutants = sorted(trial.mutants.union(*trial.mutants_by_test.values()))
        named = ", ".join(mutants) if len(mutants) <= _MOST_MUTANTS_NAMED else count(len(mutants), "mutant")
        statuses = Counter(run.outcomes[test].status.name.lower() for test in run.tests)
        log.info(
            "%s with %s, in %s of job %d: %s in %.2f s%s",
            trial.purpose,
            f"the name {trial.switch_as}" if trial.switch_as else named or _WITHOUT.get(trial.watch_level, "no mutant"),
            "a new process" if trial.fresh else "a fork",
            job,
            ", ".join(f"{number} {status}" for status, number in statuses.items()) or "no test",
            seconds,
            f"; output in {output.name}" if _keep(output) else "",
        )
        for outcome in run.outcomes.values():
            if outcome.failed:
                log.info("  %s failed by %s: %s", outcome.test, outcome.how, outcome.message)
        for remark in (note for note in run.notes if isinstance(note, Remark)):
            log.info("  %s: %s", remark.pass_name, remark.text)

    def close(self, is_kept: bool) -> None:
        with suppress(OSError):  # the answer matters more than its record
            self._open.close()
            if is_kept:
                self._move_home()

    def _move_home(self) -> None:
        if not self._continues:
            remove(self._home)
        self._home.mkdir(exist_ok=True)
        with (self._home / _LOG).open("ab") as whole:
            whole.write((self._folder / _LOG).read_bytes())
        for output in filter(_keep, list(self._folder.glob("[0-9]*.txt"))):
            output.replace(self._home / output.name)


def _keep(output: Path) -> bool:
    """Cuts a long output short, and tells whether there is any."""
    size = output.stat().st_size if output.exists() else 0
    if size > 2 * _MOST_OUTPUT:
        with output.open("r+b") as file:
            file.seek(-_MOST_OUTPUT // 2, os.SEEK_END)
            end = file.read()
            file.seek(_MOST_OUTPUT // 2)
            file.write(b"\n[passcov left out the middle]\n" + end)
            file.truncate()
    return size > 0
