"""Hands the shards of a run to a Dask cluster whose workers have the same checkout."""

import os
import pickle
import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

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
from .run import RunOptions, run_matrix, watch_part

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_LAST_SECONDS = 5.0  # for the shards to find the passes, where the baseline has used up the budget

Answer = TypeVar("Answer")
Work = Callable[[Config, RunOptions], Answer]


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
    source, started = source_stamp(config.root), time.monotonic()
    # Dask gives its workers a hash seed of its own.
    seeded = replace(config, env=(("PYTHONHASHSEED", os.environ.get("PYTHONHASHSEED", "0")), *config.env))

    def on_each_worker(work: Work[Answer], run: RunOptions, doing: str) -> list[Answer]:
        """One share for each, since a share uses all of its machine's cores."""
        workers = list(client.nthreads())
        shares = (replace(run, shard=Shard(number, len(workers))) for number in range(1, len(workers) + 1))
        tasks = (pickle.dumps(_Task(work, seeded, share, source)) for share in shares)
        futures = [
            client.submit(pickle.loads, task, workers=[worker], allow_other_workers=True, pure=False)
            for task, worker in zip(tasks, workers, strict=True)
        ]
        progress.stage(doing, len(futures))
        # Fetched as they end, so that a worker that dies later takes no finished share with it.
        answers = []
        for _, answer in distributed.as_completed(futures, with_results=True):
            if isinstance(answer, BaseException):  # it was cancelled
                raise answer
            answers.append(answer)
            progress.advance()
        return answers

    def baseline() -> list[BaselinePart]:
        """Empty where each shard is to take its own."""
        if run.baseline:
            return in_order(run.baseline, source, suite_stamp(config))
        if run.depth is Depth.EXHAUSTIVE or len(client.nthreads()) == 1:
            return []
        parts = on_each_worker(_watch_part, run, "Running the baseline on the cluster")
        return [part for part in parts if part] if all(parts) else []

    parts = {f"part {part.shard}": replace(part, suite=suite_stamp(seeded)) for part in baseline()}
    budget = run.budget and max(_LAST_SECONDS, run.budget - (time.monotonic() - started))
    results = on_each_worker(_run_shard, replace(run, baseline=parts, budget=budget), "Running shards on the cluster")
    return replace(merge({f"shard {result.shard}": result for result in results}), suite=suite_stamp(config))


class _Task:
    """Does its work when it is unpickled. The scheduler sees only bytes, and so needs no passcov."""

    def __init__(self, work: Work[Any], config: Config, run: RunOptions, source: str) -> None:
        self._arguments = work, config, run, source

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_checkout, self._arguments


def _in_checkout(work: Work[Answer], config: Config, run: RunOptions, source: str) -> Answer:
    """On a worker. Its checkout is at the caller's path, or else in the worker's own directory."""
    for root in dict.fromkeys([config.root, Path.cwd().resolve()]):
        if root.is_dir() and source_stamp(root) == source:
            return work(replace(config, root=root), run)
    raise UsageError(
        f"a worker on {os.uname().nodename} has no checkout of these sources, at {config.root} or in its directory"
    )


def _watch_part(config: Config, run: RunOptions) -> BaselinePart | None:
    """Where there is none, as when the budget ends, the shards say why and what is known."""
    try:
        return watch_part(config, run, Progress())
    except NoAnswerError:
        return None


def _run_shard(config: Config, run: RunOptions) -> Result:
    return run_matrix(config, run, Progress()).result
