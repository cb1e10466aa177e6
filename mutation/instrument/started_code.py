"""Tells which functions have ever been started in this process, at next to no cost while they run.

A tracer would tell too, but makes the imports half as slow again.
"""

import sys
from contextlib import suppress
from types import CodeType

_TOOL = 4  # an id of `sys.monitoring` that Python reserves for nobody
_WARM_UP_OFFSET = 52  # of `co_warmup` in a code object of CPython 3.11 on 64 bits


if sys.version_info >= (3, 12):

    class StartedCode:
        """Has Python report the first start of each code object, from now until `stop`."""

        def __init__(self) -> None:
            self._started: dict[int, CodeType] = {}  # by id, and kept so that no other code gets that id
            self.works = False
            with suppress(ValueError):  # another tool has the id
                sys.monitoring.use_tool_id(_TOOL, "passcov")
                sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, self._on_start)
                sys.monitoring.set_events(_TOOL, sys.monitoring.events.PY_START)
                self.works = True

        def _on_start(self, code: CodeType, _: int) -> object:
            self._started[id(code)] = code
            return sys.monitoring.DISABLE

        def __contains__(self, code: CodeType) -> bool:
            return id(code) in self._started

        def stop(self) -> None:
            """Ends the reports, and lets go of the code."""
            if self.works:
                sys.monitoring.set_events(_TOOL, 0)
                sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, None)
                sys.monitoring.free_tool_id(_TOOL)
            self._started.clear()

else:

    class StartedCode:
        """Reads the counter by which Python 3.11 decides when to specialize a function. Each start moves it."""

        def __init__(self) -> None:
            sample = compile("", "<passcov>", "exec")
            self.works = sys.implementation.name == "cpython" and CodeType.__basicsize__ > _WARM_UP_OFFSET
            if self.works:
                self._unstarted = _warm_up_of(sample)
                exec(sample, {})
                self.works = _warm_up_of(sample) == self._unstarted + 1

        def __contains__(self, code: CodeType) -> bool:
            return _warm_up_of(code) != self._unstarted

        def stop(self) -> None:
            """Does nothing, since Python counts in any case."""

    def _warm_up_of(code: CodeType) -> int:
        from ctypes import c_short

        return c_short.from_address(id(code) + _WARM_UP_OFFSET).value
