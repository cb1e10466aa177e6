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
    folder: str  # for the shared flags, while it collects
    temp: str  # its temporary folder
    code_cache: str  # the folder for compiled modules with probes
    own_folders: tuple[str, ...] = ()  # where its tests can write without meeting another process's
    serve: bool = False  # leave a copy behind, once it has collected, to fork trials from
    mutants: frozenset[str] = frozenset()  # on from the start
    switch_as: str | None = None  # as in `Trial`
    watch_level: WatchLevel = WatchLevel.TEXT
    noops: Noops = field(default_factory=dict)
    only_files: frozenset[str] | None = None  # collect no other test files
    known_tests: tuple[str, ...] = ()  # an earlier process's ids, for those that differ between processes
    changed_files: frozenset[str] = frozenset()  # to tell which tests run code in them
    hidden: tuple[str, ...] = ()  # as in `Trial`
    watch: bool = False  # as in `Trial`, for the collection
    awaits_catalog: bool = False  # the passes are yet to be found, and `AddProbes` will bring them
    pauses: bool = False  # stop at the first probe, and serve forks that each go on with a launch of their own


@dataclass(frozen=True)
class Collecting:
    """A test process is about to collect this file, which is to blame if it now hangs or dies."""

    file: str


@dataclass(frozen=True)
class Paused:
    """A test process has come to its first probe while it collected, and serves forks from there."""


@dataclass(frozen=True)
class Order:
    """Sent to a process that is ready to run a trial."""

    trial: Trial
    folder: str  # for the trial's shared flags and records
    temp: str  # the trial's temporary folder
    output: str  # the file for all that the trial prints
    pool_size: int | None = None  # for pools that would take their size from the machine


@dataclass(frozen=True)
class FindPasses:
    """Sent in place of an order: answer with the catalog, or the error."""

    config: Config
    code_cache: str
    test_files: frozenset[str] = frozenset()
    changed_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ForkOnce:
    """Has a process that awaits its catalog, and so has left no copy to fork from, answer one request for a fork."""


@dataclass(frozen=True)
class AddProbes:
    """Brings the passes to a process that has collected the tests without any. It answers with `ProbesAdded`."""

    catalog: Catalog
    code_cache: str


@dataclass(frozen=True)
class ProbesAdded:
    """A process has added its probes and serves forks, unless there was an obstacle."""

    obstacle: str | None = None


@dataclass(frozen=True)
class Preload:
    """Sent to a fork in place of an order: import these modules, and say whether that went well.

    If it did, the fork's channel becomes a line for requests to fork, like that of the process that it came from.
    """

    modules: tuple[str, ...]
    folder: str  # for the shared flags, while it imports


@dataclass(frozen=True)
class CleanUp:
    """Sent in place of an order, or after a trial: end the test session as the runner would."""


@dataclass(frozen=True)
class Hello:
    """The first message of every process."""

    pid: int


@dataclass(frozen=True)
class Started:
    """A test process has taken its order, and is about to run the first test."""

    tests: tuple[str, ...]  # those that will really run
    stand_ins: Mapping[str, Sequence[str]]  # as in `TrialRun`


@dataclass(frozen=True)
class Finished:
    """A test process has run its trial to the end, and waits to be ended or to clean up."""

    peak_memory: int  # bytes
    has_children: bool
    late_imports: tuple[str, ...] = ()  # the installed modules that its tests imported as they ran


HEADER = struct.Struct("!Q")  # the length of the pickle that follows


def encode(message: object) -> bytes:
    """A message or a record as it is written: its length, and then its pickle."""
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body
