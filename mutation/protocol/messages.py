"""What passcov and a test process say to each other."""

import pickle
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..model.catalog import Catalog
from ..model.config import Config
from ..model.noop import Noops
from ..model.trial import Trial, WatchLevel


@dataclass(frozen=True)
class Launch:
    """How a fresh test process starts."""

    config: Config
    catalog: Catalog
    folder: str
    temp: str
    code_cache: str
    own_folders: tuple[str, ...] = ()  # where its tests can write without meeting another process's
    serve: bool = False  # leave a copy behind, once it has collected, to fork trials from
    mutants: frozenset[str] = frozenset()  # on from the start
    switch_as: str | None = None
    watch_level: WatchLevel = WatchLevel.TEXT
    noops: Noops = field(default_factory=dict)
    only_files: frozenset[str] | None = None  # collect no other test files
    known_tests: tuple[str, ...] = ()  # an earlier process's ids, for those that differ between processes
    changed_files: frozenset[str] = frozenset()
    hidden: tuple[str, ...] = ()  # as in `Trial`
    watch: bool = False  # as in `Trial`, for the collection


@dataclass(frozen=True)
class Collecting:
    file: str


@dataclass(frozen=True)
class Order:
    """Sent to a process that is ready to run a trial."""

    trial: Trial
    folder: str
    temp: str
    output: str  # the file for all that the trial prints
    pool_size: int | None = None


@dataclass(frozen=True)
class FindPasses:
    """Sent in place of an order: answer with the catalog, or the error."""

    config: Config
    code_cache: str
    test_files: frozenset[str] = frozenset()
    changed_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CleanUp:
    """Sent in place of an order, or after a trial: end the test session as the runner would."""


@dataclass(frozen=True)
class Hello:
    """The first message of every process."""

    pid: int


@dataclass(frozen=True)
class Started:
    tests: tuple[str, ...]  # those that will really run
    stand_ins: Mapping[str, Sequence[str]]  # as in `TrialRun`


@dataclass(frozen=True)
class Finished:
    peak_memory: int
    has_children: bool


HEADER = struct.Struct("!Q")


def encode(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body
