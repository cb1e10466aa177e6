"""How a person switches a pass of `opt` or `llc` off: by the tool's own flag, wherever that can tell the pass."""

import os
import re

from ..preset import ByHand, EditedCommand
from .listing import facts_beside, shared_names
from .pipelines import without_pass

_UNWIRED = "@unwired"
_MAIN_TOOLS = "opt|llc"
_OTHER_TOOLS = r"lli|llvm-lto2?|clang(\+\+)?"
_STANDARD_PIPELINE = re.compile(r"^--?O[0-3sz]$|\b(default|\w*lto(-pre-link)?)<")
_PIPELINE = re.compile(r"--?(O[0-3sz]|(?P<name>passes|p)(=.*)?)", re.DOTALL)
_STOP = re.compile(r"--?(?P<name>stop-after|stop-before|filetype)(=.*)?")


def _edit(program: str, arguments: list[str], mutant: str) -> EditedCommand:
    """Adds `-opt-disable=NAME`. For NAME@unwired, only a command that runs a standard pipeline gets it."""
    name = mutant.removesuffix(_UNWIRED)
    tool = _tool_of(program)
    if not re.fullmatch(_MAIN_TOOLS, tool):
        return EditedCommand(arguments, f"it runs `{tool}`, and only `opt` and `llc` are given the flag")
    if _has(arguments, "opt-bisect-limit", "opt-bisect"):
        return EditedCommand(arguments, "it has `-opt-bisect-limit`, which does not go with `-opt-disable`")
    is_standard = _runs_standard_pipeline(tool, arguments)
    if name != mutant:
        if any(argument.startswith("@") for argument in arguments):
            return EditedCommand(arguments, "its pipeline may be in a response file")
        if not is_standard:
            return EditedCommand(arguments)
        if tool == "opt" and any(name in re.split("[=,()<>]", argument.lstrip("-")) for argument in arguments):
            return EditedCommand(arguments, "it also names the pass, and `-opt-disable` would switch that off too")
    facts = facts_beside(program, tool)
    if name in shared_names(facts):
        is_elsewhere = is_standard or any(argument.startswith("@") for argument in arguments)
        shortfall = "`-opt-disable` cannot tell the pass from others of its class" if is_elsewhere else None
        return EditedCommand([_with_noop(word, name, facts["levels"][name]) for word in arguments], shortfall)
    # The flag knows a loop pass of the legacy pass manager only by its description.
    names = filter(None, (name, facts["other_names"].get(name)))
    with_flag = [f"-opt-disable={','.join(names)}", *arguments]
    if _has(arguments, "load-pass-plugin") and name not in facts["levels"]:
        return EditedCommand(with_flag, "`-opt-disable` may know a plugin's pass only by its C++ class")
    if is_standard and _has(arguments, "print-pipeline-passes"):
        return EditedCommand(with_flag, "it prints a pipeline, in which `-opt-disable` leaves the pass")
    return EditedCommand(with_flag)


def _tool_of(program: str) -> str:
    """The program's plain name: `opt` for `/usr/bin/opt-22`."""
    return re.sub(r"-\d+$", "", os.path.basename(program))


def _has(arguments: list[str], *options: str) -> bool:
    """Whether any of these options, named without dashes, is given."""
    return any(word.startswith("-") and word.lstrip("-").partition("=")[0] in options for word in arguments)


def _runs_standard_pipeline(tool: str, arguments: list[str]) -> bool:
    """Whether the tool picks the passes: `opt` for -O2 or `default<O2>`, and `llc` unless it is given a list."""
    if tool == "llc":
        return not _has(arguments, "run-pass", "passes", "p")
    return any(map(_STANDARD_PIPELINE.search, arguments))


def _with_noop(argument: str, name: str, level: str) -> str:
    """An argument with a no-op in the pass's place, if it is a pipeline that names the pass."""
    option, equals, value = argument.partition("=") if argument.startswith("-") else ("", "", argument)
    is_pipeline = option.lstrip("-") in ("", "passes", "p")
    return option + equals + without_pass(value, name, level) if is_pipeline else argument


def _isolate(program: str, arguments: list[str], name: str) -> list[list[str]]:
    """`llc` stops after the pass. `opt` runs it alone, or last after others, without which it may find no work."""
    tool = _tool_of(program)
    if not re.fullmatch(_MAIN_TOOLS, tool):
        return []
    if tool == "llc":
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


BY_HAND = ByHand(tool=f"{_MAIN_TOOLS}|{_OTHER_TOOLS}", edit=_edit, isolate=_isolate)
