"""Shows `passcov explain` what a pass does, by the tool's own printing. The hook runs this in a bare Python."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call
    from .side_runs import SideRuns

_BANNER = r"// -----// IR Dump (Before|After) .*\n"


def show_ir(call: "Call", runs: "SideRuns") -> None:
    """Shows the IR around each pass that is asked for, and the call's result. MLIR prints none around a pattern."""
    command = runs.command_line(call.arguments)
    for name in call.shown.intersection(call.facts["passes"]) - call.off:
        arguments = command.for_side_run(f"--mlir-print-ir-before={name}", f"--mlir-print-ir-after={name}")
        call.show_printed(name, arguments, _BANNER, whole_module="--mlir-print-ir-module-scope")
    # With these the action handler switches off what the command line cannot, as it will in the real call.
    switch = {"PASSCOV_TRACE": os.devnull, "PASSCOV_OFF": os.environ.get("PASSCOV_OFF", "")}
    _, output, _ = call.run_aside(command.for_side_run(*call.facts["flags"]), switch)
    call.show_result(output.decode(errors="replace"))
