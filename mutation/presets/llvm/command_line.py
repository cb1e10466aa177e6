"""Reads the command line of one call of `opt` or `llc`. It runs in a bare Python."""

STANDARD_PIPELINES = ("default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link")
UNWIRED = "@unwired"
VERBOSE = "-opt-disable-enable-verbosity"

_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz")
_PIPELINE_OPTIONS = ("passes", "p")
# A run on the side must not write the test's files, nor have its log filtered or cut short.
_OPTIONS_NOT_ON_THE_SIDE = (
    *("o", "info-output-file", "time-trace-file", "ir-dump-directory"),
    *("filter-passes", "filter-print-funcs", "opt-bisect-limit", "opt-bisect"),
)
_FLAGS_NOT_ON_THE_SIDE = ("time-trace", "print-changed")
_SEPARATORS = str.maketrans("(),<>;", "      ")


class CommandLine:
    """The arguments of one call, with its pipeline set apart."""

    def __init__(self, tool: str, arguments: list[str]) -> None:
        self.is_llc = tool == "llc"
        self.other_arguments, pipelines = _take_options(arguments, _PIPELINE_OPTIONS)
        self.pipeline = pipelines[-1] if pipelines else ""
        self.named_passes = set(self.pipeline.translate(_SEPARATORS).split())
        self.plugins = _take_options(arguments, ("load-pass-plugin",))[1]
        self._options = {_option_in(argument) for argument in arguments}
        self._levels = [] if self.is_llc else [level for level in _LEVELS if level in self._options]

    @property
    def runs_standard_pipeline(self) -> bool:
        """Whether the tool picks the passes: `opt` for -O2 or `default<O2>`, and `llc` unless it is given a list."""
        if self.is_llc:
            return not self.pipeline and not self.has("run-pass")
        return bool(self._levels) or not self.named_passes.isdisjoint(STANDARD_PIPELINES)

    @property
    def uses_legacy_manager(self) -> bool:
        """Whether the passes run in LLVM's older pass manager, as for `opt -loop-reduce` and for most of `llc`."""
        return not (self.pipeline or self._levels or self.has("enable-new-pm"))

    def has(self, option: str) -> bool:
        """Whether this option is given, with one dash or two, and with any value."""
        return option in self._options

    def spell_out_level(self) -> None:
        """Turns `opt`'s -O2 into the pipeline that it stands for, `default<O2>`, so that it can be edited."""
        for level in self._levels:
            self.other_arguments = [word for word in self.other_arguments if _option_in(word) != level]
            self.pipeline = f"default<{level}>"

    def arguments(self) -> list[str]:
        """The arguments for the test's own run, after an edit of the `pipeline`."""
        return [f"-passes={self.pipeline}", *self.other_arguments]

    def for_side_run(self, pipeline: str, *flags: str) -> list[str]:
        """The arguments for an extra run of the tool on the test's input, which the test does not see.

        It has this pipeline and these flags, and lacks the test's output files and its filters on the log.
        """
        arguments, _ = _take_options(self.other_arguments, _OPTIONS_NOT_ON_THE_SIDE)
        arguments = [word for word in arguments if _option_in(word) not in _FLAGS_NOT_ON_THE_SIDE]
        end = arguments.index("--") if "--" in arguments else len(arguments)
        passes = [f"-passes={pipeline}"] if pipeline else []
        return [*arguments[:end], *passes, *flags, *arguments[end:]]

    def for_log(self, off: str) -> list[str]:
        """The arguments for a run on the side, with these passes off, that logs what each pass does."""
        flags = [f"-opt-disable={off}", VERBOSE, "-print-changed"]
        flags.append("-o=/dev/null" if self.is_llc else "-disable-output")
        if self.uses_legacy_manager:
            flags.append("-debug-pass=Executions")
        return self.for_side_run(self.pipeline, *flags)

    def names_in_trace(self, name: str) -> list[str]:
        """The mutants that a call of this pass counts for: NAME@unwired in a standard pipeline such as -O2, else NAME.

        Where a test both names the pass and runs a standard pipeline, a call may come from either, and counts for both.
        """
        if not self.runs_standard_pipeline:
            return [name]
        if name in self.named_passes:
            return [name, name + UNWIRED]
        return [name + UNWIRED]


def _option_in(word: str) -> str:
    """The name of the option that this argument gives, or nothing for a file or a value."""
    return word.lstrip("-").partition("=")[0] if word.startswith("-") else ""


def _take_options(arguments: list[str], options: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The arguments without these options and their values, and those values."""
    others = []
    values = []
    words = iter(arguments)
    for word in words:
        if word == "--":  # only files follow
            others += [word, *words]
        elif _option_in(word) in options:
            _, equals, attached_value = word.partition("=")
            values.append(attached_value if equals else next(words, ""))
        else:
            others.append(word)
    return others, values
