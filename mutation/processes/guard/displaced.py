"""Exchanges files of the project for other versions, and keeps every version that it takes away."""

import itertools
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...project.copies import Copies, give_status
from ...project.snapshot import FileChange
from ...project.tree import Entry, entry_at
from ...support.text import printable

_LONGEST_NAME = 200  # bytes, which leaves room for the ending


def tell(news: str) -> None:
    """Tells the user what became of a file, on standard error, even where a program has called passcov."""
    print(f"passcov: {printable(news)}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Exchange:
    """An order to replace what is `present` under a name by what is `wanted` there. None stands for no file."""

    name: str
    present: Entry | None
    wanted: Entry | None
    source: str | None  # a file with the wanted content, which is used up


class Displaced:
    """One command's folder in `.passcov/displaced/`, and the operations that move the project's files into it.

    Only the user can read the folder. It is made when first needed.
    """

    def __init__(self, root: Path, name: str) -> None:
        """`name` is the folder's own, from `new_name`, and `root` is the project's."""
        self._root = root
        self.folder = root / ".passcov" / "displaced" / name
        self.place = self.shown(self.folder)  # for messages

    @staticmethod
    def new_name() -> str:
        """A name for one command's folder, which sorts by time and is unlike any other command's."""
        return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"

    def shown(self, path: str | Path) -> str:
        """The path as a message gives it, from the project's root."""
        return os.path.relpath(path, self._root)

    def put_back(self, changes: Sequence[FileChange], copies: Copies) -> tuple[dict[str, str], list[str]]:
        """Restores the changed files to what they were before, from `copies`, and keeps the versions it replaces.

        Gives where each of those is kept, by its path in the project, and the paths that could not be restored for lack
        of a copy.
        """
        exchanges = []
        lost = []
        for change in changes:
            source = None
            if change.before and not change.before.is_folder:
                source = copies.fetch(change.name, change.before)
                if source is None:
                    lost.append(change.name)
                    continue
            exchanges.append(Exchange(change.name, change.after, change.before, source))
        return self.exchange(exchanges), lost

    def exchange(self, exchanges: Iterable[Exchange]) -> dict[str, str]:
        """Replaces, makes or removes each file as ordered, and gives where each file that it took away is kept.

        A folder must be writable while its files are exchanged, be emptied before it goes, and be there before its
        files come. So the work goes down and up the tree twice, and folders get their own modes last.
        """
        outermost_first = sorted(exchanges, key=lambda exchange: exchange.name)
        for exchange in outermost_first:
            if exchange.present and exchange.present.is_folder:
                os.chmod(self._root / exchange.name, stat.S_IMODE(exchange.present.mode) | stat.S_IRWXU)
        kept = {}
        cleared = []
        for exchange in reversed(outermost_first):
            place = self._overwrite(exchange)
            if not place:
                place = self._take_away(exchange)
                cleared.append(exchange)
            if place:
                kept[exchange.name] = place
        for exchange in reversed(cleared):
            self._put_in_place(exchange)
        for exchange in cleared:
            if exchange.wanted and exchange.wanted.is_folder:
                give_status(str(self._root / exchange.name), exchange.wanted)
        return kept

    def copy(self, name: str) -> str:
        """Keeps a copy of the project's file as it is now, and gives where."""
        return str(shutil.copy2(self._root / name, self._new_kept_path(name), follow_symlinks=False))

    def adopt(self, name: str, file: str) -> str:
        """Keeps `file` as a version of the project's file `name`, by moving it here, and gives its new path."""
        return str(shutil.move(file, self._new_kept_path(name)))

    def discard(self, place: str | None) -> None:
        """Deletes the kept version at this path, if any. Call this only where the same content is elsewhere too."""
        if place:
            os.unlink(place)

    def tidy(self) -> None:
        """Removes the folders in which nothing is left."""
        for folder, _, _ in os.walk(self.folder, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)

    def _overwrite(self, exchange: Exchange) -> str | None:
        """Restores a file by writing into it, and gives where a copy of the content that this replaces is kept.

        A file that was written in place is mended in place, for its hard links and for whoever has it open. For any
        other, or where that cannot be done, this changes nothing and gives None.
        """
        present, wanted = exchange.present, exchange.wanted
        path = self._root / exchange.name
        if not (present and wanted and exchange.source and present.inode == wanted.inode):
            return None
        if not (stat.S_ISREG(present.mode) and stat.S_ISREG(wanted.mode)):
            return None
        try:
            target = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
        except OSError:  # it is read-only, or a program that is running
            return None
        with open(target, "wb") as file, open(exchange.source, "rb") as source:
            place = self.copy(exchange.name)
            now = entry_at(str(path))
            if not (now and now.has_status_of(present)):  # someone has saved it meanwhile
                os.unlink(place)
                return None
            shutil.copyfileobj(source, file)
            file.truncate()
        os.unlink(exchange.source)
        with suppress(PermissionError):  # it may be writable, and yet another user's
            give_status(str(path), wanted)
            os.utime(path, ns=(wanted.mtime_ns, wanted.mtime_ns))
        return place

    def _take_away(self, exchange: Exchange) -> str | None:
        """Moves a file out of the project, to make room for the one that should be there, and gives where it is kept.

        An unwanted folder is only removed, once it is empty. For a folder, or if nothing is there, this gives None.
        """
        path = str(self._root / exchange.name)
        now = entry_at(path) if exchange.present else None
        if now is None:
            return None
        if not now.is_folder:
            return self.adopt(exchange.name, path)
        if not (exchange.wanted and exchange.wanted.is_folder):
            shutil.rmtree(os.path.join(path, "__pycache__"), ignore_errors=True)
            with suppress(OSError):  # it holds what is not the project, such as a repository
                os.rmdir(path)
        return None

    def _put_in_place(self, exchange: Exchange) -> None:
        """Puts the wanted file or folder into the project, once the unwanted one has been taken away.

        Whatever has appeared at that path meanwhile may be a person's work, and is kept.
        """
        path = self._root / exchange.name
        if exchange.wanted is None:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if exchange.wanted.is_folder and path.is_dir() and not path.is_symlink():
            return
        if os.path.lexists(path):
            self.adopt(exchange.name, str(path))
        if exchange.source:
            shutil.move(exchange.source, path)
        else:
            path.mkdir()

    def _new_kept_path(self, name: str) -> str:
        """An unused path at which to keep a version of the file.

        It ends in `.N.kept`, so that no test runner takes it for a test or a `conftest.py`.
        """
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        folder, _, base_name = name.lstrip("/").rpartition("/")
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        stem = self.folder / folder / os.fsdecode(os.fsencode(base_name)[:_LONGEST_NAME])
        places = (f"{stem}.{number}.kept" for number in itertools.count(1))
        return next(place for place in places if not os.path.lexists(place))
