"""How many processors passcov may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> int:
    """A container sees all of its machine's cores, whatever its quota."""
    cores = len(os.sched_getaffinity(0))
    return min([cores, *map(math.ceil, _quotas(cgroups, own))])


def _quotas(cgroups: Path, own: Path) -> Iterator[float]:
    """Of this process's control group and those above it, in either version of their files."""
    for line in own.read_text().splitlines() if own.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (cgroups / controllers / part for part in (group, *group.parents)):
            with suppress(OSError, ValueError):  # no such file, or "max"
                names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0:
                    yield quota / period
