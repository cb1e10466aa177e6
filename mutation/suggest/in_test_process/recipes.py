"""The ways in which a test can give an input to the compiler. A search runs the very source that it then writes."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...model.addition import BEFORE, GIVEN, RESULT
from .codegen import Code, Import, import_lines, imports_of
from .confined import guessed_call

NO_TEXT = "its result has no text; set `fingerprint` to a function that gives one"
_MOST_READABLE_LINES = 40


class NoRecipeError(Exception):
    """This way of calling the compiler does not suit this input."""


def is_short(text: str) -> bool:
    """Whether an IR's text is short enough to stand in a test that someone will read."""
    return text.count("\n") <= _MOST_READABLE_LINES


@dataclass(frozen=True)
class Input:
    """An IR, as an expression that makes it, or as its text."""

    code: Code | None = None
    text: str | None = None
    check: Code | None = None  # a function of the input and the result

    def expression(self) -> Code:
        """The source that builds this input in a test. It raises `NoRecipeError` if only the IR's text is known."""
        if self.code is None:
            raise NoRecipeError("a test can rebuild this input only from its text, through `replay`")
        return self.code


class Step(NamedTuple):
    """One statement of a recipe: an expression, and the variable that gets its value, if any does."""

    code: Code
    variable: str | None = None

    @property
    def statement(self) -> str:
        """The line as it stands in the test, such as `result = optimize(given)`."""
        return f"{self.variable} = {self.code.source}" if self.variable else self.code.source


@dataclass(frozen=True)
class Recipe:
    """The statements of a test that run the compiler on one input, and leave the IR in the variable `result`."""

    steps: tuple[Step, ...]
    text: Code  # gives the text of the IR afterwards
    before: str | None = None  # the input's text, where the steps read it
    check: Code | None = None  # the call of the user's own check
    # Whether the last step is passcov's guess. A builder, or `replay` with a pass, is called as the user meant.
    ends_in_guess: bool = False

    @property
    def statements(self) -> list[str]:
        """The lines of the test that build the input and run the compiler on it."""
        return [step.statement for step in self.steps]

    @property
    def imports(self) -> frozenset[Import]:
        """All the imports that a test with this code needs."""
        codes = [step.code for step in self.steps]
        return imports_of([*codes, self.text, self.check or Code("")])

    def run(self, with_check: bool) -> str:
        """Executes the very lines that the test would have, and gives the text of the resulting IR.

        It raises `NoRecipeError` if they give no IR with a text. `with_check` also runs the user's own check of it.
        """
        variables: dict[str, Any] = {BEFORE: self.before}
        *first_steps, last_step = self.statements
        exec("\n".join([*import_lines(self.imports), *first_steps]), variables)
        with guessed_call() if self.ends_in_guess else nullcontext():
            exec(last_step, variables)
        result = variables[RESULT]
        if result is None or isinstance(result, bool):
            raise NoRecipeError(f"it returns {result}, not an IR")
        text = eval(self.text.source, variables)
        if not isinstance(text, str) or text == object.__repr__(result):
            raise NoRecipeError(NO_TEXT)
        if with_check and self.check:
            eval(self.check.source, variables)
        return text


RecipeMaker = Callable[[Input], Recipe]


@dataclass(frozen=True)
class Recipes:
    """Each method makes the recipe for one way of calling this compiler. `callee` is a pipeline or the pass."""

    printer: Code  # the function that gives an IR's text
    replay: Code | None

    def returning(self, callee: Code, given: Input) -> Recipe:
        """Test code for a pass or a pipeline that returns the new IR: `given = ...`, then `result = callee(given)`."""
        steps = Step(given.expression(), GIVEN), Step(callee.call(Code(GIVEN)), RESULT)
        check = given.check and given.check.call(Code(GIVEN), Code(RESULT))
        return Recipe(steps, self._result_text, check=check, ends_in_guess=True)

    def in_place(self, callee: Code, given: Input) -> Recipe:
        """Test code for a pass or a pipeline that changes its argument: `result = ...`, then `callee(result)`.

        The user's check of input and output gets an input that is built anew.
        """
        steps = Step(given.expression(), RESULT), Step(callee.call(Code(RESULT)))
        check = given.check and given.check.call(given.expression(), Code(RESULT))
        return Recipe(steps, self._result_text, check=check, ends_in_guess=True)

    def as_built(self, given: Input) -> Recipe:
        """Test code for when the user's function that builds an input also compiles it: `result = build(...)`."""
        return Recipe((Step(given.expression(), RESULT),), self._result_text)

    def replaying(self, callee: Code, given: Input, is_pipeline: bool) -> Recipe:
        """Test code that runs a pass or a pipeline on an IR's text: `result = replay(callee, text)`.

        `replay` is the user's configured function for that, and returns the text afterwards.
        """
        if self.replay is None:
            raise NoRecipeError("`replay` is not set")
        text = Code(BEFORE) if given.text is not None else self.printer.call(given.expression())
        step = Step(self.replay.call(callee, text), RESULT)
        return Recipe((step,), Code(RESULT), before=given.text, ends_in_guess=is_pipeline)

    @property
    def _result_text(self) -> Code:
        """The expression for the text of the IR in the test's variable `result`, such as `str(result)`."""
        return self.printer.call(Code(RESULT))
