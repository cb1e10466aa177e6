"""An MLIR tool as one with a stand-in, and the functions that the preset's `[[passes]]` entry names."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...support.errors import UsageError
from ..stand_in import StandIns, Tool
from .command_line import PLUGIN_OPTIONS, REPLACE_HANDLER
from .listing import WHAT_TO_INSTALL, list_passes
from .plugin import Handler, handler_for

Facts = dict[str, Any]

_HERE = Path(__file__).parent


def _inspect(program: str) -> Facts | None:
    """What the hook needs to know of a program, or None if it is no MLIR tool."""
    listing = list_passes(program)
    if listing is None:
        return None
    handler = handler_for(program) if listing.takes_passes else Handler()
    return {
        "takes_passes": listing.takes_passes,
        "passes": listing.passes,
        "pipelines": listing.pipelines,
        "has_handler": handler.is_active,
        "flags": handler.flags,
        "advice": handler.advice,
    }


def hook_condition(facts: Facts) -> str:
    """The shell's commands that succeed where a call of this program must go through the hook."""
    text = (_HERE / "needs_hook.sh").read_text(encoding="utf-8").rstrip()
    if facts["flags"]:
        text = (_HERE / "plugin_expected.sh").read_text(encoding="utf-8") + text
    text = text.replace("@PIPELINES@", _holding_any([*facts["pipelines"], *PLUGIN_OPTIONS]))
    text = text.replace("@REPLACES_HANDLER@", _holding_any(REPLACE_HANDLER))
    return "\n" + text.replace("@HAS_HANDLER@", "true" if facts["has_handler"] else "false")


def _holding_any(texts: Iterable[str]) -> str:
    """A pattern of the shell's `case` for what holds any of these texts."""
    return " | ".join(f"*{shlex.quote(text)}*" for text in texts)


_TOOL = Tool(
    name="*-opt",
    inspect=_inspect,
    flags=lambda facts: facts["flags"],
    reads_response_files=True,
    hook=str(_HERE / "hook.py"),
    hook_when=hook_condition,
)
_STAND_INS = StandIns(_TOOL, missing=WHAT_TO_INSTALL)

prepare = _STAND_INS.prepare


def pass_names() -> list[str]:
    """The passes of each MLIR tool that the tests use. Any others that they run are learnt from the trace."""
    if not any(facts["passes"] for facts in _STAND_INS.facts()):
        raise UsageError(f"{_STAND_INS.programs()[0]} has no passes to list; {WHAT_TO_INSTALL}")
    names = [name for facts in _STAND_INS.facts_of_used() for name in facts["passes"]]
    return list(dict.fromkeys(names))
