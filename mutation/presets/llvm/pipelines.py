"""Takes a pass out of `opt`'s standard pipelines, and out of a pipeline's text.

It runs in a bare Python, and imports `re` only where it needs that.
"""

from .command_line import STANDARD_PIPELINES, UNWIRED, CommandLine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call


def unwire(call: "Call", command: CommandLine, unwired: set[str]) -> None:
    """Takes these passes out of the standard pipelines that this call runs, such as -O2, for their `unwired` mutants.

    Mostly `-opt-disable` does that. But it would also stop a pass where the test names it, and it does not change a
    pipeline that the test prints. In those cases the pass is taken out of the pipeline's text.
    """
    by_editing = unwired & command.named_passes
    if command.has("print-pipeline-passes") and not command.is_llc:
        command.spell_out_level()
        by_editing = unwired
    levels = {name: level for name, level in call.facts["levels"].items() if name in by_editing}
    call.off |= unwired - by_editing
    for name in by_editing - set(levels):  # there is no telling which no-op could take its place
        call.report("unseen", name + UNWIRED)
    if levels:
        _unwire_in_text(call, command, levels)


def _unwire_in_text(call: "Call", command: CommandLine, levels: dict[str, str]) -> None:
    """Takes some passes out of standard pipelines such as `default<O2>`, and leaves them where the test names them.

    Each standard pipeline is replaced on the command line by its list of passes, without these. `levels` gives the
    passes, each with what it runs on, as `{"licm": "loop"}`.
    """
    pipelines = _StandardPipelines(call, command)
    whole = pipelines.spelled_out(without={})
    present = [name for name, level in levels.items() if pipelines.spelled_out(without={name: level}) != whole]
    if present and not _gives_same_ir(call, command, whole):
        # LLVM prints a pipeline only as well as it can. The call stays as it is, and says that the passes ran.
        for name in present:
            call.report("called", name + UNWIRED)
        return
    if present:
        command.pipeline = pipelines.spelled_out(without=levels)
        call.arguments = command.arguments()
    for name in levels:
        call.report("skipped", name + UNWIRED)


def _gives_same_ir(call: "Call", command: CommandLine, pipeline: str) -> bool:
    """Whether `opt` gives the same IR with this pipeline as with the test's own, so that one can replace the other."""
    with_this = call.output_of(command.for_side_run(pipeline, "-S"))
    return with_this == call.output_of(command.for_side_run(command.pipeline, "-S"))


class _StandardPipelines:
    """The standard pipelines on a command line, such as `default<O2>`, each with the text that `opt` prints for it."""

    def __init__(self, call: "Call", command: CommandLine) -> None:
        import re

        self._pipeline = command.pipeline
        self._pattern = re.compile(rf"(?<![^(,])(?:{'|'.join(STANDARD_PIPELINES)})<[^>]*>")
        self._printed: dict[str, str] = {}
        for standard in set(self._pattern.findall(command.pipeline)):
            arguments = command.for_side_run(standard, "-print-pipeline-passes", "-disable-output", "-disable-verify")
            self._printed[standard] = call.output_of(arguments).decode().strip()

    def spelled_out(self, without: dict[str, str]) -> str:
        """The test's pipeline, with each standard one such as `default<O2>` replaced by its list of passes.

        `without` gives the passes that become no-ops in those lists, each with its level, as `{"licm": "loop"}`.
        """
        texts = self._printed
        for name, level in without.items():
            texts = {standard: without_pass(text, name, level) for standard, text in texts.items()}
        return self._pattern.sub(lambda standard: texts[standard[0]], self._pipeline)


def without_pass(pipeline: str, name: str, level: str) -> str:
    """The text of a pipeline with this pass replaced by a no-op of its level: `loop(licm)` gives `loop(no-op-loop)`.

    The pass cannot just be deleted, since `opt` refuses an empty part such as `loop()`.
    """
    import re

    return re.sub(rf"(?<![^(,]){re.escape(name)}(<[^>]*>)?(?![^),])", f"no-op-{level}", pipeline)
