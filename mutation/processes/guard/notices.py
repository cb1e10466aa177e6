"""What the steps in one project tell each other, whichever command they belong to."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import StrEnum
from pathlib import Path

from ...project.snapshot import snapshot_folder

_named_outputs: ContextVar[Sequence[Path]] = ContextVar("named_outputs", default=())


class About(StrEnum):
    OUTPUT = "output"  # the path of a file that a command was asked to write
    INQUIRY = "inquiry"  # files may be taken away for a while
    AUTHOR = "author"  # a token for one step, a space, and the name of a file that it writes
    WRITTEN = "written"  # the mark of something that a step wrote, and that was put back


class Notices:
    """A file that only grows while any command is at work. A place in it stands for a moment."""

    def __init__(self, root: Path) -> None:
        self._descriptor = os.open(snapshot_folder(root) / "notices", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)

    def now(self) -> int:
        return os.fstat(self._descriptor).st_size

    def post(self, about: About, texts: Iterable[str] = ("",)) -> None:
        os.write(self._descriptor, "".join(f"{about} {json.dumps(text)}\n" for text in texts).encode())

    def post_named_outputs(self) -> None:
        self.post(About.OUTPUT, (os.path.realpath(file) for file in _named_outputs.get()))

    def since(self, moment: int, about: About) -> set[str]:
        data = os.pread(self._descriptor, max(0, self.now() - moment), moment)
        texts = set()
        for line in data.decode(errors="replace").splitlines():
            kind, _, text = line.partition(" ")
            if kind == about:
                with suppress(ValueError):  # a full disk cut it short
                    texts.add(json.loads(text))
        return texts

    def clear(self) -> None:
        os.ftruncate(self._descriptor, 0)

    def close(self) -> None:
        os.close(self._descriptor)


@contextmanager
def naming_outputs(root: Path, files: Sequence[Path]) -> Iterator[None]:
    """Keeps other commands in the project from taking these files, which this one writes, for a test's."""
    token = _named_outputs.set(files)
    with suppress(OSError):  # without the folder, no other command is at work; a guard posts them when it opens
        notices = Notices(root)
        notices.post_named_outputs()
        notices.close()
    try:
        yield
    finally:
        _named_outputs.reset(token)
