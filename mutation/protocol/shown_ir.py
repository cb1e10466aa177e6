"""The part of the trace by which a compiler in any language shows its IR, for `passcov explain`.

An IR is too long for a line, so the line names a file: `rewrote NAME FILE` has the IR before the pass, a zero byte, and
the IR after it. `result FILE` has what the compiler gave in the end.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

from ..model.catalog import Catalog
from ..model.notes import Sample

SHOW_VARIABLE = "PASSCOV_SHOW"  # the passes whose IR is wanted, with commas
RESULT = ""  # stands for the pass in the sample of a compilation's result, which has only an `after`


def samples_in(lines: bytes, catalog: Catalog, position: int) -> Iterator[Sample]:
    """The IRs that these lines of the trace show, in their order. `position` is that of the test, in its trial."""
    for line in os.fsdecode(lines).split("\n"):
        word, _, rest = line.partition(" ")
        name, _, file = rest.partition(" ")
        with suppress(OSError):  # a file that is gone only costs the explanation its example
            if word == "result":
                yield Sample(RESULT, position, "", _text_of(rest))
            elif word == "rewrote" and name in catalog.traced:
                before, _, after = _text_of(file).partition("\0")
                yield Sample(catalog.traced[name].name, position, before, after)


def _text_of(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
