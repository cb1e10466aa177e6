"""Learns a no-op value without a watched run, by letting the pass work on a copy of its arguments."""

from __future__ import annotations

import copy
from types import CellType, FunctionType

from ..study.noops import choose_noop
from ..trials import Noop, Returned
from .call import Call


def rehearse(call: Call) -> Noop:
    site = call.site
    seen = []
    if (
        call.found.spec.noop == "auto"
        and not call.inherits_noop
        and (site.returns != {"none"} or call.yielded is not None)
    ):
        seen = _returned_by_copy(call)
    return choose_noop(call.found, site, seen, idle_elsewhere=())


def _returned_by_copy(call: Call) -> list[Returned]:
    frame = call.frame
    if call.yielded is not None:
        return [Returned(call.found.name, call.site.name, call.shape(idle=False), idle=True)]
    cells = tuple(CellType(frame.f_locals.get(name)) for name in frame.f_code.co_freevars)
    function = FunctionType(frame.f_code, frame.f_globals, closure=cells)
    try:
        trial = Call(call.found, call.site, frame, copy.deepcopy(call.arguments))
        trial.result = function(*trial.positional(), **trial.keywords())
    except Exception:  # it cannot be copied, so its source must do
        return []
    return [Returned(call.found.name, call.site.name, trial.shape(idle=False), trial.is_plainly_idle)]
