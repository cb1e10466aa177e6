"""The hook of the stand-ins for `opt` and `llc`. It sees what the passes do, and switches those that the flag cannot.

It runs in a bare Python for each such call, so it imports nothing of passcov's but the modules beside it.
"""

from .command_line import UNWIRED, CommandLine
from .logs import Seen, legacy_pipeline_in, read_legacy_log, read_new_log
from .names import is_transform
from .pipelines import unwire, without_pass
from .probes import logged_name, works_while_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call


def before_run(call: "Call") -> None:
    """Gets one call of `opt` or `llc` by a test ready, just before it starts.

    It takes the passes of `unwired` mutants out of the standard pipelines, such as -O2. If passcov is watching, it also
    reports which passes the call runs, and which of them fire.
    """
    command = CommandLine(call.facts["tool"], call.arguments)
    families = _families(call)
    if command.runs_standard_pipeline:
        unwired = {name.removesuffix(UNWIRED) for name in call.mutants if name.endswith(UNWIRED)}
        unwire(call, command, unwired.difference(families))
    _switch_within_families(call, command, families)
    if command.plugins and not command.is_llc:
        _switch_passes_of_plugins(call, command)
    if call.is_watched:
        _report_passes(call, command, families)
    if call.shown:
        from .show import show_ir

        show_ir(call, command, _with_other_names(call))


def _families(call: "Call") -> dict[str, list[str]]:
    """For each pass that shares its C++ class, all the passes of that class. The flag knows them all by the first."""
    classes = call.facts["names_of_class"].items()
    return {name: names for class_name, names in classes if class_name and len(names) > 1 for name in names}


def _switch_within_families(call: "Call", command: CommandLine, families: dict[str, list[str]]) -> None:
    """Switches a pass that shares its class off where the test names it, since the flag would stop its siblings too.

    In a standard pipeline it stays. Either it has nothing to do there, or the baseline has reported it as `unseen`.
    """
    off = call.off.intersection(families)
    call.off -= off
    for name in off & command.named_passes:
        command.pipeline = without_pass(command.pipeline, name, call.facts["levels"][name])
        call.arguments = command.arguments()
    for mutant in call.mutants:
        name = mutant.removesuffix(UNWIRED)
        if name in families and (command.runs_standard_pipeline or mutant in command.named_passes):
            call.report("skipped", mutant)


def _switch_passes_of_plugins(call: "Call", command: CommandLine) -> None:
    """Gives the flag the C++ class of each pass of a plugin that is off, where it does not know the pass's name."""
    for name in call.off.difference(call.facts["levels"]):
        may_run = name in command.named_passes or command.runs_standard_pipeline
        if may_run and (logged := logged_name(call, command, name)) != name:
            call.off.add(logged)
            call.report("skipped", name)


def _report_passes(call: "Call", command: CommandLine, families: dict[str, list[str]]) -> None:
    """Tells passcov which passes this call runs, and which of them change the IR.

    It learns that from an extra run with `-print-changed`, so that the test's own output stays as it is.
    """
    _, output, errors = call.run_aside(command.for_log(_with_other_names(call)))
    log = errors.decode(errors="replace")
    if command.uses_legacy_manager:
        seen = read_legacy_log(log, call.facts)
        _mark_passes_that_ignore_the_flag(call, command, seen)
    else:
        seen = read_new_log(log, call.facts)
        _use_names_of_test(call, command, families, seen)
    if command.runs_standard_pipeline:
        _add_printed_pipeline(call, command, seen, output.decode(errors="replace"), log)
    for word, names in (("called", seen.called), ("fired", seen.fired)):
        for name in sorted(filter(is_transform, names)):
            for traced in command.names_in_trace(name):
                if traced not in call.mutants:
                    call.report(word, traced)
    for word, names in (("required", seen.required), ("unseen", seen.unseen)):
        for name in sorted(names):
            if is_transform(name.removesuffix(UNWIRED)):
                call.report(word, name)


def _with_other_names(call: "Call") -> str:
    """The value of `-opt-disable` for a run on the side, with the second names that the stand-in will add."""
    other_names = [other for name, other in call.facts["other_names"].items() if name in call.off]
    return ",".join([call.off_list(), *other_names])


def _mark_passes_that_ignore_the_flag(call: "Call", command: CommandLine, seen: Seen) -> None:
    """Corrects what was `seen` of the legacy passes that only seem to be switchable, such as instruction selection.

    They are logged as skipped, and change the IR all the same. They count as required, and so are never a gap.
    """
    required = {name for name in seen.fired if works_while_off(call, command, name)}
    seen.called -= required
    seen.fired -= required
    seen.required |= required
    seen.unseen |= required


def _use_names_of_test(call: "Call", command: CommandLine, families: dict[str, list[str]], seen: Seen) -> None:
    """Credits each call to the pass that the test names, where the log has it by another name or not at all."""
    for logged in seen.called.intersection(families):
        names = command.named_passes.intersection(families[logged]) - call.mutants
        if command.runs_standard_pipeline and logged in seen.fired:
            seen.unseen.update(families[logged])
        elif command.runs_standard_pipeline and logged not in call.mutants:
            names.add(logged)
        _rename(seen, logged, names)
    if command.plugins and not command.is_llc:
        unlisted = command.named_passes.difference(call.facts["levels"], seen.called)
        for name in filter(is_transform, unlisted):
            logged = logged_name(call, command, name)
            if logged in seen.called:
                _rename(seen, logged, {name})
    # A pass whose class is not known cannot be found in the log. If the test names it, it may have fired.
    unlogged = command.named_passes.intersection(call.facts["names_of_class"].get("", ()))
    seen.called |= unlogged
    seen.fired |= unlogged


def _rename(seen: Seen, logged: str, names: set[str]) -> None:
    """Gives what was seen of one name in the log to these passes instead."""
    for passes in (seen.called, seen.fired):
        if logged in passes:
            passes.remove(logged)
            passes.update(names)


def _add_printed_pipeline(call: "Call", command: CommandLine, seen: Seen, output: str, log: str) -> None:
    """Adds the passes of a standard pipeline that the test has printed, and so depends on even if they never run.

    `opt`'s can be taken out of the text. `llc`'s cannot, so there is no telling whether the test would notice.
    """
    printed = CommandLine("opt", [f"-passes={output}"]).named_passes if command.has("print-pipeline-passes") else set()
    if not command.is_llc:
        seen.called |= printed.intersection(call.facts["levels"]).difference(call.off, _families(call))
        return
    if command.has("debug-pass"):
        printed |= legacy_pipeline_in(log) | seen.called
    seen.unseen.update(name + UNWIRED for name in printed)
