"""Runs inputs with a pass on and off, inside a test process."""

import hashlib
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ..instrument.probes import Probes
from ..support.confinement import RefusedError
from .assertions import differing_words
from .recipes import Input, NoRecipeError, Recipe, Way

_SECONDS_FOR_AN_INPUT = 10.0  # of processor time
_ERRORS_BEFORE_GIVING_UP = 20
_LONGEST_ERROR = 200


class GaveUp(BaseException):
    """This way has had its time, or fails on every input. Not an `Exception`, so that it ends Hypothesis's search."""


class _Hang(BaseException):
    """Not an `Exception`, which the compiler might catch."""


@dataclass(frozen=True)
class Witness:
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
class CrashMarker:
    """Notes each recipe before it runs, so that a search whose process dies can start again without it."""

    file: Path
    fatal: frozenset[str] = frozenset()

    def note(self, recipe: Recipe) -> None:
        key = hashlib.sha256(ascii((recipe.statements, recipe.before)).encode()).hexdigest()
        if key in self.fatal:
            raise NoRecipeError("it crashes or hangs the process")
        self.file.write_text(key)


class Comparator:
    """Called with an input, it tells whether the pass makes a difference there. `witness` is the last such."""

    def __init__(self, mutant: str, way: Way, attempt: Attempt, marker: CrashMarker, seconds: float) -> None:
        self._mutant, self._way, self._attempt, self._marker = mutant, way, attempt, marker
        self._deadline = time.monotonic() + seconds
        self._known: dict[Input, Witness | None] = {}
        self.failed: set[Input] = set()
        self.witness: Witness | None = None

    def __call__(self, given: Input) -> bool:
        if given not in self._known:
            self._attempt.ran_out_of_time = time.monotonic() > self._deadline
            is_hopeless = self._attempt.errors >= _ERRORS_BEFORE_GIVING_UP and not self._attempt.has_worked
            if self._attempt.ran_out_of_time or is_hopeless:
                raise GaveUp
            self._known[given] = self._try(given)
        self.witness = self._known[given] or self.witness
        return self._known[given] is not None

    def _try(self, given: Input) -> Witness | None:
        self._attempt.tried += 1
        try:
            recipe = self._way(given)
            self._marker.note(recipe)
            on = _run(recipe)
            off = self._without_pass(recipe)
            if on == off:
                return None
            again = _run(recipe, checked=True)
        except (KeyboardInterrupt, GaveUp):
            raise
        except BaseException as error:
            self.failed.add(given)
            self._attempt.errors += 1
            is_ours = isinstance(error, NoRecipeError | RefusedError | _Hang)
            cause = str(error) if is_ours else f"{type(error).__name__}: {error}"
            self._attempt.first_error = self._attempt.first_error or " ".join(cause.split())[:_LONGEST_ERROR]
            return None
        # Where names or addresses vary from run to run, only the counts of words can be trusted.
        is_telling = on == again or (off is not None and () != differing_words(on, off) == differing_words(again, off))
        return Witness(recipe, on, off, is_steady=on == again) if is_telling else None

    def _without_pass(self, recipe: Recipe) -> str | None:
        try:
            assert Probes.of_process
            with Probes.of_process.switched_on([self._mutant]):
                return _run(recipe)
        except RefusedError:
            raise  # the test's proof would do it for real
        except Exception:
            return None


def _run(recipe: Recipe, checked: bool = False) -> str:
    def give_up(*_: object) -> NoReturn:
        raise _Hang(f"it runs for more than {_SECONDS_FOR_AN_INPUT:.0f} seconds")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_AN_INPUT)
    try:
        return recipe.run(checked)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
