"""Decides what becomes of each change to the project, and tells the user."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ...decide.authorship import mark_of_file
from ...model.trial import Note
from ...project.snapshot import FileChange
from ...support.text import some_of
from .displaced import tell
from .inquiry import Habits, Inquiry
from .keeper import Keeper, Version
from .notices import About
from .plain_use import PlainUse


class Settlement:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self.habits = Habits()
        self.written_plainly: set[str] = set()  # the files that got other content while tests ran with no mutant
        self.edited: set[str] = set()  # those that someone else has changed while the command ran
        self.put_off: set[str] = set()  # the sources among the tests' outputs, which are put back at the end
        self._use = PlainUse(keeper.root)
        self._touched_plainly: set[str] = set()
        self._put_back: dict[str, None] = {}
        self._kept: set[str] = set()  # the exact marks of the steps' writes of which a version is kept

    # Changes that stay

    def destroys_no_source(self, change: FileChange) -> bool:
        """Whether it only adds a file, adds to one, or rewrites one that git ignores."""
        keeper = self._keeper
        if not change.is_altered or change.name not in keeper.found.entries:
            return True
        return change.after is not None and (not keeper.is_source(change.name) or keeper.only_grew(change))

    def accept_as_plain(self, changes: Sequence[FileChange]) -> None:
        """Leaves what tests with no mutant have written, which is their own affair."""
        for change in changes:
            marks = {mark_of_file(change.name), *self._keeper.write_of(change).loose}
            self.habits.touched_plainly |= marks
            if change.after and not change.after.is_folder:
                self._touched_plainly.add(change.name)
            if change.is_altered:
                self.habits.altered_plainly |= marks
                self.written_plainly.add(change.name)
        self._keeper.accept(changes)

    def learn_outputs(self, notes: Iterable[Note]) -> None:
        """Takes in what tests with no mutant have read and written, and stops guarding their mere outputs.

        No trial can be misled by a file that tests write and none reads. Git's own files stay guarded all the same.
        """
        keeper, use = self._keeper, self._use
        use.add(notes)
        self.habits.written.update(map(mark_of_file, use.written))
        self.habits.usual.update(map(mark_of_file, use.written))
        # Who wrote these is not seen. It may have been a person, so they are left as they are.
        built = {name for name in self._touched_plainly if not keeper.is_source(name)}
        outputs = (use.written | built) - use.read - keeper.checkout.tracked.keys()
        keeper.guard_again(keeper.unguarded - outputs)
        keeper.unguarded |= outputs
        self.put_off = set(filter(keeper.is_source, outputs))

    def accept_as_edits(self, changes: Sequence[FileChange], already_kept: Collection[str] = ()) -> None:
        """Leaves changes that no step has made. In case one has after all, what the sources held is kept."""
        keeper = self._keeper
        keeper.accept(changes)
        edits = [c for c in changes if c.is_altered and mark_of_file(c.name) not in self.habits.touched_plainly]
        new = [change for change in edits if change.name not in self.edited]
        self.edited.update(change.name for change in edits)
        has_former = False
        for change in new:
            if change.before and keeper.is_source(change.name):
                has_former |= change.name in already_kept or bool(keeper.keep_former(change))
        if new:
            where = f"; what was there before is in {keeper.displaced.place}" if has_former else ""
            names = some_of([change.name for change in new])
            tell(f"left as it is, since the tests do not seem to have changed it: {names}{where}")

    # Changes that do not

    def claim(self, inquiry: Inquiry, is_plain: bool) -> None:
        """Makes known what a step was found to write, to later steps and to those that wait with the same files."""
        own = list(filter(inquiry.is_own, inquiry.versions))
        exact = {version.write.exact for version in own}
        varying = inquiry.marks - exact
        self.habits.written |= inquiry.marks & exact
        self.habits.varying |= varying
        self.habits.usual.update(*(version.write.loose for version in own))
        self._keeper.notices.post(About.WRITTEN, exact | varying)
        token = os.urandom(8).hex()
        self._keeper.notices.post(About.AUTHOR, {f"{token} {version.change.name}" for version in own})
        if is_plain:  # it differs from one plain run to the next, so it is no golden file
            self._keeper.free(varying)

    def conclude(self, inquiry: Inquiry, moment: int) -> None:
        """Returns to the project the changes that the inquiry took away, and that turn out to be a person's.

        Those are the ones that no step has claimed since `moment`. What is left in `inquiry.versions` could neither
        be claimed nor returned, and the caller names it.
        """
        keeper = self._keeper
        claimed = keeper.notices.since(moment, About.WRITTEN)
        by_steps = {version for version in inquiry.versions if version.write.is_among(claimed)}
        names = {version.change.name for version in by_steps}
        by_steps.update(version for version in inquiry.doubtful if version.change.name in names)
        self._note_put_back(version for version in inquiry.versions if version in by_steps)
        inquiry.versions = [version for version in inquiry.versions if version not in by_steps]
        staying_away = {change.name for change in keeper.changes() if change.is_altered}  # there is a newer version
        # What two steps have made of one file together, neither repeats alone.
        authors = Counter(text.partition(" ")[2] for text in keeper.notices.since(moment, About.AUTHOR))
        staying_away.update(name for name, number in authors.items() if number > 1)
        latest = {version.change.name: version for version in inquiry.versions}
        returning = {v for name, v in latest.items() if name not in staying_away and not keeper.is_free(name)}
        kept = keeper.undo_putting_back(returning)
        inquiry.versions = [version for version in inquiry.versions if version not in returning]
        self.accept_as_edits(keeper.changes(), already_kept=kept)

    def undo_interrupted(self) -> None:
        """Puts back what changed during a step that was cut short, and so cannot be repeated."""
        keeper = self._keeper
        keeper.has_work_left = True
        keeper.free_what_others_write()
        self.accept_as_edits([change for change in keeper.changes() if change.name in keeper.files_of_passes])
        versions, lost = keeper.put_back()
        keeper.has_work_left = False
        keeper.notices.post(About.WRITTEN, (version.write.exact for version in versions))
        self._note_put_back(version for version in versions if version.write.is_among(self.habits.written))
        unknown = [version for version in versions if not version.write.is_among(self.habits.written)]
        self.name(unknown, "changed during a trial that was cut short, and was put back")
        if lost:
            tell(f"these changed during the run, and there is no copy to put back: {some_of(lost)}")

    def undo_put_off(self) -> None:
        """Such a file may be a golden one that the tests always write, and so must not keep a mutant's output."""
        keeper = self._keeper
        keeper.guard_again(self.put_off)
        others = {change.name for change in keeper.changes()} - self.put_off
        versions, _ = keeper.put_back(apart_from=others)
        self._note_put_back(versions)

    def _note_put_back(self, versions: Iterable[Version]) -> None:
        for version in versions:
            self._put_back[version.change.name] = None
            if version.write.exact in self._kept:
                self._keeper.displaced.discard(version.kept)
            self._kept.add(version.write.exact)

    # Telling

    def name(self, versions: Iterable[Version], what: str) -> None:
        """One line for each, since it may be a person's work."""
        for version in versions:
            place = version.kept and self._keeper.displaced.shown(version.kept)
            where = f"; if that was your edit, it is in {place}" if place else ""
            tell(f"{version.change.name} {what}{where}")

    def sum_up(self) -> None:
        displaced = self._keeper.displaced
        displaced.tidy()
        if self._put_back:
            where = f"; what was displaced is in {displaced.place}" if displaced.folder.exists() else ""
            tell(f"put back what changed only under passcov: {some_of(list(self._put_back))}{where}")
