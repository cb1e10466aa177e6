"""Writes a find down as a pytest file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..report.wording import printable
from .clues import Clue, clues
from .spelling import AFTER, BEFORE, RESULT, TEXT, block, import_lines, quoted, snake_case
from .trying import Find

_READABLE_LINES = 40
_HEADER = "# The expected values are what the compiler gave when `passcov suggest` wrote this test."


def is_short(text: str) -> bool:
    return text.count("\n") <= _READABLE_LINES


def drafts(name: str, find: Find) -> Iterator[str]:
    """The better first: the whole result where it is short and the pass's own, and else the words that tell."""
    telling = clues(find.on, find.off) if find.off is not None else ()
    counting = [_file(name, find, telling)] if telling else []
    whole = [_file(name, find, ())] if find.is_steady else []
    is_readable = find.recipe.before is not None and not find.pipeline and is_short(find.on)
    yield from whole + counting if is_readable else counting + whole


def _file(name: str, find: Find, telling: Sequence[Clue]) -> str:
    recipe = find.recipe
    imports = recipe.imports | {("re", "") for clue in telling if clue.pattern}
    texts = {BEFORE: recipe.before, AFTER: None if telling else find.on}
    constants = [f"{constant} = {block(text)}" for constant, text in texts.items() if text is not None]
    head = "\n\n".join([_HEADER, "\n".join(import_lines(imports)), *constants])
    body = "".join(f"    {statement}\n" for statement in _body(find, telling))
    through = f"changes_the_result_of_{snake_case(find.pipeline.partition(':')[2])}" if find.pipeline else None
    return f"{head}\n\n\ndef test_{snake_case(name)}_{through or 'rewrites_its_input'}():\n{body}"


def _body(find: Find, telling: Sequence[Clue]) -> Iterator[str]:
    recipe = find.recipe
    if find.near_misses:
        yield printable(f"# The pass makes no difference with {', or with '.join(find.near_misses)}.")
    yield from recipe.statements
    text = recipe.text.source
    if len(telling) > 1 and text != RESULT:
        yield f"{TEXT} = {text}"
        text = TEXT
    for clue in telling:
        counted = (
            f'len(re.findall(r"{clue.pattern}", {text}))' if clue.pattern else f"{text}.count({quoted(clue.word)})"
        )
        yield f"assert {counted} == {clue.on}  # {clue.off} without the pass"
    if not telling:
        yield f"assert {text} == {AFTER}"
    if recipe.check:
        yield recipe.check.source
