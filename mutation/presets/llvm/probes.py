"""Small experiments on the side of a test's call, each made once in a run. This runs in a bare Python."""

import os

from .command_line import VERBOSE, CommandLine
from .logs import announced_in, read_legacy_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..stand_in.call import Call

_LONGEST_NAME = 200  # of a file that holds an answer


def works_while_off(call: "Call", command: CommandLine, name: str) -> bool:
    """Whether a legacy pass, which changes the IR in this call, also does so when the log says that it is skipped.

    Instruction selection does: it only takes the flag as a wish for less optimization.
    """

    def experiment() -> str:
        off = f"{name},{call.facts['other_names'].get(name, name)}"
        log = call.errors_of(command.for_log(off)).decode(errors="replace")
        return "yes" if name in read_legacy_log(log, call.facts).fired_while_off else "no"

    return _remembered(call, f"does {name} work while off", experiment) == "yes"


def logged_name(call: "Call", command: CommandLine, name: str) -> str:
    """The name by which `-opt-disable` knows the plugin's pass that `-passes=` has as `name`, or else that very name.

    It is the pass's C++ class, unless the plugin tells LLVM which name goes with that.
    """

    def experiment() -> str | None:
        alone = CommandLine("opt", command.other_arguments)
        alone.spell_out_level()  # since `opt` takes no -O2 beside a pipeline
        arguments = alone.for_side_run(name, "-opt-disable=passcov-none", VERBOSE, "-disable-output")
        log = call.errors_of(arguments).decode(errors="replace")
        announced = [logged for logged in announced_in(log) if logged not in call.facts["levels"]]
        if announced:
            return announced[0]
        return name if "unknown pass name" in log else None  # None where this input gives it nothing to run on

    return _remembered(call, f"{' '.join(command.plugins)} logs {name} as", experiment) or name


def _remembered(call: "Call", question: str, experiment: "Callable[[], str | None]") -> str | None:
    """The answer that an earlier call has found, or else that of the experiment, which is kept unless it is None.

    It is kept as the target of a link, since a link appears whole, whoever else is asking.
    """
    path = os.path.join(call.run_folder, question.replace("/", " ")[-_LONGEST_NAME:])
    if os.path.islink(path):
        return os.readlink(path)
    answer = experiment()
    if answer is not None:
        draft = f"{path} {os.getpid()}"
        os.symlink(answer, draft)
        os.replace(draft, path)
    return answer
