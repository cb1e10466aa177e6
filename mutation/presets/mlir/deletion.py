"""Deletes passes from a command line, as a person would, also from the registered pipelines that it runs.

Such a pipeline is only a name on the command line, so the tool is asked to spell it out. The hook runs this in a bare
Python.
"""

from .command_line import CommandLine
from .pipelines import Step, deleting, edit, inside_of, steps_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Set

UNWIRED = "@unwired"  # ends the name of a mutant that leaves only the registered pipelines
_START_OF_DUMP = "Pass Manager with "


class Deletion:
    """Where the passes of one command line stand, and its arguments without some of them.

    `registered` are the names of the tool's pipelines. `errors_of` runs the tool with some arguments, and gives its
    standard error.
    """

    def __init__(
        self, command: CommandLine, registered: "Collection[str]", errors_of: "Callable[[list[str]], str]"
    ) -> None:
        self._command = command
        self._registered = set(registered)
        self._errors_of = errors_of
        self.direct_steps = command.steps()  # those that the command line itself names
        self.wired_steps: list[Step] = []  # those that its registered pipelines hold
        for step in self.direct_steps:
            # No listing tells whether a name from a plugin is a pass, which is spelled as itself, or a pipeline.
            if command.may_be_from_plugin(step) and step.name not in _names(steps_in(self._spelled_out(step))):
                self._registered.add(step.name)
            if step.name in self._registered:
                self.wired_steps += steps_in(self._spelled_out(step), step.owner)
        self.direct = _names(self.direct_steps)
        self.wired = _names(self.wired_steps)

    def of_direct(self, off: "Set[str]") -> list[str]:
        """The arguments without these passes where they are named. Registered pipelines stay as they are."""
        return self._command.edited(deleting(off))

    def of_all(self, off: "Set[str]", unwired: "Set[str]") -> list[str]:
        """The arguments with the registered pipelines spelled out. `off` go everywhere, and `unwired` only there."""

        def change(step: Step) -> str | None:
            if step.name in self._registered:
                return edit(self._spelled_out(step), deleting(off | unwired))
            return "" if step.name in off else None

        flags = self._command.flag_steps()
        if not any(flag.name in self._registered for flag in flags):
            return self._command.edited(change)
        # Flags cannot say how passes are nested, and cannot stand beside `-pass-pipeline`. So all become one of those.
        parts = []
        for flag in flags:
            part = change(flag) if flag.name in self._registered else edit(self._spelled_out(flag), change)
            if part:
                parts.append(part)
        return self._command.with_pipeline(",".join(parts))

    def do_pipelines_parse(self) -> bool:
        """Whether the tool takes its registered pipelines as it spells them. One may hold a pass that has no name."""
        steps = [step for step in self.direct_steps if step.name in self._registered]
        return all(self._dump(_pipeline_option(_nests_of(step), self._spelled_out(step))) for step in steps)

    def _spelled_out(self, step: Step) -> str:
        """The passes that a step stands for, with their nests and options. It is the step itself if the tool fails."""
        nests = _nests_of(step)
        if step.nests or step.owner:
            pipeline = self._dump(_pipeline_option(nests, step.text()))
        else:  # only a flag is nested implicitly
            pipeline = self._dump(f"--{step.name}={step.options}" if step.options else f"--{step.name}")
        return inside_of(pipeline, len(nests)) if pipeline else step.text()

    def _dump(self, option: str) -> str:
        """The pipeline that the tool makes of this option, or nothing if it refuses it."""
        errors = self._errors_of([*self._command.plugins(), option, "--dump-pass-pipeline", "/dev/null"])
        return _dumped_pipeline(errors)


def _names(steps: list[Step]) -> set[str]:
    return {step.name for step in steps}


def _nests_of(step: Step) -> tuple[str, ...]:
    """The operations around a step, with the one that is understood in a pass's option, or for a flag."""
    return step.nests or (("any",) if step.owner else ("builtin.module",))


def _pipeline_option(nests: tuple[str, ...], pipeline: str) -> str:
    """The option that runs a pipeline inside these nests."""
    return "--pass-pipeline=" + "(".join([*nests, pipeline]) + ")" * len(nests)


def _dumped_pipeline(errors: str) -> str:
    """The pipeline that `--dump-pass-pipeline` has printed, on one line. It ends where its outermost nest does."""
    _title, _, dump = errors.partition(_START_OF_DUMP)[2].partition("\n")
    pipeline = ""
    for line in dump.split("\n"):
        pipeline += line.strip()
        if line.endswith(")") and not line.startswith(" "):
            return pipeline
    return ""
