"""Accounts for the patterns of a call that passcov's handler does not see. The hook runs this in a bare Python."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call
    from .side_runs import SideRuns

_ALL_PATTERNS = "pattern:"
_DEBUG_COUNTER = "mlir-debug-counter"


def report_unseen_patterns(call: "Call", runs: "SideRuns") -> None:
    """Tells passcov which patterns a watched call tries where none can be switched off, so that those are no gap.

    That is so in a tool without the handler, and in a call that replaces it.
    """
    os.environ["PASSCOV_PATTERNS_REPORTED"] = "1"
    if call.facts["advice"]:
        call.report("warning", call.facts["advice"])
    lines = _trace_with_handler(call, runs) if call.facts["has_handler"] else None
    if lines is None:
        call.report("unseen", _ALL_PATTERNS)
        return
    for line in lines:
        word, _, name = line.partition(" ")
        if word in ("called", "fired"):
            call.report(word, name)
            call.report("unseen", name)


def _trace_with_handler(call: "Call", runs: "SideRuns") -> list[str] | None:
    """The trace of an extra run without the options that replace the handler, or None if that shows nothing sure.

    Of those options only the debug counter changes what runs. The handler does its work, and the output must agree.
    """
    command = runs.command_line(call.arguments)
    counter = ",".join(command.values_of(_DEBUG_COUNTER))
    trace_file = runs.path_for("trace")
    open(trace_file, "w").close()
    variables = {
        "PASSCOV_TRACE": trace_file,
        "PASSCOV_WATCH": "1",
        "PASSCOV_PASSES_REPORTED": "1",
        "PASSCOV_DEBUG_COUNTER": counter,
    }
    status, output, _ = call.run_aside(command.for_side_run(*call.facts["flags"]), variables)
    with open(trace_file, encoding="utf-8", errors="surrogateescape") as file:
        lines = file.read().splitlines()
    os.unlink(trace_file)

    if "hello" not in lines or f"unseen {_ALL_PATTERNS}" in lines:
        return None
    if counter and call.run_aside(command.for_side_run(f"--{_DEBUG_COUNTER}={counter}"))[:2] != (status, output):
        return None
    return lines
