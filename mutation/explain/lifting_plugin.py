"""The pytest plugin of a session in which skipped tests run after all, confined.

PYTEST_DONT_REWRITE
"""

from collections.abc import Generator
from functools import cache
from typing import Any

import pytest

from ..instrument.probes import Probes
from ..patches import for_unittest
from ..support.confinement import Confinement
from ..support.landlock import restrict_writing_to
from ..support.seccomp import refuse_connections

_LIFTED_MARKS = ("skip", "skipif", "xfail")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """Disarms unittest's decorators before any code of the project has used one."""
    for_unittest.lift_skips()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, Any]:
    """Runs a test without its marks, and keeps it and its fixtures from acting outside the trial.

    A test is often skipped because it needs a server or a device, or does harm. So where the kernel cannot hold back
    its native code, it is skipped after all.
    """
    confinement = _confinement()
    if confinement is None:
        item.add_marker(pytest.mark.skip(reason="this kernel cannot confine it"))
        return (yield)
    for node in item.listchain():
        node.own_markers[:] = [mark for mark in node.own_markers if mark.name not in _LIFTED_MARKS]
    with confinement.in_force():
        return (yield)


@cache
def _confinement() -> Confinement | None:
    """What the trial's tests may do. Making it has the kernel hold back native code, for good. None if that fails."""
    assert Probes.of_process
    confinement = Confinement(Probes.of_process.setup.own_folders)
    is_held_back = restrict_writing_to(confinement.own_folders, is_cut_off=True) and refuse_connections()
    return confinement if is_held_back else None
