"""The hook of the stand-in for an MLIR tool. It deletes passes from the command line, and sees which ones run.

It runs in a bare Python before a call of the tool, so neither it nor the modules that it uses import passcov.
"""

import os

from .command_line import REPLACE_HANDLER
from .deletion import UNWIRED, Deletion
from .pipelines import NO_OP
from .side_runs import SideRuns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call


def before_run(call: "Call") -> None:
    """Gets one call of the tool by a test ready, just before it starts.

    `call.facts` has the tool's `passes` and registered `pipelines`, and whether it `has_handler`: that is passcov's
    action handler, which sees and skips a pass wherever it runs.
    """
    if not call.facts["takes_passes"]:
        call.report("unseen")
        return
    runs = SideRuns(call)
    command = runs.command_line(call.arguments)
    deletion = Deletion(command, call.facts["pipelines"], runs.errors_without_input)
    has_handler = call.facts["has_handler"] and not command.has(*REPLACE_HANDLER)
    _delete_passes(call, runs, deletion, has_handler)
    if call.shown:
        from .show import show_ir

        show_ir(call, runs)
    # The handler cannot tell which calls a registered pipeline makes.
    if call.is_watched and (deletion.wired or not has_handler):
        from .watch import report_passes

        report_passes(call, runs, deletion, has_handler)
        os.environ["PASSCOV_PASSES_REPORTED"] = "1"
    if call.is_watched and not has_handler:
        from .patterns import report_unseen_patterns

        report_unseen_patterns(call, runs)


def _delete_passes(call: "Call", runs: SideRuns, deletion: Deletion, has_handler: bool) -> None:
    """Takes the passes that are off out of the call's arguments, and says which of them it has found there."""
    unwired = {name.removesuffix(UNWIRED) for name in call.mutants if name.endswith(UNWIRED)}
    off_in_pipelines = call.off & deletion.wired
    unwired &= deletion.wired
    skipped = call.off & deletion.direct
    as_written = call.arguments
    if not off_in_pipelines and not unwired:
        call.arguments = deletion.of_direct(call.off)
    elif runs.give_the_same(call.arguments, deletion.of_all(set(), set())):
        call.arguments = deletion.of_all(call.off, unwired)
        skipped |= off_in_pipelines | {name + UNWIRED for name in unwired}
    else:
        # A pipeline prints only as well as its passes do. A test that failed for that would seem to catch the pass.
        call.arguments = deletion.of_direct(call.off)
        for name in unwired:
            call.report("unseen", name + UNWIRED)
        for name in () if has_handler else off_in_pipelines:
            call.report("unseen", name)
    if NO_OP not in call.facts["passes"] and any(NO_OP in argument for argument in call.arguments):
        # The tool would refuse the edit, and the test would seem to catch the pass.
        call.arguments = as_written
        for name in skipped:
            call.report("unseen", name)
        return
    for name in skipped:
        call.report("skipped", name)
