"""Runs inputs with a pass on and off, to find one on which it makes a difference."""

import hashlib
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ...instrument.probes import Probes
from ...support.confinement import RefusedError
from .recipes import Input, NoRecipeError, Recipe, RecipeMaker
from .word_counts import differing_words

_SECONDS_FOR_AN_INPUT = 10.0  # of processor time
_SECONDS_FOR_AN_ATTEMPT = 60.0
_ERRORS_BEFORE_GIVING_UP = 20
_LONGEST_ERROR = 200


class GaveUp(BaseException):
    """An attempt has had its time, or fails on every input. It is no `Exception`, so it ends Hypothesis's search."""


class _Hang(BaseException):
    """One input takes too long. It is no `Exception`, which the compiler might catch."""


@dataclass(frozen=True)
class Find:
    """A recipe whose result depends on the pass."""

    recipe: Recipe
    on: str  # the resulting IR's text
    off: str | None  # the same without the pass, or None if the compiler then fails
    is_steady: bool  # two runs give the same text
    pipeline: str | None = None  # that it goes through
    near_misses: tuple[str, ...] = ()  # changes to the input with which the pass makes no difference


@dataclass
class Attempt:
    """How it went to run the inputs of one source in one way."""

    inputs: str  # where they came from
    way: str
    tried: int = 0
    errors: int = 0
    first_error: str | None = None
    ran_out_of_time: bool = False

    @property
    def has_worked(self) -> bool:
        """Whether some input ran without an error."""
        return self.tried > self.errors

    @property
    def is_hopeless(self) -> bool:
        """Whether many inputs were tried, and all failed."""
        return self.errors >= _ERRORS_BEFORE_GIVING_UP and not self.has_worked

    def count_error(self, error: BaseException) -> None:
        """Counts an input that failed, and keeps the first such error on one line."""
        self.errors += 1
        if not self.first_error:
            is_ours = isinstance(error, NoRecipeError | RefusedError | _Hang)
            cause = str(error) if is_ours else f"{type(error).__name__}: {error}"
            self.first_error = " ".join(cause.split())[:_LONGEST_ERROR]


@dataclass(frozen=True)
class CrashMarker:
    """Notes each recipe before it runs, so that a search whose process dies can start again without it."""

    file: Path
    fatal: frozenset[str] = frozenset()  # the digests of the recipes that have ended a process

    def note(self, recipe: Recipe) -> None:
        """Writes the recipe's digest into the file, or raises `NoRecipeError` if it is known to be fatal."""
        digest = hashlib.sha256(ascii((recipe.statements, recipe.before)).encode()).hexdigest()
        if digest in self.fatal:
            raise NoRecipeError("it crashes or hangs the process")
        self.file.write_text(digest)

    def after_crash(self) -> "CrashMarker":
        """The marker for the next process, which knows the recipe that was noted last as fatal."""
        return CrashMarker(self.file, self.fatal | {self.file.read_text()})


class Comparator:
    """Makes one attempt: it runs each input that it is given in one way, with and without a mutant."""

    def __init__(self, mutant: str, make_recipe: RecipeMaker, attempt: Attempt, marker: CrashMarker) -> None:
        self.failed: set[Input] = set()
        self.last_find: Find | None = None  # after shrinking, this is the smallest
        self._mutant = mutant
        self._make_recipe = make_recipe
        self._attempt = attempt
        self._marker = marker
        self._deadline = time.monotonic() + _SECONDS_FOR_AN_ATTEMPT
        self._known: dict[Input, Find | None] = {}

    def differs(self, given: Input) -> bool:
        """Whether the mutant makes a difference on this input. It raises `GaveUp` when the attempt should end."""
        if given not in self._known:
            self._attempt.ran_out_of_time = time.monotonic() > self._deadline
            if self._attempt.ran_out_of_time or self._attempt.is_hopeless:
                raise GaveUp
            self._known[given] = self._try(given)
        find = self._known[given]
        if find is not None:
            self.last_find = find
        return find is not None

    def _try(self, given: Input) -> Find | None:
        """Runs an input on, off and on again. It gives None if that fails, or shows no difference that is steady."""
        self._attempt.tried += 1
        try:
            recipe = self._make_recipe(given)
            self._marker.note(recipe)
            on = _run_in_time(recipe)
            off = self._without_pass(recipe)
            if on == off:
                return None
            again = _run_in_time(recipe, with_check=True)
        except (KeyboardInterrupt, GaveUp):
            raise
        except BaseException as error:
            self.failed.add(given)
            self._attempt.count_error(error)
            return None
        if on == again:
            return Find(recipe, on, off, is_steady=True)
        if off is None:
            return None
        # Names or addresses vary from run to run, so only the counts of words can be trusted.
        counts = differing_words(on, off)
        if counts and counts == differing_words(again, off):
            return Find(recipe, on, off, is_steady=False)
        return None

    def _without_pass(self, recipe: Recipe) -> str | None:
        """The recipe's result with the mutant, or None if the compiler then fails."""
        try:
            assert Probes.of_process
            with Probes.of_process.switched_on([self._mutant]):
                return _run_in_time(recipe)
        except RefusedError:
            raise  # the test's proof would do it for real
        except Exception:
            return None


def _run_in_time(recipe: Recipe, with_check: bool = False) -> str:
    """Runs the recipe, and raises `_Hang` if that takes too much processor time."""

    def give_up(*_: object) -> NoReturn:
        raise _Hang(f"it runs for more than {_SECONDS_FOR_AN_INPUT:.0f} seconds")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_AN_INPUT)
    try:
        return recipe.run(with_check)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
