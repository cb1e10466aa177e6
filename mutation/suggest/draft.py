"""Writes a witness down as a pytest file."""

from collections.abc import Iterator, Sequence

from ..support.text import printable
from .assertions import WordCount, differing_words
from .codegen import AFTER, BEFORE, RESULT, TEXT, block, import_lines, quoted, snake_case
from .compare import Witness

_READABLE_LINES = 40
_HEADER = "# The expected values are what the compiler gave when `passcov suggest` wrote this test."


def is_short(text: str) -> bool:
    return text.count("\n") <= _READABLE_LINES


def drafts(name: str, witness: Witness) -> Iterator[str]:
    """The better first: the whole result where it is short and the pass's own, and else the words that tell."""
    telling = differing_words(witness.on, witness.off) if witness.off is not None else ()
    counting = [_file(name, witness, telling)] if telling else []
    whole = [_file(name, witness, ())] if witness.is_steady else []
    is_readable = witness.recipe.before is not None and not witness.pipeline and is_short(witness.on)
    yield from whole + counting if is_readable else counting + whole


def _file(name: str, witness: Witness, telling: Sequence[WordCount]) -> str:
    recipe = witness.recipe
    imports = recipe.imports | {("re", "") for counted in telling if counted.pattern}
    texts = {BEFORE: recipe.before, AFTER: None if telling else witness.on}
    constants = [f"{constant} = {block(text)}" for constant, text in texts.items() if text is not None]
    head = "\n\n".join([_HEADER, "\n".join(import_lines(imports)), *constants])
    body = "".join(f"    {statement}\n" for statement in _body(witness, telling))
    through = f"changes_the_result_of_{snake_case(witness.pipeline.partition(':')[2])}" if witness.pipeline else None
    return f"{head}\n\n\ndef test_{snake_case(name)}_{through or 'rewrites_its_input'}():\n{body}"


def _body(witness: Witness, telling: Sequence[WordCount]) -> Iterator[str]:
    recipe = witness.recipe
    if witness.near_misses:
        yield printable(f"# The pass makes no difference with {', or with '.join(witness.near_misses)}.")
    yield from recipe.statements
    text = recipe.text.source
    if len(telling) > 1 and text != RESULT:
        yield f"{TEXT} = {text}"
        text = TEXT
    for counted in telling:
        number = (
            f'len(re.findall(r"{counted.pattern}", {text}))'
            if counted.pattern
            else f"{text}.count({quoted(counted.word)})"
        )
        yield f"assert {number} == {counted.on}  # {counted.off} without the pass"
    if not telling:
        yield f"assert {text} == {AFTER}"
    if recipe.check:
        yield recipe.check.source
