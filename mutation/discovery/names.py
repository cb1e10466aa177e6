"""Gives each pass a name of its own, and an id that outlasts its position in a table."""

import ast
import hashlib
from collections import Counter
from collections.abc import Sequence

from .pass_code import PassCode

_LONGEST_TEXT = 160


def settle_names(codes: Sequence[PassCode]) -> None:
    """Tells apart passes that `module.Name` does not."""
    names = Counter(code.name for code in codes)
    functions: set[int] = set()
    for code in codes:
        code.is_shared = names[code.name] > 1 and code.match.table is not None and (code.is_rule or bool(code.label))
        if names[code.name] > 1 and code.label:
            code.name, code.module = code.label
        elif id(code.subject) in functions:  # its further items
            code.name, code.module = code.match.label.replace("@", "_"), code.match.module
        functions.add(id(code.subject))
    counts = Counter((code.module, code.name) for code in codes)
    numbers: Counter[tuple[str, str]] = Counter()
    for code in codes:
        key = code.module, code.name
        if counts[key] > 1:
            numbers[key] += 1
            source, node = code.home or (None, None)
            qualified = source.qualified_names[node].replace(".<locals>", "") if source and node else code.name
            code.name = qualified if qualified.endswith(f".{code.name}") else f"{code.name}[{numbers[key]}]"


def hashed_ids(codes: Sequence[PassCode]) -> list[str | None]:
    """`TABLE:HASH` for each that a table holds, with a number from the second of equal items on."""
    ids: list[str | None] = []
    seen: Counter[str] = Counter()
    for code in codes:
        if code.match.table is None:
            ids.append(None)
            continue
        # What a loop makes is told apart by its plain values. Other traits hold line numbers.
        is_made = code.match.item is None or not code.match.item.is_deletable
        values = code.plain_values() if is_made else []
        stem = f"{code.match.table}:{hashlib.sha256(repr([source_text(code), values]).encode()).hexdigest()[:8]}"
        seen[stem] += 1
        ids.append(stem if seen[stem] == 1 else f"{stem}:{seen[stem]}")
    return ids


def has_weak_name(code: PassCode) -> bool:
    """What is made in its item has no variable of its own, though a loop may have left it in one."""
    item = code.match.item
    is_made_there = item is not None and isinstance(item.part, ast.Lambda) and "[" in code.match.label
    return code.match.table is not None and (code.is_shared or "[" in code.name or is_made_there)


def source_text(code: PassCode) -> str:
    """Normalised, so that reformatting changes nothing."""
    if code.match.item:
        return code.match.item.text
    if code.maker:
        return ast.unparse(code.maker[1])
    if code.held:
        return "\n".join(ast.unparse(function) for _, function in code.held)
    return ast.unparse(code.home[1]) if code.home and code.identity.kind != "object" else code.identity.class_name[1]


def one_line(code: PassCode) -> str:
    text = " ".join(source_text(code).split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
