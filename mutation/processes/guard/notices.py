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


class Topic(StrEnum):
    """What a notice is about, which says how to read its text."""

    OUTPUT = "output"  # the path of a file that a command was asked to write
    INQUIRY = "inquiry"  # files may be taken away for a while
    AUTHOR = "author"  # a token for one step, a space, and the name of a file that it writes
    WRITTEN = "written"  # the fingerprint of something that a step wrote, and that was put back


class Notices:
    """The file in which steps leave notices for each other.

    It only grows while any command is at work, so an offset in it stands for a moment that all commands agree on.
    """

    def __init__(self, root: Path) -> None:
        self._descriptor = os.open(snapshot_folder(root) / "notices", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)

    def now(self) -> int:
        """The present moment, to give to `since` later."""
        return os.fstat(self._descriptor).st_size

    def post(self, topic: Topic, texts: Iterable[str] = ("",)) -> None:
        """Tells all passcov commands in the project each of these texts. With none given, the topic alone is the news.

        They go in one write, so that no other command's come between.
        """
        lines = [f"{topic} {json.dumps(text)}\n" for text in texts]
        os.write(self._descriptor, "".join(lines).encode())

    def post_named_outputs(self) -> None:
        """Tells all commands in the project to leave alone the outputs that this one gave to `naming_outputs`."""
        self.post(Topic.OUTPUT, (os.path.realpath(file) for file in _named_outputs.get()))

    def since(self, moment: int, topic: Topic) -> set[str]:
        """The texts on this topic that any command in the project has posted since a `moment` that `now` gave."""
        data = os.pread(self._descriptor, max(0, self.now() - moment), moment)
        texts = set()
        for line in data.decode(errors="replace").splitlines():
            kind, _, text = line.partition(" ")
            if kind == topic:
                with suppress(ValueError):  # a full disk cut it short
                    texts.add(json.loads(text))
        return texts

    def clear(self) -> None:
        """Drops all notices. Call this only while no other command is at work."""
        os.ftruncate(self._descriptor, 0)

    def close(self) -> None:
        """Closes the file, which stays for other commands."""
        os.close(self._descriptor)


@contextmanager
def naming_outputs(root: Path, files: Sequence[Path]) -> Iterator[None]:
    """Announces the files that this command will write, so that no guard in the project takes them for a test's."""
    token = _named_outputs.set(files)
    with suppress(OSError):  # without the folder, no other command is at work; a guard posts them when it opens
        notices = Notices(root)
        notices.post_named_outputs()
        notices.close()
    try:
        yield
    finally:
        _named_outputs.reset(token)
