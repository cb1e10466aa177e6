"""Spells values and text as Python source."""

from __future__ import annotations

import ast
import math
import re
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from ...discovery.objects import import_module
from ...model.addition import AFTER, BEFORE, GIVEN, RESULT, TEXT
from ...model.catalog import Locator, Pass
from ...support.errors import UsageError

_BOUND_BY_THE_TEST = (GIVEN, RESULT, TEXT, BEFORE, AFTER, "re")


class UnspellableError(Exception):
    """A test has no way to write this value."""


class Import(NamedTuple):
    """`from module import name`, or with no name `import module`."""

    module: str
    name: str = ""


@dataclass(frozen=True)
class Code:
    """An expression, and the imports that it needs."""

    source: str
    imports: frozenset[Import] = frozenset()

    def then(self, suffix: str) -> Code:
        """The expression followed by something such as `.name` or `[0]`."""
        return Code(self.source + suffix, self.imports)

    def call(self, /, *arguments: Code, **keywords: Code) -> Code:
        """A call of the expression with these arguments."""
        named = [Code(f"{name}={code.source}", code.imports) for name, code in keywords.items()]
        inside = _listed("(", [*arguments, *named], ")")
        return Code(self.source + inside.source, self.imports | inside.imports)


def imports_of(codes: Iterable[Code]) -> frozenset[Import]:
    """All the imports that these expressions need."""
    return frozenset(entry for code in codes for entry in code.imports)


def _listed(opening: str, items: Collection[Code], closing: str) -> Code:
    """The expression that has these items between two brackets, such as `[a, b]`, with the imports of them all."""
    return Code(opening + ", ".join(item.source for item in items) + closing, imports_of(items))


def reference(text: str) -> Code:
    """The expression, with its import, by which a generated test refers to a `module:dotted.name`.

    It goes through the module where the plain name would clash with one of the test's own, or would be collected by
    pytest because it looks like a test.
    """
    module, _, dotted = text.partition(":")
    if module == "builtins":
        return Code(dotted)
    first_name = dotted.partition(".")[0]
    if first_name in _BOUND_BY_THE_TEST or first_name.lower().startswith("test"):
        return Code(f"{module}.{dotted}", frozenset([Import(module)]))
    return Code(dotted, frozenset([Import(module, first_name)]))


def _refuse(value: Any) -> Code:
    """What `spell` does by default with a value that is neither plain data nor importable: it gives up."""
    raise UnspellableError(f"a test cannot spell this {type(value).__name__}")


def spell(value: Any, otherwise: Callable[[Any], Code] = _refuse) -> Code:
    """Python source that gives the value, for a generated test.

    `otherwise` writes each part that is neither plain data nor importable.
    """
    kind = type(value)
    if kind is str:
        return Code(quoted(value))
    if kind is float and not math.isfinite(value):
        return Code(f'float("{value}")')
    if kind in (type(None), bool, int, float, bytes, range):
        return Code(repr(value))
    if kind is list:
        return _listed("[", [spell(item, otherwise) for item in value], "]")
    if kind is tuple:
        closing = ",)" if len(value) == 1 else ")"
        return _listed("(", [spell(item, otherwise) for item in value], closing)
    if kind is dict:
        entries = [_dict_entry(spell(key, otherwise), spell(item, otherwise)) for key, item in value.items()]
        return _listed("{", entries, "}")
    if isinstance(value, Enum) and str(value.name).isidentifier():
        return spell(kind).then(f".{value.name}")
    module = getattr(value, "__module__", None)
    name = getattr(value, "__qualname__", None)
    if module and name and look_up(module, name) is value:
        return reference(f"{module}:{name}")
    return otherwise(value)


def _dict_entry(key: Code, value: Code) -> Code:
    return Code(f"{key.source}: {value.source}", key.imports | value.imports)


def look_up(module: str, dotted: str) -> Any:
    """What has this dotted name in a module that is already imported, or None."""
    found: Any = sys.modules.get(module)
    for name in dotted.split("."):
        found = getattr(found, name, None)
    return found


def spell_pass(pass_: Pass) -> Code:
    """The expression by which a generated test gets the pass: its own name, or else its place in a list or a dict."""
    if not pass_.aliases:
        return spell(pass_.name)  # the pass is only a name
    locator = pass_.locator
    value = locator.follow(import_module(locator.module)) if locator else None
    for alias in pass_.aliases:
        module, _, name = alias.rpartition(".")
        named = look_up(module, name)
        if named is not None and (named is value or locator is None):
            return reference(f"{module}:{name}")
    if locator is None or not locator.steps:
        raise UsageError(f"a test cannot import {pass_.name}; give it a name in its module")
    return spell_locator(locator)


def spell_locator(locator: Locator) -> Code:
    """The way from a module to an object in it (a locator) as source for a test, such as `PIPELINE.passes[2]`.

    The first step names a variable of the module, and each later one is an attribute, an item or a call.
    """
    (_, variable), *steps = locator.steps
    code = reference(f"{locator.module}:{variable}")
    for step, key in steps:
        if step == "attribute":
            code = code.then(f".{key}")
        elif step == "item":
            code = code.then(f"[{spell(key).source}]")
        else:
            code = code.call()
    return code


def quoted(text: str) -> str:
    """A literal for the text on one line, in double quotes unless the text has a quote itself."""
    if '"' in text or "'" in text:
        return repr(text)
    return f'"{repr(text)[1:-1]}"'


def block(text: str) -> str:
    """A literal that shows the text line by line, and that survives an editor which strips the ends of lines."""
    if "\n" not in text:
        return quoted(text)
    body = "".join(map(_in_block, text))
    body = re.sub(r'"(?=""|"?\Z)', r'\\"', body)  # quotes that would end the literal
    body = re.sub(r" (?=\n)", r"\\x20", body)
    literal = f'"""\\\n{body}"""'
    return literal if ast.literal_eval(literal) == text else repr(text)


def _in_block(character: str) -> str:
    """The character as it stands between triple quotes: itself, or its escape."""
    if character == "\n" or (character.isprintable() and character != "\\"):
        return character
    return ascii(character)[1:-1]


def import_lines(imports: Collection[Import]) -> list[str]:
    """The statements for these imports: the standard library's, an empty line, and the others."""
    standard = {entry for entry in imports if entry.module.partition(".")[0] in sys.stdlib_module_names}
    others = set(imports) - standard
    gap = [""] if standard and others else []
    return _statements(standard) + gap + _statements(others)


def _statements(imports: Collection[Import]) -> list[str]:
    """An `import` for each whole module, and then one `from` for each module of which names are taken."""
    statements = []
    names: dict[str, list[str]] = {}
    for module, name in sorted(imports):
        if name:
            names.setdefault(module, []).append(name)
        else:
            statements.append(f"import {module}")
    return statements + [f"from {module} import {', '.join(taken)}" for module, taken in names.items()]
