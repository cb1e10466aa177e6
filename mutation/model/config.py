"""A project's configuration, as plain data. Its `repr` is part of the released `suite` digest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .enums import Kind


@dataclass(frozen=True)
class PassSpec:
    """One `[[passes]]` entry: where some passes are, and how they behave."""

    find: tuple[str, ...] = ()
    method: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    type: str | None = None
    decorated_by: str | None = None
    noop: str = "auto"
    switch: str | None = None
    ir: tuple[str, ...] = ()
    after: str = "auto"
    fingerprint: str = "auto"
    fires: str = "auto"
    # Passes that are only names, which the compiler switches by its own means: `switch`, a variable or a flag.
    names: tuple[str, ...] = ()
    switch_env: tuple[tuple[str, str], ...] = ()
    switch_flag: tuple[str, ...] = ()
    known: str | None = None  # a `module:function` that gives the names which the compiler accepts
    replay: str | None = None
    search: str | None = None
    # For presets: a `module:function` that says whether something that `*` matched is a pass.
    where: str | None = None
    # For presets, which try several styles: matching nothing is no error.
    optional: bool = False
    # Keys that the released digest does not have. `suite_stamp` adds those that are set.
    trace: bool = field(default=False, repr=False)
    unwired: bool = field(default=False, repr=False)  # the compiler understands NAME@unwired
    switches: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), repr=False)  # what a name stands for
    required: str | None = field(default=None, repr=False)  # gives the names that the compiler always runs
    prepare: str | None = field(default=None, repr=False)  # is given each of lit's configurations

    @property
    def takes_several(self) -> bool:
        """Whether its switch can hold several passes at once. A variable with {name} holds one."""
        return not any("{name}" in value for _, value in self.switch_env)

    def switched_off(self, names: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
        """The variables and the flags. Flags with {name} are repeated, and all else lists the names with commas."""
        listed = ",".join(names)
        variables = [(key, text.replace("{names}", listed).replace("{name}", listed)) for key, text in self.switch_env]
        turns = names if any("{name}" in word for word in self.switch_flag) else [listed]
        flags = [word.replace("{names}", listed).replace("{name}", name) for name in turns for word in self.switch_flag]
        return variables, flags


@dataclass(frozen=True)
class Config:
    root: Path
    passes: tuple[PassSpec, ...]
    tests: tuple[str, ...] = ()
    pipelines: tuple[str, ...] = ()
    mutants: tuple[Kind, ...] = (Kind.OFF,)
    lock: str = "passcov.lock"
    jobs: int | None = None
    timeout: float | None = None  # seconds
    memory: int | None = None  # bytes
    isolation: str = "auto"
    env: tuple[tuple[str, str], ...] = ()
    file: str | None = None  # as `--config` gave it
    runner: str = "pytest"
    command: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    independent_files: bool = field(default=False, repr=False)
    is_draft: bool = field(default=False, repr=False)  # `init`'s: what cannot be found is listed, and is no error
    is_searched: bool = field(default=False, repr=False)  # a preset chose the modules, and not the user
    edited_files: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # `suggest`'s: test files, and copies

    @property
    def knows_pipelines(self) -> bool:
        return bool(self.pipelines) or any(spec.unwired for spec in self.passes)


def relative(file: str, root: Path) -> str:
    """The path as the user would write it."""
    path = Path(file)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else file
