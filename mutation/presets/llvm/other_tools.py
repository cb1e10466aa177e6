"""The hook for tools that run LLVM's passes on the way to something else: `lli`, `llvm-lto`, `llvm-lto2` and `clang`.

They take the flag as `opt` does, each in its own place. They are not run on the side, since they write many files or
run a program, so the stand-in takes what is called from their log. This runs in a bare Python.
"""

from .command_line import UNWIRED, VERBOSE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call

_ENDS_BEFORE_LINKING = ("-c", "-S", "-E", "-fsyntax-only", "-cc1", "-###")


def before_run(call: "Call") -> None:
    """Gives the tool the flags that switch passes off. Its pipelines are all standard ones."""
    call.off = {name.removesuffix(UNWIRED) for name in call.mutants}
    for class_name, names in call.facts["names_of_class"].items():
        if class_name and len(names) > 1:  # the flag cannot tell these apart
            call.off.difference_update(names)
            for name in names:
                call.report("unseen", name)
    call.off |= {other for name, other in call.facts["other_names"].items() if name in call.off}
    flags = [f"-opt-disable={call.off_list()}", VERBOSE]
    call.arguments = with_flags(call.facts["tool"], call.arguments, flags)
    if call.facts["tool"].startswith("clang") and _optimizes_in_linker(call.arguments):
        call.report("unseen")


def with_flags(tool: str, arguments: list[str], flags: list[str]) -> list[str]:
    """The tool's arguments with these flags of LLVM's where it takes them, unless the call runs no pass."""
    if tool == "llvm-lto2":
        return ["run", *flags, *arguments[1:]] if arguments[:1] == ["run"] else arguments
    if not tool.startswith("clang"):
        return [*flags, *arguments]
    for_llvm = [word for flag in flags for word in ("-mllvm", flag)]
    if arguments[:1] == ["-cc1"]:
        return ["-cc1", *for_llvm, *arguments[1:]]
    if not arguments or arguments[0].startswith("-cc1") or "-###" in arguments:
        return arguments
    return ["--start-no-unused-arguments", *for_llvm, "--end-no-unused-arguments", *arguments]


def _optimizes_in_linker(arguments: list[str]) -> bool:
    """Whether this call of clang links with LTO. Passes then run in the linker, which cannot be switched or watched."""
    has_lto = any(argument.startswith("-flto") for argument in arguments)
    return has_lto and not any(argument in _ENDS_BEFORE_LINKING for argument in arguments)
