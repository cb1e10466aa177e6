"""Spells a live object as code that builds it again: by its name, its `repr`, its constructor, or a parser."""

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter
from typing import Any

from ...discovery.objects import attributes_of, import_module, load
from ...model.addition import GIVEN, TEXT
from ...model.catalog import Locator, Pass
from ...ways import way_of
from .codegen import Code, Import, UnspellableError, import_lines, reference, spell, spell_locator
from .confined import guessed_call
from .readings import is_the_projects

PARSER_NAME = re.compile(r"(?i)(^|_)(parse|loads|deserialize)|^from_?(text|str|string|source)$")
_MOST_NESTED_CONSTRUCTORS = 12
_MOST_PARSERS = 20
_STEPS_TO_THE_IR = 3  # from what a parser gives


class Speller:
    """Spells the objects around one call of a pass, for a test in a given module.

    Its methods raise `UnspellableError` for a value that they cannot write.
    """

    def __init__(self, pass_: Pass, test_module: Mapping[str, Any], given: Any) -> None:
        """`test_module` has the variables of the module that the new test goes into.

        `given` is the input of the call. The test keeps that in its variable `given`, so it is written by that name.
        """
        self._pass = pass_
        self._test_module = test_module
        self._given = given
        self._under_construction: list[Any] = []

    def spell(self, value: Any) -> Code:
        """Source that gives the value in a new test: a literal, a name, its `repr` or a call of its constructor."""
        return Code(GIVEN) if value is self._given else spell(value, self._spell_object)

    def receiver(self, value: Any) -> Code:
        """Source for the `self` of a method call that a new test repeats.

        The project's own object is preferred to a rebuilt one, where it is the pass or holds the pass. For a rule in a
        table, a matcher that was put together on the spot gives way to the one of its class that holds the rule, so
        that the test notices if the rule is deleted there.
        """
        holders = list(self._holders())
        for holder, code in holders:
            if holder is value:
                return code
        if way_of(self._pass).switch.declines:
            for holder, code in holders:
                if type(holder) is type(value):
                    return code
        return self.spell(value)

    def call(self, callee: Code, function: Any, values: Mapping[str, Any]) -> Code:
        """Source for a call of `function` with these values for its parameters. `callee` is the function's own source.

        It leaves out an optional argument that has its default value, or that cannot be written as source.
        """
        positional: list[Code] = []
        keywords: dict[str, Code] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            value = values.get(name, parameter.default)
            if parameter.kind is Parameter.VAR_POSITIONAL:
                positional += map(self.spell, values.get(name, ()))
            elif parameter.kind is Parameter.VAR_KEYWORD:
                keywords |= {key: self.spell(item) for key, item in values.get(name, {}).items()}
            elif parameter.default is not Parameter.empty:
                if value is not parameter.default:
                    with suppress(UnspellableError):
                        keywords[name] = self.spell(value)
            elif value is Parameter.empty:
                raise UnspellableError(f"`{name}` is not kept")
            elif parameter.kind is Parameter.KEYWORD_ONLY:
                keywords[name] = self.spell(value)
            else:
                positional.append(self.spell(value))
        return callee.call(*positional, **keywords)

    def by_repr(self, value: Any) -> Code:
        """The value's `repr` as source that rebuilds it, such as `Add(Var("x"), Const(0))`.

        It must be a call or an attribute, with only names that the value's own module or the test's has.
        """
        module = type(value).__module__
        in_module = vars(sys.modules[module]).keys()
        try:
            text = repr(value)
            expression = ast.parse(text, mode="eval").body
        except SyntaxError:
            raise UnspellableError("its repr is not Python") from None
        needed = _free_names(expression) - vars(builtins).keys()
        missing = needed - in_module - self._test_module.keys()
        if missing or not isinstance(expression, ast.Call | ast.Attribute):
            raise UnspellableError("its repr does not build it")
        return Code(text, frozenset(Import(module, name) for name in needed & in_module))

    def by_constructor(self, value: Any) -> Code:
        """A call of the value's class that rebuilds it, if it keeps each parameter in an attribute of that name."""
        is_cycle = any(value is outer for outer in self._under_construction)
        if is_cycle or len(self._under_construction) > _MOST_NESTED_CONSTRUCTORS or not is_the_projects(value):
            raise UnspellableError(f"a test cannot spell this {type(value).__name__}")
        self._under_construction.append(value)
        try:
            state = {name.lstrip("_"): held for name, held in attributes_of(value).items()}
            return self.call(spell(type(value)), type(value), state)
        except (ValueError, TypeError):  # the class has no signature
            raise UnspellableError(f"a test cannot spell this {type(value).__name__}") from None
        finally:
            self._under_construction.pop()

    def _spell_object(self, value: Any) -> Code:
        """Source for an object that is not plain data: its name in the test's module, its `repr` or a constructor."""
        if value is self._given:
            return Code(GIVEN)
        for name, held in self._test_module.items():
            if held is value:
                return Code(name)
        # A `repr` would build a second copy of the input.
        holds_the_input = any(held is self._given for held in attributes_of(value).values())
        if not holds_the_input:
            with suppress(UnspellableError):
                return self.by_repr(value)
        return self.by_constructor(value)

    def _holders(self) -> Iterator[tuple[Any, Code]]:
        """The objects on the way from the pass's module to the pass itself, each with its source.

        For a pass at `PIPELINE.passes[2]`, they are `PIPELINE`, `PIPELINE.passes` and the pass.
        """
        locator = self._pass.locator
        if locator is None:
            return
        for length in range(1, len(locator.steps) + 1):
            start = Locator(locator.module, locator.steps[:length])
            yield start.follow(import_module(start.module)), spell_locator(start)


