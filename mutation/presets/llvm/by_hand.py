"""How a person switches a pass of `opt` or `llc` off: by the tool's own flag. It shares no code with the stand-in."""

import os
import re

from ..preset import ByHand, EditedCommand

_UNWIRED = "@unwired"
_OWN_GATE = re.compile(r"--?opt-(bisect|disable)\b.*")
_STANDARD_PIPELINE = re.compile(r"^--?O[0-3sz]$|\b(default|\w*lto(-pre-link)?)<")
_PIPELINE = re.compile(r"--?(O[0-3sz]|(?P<name>passes|p)(=.*)?)", re.DOTALL)
_STOP = re.compile(r"--?(?P<name>stop-after|stop-before|filetype)(=.*)?")


def _edit(program: str, arguments: list[str], mutant: str) -> EditedCommand:
    """Adds `-opt-disable=NAME`. For NAME@unwired, only a command that runs a standard pipeline gets it."""
    name = mutant.removesuffix(_UNWIRED)
    if any(map(_OWN_GATE.fullmatch, arguments)):
        return EditedCommand(arguments, "it has `-opt-disable` or `-opt-bisect-limit` of its own")
    with_flag = EditedCommand([f"-opt-disable={name}", *arguments])
    if name == mutant:
        return with_flag
    if any(argument.startswith("@") for argument in arguments):
        return EditedCommand(arguments, "its pipeline may be in a response file")
    if not any(map(_STANDARD_PIPELINE.search, arguments)):
        return EditedCommand(arguments)
    if any(name in re.split("[=,()<>]", argument.lstrip("-")) for argument in arguments):
        return EditedCommand(arguments, "it also names the pass, and `-opt-disable` would switch that off too")
    return with_flag


def _isolate(program: str, arguments: list[str], name: str) -> list[list[str]]:
    """`llc` stops after the pass. `opt` runs it alone, or last after others, without which it may find no work."""
    if "llc" in os.path.basename(program):
        return [[*_without(arguments, _STOP), f"-stop-after={name}"]]
    others = _without(arguments, _PIPELINE)
    return [[*others, f"-passes={pipeline}"] for pipeline in (name, f"function(sroa),{name}", f"default<O1>,{name}")]


def _without(arguments: list[str], option: re.Pattern[str]) -> list[str]:
    """The arguments without an option, and without the next word where that is its value, as in `-passes licm`."""
    kept = []
    words = iter(arguments)
    for word in words:
        found = option.fullmatch(word)
        if not found:
            kept.append(word)
        elif found["name"] == word.lstrip("-"):
            next(words, None)
    return kept


BY_HAND = ByHand(tool="opt|llc", edit=_edit, isolate=_isolate)
