"""`PASS@slot:N`: the pass is left out at the Nth place where the pipelines name it, and runs at the others."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from types import FrameType

from ..model.catalog import Mutant, Pass
from ..model.enums import Kind, Verdict
from .interface import Editor, FoundPass, MutantKind, RunningPipeline

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this place in the pipeline. Test the settings that lead there.",
    Verdict.NEVER_FIRED: "at this place it changes nothing. Give it work there, or remove the place.",
    Verdict.MISSED: "at this place it fires in {tests}, unnoticed. Assert on what it does there{hint}.",
}

_real_path = cache(os.path.realpath)


class Slot(MutantKind):
    """Leaves out the calls that come from one entry of a pipeline."""

    advice = _ADVICE

    def find(self, found: FoundPass) -> Iterator[Mutant]:
        """Gives a mutant for each place where the pipelines name the pass, numbered from 1 in running order."""
        for number, entry in enumerate(found.entries, 1):
            yield Mutant(f"{found.pass_.name}@slot:{number}", Kind.SLOT, entry.file, entry.line, entry)

    def needs_routes(self, passes: Sequence[Pass]) -> bool:
        """Always has the pipelines' loops watched, as only their turns tell `fold` from `fold` in one list."""
        return True

    def for_pipeline_call(
        self, mutants: Sequence[Mutant], run: RunningPipeline, callers: Sequence[FrameType]
    ) -> Mutant | None:
        """Which of a pass's slots, its places in the pipelines, the current call of it comes from, if any.

        `callers` are the frames from the pass's caller up to the pipeline. If none is running a statement that names
        the pass, then a loop is calling the items of a list that was built earlier.
        """
        slots = _in_running_statement(mutants, callers)
        if not slots:
            slots = [slot for slot in mutants if slot.pipeline_entry.is_listed]
        if len(slots) > 1:
            return _whose_turn(slots, run, callers)
        return slots[0] if slots else None

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, for the audit: deletes the pass at this one place in its pipeline."""
        editor.delete_from_pipeline(editor.catalog.pass_of(mutant.name), mutant.pipeline_entry)


def _in_running_statement(slots: Sequence[Mutant], callers: Sequence[FrameType]) -> list[Mutant]:
    """Narrows a pass's slots, its places in the pipelines, to those in the statement that is calling it now.

    That is the innermost statement that names the pass and that one of the frames in `callers` is running. If there is
    none, the list is empty.
    """
    statements = [slot.pipeline_entry.statement for slot in slots]
    for frame in callers:
        file = _real_path(frame.f_code.co_filename)
        line = frame.f_lineno or 0
        running = [span for span in statements if span.file == file and span.first <= line <= span.last]
        if running:
            innermost = min(running, key=lambda span: span.last - span.first)
            return [slot for slot, span in zip(slots, statements, strict=True) if span == innermost]
    return []


def _whose_turn(slots: Sequence[Mutant], run: RunningPipeline, callers: Sequence[FrameType]) -> Mutant:
    """Tells which of a pass's places in one list is being run now, as in a loop over `[fold, inline, fold]`.

    The `slots` for those places come up in order, and start again after the last, so `run` remembers the one before.
    Further calls within one turn of the loop, say for each function of a module, belong to the same slot.
    """
    turn = _current_turn(run, callers)
    last_call: tuple[int, object] = run.memory.get(slots[0].name, (-1, None))
    index, last_turn = last_call
    if turn != last_turn:
        index += 1
    run.memory[slots[0].name] = index, turn
    return slots[index % len(slots)]


def _current_turn(run: RunningPipeline, callers: Sequence[FrameType]) -> object:
    """A value that stays equal for as long as the innermost loop over passes is in the same turn."""
    for frame in callers:
        if frame in run.turns:
            return frame, run.turns[frame]
    return object()  # with no such loop, each call is a turn of its own


IMPLEMENTATION = Slot()
