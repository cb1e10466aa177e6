"""The difference between the working tree and its merge base with a ref."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..model.config import Config
from . import git


@dataclass(frozen=True)
class Change:
    """The files that differ, whether that is committed or not, with what they held before."""

    since: str  # the ref, as the user wrote it
    root: Path
    base: str  # the commit
    files: tuple[Path, ...]  # added, edited or deleted

    @staticmethod
    def since_ref(config: Config, since: str) -> "Change":
        """Asks git what has changed. The lock and bytecode are left out, since they concern no test."""
        base = git.merge_base(config.root, since)
        changed = git.changed_files(config.root, base)
        files = [file for file in changed if file != config.lock_file and "__pycache__" not in file.parts]
        return Change(since, config.root, base, tuple(dict.fromkeys(files)))

    @cached_property
    def before(self) -> Mapping[Path, bytes]:
        """What each changed file held at the merge base. A file that the change adds is not in it."""
        return git.contents_at(self.root, self.base, self.files)

    def changed_lines(self, file: Path) -> set[int]:
        """The numbers of the lines that the change has added to a file, or edited. Indentation does not count."""
        old = [line.strip() for line in self.before.get(file, b"").splitlines()]
        new = [line.strip() for line in content_of(file).splitlines()]
        numbers: set[int] = set()
        for tag, _, _, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                numbers.update(range(start + 1, end + 1))
        return numbers


def content_of(file: Path) -> bytes:
    """What a file holds now. One that has been deleted is empty."""
    return file.read_bytes() if file.is_file() else b""
