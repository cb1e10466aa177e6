"""Spells a live object as code that builds it again: by its name, its `repr`, its constructor, or a parser."""

import ast
import builtins
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from ...discovery.objects import attributes_of, import_module, load
from ...model.catalog import Locator, Pass
from ..codegen import GIVEN, TEXT, Code, UnspellableError, import_lines, reference, spell, spell_way
from ..guessed_calls import guessed_call
from .habits import PARSER_NAME
from .readings import is_the_projects

_DEEPEST = 12
_MOST_PARSERS = 20
_STEPS_TO_THE_IR = 3

Parameter = inspect.Parameter


class Speller:
    def __init__(self, pass_: Pass, test_module: Mapping[str, Any], given: Any) -> None:
        """Wherever `given` occurs inside a value, it is spelt by that name."""
        self._pass, self._test_module, self._given = pass_, test_module, given
        self._open: list[Any] = []

    def spell(self, value: Any) -> Code:
        return Code(GIVEN) if value is self._given else spell(value, self._object)

    def receiver(self, value: Any) -> Code:
        """A matcher that was put together on the spot gives way to the one that holds the rule."""
        holders = list(self._holders())
        alike = (code for held, code in holders if self._pass.is_rule and type(held) is type(value))
        return next((code for held, code in holders if held is value), None) or next(alike, None) or self.spell(value)

    def arguments(self, callee: Code, function: Any, values: Mapping[str, Any]) -> Code:
        """The call. It leaves out what has its default, and what is optional and cannot be spelt."""
        positional: list[Code] = []
        keywords: dict[str, Code] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            value, is_optional = values.get(name, parameter.default), parameter.default is not Parameter.empty
            if parameter.kind is Parameter.VAR_POSITIONAL:
                positional += map(self.spell, values.get(name, ()))
            elif parameter.kind is Parameter.VAR_KEYWORD:
                keywords |= {key: self.spell(item) for key, item in values.get(name, {}).items()}
            elif is_optional:
                with suppress(UnspellableError):
                    keywords |= {} if value is parameter.default else {name: self.spell(value)}
            elif value is Parameter.empty:
                raise UnspellableError(f"`{name}` is not kept")
            elif parameter.kind is Parameter.KEYWORD_ONLY:
                keywords[name] = self.spell(value)
            else:
                positional.append(self.spell(value))
        return callee.call(*positional, **keywords)

    def by_repr(self, value: Any) -> Code:
        scope = vars(sys.modules[type(value).__module__])
        try:
            tree = ast.parse(text := repr(value), mode="eval")
        except SyntaxError:
            raise UnspellableError("its repr is not Python") from None
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        free = {node.id for node in names} - {node.id for node in names if isinstance(node.ctx, ast.Store)}
        needed = free - vars(builtins).keys()
        if not isinstance(tree.body, ast.Call | ast.Attribute) or needed - scope.keys() - self._test_module.keys():
            raise UnspellableError("its repr does not build it")
        return Code(text, frozenset((type(value).__module__, name) for name in needed & scope.keys()))

    def by_constructor(self, value: Any) -> Code:
        """Each parameter must be kept in a variable of its name."""
        if not is_the_projects(value) or len(self._open) > _DEEPEST or any(value is held for held in self._open):
            raise UnspellableError(f"a test cannot spell this {type(value).__name__}")
        self._open.append(value)
        try:
            state = {name.lstrip("_"): held for name, held in attributes_of(value).items()}
            return self.arguments(spell(type(value)), type(value), state)
        except (ValueError, TypeError):  # it has no signature
            raise UnspellableError(f"a test cannot spell this {type(value).__name__}") from None
        finally:
            self._open.pop()

    def _object(self, value: Any) -> Code:
        if value is self._given:
            return Code(GIVEN)
        if name := next((name for name, held in self._test_module.items() if held is value), None):
            return Code(name)
        with suppress(UnspellableError):
            return self.by_constructor(value) if self._holds_the_input(value) else self.by_repr(value)
        return self.by_constructor(value)

    def _holds_the_input(self, value: Any) -> bool:
        return any(held is self._given for held in attributes_of(value).values())

    def _holders(self) -> Iterator[tuple[Any, Code]]:
        """The pass, and what it was found in."""
        if locator := self._pass.locator:
            for steps in accumulate((step,) for step in locator.steps):
                way = Locator(locator.module, steps)
                yield way.follow(import_module(way.module)), spell_way(way)


def evaluate(code: Code, test_module: Mapping[str, Any], text: str) -> Any:
    scope = {**test_module, TEXT: text}
    with guessed_call():
        exec("\n".join(import_lines(code.imports)), scope)
        return eval(code.source, scope)


def by_parser(text: str, kind: type, known: Sequence[str]) -> Iterator[Code]:
    """Code that gives such an object from `TEXT`: with the parsers that the tests import, then the compiler's own."""
    for name in list(dict.fromkeys([*known, *_parsers_beside(kind)]))[:_MOST_PARSERS]:
        try:
            with guessed_call():
                parsed = load(name)(text)
        except (Exception, SystemExit):
            continue
        yield from _ways_to(kind, parsed, reference(name).call(Code(TEXT)), _STEPS_TO_THE_IR)


def _parsers_beside(kind: type) -> Iterator[str]:
    yield from (f"{kind.__module__}:{kind.__qualname__}.{name}" for name in dir(kind) if _is_parser(kind, name))
    package = kind.__module__.partition(".")[0]
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == package:
            own = (name for name, held in vars(module).items() if getattr(held, "__module__", None) == module_name)
            yield from (f"{module_name}:{name}" for name in list(own) if _is_parser(module, name))


def _is_parser(holder: Any, name: str) -> bool:
    return not name.startswith("_") and bool(PARSER_NAME.search(name)) and inspect.isroutine(getattr(holder, name))


def _ways_to(kind: type, value: Any, code: Code, steps: int) -> Iterator[Code]:
    """A parser may give a whole module, in which the IR is the one function."""
    if type(value) is kind:
        yield code
    elif steps and isinstance(value, dict) and len(value) == 1:
        only = Code("next").call(Code("iter").call(code.then(".values()")))
        yield from _ways_to(kind, next(iter(value.values())), only, steps - 1)
    elif steps and isinstance(value, list | tuple) and len(value) == 1:
        yield from _ways_to(kind, value[0], code.then("[0]"), steps - 1)
    elif steps and is_the_projects(value):
        for name, held in attributes_of(value).items():
            yield from () if name.startswith("_") else _ways_to(kind, held, code.then(f".{name}"), steps - 1)
