"""The hook of the stand-in for `opt`. It sees which passes fire, and takes a pass out of the standard pipelines alone.

It runs in a bare Python for each call of `opt`, so it imports nothing of passcov's, and `re` only where it needs that.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..stand_in.call import Call

_STANDARD_PIPELINES = ("default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link")
_OPTIMIZATION_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz")
_PIPELINE_OPTIONS = ("passes", "p")
# A run on the side must not write the test's output file, nor have its log filtered.
_NOT_ON_THE_SIDE = ("o", "filter-passes", "filter-print-funcs")
_UNWIRED = "@unwired"
_SEPARATORS = str.maketrans("(),<>;", "      ")


class CommandLine:
    """The arguments of one call of `opt`, with its pipeline set apart."""

    def __init__(self, arguments: list[str]) -> None:
        self.other_arguments, self.pipeline = _take_options(arguments, _PIPELINE_OPTIONS)
        self.named_passes = set(self.pipeline.translate(_SEPARATORS).split())
        has_level = any(argument.lstrip("-") in _OPTIMIZATION_LEVELS for argument in arguments)
        self.runs_standard_pipeline = has_level or not self.named_passes.isdisjoint(_STANDARD_PIPELINES)

    def for_side_run(self, pipeline: str, *flags: str) -> list[str]:
        """The arguments for an extra run of `opt` on the test's input, which the test does not see.

        It has this pipeline and these flags, and lacks the test's output file and its filters on the log.
        """
        arguments, _ = _take_options(self.other_arguments, _NOT_ON_THE_SIDE)
        if pipeline:
            arguments.append(f"-passes={pipeline}")
        return [*arguments, *flags]

    def names_in_trace(self, name: str) -> list[str]:
        """The mutants that a call of this pass counts for: NAME@unwired in a standard pipeline such as -O2, else NAME.

        Where a test both names the pass and runs a standard pipeline, a call may come from either, and counts for both.
        """
        if not self.runs_standard_pipeline:
            return [name]
        if name in self.named_passes:
            return [name, name + _UNWIRED]
        return [name + _UNWIRED]


def before_run(call: "Call") -> None:
    """Gets one call of `opt` by a test ready, just before it starts.

    It takes the passes of `unwired` mutants out of the standard pipelines, such as -O2. If passcov is watching, it also
    reports which passes the call runs, and which of them fire.
    """
    command = CommandLine(call.arguments)
    if command.runs_standard_pipeline:
        _unwire(call, command)
    if call.is_watched:
        _report_passes(call, command)


def _take_options(arguments: list[str], options: tuple[str, ...]) -> tuple[list[str], str]:
    """The arguments without these options and their values, and the last of those values."""
    others = []
    value = ""
    words = iter(arguments)
    for word in words:
        option, equals, attached_value = word.lstrip("-").partition("=")
        if word.startswith("-") and option in options:
            value = attached_value if equals else next(words, "")
        else:
            others.append(word)
    return others, value


def _report_passes(call: "Call", command: CommandLine) -> None:
    """Tells passcov which passes this call of `opt` runs, and which of them change the IR.

    It learns that from an extra run with `-print-changed`, so that the test's own output stays as it is.
    """
    names_of_class: dict[str, list[str]] = {}
    for name, _level, class_name, _is_required in call.facts:  # the passes of this `opt`
        names_of_class.setdefault(class_name, []).append(name)
    flags = f"-opt-disable={call.off_list()}", "-opt-disable-enable-verbosity", "-print-changed", "-disable-output"
    log = call.errors_of(command.for_side_run(command.pipeline, *flags)).decode(errors="replace")
    called, fired = _passes_in_log(log, names_of_class)
    # A pass whose class is not known cannot be found in the log. If the test names it, it may have fired.
    unlogged = command.named_passes.intersection(names_of_class.get("", ()))
    for word, names in (("called", called), ("fired", fired)):
        for name in names | unlogged:
            for traced in command.names_in_trace(name):
                if traced not in call.mutants:
                    call.report(word, traced)


def _passes_in_log(log: str, names_of_class: dict[str, list[str]]) -> tuple[set[str], set[str]]:
    """The passes that were called, and those that may have changed the IR, by the log of `-print-changed`.

    That log knows a pass by its C++ class, and `names_of_class` has the pass names for each.
    """
    announced: set[str] = set()
    compared: set[str] = set()
    changed: set[str] = set()
    for line in log.split("\n"):
        if line.startswith("OptDisable: running pass "):
            announced.add(line.split()[3])
        elif class_name := _class_in_banner(line):
            names = names_of_class.get(class_name, ())
            compared.update(names)
            if not line.endswith(" omitted because no change ***"):
                changed.update(names)
    # The legacy pass manager compares nothing, so any of its passes may have changed the IR.
    return announced | compared, changed | (announced - compared)


def _class_in_banner(line: str) -> str | None:
    """The class of the pass in a banner of `-print-changed`, or None for any other line."""
    for start in ("*** IR Dump After ", "*** IR Deleted After ", "*** IR Pass "):
        if line.startswith(start):
            return line.removeprefix(start).partition(" on ")[0].removesuffix(" invalidated ***")
    return None


def _unwire(call: "Call", command: CommandLine) -> None:
    """Takes the passes of the `unwired` mutants out of the standard pipelines that this call runs.

    `-opt-disable` does that, unless the test also names the pass, where it must stay on.
    """
    unwired = {name.removesuffix(_UNWIRED) for name in call.mutants if name.endswith(_UNWIRED)}
    call.off |= unwired - command.named_passes
    also_named = unwired & command.named_passes
    if levels := {name: level for name, level, *_ in call.facts if name in also_named}:
        _unwire_in_text(call, command, levels)


def _unwire_in_text(call: "Call", command: CommandLine, levels: dict[str, str]) -> None:
    """Takes some passes out of standard pipelines such as `default<O2>`, and leaves them where the test names them.

    Each standard pipeline is replaced on the command line by its list of passes, without these. `levels` has, by its
    name, what each of them runs on, such as `function` or `loop`.
    """
    pipelines = _StandardPipelines(call, command)
    whole = pipelines.spelled_out(without={})
    present = [name for name, level in levels.items() if pipelines.spelled_out(without={name: level}) != whole]
    if present and not _gives_same_ir(call, command, whole):
        # LLVM prints a pipeline only as well as it can. The call stays as it is, and says that the passes ran.
        for name in present:
            call.report("called", name + _UNWIRED)
        return
    if present:
        command.pipeline = pipelines.spelled_out(without=levels)
        call.arguments = [*command.other_arguments, f"-passes={command.pipeline}"]
    for name in levels:
        call.report("skipped", name + _UNWIRED)


def _gives_same_ir(call: "Call", command: CommandLine, pipeline: str) -> bool:
    """Whether `opt` gives the same IR with this pipeline as with the test's own, so that one can replace the other."""
    with_this = call.output_of(command.for_side_run(pipeline, "-S"))
    return with_this == call.output_of(command.for_side_run(command.pipeline, "-S"))


class _StandardPipelines:
    """The standard pipelines on a command line, such as `default<O2>`, each with the text that `opt` prints for it."""

    def __init__(self, call: "Call", command: CommandLine) -> None:
        import re

        self._pipeline = command.pipeline
        self._pattern = re.compile(rf"(?<![^(,])(?:{'|'.join(_STANDARD_PIPELINES)})<[^>]*>")
        self._printed: dict[str, str] = {}
        for standard in set(self._pattern.findall(command.pipeline)):
            arguments = command.for_side_run(standard, "-print-pipeline-passes", "-disable-output")
            self._printed[standard] = call.output_of(arguments).decode().strip()

    def spelled_out(self, without: dict[str, str]) -> str:
        """The test's pipeline, with each standard one such as `default<O2>` replaced by its list of passes.

        The passes in `without` become no-ops there. It has, by its name, what each runs on, such as `function`.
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
