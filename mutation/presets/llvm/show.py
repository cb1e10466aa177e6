"""Shows `passcov explain` what a pass does, by the tool's own printing. The hook runs this in a bare Python."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call
    from .command_line import CommandLine

_BANNER = r"(?m)^(?:[;#] )?\*\*\* IR Dump (Before|After) .*\n"
# The test's own printing would mix other passes' IR in, and the result must be text.
_LEFT_OUT = ("print-before", "print-after", "print-module-scope", "disable-output", "filetype=")


def show_ir(call: "Call", command: "CommandLine", off: str) -> None:
    """Shows the IR around each pass that is asked for, and the call's result. `off` is the value of `-opt-disable`."""
    arguments = command.for_side_run(command.pipeline, f"-opt-disable={off}", "-o=-")
    arguments = [word for word in arguments if not (word.startswith("-") and word.lstrip("-").startswith(_LEFT_OUT))]
    if not command.is_llc and not command.has("S"):
        arguments.insert(0, "-S")
    for name in call.shown - call.mutants:
        printing = [f"-print-before={name}", f"-print-after={name}", *arguments]
        call.show_printed(name, printing, _BANNER, whole_module="-print-module-scope")
    call.show_result(call.output_of(arguments).decode(errors="replace"))
