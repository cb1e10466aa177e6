"""The ways in which a test can give an input to the compiler. A search runs the very source that it then writes."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from .codegen import BEFORE, GIVEN, RESULT, Code, import_lines
from .guessed_calls import guessed_call

NO_TEXT = "its result has no text; set `fingerprint` to a function that gives one"


class NoRecipeError(Exception):
    """This way does not suit this input."""


@dataclass(frozen=True)
class Input:
    """An IR, as an expression that makes it, or as its text."""

    code: Code | None = None
    text: str | None = None
    check: Code | None = None  # a function of the input and the result


@dataclass(frozen=True)
class Recipe:
    steps: tuple[tuple[str, Code], ...]  # each value, after the name that it is bound to, if any
    text: Code  # of the IR afterwards
    before: str | None = None  # the input's text, where the steps read it
    check: Code | None = None
    # Whether the last step is passcov's guess. A builder, or `replay` with a pass, is called as the user meant.
    ends_in_guess: bool = False

    @property
    def statements(self) -> list[str]:
        return [f"{name} = {code.source}" if name else code.source for name, code in self.steps]

    @property
    def imports(self) -> frozenset[tuple[str, str]]:
        codes = (*(code for _, code in self.steps), self.text, self.check or Code(""))
        return frozenset(entry for code in codes for entry in code.imports)

    def run(self, checked: bool) -> str:
        names: dict[str, Any] = {BEFORE: self.before}
        *first_steps, last_step = self.statements
        exec("\n".join([*import_lines(self.imports), *first_steps]), names)
        with guessed_call() if self.ends_in_guess else nullcontext():
            exec(last_step, names)
        if names[RESULT] is None or isinstance(names[RESULT], bool):
            raise NoRecipeError(f"it returns {names[RESULT]}, not an IR")
        text = eval(self.text.source, names)
        if not isinstance(text, str) or text == object.__repr__(names[RESULT]):
            raise NoRecipeError(NO_TEXT)
        if checked and self.check:
            eval(self.check.source, names)
        return text


Way = Callable[[Input], Recipe]


@dataclass(frozen=True)
class Ways:
    """Each method makes a recipe for one way of calling this compiler."""

    printer: Code  # the function that gives an IR's text
    replay: Code | None

    def returning(self, callee: Code, given: Input) -> Recipe:
        steps = (GIVEN, _code_of(given)), (RESULT, callee.call(Code(GIVEN)))
        check = given.check and given.check.call(Code(GIVEN), Code(RESULT))
        return Recipe(steps, self._result_text, check=check, ends_in_guess=True)

    def in_place(self, callee: Code, given: Input) -> Recipe:
        steps = (RESULT, _code_of(given)), ("", callee.call(Code(RESULT)))
        check = given.check and given.check.call(_code_of(given), Code(RESULT))
        return Recipe(steps, self._result_text, check=check, ends_in_guess=True)

    def as_built(self, given: Input) -> Recipe:
        """For a builder that runs the compiler itself."""
        return Recipe(((RESULT, _code_of(given)),), self._result_text)

    def replaying(self, callee: Code, given: Input, is_pipeline: bool) -> Recipe:
        if self.replay is None:
            raise NoRecipeError("`replay` is not set")
        text = Code(BEFORE) if given.text is not None else self.printer.call(_code_of(given))
        steps = ((RESULT, self.replay.call(callee, text)),)
        return Recipe(steps, Code(RESULT), before=given.text, ends_in_guess=is_pipeline)

    @property
    def _result_text(self) -> Code:
        return self.printer.call(Code(RESULT))


def _code_of(given: Input) -> Code:
    if given.code is None:
        raise NoRecipeError("a test can rebuild this input only from its text, through `replay`")
    return given.code
