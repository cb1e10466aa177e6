"""Runs at the start of every Python process that a test starts, and joins it to the test's trial."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import SourceFileLoader
    from types import ModuleType

_WATCH_LEVEL, _UNTUNED = 9, 3  # where the trial's `WatchLevel` stands there, and from which nothing is tuned
_USUAL_THRESHOLDS = gc.get_threshold()


def collect_garbage_rarely() -> None:
    """IRs are full of cycles, and at Python's own rate the collector takes up to a third of a compiler's time."""
    gc.set_threshold(50_000)


def collect_garbage_as_usual() -> None:
    gc.set_threshold(*_USUAL_THRESHOLDS)


def _join_trial(folder: str, here: str) -> None:
    from importlib import import_module
    from importlib.util import module_from_spec, spec_from_file_location

    # By path, since this interpreter may belong to an environment without passcov.
    spec = spec_from_file_location("passcov", os.path.join(os.path.dirname(os.path.dirname(here)), "__init__.py"))
    assert spec
    assert spec.loader
    if "passcov" not in sys.modules:
        sys.modules["passcov"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["passcov"])
    import_module("passcov.instrument.probes").join_trial(folder)


def _join_when_needed(folder: str, here: str, probed: "list[bytes]") -> None:
    """Joining costs more than many a tool's whole run, and most tools never import a pass or start a process."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    run_module = loader.exec_module
    names = {os.path.basename(file) for file in probed}

    def join() -> None:
        if loader.exec_module is exec_module:
            loader.exec_module = run_module
            _join_trial(folder, here)

    def exec_module(self: "SourceFileLoader", module: "ModuleType") -> None:
        path = os.fsencode(self.path)
        if (os.path.basename(path) in names or os.path.islink(path)) and os.path.realpath(path) in probed:
            join()
        run_module(self, module)
        if module.__name__ == "subprocess":
            join()

    loader.exec_module = exec_module


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    folder = os.environ.get("PASSCOV_TRIAL", "")
    # A test can start any Python. One that is too old for the probes is noticed if it opens a file of passes.
    if sys.version_info >= (3, 11) and folder and os.path.exists(os.path.join(folder, "probed")):
        with open(os.path.join(folder, "flags"), "rb") as file:
            if file.read(_WATCH_LEVEL + 1)[_WATCH_LEVEL] < _UNTUNED:
                collect_garbage_rarely()
        with open(os.path.join(folder, "probed"), "rb") as file:
            probed = file.read().split(b"\0")
        if probed == [b"at once"] or "subprocess" in sys.modules:
            _join_trial(folder, here)
        else:
            _join_when_needed(folder, here, probed)
    # This module hides any other of its name, which must still run.
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = ours


if __name__ == "sitecustomize":
    _start()