def _free_names(expression: ast.expr) -> set[str]:
    """The names that an expression reads and does not bind itself."""
    names = [node for node in ast.walk(expression) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return {node.id for node in names} - bound


def evaluate(code: Code, test_module: Mapping[str, Any], text: str) -> Any:
    """Tries out an expression for a new test: gives its value in the test's module, with `text` as the IR's text.

    The expression is a guess, so it may change nothing outside the trial.
    """
    scope = {**test_module, TEXT: text}
    with guessed_call():
        exec("\n".join(import_lines(code.imports)), scope)
        return eval(code.source, scope)


def by_parser(text: str, kind: type, known: Sequence[str]) -> Iterator[Code]:
    """Expressions such as `parse(text)`, with which a new test could make an object of class `kind` from an IR's text.

    It tries the `known` parsers, which the tests import, and then the compiler's own.
    """
    parsers = list(dict.fromkeys([*known, *_parsers_beside(kind)]))
    for parser in parsers[:_MOST_PARSERS]:
        try:
            with guessed_call():
                parsed = load(parser)(text)
        except (Exception, SystemExit):
            continue
        yield from _parts_of_class(kind, parsed, reference(parser).call(Code(TEXT)), _STEPS_TO_THE_IR)


def _parsers_beside(kind: type) -> Iterator[str]:
    """As `module:name`, the functions named like parsers in this class and in the imported modules of its package."""
    for name in dir(kind):
        if _is_parser(kind, name):
            yield f"{kind.__module__}:{kind.__qualname__}.{name}"
    package = kind.__module__.partition(".")[0]
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] != package:
            continue
        for name, held in list(vars(module).items()):
            if getattr(held, "__module__", None) == module_name and _is_parser(module, name):
                yield f"{module_name}:{name}"


def _is_parser(holder: Any, name: str) -> bool:
    return not name.startswith("_") and bool(PARSER_NAME.search(name)) and inspect.isroutine(getattr(holder, name))


def _parts_of_class(kind: type, value: Any, code: Code, steps: int) -> Iterator[Code]:
    """Expressions for the objects of class `kind` inside what a parser gave, such as `parse(text).functions[0]`.

    A parser may give a whole module, in which the IR is the one function. `code` is the expression for `value`, and
    `steps` is how many attributes or items deep to look.
    """
    if type(value) is kind:
        yield code
    elif not steps:
        return
    elif isinstance(value, dict) and len(value) == 1:
        only = Code("next").call(Code("iter").call(code.then(".values()")))
        yield from _parts_of_class(kind, next(iter(value.values())), only, steps - 1)
    elif isinstance(value, list | tuple) and len(value) == 1:
        yield from _parts_of_class(kind, value[0], code.then("[0]"), steps - 1)
    elif is_the_projects(value):
        for name, held in attributes_of(value).items():
            if not name.startswith("_"):
                yield from _parts_of_class(kind, held, code.then(f".{name}"), steps - 1)
