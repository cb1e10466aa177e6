"""The record of a run's trials, with what each printed. It becomes `.passcov/journal/` when the run ends."""

import itertools
import os
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from ..model.notes import Remark
from ..model.trial import Trial, TrialRun, WatchLevel
from ..support.files import journal_folder
from ..support.log import log, logging_to
from ..support.text import count, some_of
from .workspace import Workspace, remove

_MOST_OUTPUT = 2**18  # bytes kept of one trial's, half from each end
_MOST_MUTANTS_NAMED = 5
_LOG = "trials.log"
_OUTPUTS = "[0-9]*.txt"


class Journal:
    """A log with a line for each trial, and a numbered file with the output of each.

    It is written in the run's workspace, and moves to `.passcov/journal/` only at the end, so that an interrupted
    run leaves the last journal as it was.
    """

    def __init__(self, root: Path, workspace: Workspace, continues: bool) -> None:
        """Opens an empty journal, and copies passcov's log into it from now on.

        With `continues`, it will be added to the last command's journal and not replace it, so it numbers its outputs
        on from that one's.
        """
        self._destination = journal_folder(root)
        self._folder = workspace.folder / "journal"
        self._folder.mkdir()
        self._continues = continues
        last_number = 0
        if continues:
            last_number = max((int(file.stem) for file in self._destination.glob(_OUTPUTS)), default=0)
        self._numbers = itertools.count(last_number + 1)
        self._resources = ExitStack()
        log_file = self._resources.enter_context((self._folder / _LOG).open("w", encoding="utf-8"))
        self._resources.enter_context(logging_to(log_file))

    def new_output(self) -> Path:
        """The path for what the next process or trial prints."""
        return self._folder / f"{next(self._numbers)}.txt"

    def record(
        self, run: TrialRun, job: int, seconds: float, output: Path, is_old: bool = False, is_resumed: bool = False
    ) -> None:
        """Logs a finished trial, with a further line for each failure and for each remark of the probes.

        `is_old` says that it ran the version from before a change, and `is_resumed` that it was forked amid imports.
        """
        trial = run.trial
        has_output = _shorten(output)
        process = "a new process" if trial.fresh else "a fork"
        if is_resumed:
            process = "a fork from the first probe"
        log.info(
            "%s with %s%s, in %s%s of job %d: %s in %.2f s%s",
            trial.purpose,
            _mutants_in_words(trial),
            f" and without {some_of(trial.hidden)}" if trial.hidden else "",
            process,
            " (old version)" if is_old else "",
            job,
            _statuses_in_words(run),
            seconds,
            f"; output in {output.name}" if has_output else "",
        )
        for outcome in run.outcomes.values():
            if outcome.failed:
                log.info("  %s failed by %s: %s", outcome.test, outcome.how, outcome.message)
        for note in run.notes:
            if isinstance(note, Remark):
                log.info("  %s: %s", note.pass_name, note.text)

    def close(self, is_kept: bool) -> None:
        """Ends the log and, if the journal `is_kept`, moves it to `.passcov/journal/`."""
        with suppress(OSError):  # the answer matters more than its record
            self._resources.close()
            if is_kept:
                self._move_to_destination()

    def _move_to_destination(self) -> None:
        """Replaces the last journal by this one, or adds this one to it. Empty outputs are left out."""
        if not self._continues:
            remove(self._destination)
        self._destination.mkdir(exist_ok=True)
        with (self._destination / _LOG).open("ab") as whole:
            whole.write((self._folder / _LOG).read_bytes())
        for output in list(self._folder.glob(_OUTPUTS)):
            has_output = _shorten(output)
            if has_output:
                output.replace(self._destination / output.name)


def _mutants_in_words(trial: Trial) -> str:
    """What a trial ran with, such as "drop_nops, fuse_incs", "12 mutants" or "no mutant"."""
    if trial.switch_as:
        return f"the name {trial.switch_as}"
    mutants = sorted(trial.mutants.union(*trial.mutants_by_test.values()))
    if len(mutants) > _MOST_MUTANTS_NAMED:
        return count(len(mutants), "mutant")
    if mutants:
        return ", ".join(mutants)
    return "no mutant and no probes" if trial.watch_level is WatchLevel.PLAIN else "no mutant"


def _statuses_in_words(run: TrialRun) -> str:
    """How a trial's tests ended, such as "3 passed, 1 failed"."""
    statuses = Counter(run.outcomes[test].status.name.lower() for test in run.tests)
    return ", ".join(f"{number} {status}" for status, number in statuses.items()) or "no test"


def _shorten(output: Path) -> bool:
    """Cuts the middle out of a long output, and says whether there is any output at all."""
    size = output.stat().st_size if output.exists() else 0
    if size > 2 * _MOST_OUTPUT:
        with output.open("r+b") as file:
            file.seek(-_MOST_OUTPUT // 2, os.SEEK_END)
            end = file.read()
            file.seek(_MOST_OUTPUT // 2)
            file.write(b"\n[passcov left out the middle]\n" + end)
            file.truncate()
    return size > 0
