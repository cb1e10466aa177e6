"""Runs inputs with a pass on and off, inside a test process."""

from __future__ import annotations

import builtins
import hashlib
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ..catalog import Pass
from ..probe.board import Board
from ..probe.probes import switch_for
from ..probe.sites import RUNTIME
from .clues import clues
from .recipes import Input, NoRecipeError, Recipe, Way

_SECONDS_FOR_AN_INPUT = 10.0  # of processor time
_ERRORS_BEFORE_GIVING_UP = 20
_LONGEST_ERROR = 200


class Spent(BaseException):
    """This way has had its time, or fails on every input. Not an `Exception`, so that it ends Hypothesis's search."""


class _Hang(BaseException):
    """Not an `Exception`, which the compiler might catch."""


@dataclass(frozen=True)
class Find:
    """A recipe whose result depends on the pass."""

    recipe: Recipe
    on: str
    off: str | None  # None where it fails without the pass
    is_steady: bool  # two runs give the same text
    pipeline: str | None = None  # that it goes through
    near_misses: tuple[str, ...] = ()  # changes to the input with which the pass makes no difference


@dataclass
class Attempt:
    """How one way to run the inputs went."""

    inputs: str  # where they came from
    way: str
    tried: int = 0
    errors: int = 0
    first_error: str | None = None
    ran_out_of_time: bool = False

    @property
    def has_worked(self) -> bool:
        return self.tried > self.errors


@dataclass(frozen=True)
class Tripwire:
    """Notes each recipe before it runs, so that a search whose process dies can start again without it."""

    file: Path
    fatal: frozenset[str] = frozenset()

    def cross(self, recipe: Recipe) -> None:
        key = hashlib.sha256(ascii((recipe.statements, recipe.before)).encode()).hexdigest()
        if key in self.fatal:
            raise NoRecipeError("it crashes or hangs the process")
        self.file.write_text(key)


class Trier:
    """Called with an input, it tells whether the pass makes a difference there. `find` is the latest where it did."""

    def __init__(self, found: Pass, mutant: str, way: Way, attempt: Attempt, wire: Tripwire, seconds: float) -> None:
        self._found, self._mutant, self._way, self._attempt, self._wire = found, mutant, way, attempt, wire
        self._deadline = time.monotonic() + seconds
        self._known: dict[Input, Find | None] = {}
        self.failed: set[Input] = set()
        self.find: Find | None = None

    def __call__(self, given: Input) -> bool:
        if given not in self._known:
            self._attempt.ran_out_of_time = time.monotonic() > self._deadline
            is_hopeless = self._attempt.errors >= _ERRORS_BEFORE_GIVING_UP and not self._attempt.has_worked
            if self._attempt.ran_out_of_time or is_hopeless:
                raise Spent
            self._known[given] = self._try(given)
        self.find = self._known[given] or self.find
        return self._known[given] is not None

    def _try(self, given: Input) -> Find | None:
        self._attempt.tried += 1
        try:
            recipe = self._way(given)
            self._wire.cross(recipe)
            on = _run(recipe)
            off = self._without_pass(recipe)
            if on == off:
                return None
            again = _run(recipe, checked=True)
        except (KeyboardInterrupt, Spent):
            raise
        except BaseException as error:
            self.failed.add(given)
            self._attempt.errors += 1
            cause = str(error) if isinstance(error, NoRecipeError | _Hang) else f"{type(error).__name__}: {error}"
            self._attempt.first_error = self._attempt.first_error or " ".join(cause.split())[:_LONGEST_ERROR]
            return None
        # Where names or addresses vary from run to run, only the counts of words can be trusted.
        is_telling = on == again or (off is not None and () != clues(on, off) == clues(again, off))
        return Find(recipe, on, off, is_steady=on == again) if is_telling else None

    def _without_pass(self, recipe: Recipe) -> str | None:
        try:
            with self._switched_off():
                return _run(recipe)
        except Exception:
            return None

    @contextmanager
    def _switched_off(self) -> Iterator[None]:
        if self._found.spec.switch:
            with switch_for(self._found):
                yield
            return
        board: Board = getattr(builtins, RUNTIME).board
        board.choose(board.active, [self._mutant])
        try:
            yield
        finally:
            board.choose(board.active, [])


def _run(recipe: Recipe, checked: bool = False) -> str:
    def give_up(*_: object) -> NoReturn:
        raise _Hang(f"it runs for more than {_SECONDS_FOR_AN_INPUT:.0f} seconds")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_AN_INPUT)
    try:
        return recipe.run(checked)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
