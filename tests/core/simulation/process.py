"""One simulated test process: how a test ends there, after what the earlier tests have left behind."""

from copy import copy
from dataclasses import dataclass, replace

from passcov.model.notes import Launched
from passcov.model.outcome import Outcome, SideEffect, Status

from .table import FAILURES, Compilation

_OWN_TIMEOUT_SECONDS = 1.0
_NO_COMPILATION = Compilation()


@dataclass(frozen=True)
class Ending:
    """How one run of a test ends, if nothing stops it first."""

    outcome: Outcome
    failure: str | None = None  # one of FAILURES
    notes: tuple = ()
    detour_seconds: float = 0.0  # that went by before it began

    @property
    def seconds(self):
        """The time that it takes, with its detours."""
        return self.detour_seconds + self.outcome.seconds

    @property
    def ends_process(self):
        """Whether the test crashes or hangs, so that no other can run after it."""
        return self.failure in ("crash", "hang")

    def stopped_after(self, seconds):
        """The ending if passcov waits no longer than this. What the probes saw until then still counts."""
        if self.seconds <= seconds:
            return self
        outcome = replace(self.outcome, status=Status.FAILED, seconds=seconds, how=FAILURES["hang"])
        return replace(self, outcome=outcome, failure="hang", detour_seconds=0.0)


class Process:
    """Runs tests one after the other, and keeps what they leave in memory."""

    def __init__(self, table, disk, is_fork):
        self._table = table
        self._disk = disk
        self._is_fork = is_fork
        self._has_run = set()
        self._memory = {}  # the cache: for each key, the passes whose work is missing from the result

    def fork(self):
        """A process that has all that this one has in memory, and adds nothing to it."""
        fork = copy(self)
        fork._has_run = set(self._has_run)
        fork._memory = dict(self._memory)
        return fork

    def run(self, test, position, settings, is_unlucky):
        """Runs the test at this position of its trial. If it `is_unlucky`, it fails as a flake or by a neighbour."""
        row = self._table.rows[test]
        if row.skips_in_fork and self._is_fork:
            ending = Ending(Outcome(test, Status.SKIPPED, skipped_itself=True))
        elif row.hangs_in_fork and self._is_fork:
            ending = _ending(test, row, "hang", settings)
        elif row.needs and row.needs not in self._has_run:
            ending = _ending(test, row, "exception", settings)
        else:
            compilation, notes = self._compile(row, position, settings)
            failure = "assertion" if row.is_red or is_unlucky else self._check(row, compilation, settings)
            ending = _ending(test, row, failure, settings, compilation, notes)
        self._has_run.add(test)
        return ending

    def _compile(self, row, position, settings):
        """Gets the test's result, from the cache in memory if it is there. Gives that, and the probes' notes."""
        if not row.calls:
            return _NO_COMPILATION, []
        if row.in_memory in self._memory:
            return Compilation(self._memory[row.in_memory]), []
        if row.on_disk:
            compilation, notes = self._compile_through_disk(row, position, settings)
        else:
            compilation, notes = self._table.compile(row, settings), []
        if compilation.programs:
            notes.append(Launched(position, compilation.programs))
        if row.in_memory:
            self._memory[row.in_memory] = compilation.lost
        return compilation, notes

    def _compile_through_disk(self, row, position, settings):
        """Reads the test's result from the cache on disk, after putting it there if it was missing."""
        key = row.on_disk
        stored = self._disk.read(key)
        if stored is None:
            compilation = self._table.compile(row, settings)
            self._disk.write(key, compilation.lost)
        else:
            compilation = Compilation(stored)
        if not settings.watch:
            return compilation, []
        if self._disk.is_shared(key):
            compilation = replace(compilation, side_effects=compilation.side_effects | SideEffect.SHARES)
        return compilation, self._disk.notes(key, position, was_missing=stored is None)

    def _check(self, row, compilation, settings):
        """How the test's checks fail on this result, or None if they pass."""
        if compilation.error:
            return compilation.error
        is_unprimed = row.primed_by and row.primed_by not in self._has_run
        if is_unprimed or row.masked_by in self._has_run:
            return None
        if failure := row.failure_without(compilation.lost):
            return failure
        return "assertion" if row.looks_up & settings.deleted else None


def _ending(test, row, failure, settings, compilation=_NO_COMPILATION, notes=()):
    """The ending of a test that fails in this way, or passes with None."""
    seconds = {"hang": float("inf"), "own timeout": _OWN_TIMEOUT_SECONDS}.get(failure, row.seconds)
    side_effects = compilation.side_effects
    if row.shares and settings.watch:
        side_effects |= SideEffect.SHARES
    status = Status.FAILED if failure else Status.PASSED
    how = FAILURES.get(failure)
    outcome = Outcome(test, status, seconds, how, events=compilation.events, side_effects=side_effects)
    return Ending(outcome, failure, tuple(notes))
