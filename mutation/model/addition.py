"""What `passcov suggest` adds to a project's tests. It works on bytes, so that all else in a file stays as it is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# The variables that an added Python test binds itself.
GIVEN, RESULT, TEXT, BEFORE, AFTER = "given", "result", "text", "BEFORE", "AFTER"


class Insertion(NamedTuple):
    """Some text, and the place in a file where it goes."""

    offset: int  # in the bytes of the original file
    order: int  # among the insertions at one offset
    text: str


@dataclass(frozen=True)
class Addition:
    """One check, in an existing test, in a new test beside the existing ones, or in a new file."""

    file: str
    original: bytes | None = field(repr=False)  # the file's content, or None for a new file
    insertions: tuple[Insertion, ...]
    test: str  # the id of the test that it extends or adds, without parameters; for a new file, that file's name
    check: str = ""  # the line that would fail
    adds_test: bool = False
    depends_on_order: bool = False  # it would notice the same things in another order
    makes_call: bool = True  # as against only reading what its test holds
    may_also_catch: tuple[str, ...] = ()  # mutants to prove it for, besides the one that it is proposed for
    beside: str | None = None  # for a new file, an existing test file whose conftests it may need

    @property
    def is_new_file(self) -> bool:
        """Whether it is a whole pytest file, which touches no existing test."""
        return self.original is None


@dataclass(frozen=True)
class EditedFile:
    """One file with all the insertions that some additions make in it."""

    path: str
    original: bytes | None  # None for a new file
    insertions: tuple[Insertion, ...]  # in the file's order

    @property
    def content(self) -> bytes:
        """The file's bytes with the insertions made. The new lines end in CRLF if the file's first line does."""
        source = self.original or b""
        first_line = source.partition(b"\n")[0]
        newline = b"\r\n" if first_line.endswith(b"\r") else b"\n"
        edited = b""
        copied_up_to = 0
        for offset, _, text in self.insertions:
            edited += source[copied_up_to:offset]
            if offset == len(source) and edited and not edited.endswith(b"\n"):
                edited += newline
            edited += text.encode(errors="surrogateescape").replace(b"\n", newline)
            copied_up_to = offset
        return edited + source[copied_up_to:]

    @property
    def added_lines(self) -> frozenset[int]:
        """The numbers that the new lines have in the edited file."""
        source = self.original or b""
        numbers: list[int] = []
        for offset, _, text in self.insertions:
            first = len(source[:offset].splitlines()) + len(numbers) + 1
            numbers += range(first, first + text.count("\n"))
        return frozenset(numbers)


def edited_files(additions: Iterable[Addition]) -> list[EditedFile]:
    """Gathers the checks that `suggest` proposes by the file that they change or make, sorted by its path.

    An insertion that several of them share, such as an import, goes in once.
    """
    insertions: dict[tuple[str, bytes | None], set[Insertion]] = {}
    for addition in additions:
        insertions.setdefault((addition.file, addition.original), set()).update(addition.insertions)
    files = [EditedFile(path, original, tuple(sorted(found))) for (path, original), found in insertions.items()]
    return sorted(files, key=lambda file: file.path)
