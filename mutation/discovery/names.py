"""Gives each pass a name of its own, and an id that outlasts its position in a table."""

import ast
import hashlib
from collections import Counter
from collections.abc import Sequence

from .match import Written
from .pass_code import PassCode

_LONGEST_TEXT = 160


def settle_names(codes: Sequence[PassCode]) -> None:
    """Renames, in place, the passes that `module.Name` does not tell apart, so that each has a name of its own."""
    _rename_by_label(codes)
    _rename_by_scope_or_number(codes)


def _rename_by_label(codes: Sequence[PassCode]) -> None:
    """Tells passes of the same name apart by where they are kept.

    A nested function takes the name of the key or variable that holds it. A function that stands in several rules keeps
    its name in the first, and is named after its key or position in the others, as `RULES[3]`. In a table, both sorts
    are also marked `is_shared`, so that they are known by a hashed id.
    """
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


def name_with_class(code: PassCode) -> str | None:
    """`Class.method` for a method that was found by its decorator, and that lacks its class in its name. Else None.

    Such methods are often called `process` or `run`, which says nothing.
    """
    if not code.match.spec.decorated_by or not isinstance(code.subject, Written) or "." in code.match.label + code.name:
        return None
    holder = code.subject.source.parents[code.subject.node]
    if not isinstance(holder, ast.ClassDef) or isinstance(code.subject.node, ast.ClassDef):
        return None
    return f"{holder.name}.{code.name}"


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
        is_made_by_loop = code.match.item is None or not code.match.item.is_deletable
        values = code.plain_values() if is_made_by_loop else []
        stem = f"{code.match.table}:{hashlib.sha256(repr([source_text(code), values]).encode()).hexdigest()[:8]}"
        seen[stem] += 1
        ids.append(stem if seen[stem] == 1 else f"{stem}:{seen[stem]}")
    return ids


def has_weak_name(code: PassCode) -> bool:
    """Whether the pass's name, such as `RULES[3]`, would change or mean another pass if its table were reordered.

    Such a pass is known by a hashed id in locks. That includes a lambda written in a list, even if a loop has left it
    in a variable that now names it.
    """
    item = code.match.item
    is_made_there = item is not None and isinstance(item.part, ast.Lambda) and code.match.is_in_list
    return code.match.table is not None and (code.is_shared or "[" in code.name or is_made_there)


def source_text(code: PassCode) -> str:
    """The source that defines the pass, for its hashed id and for reports. Reformatting the code does not change it.

    It is the first that the pass has of: its item in a table, the call that makes it, the functions that it was given,
    its definition, and the name of its class.
    """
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
