"""The arguments of one call of `mlir-opt`, read as it reads them. The hook runs this in a bare Python."""

from .pipelines import Step, edit, edit_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from .pipelines import Change

# A context has one action handler, and each of these options puts its own in the place of passcov's.
REPLACE_HANDLER = ("log-actions-to", "profile-actions-to", "mlir-debug-counter", "mlir-enable-debugger-hook")
_PIPELINE_OPTIONS = ("pass-pipeline", "p")
PLUGIN_OPTIONS = ("load-pass-plugin", "load-dialect-plugin")
# A run on the side must write none of the test's files, and sets for itself what it logs.
_VALUED_NOT_ON_THE_SIDE = (
    "o",
    "log-actions-to",
    "log-mlir-actions-filter",
    "profile-actions-to",
    "mlir-debug-counter",
    "mlir-generate-reproducer",
    "mlir-pass-pipeline-crash-reproducer",
    "mlir-print-ir-after",
    "mlir-print-ir-before",
    "mlir-print-ir-tree-dir",
    "mlir-timing-display",
    "remarks-output-file",
)
_STARTS_NOT_ON_THE_SIDE = (
    "mlir-print-ir-",
    "mlir-print-skip-regions",
    "mlir-disable-threading",
    "mlir-enable-debugger-hook",
    "mlir-pass-pipeline-local-reproducer",
    "mlir-timing",
)
# The options of interest here whose value may be the next argument. A pass's own options always follow an `=`.
_TAKE_A_VALUE = frozenset(_PIPELINE_OPTIONS + PLUGIN_OPTIONS + _VALUED_NOT_ON_THE_SIDE)


class _Argument:
    """An option with its value, or else a file, whose `name` is empty. `words` are how the test wrote it."""

    def __init__(self, words: list[str], name: str = "", value: str = "") -> None:
        self.words = words
        self.name = name
        self.value = value


class CommandLine:
    """One call's arguments. `flags` are the names of the tool's passes and registered pipelines."""

    def __init__(self, words: list[str], flags: "Collection[str]") -> None:
        self._arguments = _parse(words)
        self._flags = flags

    def has(self, *options: str) -> bool:
        """Whether any of these options, named without dashes, is given."""
        return any(argument.name in options for argument in self._arguments)

    def values_of(self, option: str) -> list[str]:
        """The value of each use of this option."""
        return [argument.value for argument in self._arguments if argument.name == option]

    def may_be_from_plugin(self, step: Step) -> bool:
        """Whether the tool itself does not have this step, while the test loads a plugin that may."""
        return step.name not in self._flags and self.has(*PLUGIN_OPTIONS)

    def flag_steps(self) -> list[Step]:
        """The passes and registered pipelines that are given as flags, as opposed to in `-pass-pipeline`."""
        return [Step(argument.name, argument.value) for argument in self._arguments if argument.name in self._flags]

    def steps(self) -> list[Step]:
        """Every pass and registered pipeline that the command line names, or that a pass there runs by default."""
        steps: list[Step] = []
        self.edited(steps.append)
        return steps

    def edited(self, change: "Change") -> list[str]:
        """The arguments with each step kept, replaced or deleted, as `change` says. A flag cannot be replaced."""
        return [word for argument in self._arguments for word in self._edit(argument, change)]

    def with_pipeline(self, pipeline: str) -> list[str]:
        """The arguments with one `-pass-pipeline` in the place of all flags for passes."""
        others = [word for argument in self._arguments if argument.name not in self._flags for word in argument.words]
        return [f"--pass-pipeline=builtin.module({pipeline})", *others] if pipeline else others

    def plugins(self) -> list[str]:
        """The arguments that load the test's own plugins, which may bring passes."""
        return [word for argument in self._arguments if argument.name in PLUGIN_OPTIONS for word in argument.words]

    def for_side_run(self, *flags: str) -> list[str]:
        """The arguments for an extra run on the test's input, with these flags, which prints to its own streams.

        It has one thread, so that what it prints is in order.
        """
        words = [*flags, "--mlir-disable-threading"]
        for argument in self._arguments:
            if argument.name not in _VALUED_NOT_ON_THE_SIDE and not argument.name.startswith(_STARTS_NOT_ON_THE_SIDE):
                words += argument.words
        return words

    def _edit(self, argument: _Argument, change: "Change") -> list[str]:
        """The words that take one argument's place."""
        if argument.name in _PIPELINE_OPTIONS:
            value = edit(argument.value, change)
            if not value and argument.value:
                return []
        elif argument.name in self._flags:
            step = Step(argument.name, argument.value)
            if change(step) == "":
                return []
            value = edit_options(step, change)
        else:
            return argument.words
        if value == argument.value:
            return argument.words
        option = argument.words[0].partition("=")[0]
        return [f"{option}={value}"]


def _parse(words: list[str]) -> list[_Argument]:
    """Groups the words of a command line. An option has one dash or two, and all that follows `--` is a file."""
    arguments = []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
        if word == "--":
            arguments.append(_Argument([word, *remaining]))
        elif not word.startswith("-"):
            arguments.append(_Argument([word]))
        elif name in _TAKE_A_VALUE and not equals and (following := next(remaining, None)) is not None:
            arguments.append(_Argument([word, following], name, following))
        else:
            arguments.append(_Argument([word], name, value))
    return arguments
