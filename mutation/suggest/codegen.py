"""Spells values and text as Python source."""

from __future__ import annotations

import ast
import math
import re
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import reduce
from typing import Any

from ..discovery.objects import import_module
from ..model.catalog import Locator, Pass
from ..support.errors import UsageError

# The names that a written test binds itself.
GIVEN, RESULT, TEXT, BEFORE, AFTER = "given", "result", "text", "BEFORE", "AFTER"


class UnspellableError(Exception):
    """A test has no way to write this value."""


@dataclass(frozen=True)
class Code:
    """An expression, and what it imports: a module and a name in it, or "" for the module itself."""

    source: str
    imports: frozenset[tuple[str, str]] = frozenset()

    def then(self, suffix: str) -> Code:
        return Code(self.source + suffix, self.imports)

    def call(self, /, *arguments: Code, **keywords: Code) -> Code:
        named = (Code(f"{name}={code.source}", code.imports) for name, code in keywords.items())
        inside = _joined([*arguments, *named])
        return Code(f"{self.source}({inside.source})", self.imports | inside.imports)


def _joined(parts: Iterable[Code], around: str = "{}") -> Code:
    codes = list(parts)
    imports = frozenset(entry for code in codes for entry in code.imports)
    return Code(around.replace("{}", ", ".join(code.source for code in codes)), imports)


def reference(text: str) -> Code:
    """For `module:dotted.name`."""
    module, _, dotted = text.partition(":")
    root = dotted.partition(".")[0]
    if module == "builtins":
        return Code(dotted)
    # pytest would collect an imported name that looks like a test.
    if root in (GIVEN, RESULT, TEXT, BEFORE, AFTER, "re") or root.lower().startswith("test"):
        return Code(f"{module}.{dotted}", frozenset([(module, "")]))
    return Code(dotted, frozenset([(module, root)]))


def _refuse(value: Any) -> Code:
    raise UnspellableError(f"a test cannot spell this {type(value).__name__}")


def spell(value: Any, otherwise: Callable[[Any], Code] = _refuse) -> Code:
    """`otherwise` gets each part that is neither plain data nor importable."""
    kind = type(value)
    if kind is str:
        return Code(quoted(value))
    if kind is float and not math.isfinite(value):
        return Code(f'float("{value}")')
    if kind in (type(None), bool, int, float, bytes, range):
        return Code(repr(value))
    if kind in (list, tuple):
        items = (spell(item, otherwise) for item in value)
        return _joined(items, "[{}]" if kind is list else "({},)" if len(value) == 1 else "({})")
    if kind is dict:
        pairs = ((spell(key, otherwise), spell(item, otherwise)) for key, item in value.items())
        return _joined((Code(f"{k.source}: {v.source}", k.imports | v.imports) for k, v in pairs), "{{}}")
    if isinstance(value, Enum) and str(value.name).isidentifier():
        return spell(kind).then(f".{value.name}")
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if module and name and look_up(module, name) is value:
        return reference(f"{module}:{name}")
    return otherwise(value)


def look_up(module: str, dotted: str) -> Any:
    return reduce(lambda holder, name: getattr(holder, name, None), dotted.split("."), sys.modules.get(module))


def spell_pass(pass_: Pass) -> Code:
    """By its own name where it has one, and else by its place in the list or dict that holds it."""
    if not pass_.aliases:
        return spell(pass_.name)
    locator = pass_.locator
    value = locator.follow(import_module(locator.module)) if locator else None
    for alias in pass_.aliases:
        module, _, name = alias.rpartition(".")
        if (named := look_up(module, name)) is not None and (named is value or locator is None):
            return reference(f"{module}:{name}")
    if locator is None or not locator.steps:
        raise UsageError(f"a test cannot import {pass_.name}; give it a name in its module")
    return spell_way(locator)


def spell_way(locator: Locator) -> Code:
    (_, variable), *steps = locator.steps
    ways = (
        f".{key}" if step == "attribute" else f"[{spell(key).source}]" if step == "item" else "()"
        for step, key in steps
    )
    return reference(f"{locator.module}:{variable}").then("".join(ways))


def quoted(text: str) -> str:
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def block(text: str) -> str:
    """A literal that shows the text line by line, and that survives an editor which strips the ends of lines."""
    if "\n" not in text:
        return quoted(text)
    body = "".join(c if c == "\n" or (c.isprintable() and c != "\\") else ascii(c)[1:-1] for c in text)
    body = re.sub(r" (?=\n)", r"\\x20", re.sub(r'"(?=""|"?\Z)', r'\\"', body))
    literal = f'"""\\\n{body}"""'
    return literal if ast.literal_eval(literal) == text else repr(text)


def snake_case(name: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", name)
    return "_".join(words).lower() or "pass"


def import_lines(imports: Collection[tuple[str, str]]) -> list[str]:
    """The standard library's first."""
    names: dict[str, list[str]] = {}
    whole = sorted({module for module, name in imports if not name})
    for module, name in sorted(set(imports)):
        if name:
            names.setdefault(module, []).append(name)
    statements = [(m, f"import {m}") for m in whole] + [
        (m, f"from {m} import {', '.join(n)}") for m, n in names.items()
    ]
    standard = [text for module, text in statements if module.partition(".")[0] in sys.stdlib_module_names]
    others = [text for _, text in statements if text not in standard]
    return [*standard, *[""] * bool(standard and others), *others]
