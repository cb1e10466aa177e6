"""The edit that a person would make for a mutant. Its way and its kind say which, and the editor here makes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

from ..kinds import implementation_of
from ..model.catalog import Catalog, Mutant, Pass, PipelineEntry
from ..presets import by_hand_for
from ..protocol.trace import off_list
from ..ways import way_of_mutant
from ..ways.way import Settings
from .deletion import delete_entry, delete_item
from .early_return import insert_return, noop_of
from .run_line_edit import LitSuite, edit_run_lines
from .text import CannotEditError, Edit, File, Files, edit_of

# The no-ops in a pass's result. It may take a run to get them, so they are asked for only where they are needed.
Learnt = Callable[[], Mapping[str, str]]


def edit_for(mutants: Sequence[Mutant], catalog: Catalog, learnt: Learnt, suite: LitSuite | None = None) -> Edit:
    """The change that a person would make for one mutant, or for several of one pass together.

    `learnt` gives the no-op statements that passcov's run used, and is called only if one is needed. For `unwired`, the
    catalog must have the `slot` mutants, which hold the places to delete. The passes of a native tool are
    taken out of the RUN lines of the `suite`.
    """
    names = [mutant.name for mutant in mutants]
    prepare = catalog.pass_of(names[0]).spec.prepare
    if suite and prepare and (by_hand := by_hand_for(prepare)):
        return edit_run_lines(suite.tests, by_hand, off_list(names, catalog).split(","))
    editor = _Editor(catalog, learnt)
    for mutant in mutants:
        way_of_mutant(mutant.name, catalog).switch.edit(mutant, catalog, editor)
    return editor.finish()


class _Editor:
    """Collects the changes of one edit.

    A pass's way of being switched off (`ways/`) and a mutant's kind (`kinds/`) each call it to say what to change.
    """

    def __init__(self, catalog: Catalog, learnt: Learnt) -> None:
        self.catalog = catalog
        self._learnt = learnt
        self._files = Files()
        self._settings = Settings()
        self._has_noop = False  # the edit holds a value of passcov's choice

    def finish(self) -> Edit:
        """All the changes so far, as one edit: to files, and to the test command's variables and flags."""
        edit = edit_of(self._files.values(), self._has_noop)
        return replace(edit, variables=self._settings.variables, arguments=self._settings.flags)

    # For a way

    def edit_source(self, mutant: Mutant) -> None:
        """Makes the mutant by changing the compiler's source. Its kind, such as `guard`, says what to change."""
        implementation_of(mutant.kind).edit(mutant, self)

    def set_switch(self, settings: Settings) -> None:
        """Makes the mutant by the compiler's own switch: the test command gets these variables and flags."""
        self._settings = settings

    def refuse(self, why: str) -> NoReturn:
        """Gives up on a mutant that nobody could make by hand."""
        raise CannotEditError(why)

    # For a kind

    def file(self, path: str) -> File:
        """The file, with the changes that have been made to it so far."""
        return self._files[path]

    def delete_rule(self, pass_: Pass) -> bool:
        """Deletes a rewrite rule from the list or dict in which it is written. False if the pass is no such rule."""
        return pass_.item is not None and delete_item(self._files, pass_.item)

    def return_early(self, pass_: Pass) -> None:
        """Makes each function of the pass return its no-op at once."""
        if pass_.obstacle:
            self.refuse(pass_.obstacle)
        is_configured = pass_.spec.noop != "auto"
        gives_value = any(site.returns != {"none"} or site.is_lazy for site in pass_.sites)
        may_do_more = bool(pass_.overrides) or any(site.resets for site in pass_.sites)
        needs_learnt = (gives_value or may_do_more) and not is_configured
        learnt = self._learnt() if needs_learnt else {}
        for site in pass_.sites:
            insert_return(self._files[site.file], site, pass_, self.catalog, learnt)
        if pass_.listing and needs_learnt and not learnt:  # it always fires, so the run deleted its item too
            delete_item(self._files, pass_.listing)
            for file in self._files.values():
                file.drop_reports()  # without the item, no test need reach the `return`
        self._has_noop |= needs_learnt or is_configured

    def delete_from_pipeline(self, pass_: Pass, entry: PipelineEntry) -> None:
        """Takes the pass out of a pipeline at one place."""
        self._has_noop |= delete_entry(self._files, entry, pass_, lambda: self._noop_lines(pass_))

    def _noop_lines(self, pass_: Pass) -> list[str]:
        """The code by which the pass would return at once, such as `return ir`, for what replaces it in a pipeline."""
        if not pass_.sites:
            return []
        site = pass_.sites[0]
        return noop_of(self._files[site.file], site, pass_, self._learnt())
