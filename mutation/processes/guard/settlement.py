"""Decides what becomes of each change to the project, and tells the user."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...decide.authorship import file_fingerprint
from ...model.config import relative
from ...model.notes import Note, Read, Wrote
from ...project.snapshot import FileChange
from ...support.text import some_of
from .displaced import tell
from .inquiry import Inquiry, KnownWrites
from .keeper import Keeper, Version
from .notices import Topic

_MOST_TOLD_SINGLY = 5


class _PlainUse:
    """The files that tests are seen to read and write with no mutant. Only what Python opens is seen."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._notes: set[Read | Wrote] = set()
        self.read: set[str] = set()  # as they were before the process wrote them
        self.written: set[str] = set()

    def add(self, notes: Iterable[Note]) -> None:
        """Takes in the reads and writes among what a test process has noted.

        Resolving a path is slow, so each note counts only once.
        """
        new = {note for note in notes if isinstance(note, Read | Wrote)} - self._notes
        self._notes |= new
        for note in new:
            if note.path:
                names = self.read if isinstance(note, Read) else self.written
                names.add(relative(os.path.realpath(note.path), self._root))


class Settlement:
    """Sorts changes into a plain run's and a person's, which stay, and a mutant's, which are put back."""

    def __init__(self, keeper: Keeper) -> None:
        """Starts with nothing known of who writes what. The `keeper` carries out what is decided here."""
        self._keeper = keeper
        self.known = KnownWrites()
        self.written_plainly: set[str] = set()  # the files that got other content while tests ran with no mutant
        self.edited: set[str] = set()  # those that someone else has changed while the command ran
        self.deferred: set[str] = set()  # the sources among the tests' outputs, which are put back at the end
        self._use = _PlainUse(keeper.root)
        self._touched_plainly: set[str] = set()  # the names of files, not of folders
        self._put_back: dict[str, None] = {}  # the names for `sum_up`, in order
        self._kept: set[str] = set()  # the exact fingerprints of the steps' writes of which a version is kept

    # Changes that stay

    def _destroys_no_source(self, change: FileChange) -> bool:
        """Whether none of the user's work is lost: a file is only added, appended to, or one that git ignores."""
        keeper = self._keeper
        if not change.is_altered or change.name not in keeper.found.entries:
            return True
        return change.after is not None and (not keeper.is_source(change.name) or keeper.only_grew(change))

    def _alters_an_input(self, change: FileChange) -> bool:
        """Whether the change is to a source that tests read and are not seen to write, as a person's edit would be."""
        name, keeper = change.name, self._keeper
        is_input = name in keeper.files_of_passes or name in self._use.read
        is_output = name in self._use.written or name in self.written_plainly
        return change.is_altered and is_input and not is_output and keeper.is_source(name)

    def accept_as_plain(self, changes: Sequence[FileChange]) -> None:
        """Lets stay what tests with no mutant have written, and remembers that plain runs write those files."""
        for change in changes:
            fingerprints = {file_fingerprint(change.name), *self._keeper.write_of(change).loose}
            self.known.touched_plainly |= fingerprints
            if change.after and not change.after.is_folder:
                self._touched_plainly.add(change.name)
            if change.is_altered:
                self.known.altered_plainly |= fingerprints
                self.written_plainly.add(change.name)
        self._keeper.accept(changes)

    def accept_harmless(self) -> None:
        """Lets stay the present changes that lose none of the user's work, as made by tests with no mutant.

        What may be a person's edit of the tests' input is not among them, since a repeat must show who made that.
        """
        harmless = filter(self._destroys_no_source, self._keeper.changes())
        self.accept_as_plain([change for change in harmless if not self._alters_an_input(change)])

    def altered_passes(self) -> list[FileChange]:
        """The present changes to files that hold passes, and that no test is known to write."""
        changes = (change for change in self._keeper.changes() if change.name in self._keeper.files_of_passes)
        return list(filter(self._alters_an_input, changes))

    def learn_outputs(self, notes: Iterable[Note]) -> None:
        """Stops guarding the files that tests write and none reads, since no trial can be misled by those.

        `notes` tell what tests with no mutant have read and written, and a file that turns out to be read is guarded
        again. Files that git tracks stay guarded all the same.
        """
        keeper, use = self._keeper, self._use
        use.add(notes)
        fingerprints = set(map(file_fingerprint, use.written))
        self.known.written |= fingerprints
        self.known.written_loosely |= fingerprints
        # Who wrote these is not seen. It may have been a person, so they are left as they are.
        built = {name for name in self._touched_plainly if not keeper.is_source(name)}
        outputs = (use.written | built) - use.read - keeper.checkout.tracked.keys()
        keeper.guard_again(keeper.unread_outputs - outputs)
        keeper.unread_outputs |= outputs
        self.deferred = set(filter(keeper.is_source, outputs))

    def accept_as_edits(self, changes: Sequence[FileChange], already_kept: Collection[str] = ()) -> None:
        """Lets stay changes that no test seems to have made, as a person's, and tells the user of each file once.

        In case a test has made one after all, the former content of a file that git does not ignore is saved, unless it
        is `already_kept`.
        """
        keeper = self._keeper
        keeper.accept(changes)
        edits = [change for change in changes if self._is_new_edit(change)]
        if not edits:
            return
        names = [edit.name for edit in edits]
        self.edited.update(names)
        has_former = False
        for edit in edits:
            if edit.before and keeper.is_source(edit.name):
                has_former |= edit.name in already_kept or bool(keeper.keep_former(edit))
        where = f"; what was there before is in {keeper.displaced.place}" if has_former else ""
        tell(f"left as it is, since the tests do not seem to have changed it: {some_of(names)}{where}")

    def _is_new_edit(self, change: FileChange) -> bool:
        """Whether the change is news to the user: it is the first to alter a file that tests do not usually write."""
        is_plain_output = file_fingerprint(change.name) in self.known.touched_plainly
        return change.is_altered and not is_plain_output and change.name not in self.edited

    # Changes that do not

    def claim(self, inquiry: Inquiry, is_plain: bool) -> None:
        """Makes known which changes a trial's repeats have shown to be its own, so that none is taken for a person's.

        Later trials of this command then need fewer repeats, and those of any command that saw the same changes learn
        whose they were. `is_plain` says that the trial had no mutant.
        """
        own = list(filter(inquiry.is_own, inquiry.versions))
        exact = {version.write.exact for version in own}
        varying = inquiry.fingerprints - exact
        self.known.written |= inquiry.fingerprints & exact
        self.known.varying |= varying
        self.known.written_loosely.update(*(version.write.loose for version in own))
        self._keeper.notices.post(Topic.WRITTEN, exact | varying)
        token = os.urandom(8).hex()
        self._keeper.notices.post(Topic.AUTHOR, {f"{token} {version.change.name}" for version in own})
        if is_plain:  # it differs from one plain run to the next, so it is no golden file
            self._keeper.exempt(varying)

    def conclude(self, inquiry: Inquiry, moment: int) -> None:
        """Returns to the project a person's edits that were taken away while a trial was repeated.

        Those are the changes that no trial has claimed as its own since `moment`, when this one began. What is left in
        `inquiry.versions` could neither be claimed nor returned, and the caller tells the user of it.
        """
        keeper = self._keeper
        by_steps = self._claimed_versions(inquiry, moment)
        self._note_put_back(version for version in inquiry.versions if version in by_steps)
        inquiry.versions = [version for version in inquiry.versions if version not in by_steps]
        returning = self._returnable(inquiry.versions, moment)
        kept = keeper.undo_putting_back(returning)
        inquiry.versions = [version for version in inquiry.versions if version not in returning]
        self.accept_as_edits(keeper.changes(), already_kept=kept)

    def _claimed_versions(self, inquiry: Inquiry, moment: int) -> set[Version]:
        """Those of the changes that the inquiry took away that are tests' work, and so stay out of the project.

        Some trial has said since `moment` that it makes them. A `doubtful` version of the same file counts too, since
        it came of a run that began with the file already changed.
        """
        claimed = self._keeper.notices.since(moment, Topic.WRITTEN)
        versions = {version for version in inquiry.versions if version.write.is_among(claimed)}
        names = {version.change.name for version in versions}
        return versions.union(version for version in inquiry.doubtful if version.change.name in names)

    def _returnable(self, unclaimed: Iterable[Version], moment: int) -> set[Version]:
        """Of the versions that no trial has claimed, those that can go back as a person's edits: each file's latest.

        None goes back where the file has changed again, or is no longer guarded. Nor does one where several trials have
        written the file since `moment`, because what they made of it together, neither repeats alone.
        """
        keeper = self._keeper
        changed_again = {change.name for change in keeper.changes() if change.is_altered}
        authors = Counter(text.partition(" ")[2] for text in keeper.notices.since(moment, Topic.AUTHOR))
        latest = {version.change.name: version for version in unclaimed}
        returnable = set()
        for name, version in latest.items():
            if name not in changed_again and authors[name] <= 1 and not keeper.is_exempt(name):
                returnable.add(version)
        return returnable

    def undo_interrupted(self) -> None:
        """Puts back what changed during a trial that was cut short, and so cannot be repeated to learn who wrote.

        Files that hold passes, or that another program is writing, stay. What no test is known to write may be a
        person's work, so the user is told where it is kept.
        """
        keeper = self._keeper
        keeper.has_work_left = True
        keeper.exempt_files_of_other_programs()
        self.accept_as_edits([change for change in keeper.changes() if change.name in keeper.files_of_passes])
        versions, lost = keeper.put_back()
        keeper.has_work_left = False
        keeper.notices.post(Topic.WRITTEN, (version.write.exact for version in versions))
        self._note_put_back(version for version in versions if version.write.is_among(self.known.written))
        unknown = [version for version in versions if not version.write.is_among(self.known.written)]
        self.tell_of_each(unknown, "changed during a trial that was cut short, and was put back")
        if lost:
            tell(f"these changed during the run, and there is no copy to put back: {some_of(lost)}")

    def undo_deferred(self) -> None:
        """Puts back the user's own files that tests write and none reads, which are unguarded until the end.

        Such a file may be a golden one that the tests always write, and so must not keep a mutant's output.
        """
        keeper = self._keeper
        keeper.guard_again(self.deferred)
        others = {change.name for change in keeper.changes()} - self.deferred
        versions, _ = keeper.put_back(apart_from=others)
        self._note_put_back(versions)

    def _note_put_back(self, versions: Iterable[Version]) -> None:
        """Lists these files for the closing message on what was put back, and keeps only one copy of each content."""
        for version in versions:
            self._put_back[version.change.name] = None
            if version.write.exact in self._kept:
                self._keeper.displaced.discard(version.kept)
            self._kept.add(version.write.exact)

    # Telling

    def tell_of_each(self, versions: Collection[Version], what: str) -> None:
        """Tells the user `what` became of each version, and where it is kept, since it may be a person's work.

        Many versions, as of a build's folder, share one line.
        """
        if len(versions) > _MOST_TOLD_SINGLY:
            names = list(dict.fromkeys(version.change.name for version in versions))
            where = f"; if any was your edit, it is in {self._keeper.displaced.place}"
            tell(f"each of {some_of(names, _MOST_TOLD_SINGLY)} {what}{where}")
            return
        for version in versions:
            where = ""
            if version.kept:
                where = f"; if that was your edit, it is in {self._keeper.displaced.shown(version.kept)}"
            tell(f"{version.change.name} {what}{where}")

    def sum_up(self) -> None:
        """Tells the user in one line which files were put back during the command."""
        displaced = self._keeper.displaced
        displaced.tidy()
        if self._put_back:
            where = f"; what was displaced is in {displaced.place}" if displaced.folder.exists() else ""
            tell(f"put back what changed only under passcov: {some_of(list(self._put_back))}{where}")
