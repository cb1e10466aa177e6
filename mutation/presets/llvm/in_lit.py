"""`opt` as a tool with a stand-in, and the functions that the preset's `[[passes]]` entry names."""

from pathlib import Path

from ..stand_in import LogLine, StandIns, Tool
from .listing import OptPass, list_passes

_OPT = Tool(
    name="opt",
    inspect=lambda opt: [tuple(pass_) for pass_ in list_passes(opt)],
    flags=("-opt-disable={off}", "-opt-disable-enable-verbosity"),
    log=(LogLine("OptDisable: NOT running pass ([^ ]*) on ", "skipped"), LogLine("OptDisable: ")),
    leave_alone=("-opt-bisect", " -opt-disable", " --opt-disable"),  # in tests of these very options
    hook=str(Path(__file__).with_name("hook.py")),
)
_STAND_INS = StandIns(_OPT)

prepare = _STAND_INS.prepare


def pass_names() -> list[str]:
    """The passes of every `opt` that the suite uses."""
    return list(dict.fromkeys(pass_.name for pass_ in _passes()))


def required_names() -> list[str]:
    """The passes that `opt` runs even when they are switched off."""
    return [pass_.name for pass_ in _passes() if pass_.is_required]


def _passes() -> list[OptPass]:
    """The passes of each `opt` that the suite uses, as they were listed when `prepare` found that program."""
    return [OptPass._make(fields) for listing in _STAND_INS.facts() for fields in listing]
