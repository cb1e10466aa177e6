"""How a person switches a pass of an MLIR tool off: by deleting it from the RUN line."""

import subprocess
from functools import cache

from ..preset import ByHand, EditedCommand
from .command_line import CommandLine
from .deletion import UNWIRED, Deletion
from .listing import list_passes

_PATTERN = "pattern:"
_listing_of = cache(list_passes)


def _edit(program: str, arguments: list[str], mutant: str) -> EditedCommand:
    """Deletes the pass. A registered pipeline that holds it is spelled out, and NAME@unwired leaves only those."""
    listing = _listing_of(program)
    if listing is None:
        return EditedCommand(arguments)
    if not listing.takes_passes:
        return EditedCommand(arguments, "its tool takes no passes on the command line")
    if mutant.startswith(_PATTERN):
        return EditedCommand(arguments, "no option switches a pattern off wherever it runs")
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


@cache
def _errors_of(*command: str) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stderr


BY_HAND = ByHand(tool=r"[\w.+-]*-opt", edit=_edit)
