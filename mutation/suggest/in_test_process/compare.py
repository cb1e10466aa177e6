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
        """Whether many inputs were tried and all failed, so that this is the wrong way to call the compiler."""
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
        """Notes in the file which test code (a recipe) is about to run, so that it is known if the process dies.

        It raises `NoRecipeError` instead if that code has ended an earlier process.
        """
        digest = hashlib.sha256(ascii((recipe.statements, recipe.before)).encode()).hexdigest()
        if digest in self.fatal:
            raise NoRecipeError("it crashes or hangs the process")
        self.file.write_text(digest)

    def after_crash(self) -> "CrashMarker":
        """The marker for a search that starts again after its process died, which will skip the input that ran last."""
        return CrashMarker(self.file, self.fatal | {self.file.read_text()})


class Comparator:
    """Makes one attempt: it runs each input that it is given in one way, with and without a mutant."""

    def __init__(self, mutant: str, make_recipe: RecipeMaker, attempt: Attempt, marker: CrashMarker) -> None:
        """`make_recipe` writes the test code that runs the compiler on an input.

        `attempt` counts the inputs and their errors for the user, and `marker` notes each input in case it crashes.
        """
        self.failed: set[Input] = set()
        self.last_find: Find | None = None  # after shrinking, this is the smallest
        self._mutant = mutant
        self._make_recipe = make_recipe
        self._attempt = attempt
        self._marker = marker
        self._deadline = time.monotonic() + _SECONDS_FOR_AN_ATTEMPT
        self._known: dict[Input, Find | None] = {}

    def differs(self, given: Input) -> bool:
        """Whether the compiler gives another result for this input with the mutant. If so, it is kept in `last_find`.

        It raises `GaveUp` when the time is over, or when many inputs were tried and all failed.
        """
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
        """Runs an input with the pass on, off and on again, and gives the results if a test could tell on from off.

        It gives None if a run with the pass on fails, or if no difference is the same both times.
        """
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
        """The IR's text that this test code (a recipe) gives with the mutant, or None if the compiler then fails."""
        try:
            assert Probes.of_process
            with Probes.of_process.switched_on([self._mutant]):
                return _run_in_time(recipe)
        except RefusedError:
            raise  # the test's proof would do it for real
        except Exception:
            return None


def _run_in_time(recipe: Recipe, with_check: bool = False) -> str:
    """Runs a candidate test's code and gives the resulting IR's text, or raises `_Hang` after too much processor time.

    `with_check` also runs the user's own check of the result.
    """

    def give_up(*_: object) -> NoReturn:
        raise _Hang(f"it runs for more than {_SECONDS_FOR_AN_INPUT:.0f} seconds")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_AN_INPUT)
    try:
        return recipe.run(with_check)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
