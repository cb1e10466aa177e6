"""A project's configuration, as plain data. `config_file/keys.py` says what each key means, and how it is read."""

import re
from dataclasses import Field, dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from .enums import Kind

# What `select` holds: the names of one test, or all tests as `select_each` and `select_join` make one word of them.
ONE_SELECTED = re.compile(r"\{(?P<part>test|name|classname)(?P<regex>:regex)?\}")
ALL_SELECTED = "{tests}"


class Recording(Enum):
    """How a result records a key of the configuration."""

    AS_IT_IS = auto()
    TABLE = auto()  # pairs of a name and a value
    VARIABLES = auto()  # such pairs, whose values may be private
    ARGUMENTS = auto()  # of a command, which may be private
    NEVER = auto()  # it does not say which tests run against which mutants, so it is not in the digest either

    @staticmethod
    def of(key: Field[Any]) -> "Recording":
        """How a result is to record this field of `Config` or `PassSpec`, as the field's `metadata` says."""
        recording: Recording = key.metadata.get(Recording, Recording.AS_IT_IS)
        return recording


# The `metadata` of a field that is not recorded as it is.
_TABLE = {Recording: Recording.TABLE}
_VARIABLES = {Recording: Recording.VARIABLES}
_ARGUMENTS = {Recording: Recording.ARGUMENTS}
_NEVER = {Recording: Recording.NEVER}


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
    switch_env: tuple[tuple[str, str], ...] = field(default=(), metadata=_VARIABLES)
    switch_flag: tuple[str, ...] = field(default=(), metadata=_ARGUMENTS)
    known: str | None = None  # a `module:function` that gives the names which the compiler accepts
    replay: str | None = None
    search: str | None = None
    # For presets: a `module:function` that says whether something that `*` matched is a pass.
    where: str | None = None
    # For presets, which try several styles: matching nothing is no error.
    optional: bool = False
    # For a compiler that reports through the trace.
    trace: bool = False
    unwired: bool = False  # the compiler understands NAME@unwired
    switches: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), metadata=_TABLE)  # what a name stands for
    required: str | None = None  # gives the names that the compiler always runs
    prepare: str | None = None  # is given each of lit's configurations
    learn: bool = False  # besides its `names`, it has the passes that the baseline's trace names
    table: str | None = None  # its passes are the rules of this table, which the compiler calls `TABLE:NAME`


@dataclass(frozen=True)
class OldVersion:
    """How test processes are taken back to before a change, while the project's files stay as they are."""

    # The files and folders that differ. `/a/b` is read from `STORE/a/b`, and was not there if the store lacks it.
    paths: frozenset[str] = frozenset()
    store: str = ""
    sources: frozenset[str] = frozenset()  # those of the paths that are the compiler's Python source
    build: str | None = None  # a folder of programs that run in place of those with the same names


@dataclass(frozen=True)
class Config:
    """The top-level keys, with a preset's and the command line's changes, and what a command adds for itself."""

    root: Path = field(metadata=_NEVER)
    passes: tuple[PassSpec, ...]
    tests: tuple[str, ...] = field(default=(), metadata=_ARGUMENTS)
    pipelines: tuple[str, ...] = ()
    mutants: tuple[Kind, ...] = (Kind.OFF,)
    lock: str = field(default="passcov.lock", metadata=_NEVER)
    jobs: int | None = field(default=None, metadata=_NEVER)
    timeout: float | None = None  # seconds
    memory: int | None = None  # bytes
    isolation: str = "auto"
    env: tuple[tuple[str, str], ...] = field(default=(), metadata=_VARIABLES)
    runner: str = "pytest"
    command: tuple[str, ...] = field(default=(), metadata=_ARGUMENTS)
    select: tuple[str, ...] = field(default=(), metadata=_ARGUMENTS)
    select_each: str = "{name}"
    select_join: str = ""
    independent_files: bool = False

    # The rest are no keys of the file.
    file: str | None = field(default=None, metadata=_NEVER)  # as `--config` gave it
    is_draft: bool = field(default=False, metadata=_NEVER)  # for `init`: what cannot be found is listed, and no error
    is_searched: bool = field(default=False, metadata=_NEVER)  # a preset chose the modules, and not the user
    # For `suggest`: test files, each with the edited copy that runs in its place.
    edited_files: tuple[tuple[str, str], ...] = field(default=(), metadata=_NEVER)
    # For `review`: a test file that does not import keeps no other from running.
    skips_broken_files: bool = field(default=False, metadata=_NEVER)
    old: OldVersion | None = field(default=None, metadata=_NEVER)

    @property
    def lock_file(self) -> Path:
        """Where the lock is, whether or not it exists."""
        return self.root / self.lock

    @property
    def knows_pipelines(self) -> bool:
        """Whether a pipeline's call of a pass can be told from a test's own call, as `unwired` mutants need.

        Either the key `pipelines` names the functions, or the compiler itself understands `NAME@unwired`.
        """
        return bool(self.pipelines) or any(spec.unwired for spec in self.passes)


def relative(file: str, root: Path) -> str:
    """The path as the user would write it: from the root if it is inside, and else as it is."""
    inside = file.removeprefix(f"{root}/")
    if inside != file and not {"", "."} & set(inside.split("/")):  # most paths, without the cost of parsing them
        return inside
    path = Path(file)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else file
