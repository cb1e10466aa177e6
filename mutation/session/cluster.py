"""Hands the shards of a run to a Dask cluster whose workers have the same checkout."""

import os
import pickle
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..decide.merge import merge
from ..engine.executor import Progress
from ..model.config import Config
from ..model.result import Result
from ..model.shard import Shard
from ..project.stamps import source_stamp, suite_stamp
from ..support.errors import NoAnswerError, UsageError
from .run import RunOptions, run_matrix

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def run_on_cluster(address: str, config: Config, run: RunOptions, progress: Progress) -> Result:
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
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            return _run_shards(distributed, client, config, run, progress)
        except TimeoutError:
            raise NoAnswerError(f"the cluster at {address} has no workers") from None
        except ModuleNotFoundError as error:
            raise UsageError(f"a worker at {address} lacks this version of passcov: {error}") from None
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise NoAnswerError(f"the cluster lost a shard: {error}") from None


def _run_shards(distributed: Any, client: Any, config: Config, run: RunOptions, progress: Progress) -> Result:
    # One shard for each worker, since each repeats the baseline, and uses all of its machine's cores.
    workers = list(client.nthreads())
    source = source_stamp(config.root)
    shards = [Shard(number, len(workers)) for number in range(1, len(workers) + 1)]
    # Dask gives its workers a hash seed of its own.
    seeded = replace(config, env=(("PYTHONHASHSEED", os.environ.get("PYTHONHASHSEED", "0")), *config.env))
    tasks = (pickle.dumps(_Task(seeded, replace(run, shard=shard), source)) for shard in shards)
    futures = [
        client.submit(pickle.loads, task, workers=[worker], allow_other_workers=True, pure=False)
        for task, worker in zip(tasks, workers, strict=True)
    ]
    progress.stage("Running shards on the cluster", len(futures))
    # Fetched as they end, so that a worker that dies later takes no finished shard with it.
    results = {}
    for _, result in distributed.as_completed(futures, with_results=True):
        if isinstance(result, BaseException):  # it was cancelled
            raise result
        results[f"shard {result.shard}"] = result
        progress.advance()
    return replace(merge(results), suite=suite_stamp(config))


class _Task:
    """Runs a shard when it is unpickled. The scheduler sees only bytes, and so needs no passcov."""

    def __init__(self, config: Config, run: RunOptions, source: str) -> None:
        self._arguments = config, run, source

    def __reduce__(self) -> tuple[Any, ...]:
        return run_shard, self._arguments


def run_shard(config: Config, run: RunOptions, source: str) -> Result:
    """On a worker. Its checkout is at the caller's path, or else in the worker's own directory."""
    for root in dict.fromkeys([config.root, Path.cwd().resolve()]):
        if root.is_dir() and source_stamp(root) == source:
            return run_matrix(replace(config, root=root), run, Progress())[0]
    raise UsageError(
        f"a worker on {os.uname().nodename} has no checkout of these sources, at {config.root} or in its directory"
    )
