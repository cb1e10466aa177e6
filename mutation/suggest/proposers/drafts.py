"""Writes what a search has found as the source of a pytest file."""

from collections.abc import Iterator, Sequence

from ...model.addition import AFTER, BEFORE, RESULT, TEXT
from ...model.enums import pass_of
from ...support.text import printable
from ...support.words import identifier_for, snake_case
from ..in_test_process.codegen import Import, block, import_lines, quoted
from ..in_test_process.compare import Find
from ..in_test_process.recipes import is_short
from ..in_test_process.word_counts import WordCount, differing_words

_HEADER = "# The expected values are what the compiler gave when `passcov suggest` wrote this test."


def drafts(mutant: str, find: Find) -> list[str]:
    """The sources of up to two test files for an input on which a pass or a mutant matters, the better first.

    One asserts on the whole result, and one counts words in it. The whole result is better where it is short, follows
    its input's text, and is the work of this pass alone.
    """
    counts = differing_words(find.on, find.off) if find.off is not None else ()
    counting = [_file_source(mutant, find, counts)] if counts else []
    whole = [_file_source(mutant, find, counts=())] if find.is_steady else []
    is_readable = find.recipe.before is not None and not find.pipeline and is_short(find.on)
    return whole + counting if is_readable else counting + whole


def _file_source(mutant: str, find: Find, counts: Sequence[WordCount]) -> str:
    """The source of a pytest file whose one test runs the compiler on the input that was found.

    The test asserts these counts of words in the result, or with no counts the whole result.
    """
    imports = set(find.recipe.imports)
    if any(counted.pattern for counted in counts):
        imports.add(Import("re"))
    paragraphs = [_HEADER, "\n".join(import_lines(imports))]
    if find.recipe.before is not None:
        paragraphs.append(f"{BEFORE} = {block(find.recipe.before)}")
    if not counts:
        paragraphs.append(f"{AFTER} = {block(find.on)}")
    head = "\n\n".join(paragraphs)
    body = "".join(f"    {line}\n" for line in _body(mutant, find, counts))
    return f"{head}\n\n\ndef {_test_name(mutant, find)}():\n{body}"


def _test_name(mutant: str, find: Find) -> str:
    """The name of the new test, which says whether it calls the pass directly or through a pipeline."""
    if not find.pipeline:
        return direct_test_name(mutant)
    return f"test_{identifier_for(mutant)}_changes_the_result_of_{snake_case(find.pipeline.partition(':')[2])}"


def direct_test_name(mutant: str) -> str:
    """The name of a new test that calls the pass itself, to catch the pass or this mutant inside it."""
    stem = f"test_{identifier_for(mutant)}"
    return f"{stem}_rewrites_its_input" if mutant == pass_of(mutant) else stem


def _body(mutant: str, find: Find, counts: Sequence[WordCount]) -> Iterator[str]:
    """The lines of a new test: those that compile the input found, the assertions, and the user's own check.

    A comment first lists the nearby inputs on which the pass makes no difference, if any are known.
    """
    recipe = find.recipe
    is_whole = mutant == pass_of(mutant)
    subject, without = ("pass", "without the pass") if is_whole else ("mutant", "with the mutant")
    if not is_whole:
        yield printable(f"# Catches {mutant}.")
    if find.near_misses:
        yield printable(f"# The {subject} makes no difference with {', or with '.join(find.near_misses)}.")
    yield from recipe.statements
    text = recipe.text.source
    if len(counts) > 1 and text != RESULT:
        yield f"{TEXT} = {text}"
        text = TEXT
    for counted in counts:
        yield f"assert {_counting(counted, text)} == {counted.on}  # {counted.off} {without}"
    if not counts:
        yield f"assert {text} == {AFTER}"
    if recipe.check:
        yield recipe.check.source


def _counting(counted: WordCount, text: str) -> str:
    """The expression that counts a word in what the expression `text` gives."""
    if counted.pattern:
        return f'len(re.findall(r"{counted.pattern}", {text}))'
    return f"{text}.count({quoted(counted.word)})"
