"""How a person switches a pass of an MLIR tool off: by deleting it from the RUN line."""

import subprocess
from functools import cache

from ..preset import ByHand, EditedCommand
from .command_line import CommandLine
from .deletion import UNWIRED, Deletion
from .listing import list_passes
from .patterns_by_hand import without_pattern
from .pipelines import Step

_PATTERN = "pattern:"
_listing_of = cache(list_passes)


def _edit(program: str, arguments: list[str], mutant: str) -> EditedCommand:
    """One command's arguments without a pass or a pattern, for `audit`, with why it may run all the same.

    A registered pipeline that holds the pass is spelled out. For NAME@unwired, the pass is deleted only from those.
    """
    listing = _listing_of(program)
    if listing is None:
        return EditedCommand(arguments)
    if not listing.takes_passes:
        return EditedCommand(arguments, "its tool takes no passes on the command line")
    if mutant.startswith(_PATTERN):
        return without_pattern(program, arguments, {*listing.passes, *listing.pipelines}, mutant.removeprefix(_PATTERN))
    command = CommandLine(arguments, {*listing.passes, *listing.pipelines})
    deletion = Deletion(command, listing.pipelines, lambda words: _errors_of(program, *words))
    name = mutant.removesuffix(UNWIRED)
    off = {name} if name == mutant else set()
    if deletion.wired and not deletion.do_pipelines_parse():
        return EditedCommand(deletion.of_direct(off), "it runs a registered pipeline that cannot be spelled out")
    edited = deletion.of_all(off, {name}) if name in deletion.wired else deletion.of_direct(off)
    if any(argument.startswith("@") for argument in arguments):
        return EditedCommand(edited, "its pipeline may be in a response file")
    if command.has("run-reproducer"):
        return EditedCommand(edited, "its pipeline is in a reproducer")
    if "transform-interpreter" in deletion.direct and edited == arguments:
        return EditedCommand(edited, "its transform script may run the pass")
    return EditedCommand(edited)


def _isolate(program: str, arguments: list[str], name: str) -> list[list[str]]:
    """Arguments with which the tool prints the IR as this pass leaves it, for `suggest`. The best come first.

    Those are the test's own without the passes that follow this one, and then those that run it alone.
    """
    listing = _listing_of(program)
    if listing is None or name not in listing.passes:
        return []
    command = CommandLine(arguments, {*listing.passes, *listing.pipelines})
    kept: list[str] = []

    def delete_after_the_pass(step: Step) -> str | None:
        """Keeps each step up to the pass's first place in the pipeline, and deletes all later ones."""
        if name in kept:
            return ""
        kept.append(step.name)
        return None

    shortened = command.edited(delete_after_the_pass)
    alone = [*command.edited(lambda step: ""), f"--{name}"]
    return [alone] if shortened == arguments else [shortened, alone]


@cache
def _errors_of(*command: str) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stderr


BY_HAND = ByHand(tool=r"[\w.+-]*-opt", edit=_edit, isolate=_isolate)
