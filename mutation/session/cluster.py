"""Hands the shards of a run to a Dask cluster whose workers have the same checkout."""

import os
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ..config_file.load import with_kinds_of
from ..decide.baseline_parts import in_order
from ..decide.merge import merge
from ..decide.search import Depth
from ..model.baseline import BaselinePart
from ..model.config import Config
from ..model.result import Result
from ..model.shard import Shard
from ..project.stamps import source_stamp, suite_stamp
from ..support.errors import NoAnswerError, UsageError
from ..support.progress import Progress
from .matrix import RunOptions
from .run import run_baseline, run_matrix
from .stamping import with_configuration

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 60
_LEAST_SHARD_SECONDS = 5.0  # for the shards to find the passes, where the baseline has used up the budget

Answer = TypeVar("Answer")
Work = Callable[[Config, RunOptions], Answer]


def run_on_cluster(address: str, config: Config, options: RunOptions, progress: Progress) -> Result:
    """Does `passcov run` on the workers of the Dask scheduler at this address, and merges their results."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UsageError("--scheduler needs Dask: install passcov with its extra, passcov[dask]") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
            return _Cluster(client, config, progress).run(options)
        except TimeoutError:
            raise NoAnswerError(f"the cluster at {address} has no workers") from None
        except ModuleNotFoundError as error:
            raise UsageError(f"a worker at {address} lacks this version of passcov: {error}") from None
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise NoAnswerError(f"the cluster lost a shard: {error}") from None


class _Cluster:
    """The workers behind a Dask client, as they work on one project."""

    def __init__(self, client: Any, config: Config, progress: Progress) -> None:
        """Takes a connected Dask client, and notes the commit and edits that each worker's checkout must have."""
        self._client = client
        self._config = config
        self._progress = progress
        self._source = source_stamp(config.root)
        # Dask gives its workers a hash seed of its own, so they are told the one that the tests would have here.
        seed = "PYTHONHASHSEED", os.environ.get("PYTHONHASHSEED", "0")
        self._workers_config = replace(config, env=(seed, *config.env))

    def run(self, options: RunOptions) -> Result:
        """Has the workers share the baseline and then the passes, and gives the result that one machine would."""
        started = time.monotonic()
        suite = suite_stamp(self._workers_config)
        parts = {f"part {part.shard}": replace(part, suite=suite) for part in self._baseline(options)}
        options = replace(options, baseline=parts)
        if options.budget:
            seconds_left = options.budget - (time.monotonic() - started)
            options = replace(options, budget=max(_LEAST_SHARD_SECONDS, seconds_left))
        results = self._on_each_worker(_run_shard, options, "Running shards on the cluster")
        merged = merge({f"shard {result.shard}": result for result in results})
        return with_configuration(merged, self._config)

    def _baseline(self, options: RunOptions) -> list[BaselinePart]:
        """The baseline for all shards to share, in parts: from `--baseline`, or else one taken by each worker now.

        Empty if each shard is to take its own: with `--exhaustive`, with a single worker, or if a part failed.
        """
        if options.baseline:
            return in_order(options.baseline, self._source, suite_stamp(self._config))
        if options.depth is Depth.EXHAUSTIVE or len(self._client.nthreads()) == 1:
            return []
        answers = self._on_each_worker(_take_baseline_part, options, "Running the baseline on the cluster")
        parts = [part for part in answers if part]
        return parts if len(parts) == len(answers) else []

    def _on_each_worker(self, work: Work[Answer], options: RunOptions, stage: str) -> list[Answer]:
        """Gives each worker one shard of the work, and waits for the answers. A shard uses all of a machine's cores."""
        workers = list(self._client.nthreads())
        futures = []
        for number, worker in enumerate(workers, start=1):
            share = replace(options, shard=Shard(number, len(workers)))
            task = pickle.dumps(_Task(work, self._workers_config, share, self._source))
            future = self._client.submit(pickle.loads, task, workers=[worker], allow_other_workers=True, pure=False)
            futures.append(future)
        self._progress.stage(stage, len(futures))
        # Fetched as they end, so that a worker that dies later takes no finished shard with it.
        answers = []
        for _, answer in import_module("distributed").as_completed(futures, with_results=True):
            if isinstance(answer, BaseException):  # it was cancelled
                raise answer
            answers.append(answer)
            self._progress.advance()
        return answers


@dataclass(frozen=True)
class _Task:
    """A worker's share, which is done as it is unpickled. The scheduler sees only bytes, and so needs no passcov."""

    work: Work[Any]
    config: Config
    options: RunOptions
    source: str

    def __reduce__(self) -> tuple[Any, ...]:
        """Makes `pickle.loads` on a worker run `_in_checkout`, and return its answer in place of a `_Task`."""
        return _in_checkout, (self.work, self.config, self.options, self.source)


def _in_checkout(work: Work[Answer], config: Config, options: RunOptions, source: str) -> Answer:
    """On a worker: finds its copy of the project, at the caller's path or in its own directory, and works there.

    `source` identifies the caller's commit and edits. A copy that differs from that is refused.
    """
    for root in dict.fromkeys([config.root, Path.cwd().resolve()]):
        if root.is_dir() and source_stamp(root) == source:
            return work(replace(config, root=root), options)
    raise UsageError(
        f"a worker on {os.uname().nodename} has no checkout of these sources, at {config.root} or in its directory"
    )


def _take_baseline_part(config: Config, options: RunOptions) -> BaselinePart | None:
    """On a worker: takes the baseline of its share of the tests.

    None if that fails, as when the budget ends. The shards then take their own, and report the cause.
    """
    config = with_kinds_of(config, options.names)
    try:
        return run_baseline(config, options.shard, Progress(), options.budget, options.since)
    except NoAnswerError:
        return None


def _run_shard(config: Config, options: RunOptions) -> Result:
    """On a worker: finds the catchers of its share of the passes, and shows no progress."""
    return run_matrix(config, options, Progress())
