"""How many processors passcov may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> int:
    """The number of cores that this process may run on, or its control group's quota where that is less.

    A container sees all of its machine's cores, whatever its quota. `cgroups` is where the groups are mounted, and the
    file `own` lists those of this process.
    """
    cores = len(os.sched_getaffinity(0))
    return min([cores, *map(math.ceil, _quotas(cgroups, own))])


def _quotas(cgroups: Path, own: Path) -> Iterator[float]:
    """The quotas, in cores, of this process's control groups and of those above them."""
    if not own.exists():
        return
    for line in own.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for ancestor in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = _quota_and_period(cgroups / controllers / ancestor, is_version_1=bool(controllers))
                if quota > 0:
                    yield quota / period


def _quota_and_period(folder: Path, is_version_1: bool) -> tuple[int, int]:
    """How many microseconds of processor time a control group gets, and in how long a period."""
    if is_version_1:
        quota = (folder / "cpu.cfs_quota_us").read_text()
        period = (folder / "cpu.cfs_period_us").read_text()
    else:
        quota, period = (folder / "cpu.max").read_text().split()
    return int(quota), int(period)
