"""Gives each pass a name of its own, and an id that outlasts its position in a table."""

import ast
import hashlib
from collections import Counter
from collections.abc import Sequence

from .pass_code import PassCode

_LONGEST_TEXT = 160


def settle_names(codes: Sequence[PassCode]) -> None:
    """Renames the passes that `module.Name` does not tell apart."""
    _rename_by_label(codes)
    _rename_by_scope_or_number(codes)


def _rename_by_label(codes: Sequence[PassCode]) -> None:
    """Names a closure with namesakes after its key or variable, and a function's further items after their places."""
    names = Counter(code.name for code in codes)
    seen_subjects: set[int] = set()
    for code in codes:
        has_namesake = names[code.name] > 1
        code.is_shared = has_namesake and code.match.table is not None and (code.is_rule or bool(code.label))
        if has_namesake and code.label:
            code.name, code.module = code.label
        elif id(code.subject) in seen_subjects:
            code.name = code.match.label.replace("@", "_")
            code.module = code.match.module
        seen_subjects.add(id(code.subject))


def _rename_by_scope_or_number(codes: Sequence[PassCode]) -> None:
    """Names the remaining namesakes in one module `outer.name` if they are nested, and else `name[1]`, `name[2]`."""
    counts = Counter((code.module, code.name) for code in codes)
    numbers: Counter[tuple[str, str]] = Counter()
    for code in codes:
        key = code.module, code.name
        if counts[key] == 1:
            continue
        numbers[key] += 1
        qualified = code.name
        if code.home:
            source, node = code.home
            qualified = source.qualified_names[node].replace(".<locals>", "")
        code.name = qualified if qualified.endswith(f".{code.name}") else f"{code.name}[{numbers[key]}]"


def hashed_ids(codes: Sequence[PassCode]) -> list[str | None]:
    """For each pass, its id `TABLE:HASH`, or None if no table holds it.

    Locks hold these ids, so the recipe must not change. From the second of equal items on, a number follows.
    """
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
    """Whether the pass's name would change, or mean another pass, if its table were reordered.

    That includes a lambda written in a list, even if a loop has left it in a variable that now names it.
    """
    item = code.match.item
    is_made_there = item is not None and isinstance(item.part, ast.Lambda) and code.match.is_in_list
    return code.match.table is not None and (code.is_shared or "[" in code.name or is_made_there)


def source_text(code: PassCode) -> str:
    """The source that defines the pass, normalised so that reformatting changes nothing."""
    if code.match.item:
        return code.match.item.text
    if code.maker:
        return ast.unparse(code.maker[1])
    if code.held:
        return "\n".join(ast.unparse(function) for _, function in code.held)
    return ast.unparse(code.home[1]) if code.home and code.identity.kind != "object" else code.identity.class_name[1]


def one_line(code: PassCode) -> str:
    """The pass's source as one short line, for reports."""
    text = " ".join(source_text(code).split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
