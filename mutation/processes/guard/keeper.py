"""Holds what the project's files should be, and knows at any moment how they differ from that."""

import os
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...decide.authorship import Write, file_fingerprint, loose_fingerprints
from ...model.config import relative
from ...project import git
from ...project.copies import ALL_COPIES, Copies
from ...project.open_files import being_written
from ...project.snapshot import LARGEST_FILE, FileChange, Snapshot, last_snapshot, snapshot_folder
from ...project.tree import Entry, digest_of, entry_at
from ...support.errors import NoAnswerError
from ...support.files import draft_stem, work_folder
from ...support.text import some_of
from .displaced import Displaced, Exchange
from .notices import Notices, Topic
from .record import Record, locking_records, records_in, recover
from .watcher import Watcher


@dataclass(frozen=True)
class Version:
    """What a changed file held when it was put back. It is kept, since it may turn out to be a person's edit."""

    change: FileChange
    write: Write
    kept: str | None  # where the file is, unless it was a deletion or a folder


_CACHE_TAG = "CACHEDIR.TAG"  # by which mypy, pytest, Cargo and others mark their caches


class Keeper:
    """The snapshot with its copies, and the operations that make it agree with the files again.

    A change is either accepted, so that the snapshot follows the file, or put back, so that the file follows the
    snapshot. The keeper does not decide which: `Settlement` does.
    """

    def __init__(self, root: Path, outputs: Iterable[Path], resources: ExitStack) -> None:
        """Takes the snapshot to which the project's files will be put back, and starts to watch them for changes.

        Before that it cleans up after killed passcov commands, and makes this one known to running ones. `outputs` are
        files that passcov itself writes, which are never put back. What must be closed goes on `resources`.
        """
        self.root = root
        self.has_work_left = False  # so that the record must stay, for the next command
        work_folder(root)
        snapshot_folder(root).mkdir(mode=0o700, exist_ok=True)
        recover(root)

        name = Displaced.new_name()
        self.displaced = Displaced(root, name)
        self.notices = Notices(root)
        resources.callback(self.notices.close)
        with locking_records(root):
            if not records_in(root):
                self.notices.clear()
            self.record = Record(root, name)
        resources.callback(lambda: self.record.close(is_done=not self.has_work_left))
        self.notices.post(Topic.OUTPUT, [*map(os.path.realpath, outputs), *_own_streams()])
        self.notices.post_named_outputs()

        self._watcher = Watcher(str(root), self.record.note_touched)
        resources.callback(self._watcher.close)
        with ThreadPoolExecutor(1) as thread:  # on a large tree, git takes nearly as long as the snapshot
            checkout = thread.submit(git.Checkout.with_status, root)
            self.snapshot = Snapshot.take(root, last_snapshot(root), self._watcher.watch)  # what the files should be
        self.checkout = checkout.result()
        self.copies = Copies(root, self.checkout.tracked)
        self.copies.complete(self.snapshot)

        self.found = self.snapshot  # from `begin` on, a copy that no accepted change alters
        self.packed = b""  # that copy, as bytes
        self.files_of_passes: set[str] = set()
        self.unread_outputs: set[str] = set()  # what tests write and none reads, which is unguarded while that holds
        self.changed_unguarded: set[str] = set()  # the names that changed while they were such outputs, or exempt
        self._exempt: set[str] = set()  # the loose fingerprints of what is never guarded again, such as logs
        self._outputs: set[str] = set()  # what any command was asked to write
        self._drafts: set[str] = set()  # the `draft_stem` of each of those
        self._notices_read = 0  # the moment up to which `_outputs` is complete
        self._unsettled: set[str] = set()  # the names that differed from the snapshot at the last look

    def begin(self) -> None:
        """Keeps the project at the command's start as `found`, and stores that snapshot for use after a kill.

        The snapshot itself goes on to follow the changes that may stay. A command that is alone in the project also
        deletes the stored file contents that are no longer needed.
        """
        self.found = Snapshot(self.snapshot.root, dict(self.snapshot.entries), self.snapshot.time_ns)
        self.packed = self.found.pack()
        self.record.start_from(self.packed)
        with locking_records(self.root):
            if len(records_in(self.root)) == 1:
                self.copies.drop_all_but(self.found.entries.values())

    def note_passes(self, paths: Iterable[str]) -> None:
        """Remembers which files hold passes.

        People edit these files, and tests do not. So a change to one stays, even during a trial that is cut short.
        """
        self.files_of_passes = {relative(path, self.root) for path in paths}
        self.record.note_passes(self.files_of_passes)

    # Looking

    def changes(self) -> list[FileChange]:
        """The guarded files that were touched since the snapshot, and that have been neither accepted nor put back.

        It is asked around every trial, and is cheap while nothing is touched.
        """
        touched = self._watcher.take()
        names = None if touched is None else touched | self._unsettled  # None has the whole project looked at
        if names is not None and not names:
            return []
        self._read_announced_outputs()
        changes = self.snapshot.changes(names, self._is_unguarded, self._watcher.watch)
        self._unsettled = {change.name for change in changes}
        for change in changes:
            if os.path.isabs(change.name) and change.after:  # it may have no watched folder around it
                self._watcher.watch(change.name)
        return changes

    def guard_again(self, names: Collection[str]) -> None:
        """Resumes guarding files that tests were thought to write and never read. Any difference is now a change."""
        self.unread_outputs.difference_update(names)
        self._unsettled.update(names)

    def write_of(self, change: FileChange) -> Write:
        """The change in the form by which it is recognized if a later run makes it again."""
        return Write.of(change.name, change.state, self.snapshot.entries)

    def is_source(self, name: str) -> bool:
        """Whether the file is the user's own work: the project had it at the start, and git does not ignore it.

        An untracked file in a folder that is tagged as a cache counts as ignored, also outside git.
        """
        if name not in self.found.entries:
            return False
        is_in_cache = name not in self.checkout.tracked and name.startswith(self._cache_folders)
        return os.path.isabs(name) or not (self.checkout.is_ignored(name) or is_in_cache)

    @cached_property
    def _cache_folders(self) -> tuple[str, ...]:
        """The folders below the root that had a `CACHEDIR.TAG` at the start, each with a final slash."""
        tags = (name for name in self.found.entries if name.endswith(f"/{_CACHE_TAG}"))
        return tuple(name.removesuffix(_CACHE_TAG) for name in tags)

    def only_grew(self, change: FileChange) -> bool:
        """Whether the file still begins with all that it held, as a log does."""
        before, after = change.before, change.after
        if not (before and after and before.digest and before.mode == after.mode and before.size < after.size):
            return False
        return digest_of(self.snapshot.path_of(change.name), before) == before.digest

    def is_exempt(self, name: str) -> bool:
        """Whether the file is one that is no longer guarded, such as a log, since `exempt` was given a match for it."""
        return bool(self._exempt) and not self._exempt.isdisjoint(loose_fingerprints(name, self.snapshot.entries))

    def _is_unguarded(self, name: str) -> bool:
        """Whether a change to this file is overlooked: it is passcov's own output, one that no test reads, or a log.

        One that is not passcov's is noted in `changed_unguarded`.
        """
        stem, _, suffix = name.rpartition(".")
        if name in self._outputs or (suffix.isdigit() and stem in self._drafts):
            return True
        if name in self.unread_outputs or self.is_exempt(name):
            self.changed_unguarded.add(name)
            return True
        return False

    def _read_announced_outputs(self) -> None:
        """Learns which files any passcov command has lately said it will write, so that none is taken for a test's.

        The new folders above them count too.
        """
        moment = self._notices_read
        self._notices_read = self.notices.now()
        for path in self.notices.since(moment, Topic.OUTPUT):
            name = Path(relative(path, self.root))
            new_folders = (str(folder) for folder in name.parents if str(folder) not in self.snapshot.entries)
            self._outputs.update([str(name), *new_folders])
            self._drafts.add(str(draft_stem(name)))

    # Settling

    def accept(self, changes: Iterable[FileChange]) -> None:
        """Lets the changes stay: from now on these files should be as they are, and a copy of each is kept."""
        for change in changes:
            self._expect(change.name, change.after and self.copies.keep(change.name, change.after))

    def exempt(self, fingerprints: Collection[str]) -> None:
        """Stops guarding files such as logs, for the rest of the command.

        The `fingerprints` are loose ones, each of which matches a file, or new files named alike, whatever the content.
        """
        self._exempt.update(fingerprints)
        self.record.note_exempt(fingerprints)

    def exempt_files_of_other_programs(self) -> None:
        """Stops guarding the changed files that a program outside this command is writing, such as the log of `tee`."""
        changed = {self.snapshot.path_of(change.name): change for change in self.changes() if change.after}
        if not changed:
            return
        import psutil

        ours = {process.pid for process in psutil.Process().children(recursive=True)}
        for path in being_written(changed, apart_from=ours):
            self.accept([changed[path]])
            self.exempt([file_fingerprint(changed[path].name)])

    def put_back(self, apart_from: Collection[str] = ()) -> tuple[list[Version], list[str]]:
        """Restores every changed file to the snapshot, except those `apart_from`.

        Gives the versions that it took away, and the paths that could not be restored for lack of a copy.
        """
        # A folder that has lost its permissions hides its files, so it comes first.
        modes = [change for change in self.changes() if _is_folder_status_change(change)]
        versions, _ = self._undo(modes)
        others, lost = self._undo([change for change in self.changes() if change.name not in apart_from])
        return versions + others, lost

    def _undo(self, changes: Sequence[FileChange]) -> tuple[list[Version], list[str]]:
        """Restores these files to the snapshot. Gives the versions that it took away, and the paths that have no copy.

        A file that was only touched is accepted instead. One that is put back has a new inode or change time, which the
        snapshot takes over so that it does not look changed again.
        """
        self.accept(change for change in changes if not change.is_altered)
        altered = [change for change in changes if change.is_altered]
        kept, lost = self.displaced.put_back(altered, self.copies)
        undone = [change for change in altered if change.name not in lost]
        versions = [Version(change, self.write_of(change), kept.get(change.name)) for change in undone]
        for change in undone:
            if change.before and (now := entry_at(self.snapshot.path_of(change.name))):
                self._expect(change.name, now._replace(digest=change.before.digest))
        return versions, lost

    def keep_former(self, change: FileChange) -> str | None:
        """Saves for the user what a file held before a change that stays, in case that was no edit of theirs.

        Gives where it is saved, or None if the file is new or has no copy.
        """
        former = self.copies.fetch(change.name, change.before) if change.before else None
        return former and self.displaced.adopt(change.name, former)

    def undo_putting_back(self, versions: Iterable[Version]) -> dict[str, str]:
        """Returns to the project versions that were taken away, and have turned out to be a person's edits.

        Gives where the files that they replace in their turn are kept.
        """
        exchanges = []
        for version in versions:
            name = version.change.name
            exchanges.append(Exchange(name, entry_at(self.snapshot.path_of(name)), version.change.after, version.kept))
        return self.displaced.exchange(exchanges)

    def _expect(self, name: str, entry: Entry | None) -> None:
        """Sets what the file should be from now on, in the snapshot and in the log on disk. None is no file."""
        self.snapshot.set(name, entry)
        self.record.note_entry(name, entry)


def no_copy_error(names: Sequence[str]) -> NoAnswerError:
    """The error that stops a command because these files have changed and cannot be put back."""
    return NoAnswerError(
        f"files changed during the run, and cannot be put back: {some_of(names)}\n"
        f"passcov keeps no copy of a file over {LARGEST_FILE >> 20} MiB, nor more than {ALL_COPIES >> 30} GiB in all. "
        "Restore or rebuild them. If a test changed them, have it write into its temporary folder."
    )


def _is_folder_status_change(change: FileChange) -> bool:
    """Whether it is a change to the mode or the owner of a folder."""
    return bool(change.before and change.after and change.before.is_folder and change.after.is_folder)


def _own_streams() -> list[str]:
    """The files that standard output and standard error go to."""
    paths = []
    for descriptor in (1, 2):
        with suppress(OSError):
            paths.append(os.readlink(f"/proc/self/fd/{descriptor}"))
    return list(filter(os.path.isfile, paths))
