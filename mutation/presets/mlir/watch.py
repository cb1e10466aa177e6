"""Sees which passes a call of an MLIR tool runs, from an extra run. The hook runs this in a bare Python."""

import os

from .deletion import UNWIRED
from .logs import PRINT_BANNERS, Banners, executions_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call
    from .deletion import Deletion
    from .side_runs import SideRuns

_MOST_CANDIDATES = 5  # how many flags are tried for a class
# The log goes to the output, since with --split-input-file a file would be begun anew for each part of the input.
_LOG_ACTIONS = ("--log-actions-to=-", f"-o={os.devnull}")
_RUN_NO_PASS = "--mlir-debug-counter=pass-execution-skip=1000000,pass-execution-count=0"


def report_passes(call: "Call", runs: "SideRuns", deletion: "Deletion", has_handler: bool) -> None:
    """Tells passcov which passes the call runs, and which of them change the IR.

    Without the handler, a pass that runs where the command line does not name it cannot be switched off there. It is
    `unseen`, and so never a gap.
    """
    command = runs.command_line(call.arguments)
    _, action_log, errors = call.run_aside(command.for_side_run(*PRINT_BANNERS, *_LOG_ACTIONS))
    banners = Banners(errors.decode(errors="replace"))
    executions = executions_in(action_log.decode(errors="replace"))

    # A reproducer's pipeline is in the input.
    steps = [] if command.has("run-reproducer") else deletion.direct_steps + deletion.wired_steps
    in_reach = {(step.owner, step.name) for step in steps}
    out_of_reach: set[str] = set()
    for owner_class, class_name in executions:
        names = _flags_of(class_name, banners, call, runs)
        owners = banners.flags_of_class.get(owner_class, {owner_class})
        if any((owner, name) in in_reach for owner in owners for name in names):
            continue
        out_of_reach |= names - {""}
        is_in_pipeline = bool(deletion.wired) and not owners <= deletion.direct - deletion.wired
        _report_out_of_reach(call, names, is_in_pipeline, has_handler)

    # Where a pass has no banner, it may have changed the IR.
    unprinted = out_of_reach - banners.called
    for word, names in (("called", banners.called | unprinted), ("fired", banners.fired | unprinted)):
        for name in names - call.off:
            for mutant in _mutants_called(name, deletion, out_of_reach) - call.mutants:
                call.report(word, mutant)


def _report_out_of_reach(call: "Call", names: set[str], is_in_pipeline: bool, has_handler: bool) -> None:
    """Says which mutants cannot be made in this call, since a pass ran where no deletion reaches.

    `names` are its flags, and there are none if its class is unknown. The handler can switch it off, but cannot take it
    out of a registered pipeline alone.
    """
    if not names and not has_handler:
        call.report("unseen")  # it could be any pass
    for name in names - {""}:
        if not has_handler:
            call.report("unseen", name)
        elif is_in_pipeline:
            call.report("unseen", name + UNWIRED)


def _mutants_called(name: str, deletion: "Deletion", out_of_reach: set[str]) -> set[str]:
    """The mutants that a call of this pass counts for: NAME@unwired in a registered pipeline, else NAME.

    Where a test runs the pass in both ways, a call may come from either, and counts for both.
    """
    if name not in deletion.wired:
        return {name}
    if name in deletion.direct or name in out_of_reach:
        return {name, name + UNWIRED}
    return {name + UNWIRED}


def _flags_of(class_name: str, banners: Banners, call: "Call", runs: "SideRuns") -> set[str]:
    """The flags of the passes that have this C++ class. There are none if that cannot be found out.

    No listing has the classes. So for one without a banner, the flags that look most like it are made to print theirs.
    """
    if class_name in banners.flags_of_class:
        return banners.flags_of_class[class_name]
    from difflib import get_close_matches

    # A pass runs at the top of one of these, unless it is only for some other operation.
    tiny_inputs = (
        runs.shared_file("module.mlir", lambda: "module {}"),
        runs.shared_file("function.mlir", lambda: "func.func private @f()"),
    )
    by_letters = {name.replace("-", ""): name for name in call.facts["passes"]}
    letters = class_name.rpartition("::")[2].removesuffix("Pass").lower()
    for match in get_close_matches(letters, by_letters, n=_MOST_CANDIDATES, cutoff=0):
        for file in tiny_inputs:
            arguments = [file, f"--{by_letters[match]}", "--no-implicit-module", _RUN_NO_PASS, *PRINT_BANNERS]
            if flags := Banners(runs.errors_without_input(arguments)).flags_of_class.get(class_name):
                return flags
    return set()
