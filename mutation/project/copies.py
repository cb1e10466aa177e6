"""The contents of a snapshot's files, from which they can be put back."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from . import git
from .snapshot import LARGEST_FILE, Snapshot, snapshot_folder
from .tree import Entry, digest_of

ALL_COPIES = 2**30  # bytes of the files that git does not hold


class Copies:
    """Keeps the content of each file, so that it can be put back.

    A content that git holds byte for byte is left to git. The others are files in `.passcov/snapshot/copies/` that are
    named by their digests, and that later commands use again.
    """

    def __init__(self, root: Path, tracked: Mapping[str, git.Tracked]) -> None:
        """Opens the project's folder of copies. `tracked` are the files in git's index, which may need no copy."""
        self._root = root
        self._tracked = tracked
        self._folder = snapshot_folder(root) / "copies"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._held = set(os.listdir(self._folder))  # the digests of the copies
        self._room = ALL_COPIES  # bytes that may still be copied

    def complete(self, snapshot: Snapshot) -> None:
        """Makes sure that every file of the snapshot can be put back, and writes each one's digest into the snapshot.

        If room is short, the project's own files come before those behind links, and small ones before large.
        """
        lacking = []
        for name, entry in snapshot.entries.items():
            if entry.digest in self._held:
                self._room -= entry.size
            elif not (entry.is_folder or self._is_in_git(name, entry.digest)):
                lacking.append((os.path.isabs(name), entry.size, name))
        for *_, name in sorted(lacking):
            snapshot.entries[name] = self.keep(name, snapshot.entries[name])

    def keep(self, name: str, entry: Entry) -> Entry:
        """Makes sure that one file can be put back as it is now, by copying it unless git or an earlier copy has it.

        `name` is its path from the root, and `entry` its status. Gives that entry with the content's digest, or with
        none if the file is too large or there is no room.
        """
        path = os.path.join(self._root, name)
        if entry.is_folder or entry.digest in self._held:
            return entry
        if entry.size > LARGEST_FILE:
            return entry._replace(digest="")
        if name in self._tracked:
            digest = entry.digest or digest_of(path, entry)
            if self._is_in_git(name, digest):
                return entry._replace(digest=digest)
        if entry.size > self._room:
            return entry._replace(digest="")
        self._room -= entry.size
        return entry._replace(digest=self._copy(path, entry))

    def _is_in_git(self, name: str, digest: str) -> bool:
        """Whether this is the content that git has staged for the file."""
        return name in self._tracked and self._tracked[name].digest == digest

    def _copy(self, path: str, entry: Entry) -> str:
        """Copies a file into the folder, and gives its digest. That is empty if the file cannot be read."""
        descriptor, draft = tempfile.mkstemp(dir=self._folder)
        try:
            with open(descriptor, "wb") as copy:
                digest = digest_of(path, entry, copy)
        except OSError:
            os.unlink(draft)
            raise
        if digest:
            os.replace(draft, os.path.join(self._folder, digest))
            self._held.add(digest)
        else:
            os.unlink(draft)
        return digest

    def drop_all_but(self, entries: Iterable[Entry]) -> None:
        """Deletes the stored contents that none of these files has. Call it only while no other command runs."""
        for digest in self._held - {entry.digest for entry in entries}:
            self._held.remove(digest)
            (self._folder / digest).unlink(missing_ok=True)

    def fetch(self, name: str, entry: Entry) -> str | None:
        """Rebuilds the file `name` as `entry` describes it, and gives a temporary path from which to move it back.

        Gives None if that content is not kept, or if what is kept no longer has the digest.
        """
        if not entry.digest:
            return None
        descriptor, draft = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "wb") as file:
            self._write_content(name, entry.digest, file)
        if digest_of(draft, entry._replace(mode=stat.S_IFREG)) != entry.digest:
            os.unlink(draft)
            return None
        if entry.is_link:
            target = Path(draft).read_bytes()
            os.unlink(draft)
            os.symlink(target, draft)
        give_status(draft, entry)
        # With its old time, a build tool takes the file for what it was.
        os.utime(draft, ns=(entry.mtime_ns, entry.mtime_ns), follow_symlinks=False)
        return draft

    def _write_content(self, name: str, digest: str, file: IO[bytes]) -> None:
        """Writes the content with this digest from its copy, or else from git. Writes nothing if neither has it."""
        try:
            with open(self._folder / digest, "rb") as copy:
                shutil.copyfileobj(copy, file)
        except FileNotFoundError:
            repository = self._tracked[name].repository if name in self._tracked else self._root
            git.write_blob(repository, digest, file)


def give_status(path: str, entry: Entry) -> None:
    """Gives a restored file the mode that `entry` recorded for it, and the owner where that is allowed."""
    with suppress(PermissionError):
        os.chown(path, entry.user, entry.group, follow_symlinks=False)
    if not entry.is_link:
        os.chmod(path, stat.S_IMODE(entry.mode))
