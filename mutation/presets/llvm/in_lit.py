"""LLVM's tools, each with a stand-in, and the functions that the preset's `[[passes]]` entry names."""

import os
import shlex
from functools import partial
from pathlib import Path

from ..stand_in import ALWAYS, WATCHED_OR_UNWIRED, LogLine, StandIns, Tool
from .command_line import UNWIRED, VERBOSE
from .facts import Facts
from .listing import WHAT_TO_INSTALL, facts_beside, inspect_llc, inspect_opt, shared_names

_HERE = Path(__file__).parent
# A legacy pass may go by its description, which has blanks.
_SKIPS = LogLine("OptDisable: NOT running pass (.*) on ", "skipped")
_RUNS = LogLine("OptDisable: running pass ")
# A test of these options needs the log itself, or has LLVM's one gate for passes to itself.
_OWN_GATES = tuple(f" {dashes}{option}" for dashes in ("", "-") for option in ("-opt-bisect", VERBOSE))
# These are logged as skipped, and then only optimize less. The hook finds out the same of any other such pass.
_ONLY_SEEM_TO_SKIP = ["*-isel", "irtranslator", "twoaddressinstruction"]


def _hook_when(facts: Facts) -> str:
    """The shell condition for a call that the flag alone does not serve, as for a pass that shares its class."""
    shared = " | ".join(f"*{shlex.quote(f',{name},')}*" for name in shared_names(facts)) or "''"
    is_shared = f'case ",$PASSCOV_OFF," in {shared}) true ;; *) false ;; esac'
    has_plugin = 'case " $*" in *-load-pass-plugin*) true ;; *) false ;; esac'
    return f"{WATCHED_OR_UNWIRED} || {is_shared} || {has_plugin}"


_main_tool = partial(
    Tool[Facts],
    flags=("-opt-disable={off}", VERBOSE),
    log=(_RUNS, _SKIPS),  # most lines are of the first kind
    other_names=lambda facts: facts["other_names"],
    reads_response_files=True,
    leave_alone=_OWN_GATES,
    hook=str(_HERE / "hook.py"),
    hook_when=_hook_when,
)


def _other_tool(name: str) -> Tool[Facts]:
    """Describes a tool such as `lli` or `clang`, which runs LLVM's passes on the way to something else.

    A program of that name gets a stand-in only if it lies beside the suite's `opt` or `llc`, and so has their passes.
    """

    def inspect(program: str) -> Facts | None:
        folders = {os.path.dirname(known) for known in _STAND_INS.programs()}
        return facts_beside(program, name) if os.path.dirname(os.path.realpath(program)) in folders else None

    # The log does not say whether a pass changed anything, so each that runs counts as fired.
    fires = LogLine("OptDisable: running pass ([-a-zA-Z0-9_]+) on ", "fired", UNWIRED)
    return Tool(
        name=name,
        inspect=inspect,
        log=(fires, _RUNS, _SKIPS),
        other_names=lambda facts: facts["other_names"],
        reads_response_files=True,
        leave_alone=_OWN_GATES,
        hook=str(_HERE / "other_tools.py"),
        hook_when=lambda facts: ALWAYS,
    )


_OPT = _main_tool(name="opt", inspect=inspect_opt)
_LLC = _main_tool(name="llc", inspect=inspect_llc)
_OTHERS = map(_other_tool, ("lli", "llvm-lto", "llvm-lto2", "clang", "clang++"))
_STAND_INS: StandIns = StandIns(_OPT, _LLC, *_OTHERS, missing=f"nor has it `llc`; {WHAT_TO_INSTALL}")

prepare = _STAND_INS.prepare


def pass_names() -> list[str]:
    """The passes that each `opt` of the suite lists. Those of `llc`, a target or a plugin are learnt from the trace."""
    return list(dict.fromkeys(name for facts in _STAND_INS.facts(_OPT) for name in facts["levels"]))


def known_names() -> list[str]:
    """The names that a `[[passes]]` entry may give: those that `opt` lists, and the flags of legacy passes."""
    names: list[str] = []
    for facts in _STAND_INS.facts(_OPT, _LLC):
        names += [*facts["levels"], *facts["legacy"], *facts["usual"]]
    return names


def required_names() -> list[str]:
    """The passes that run even when they are switched off."""
    return [name for facts in _STAND_INS.facts(_OPT) for name in facts["required"]] + _ONLY_SEEM_TO_SKIP
