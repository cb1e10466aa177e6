"""Runs at the start of every Python process that a test starts, and joins it to the test's trial."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import SourceFileLoader
    from types import ModuleType

# These repeat `protocol.shared_flags.WATCH_LEVEL` and `WatchLevel.UNTUNED`, since importing those takes too long.
_WATCH_LEVEL = 9
_UNTUNED = 3
_USUAL_THRESHOLDS = gc.get_threshold()


def collect_garbage_rarely() -> None:
    """Makes the garbage collector run seldom.

    IRs are full of cycles, and at Python's own rate it takes up to a third of a compiler's time.
    """
    gc.set_threshold(50_000)


def collect_garbage_as_usual() -> None:
    """Undoes `collect_garbage_rarely`, for a suite that it disturbs."""
    gc.set_threshold(*_USUAL_THRESHOLDS)


def _join_trial(folder: str, here: str) -> None:
    """Imports passcov, which lies two folders above `here`, to give this process probes for the trial in `folder`."""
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
    """Puts off joining the trial until the process imports one of the `probed` files, or `subprocess`.

    Joining costs more than many a tool's whole run, and most tools never import a pass or start a process.
    """
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    run_module = loader.exec_module
    names = {os.path.basename(file) for file in probed}

    def join() -> None:
        """Gives the loader its own method back and joins, unless that method has been replaced since."""
        if loader.exec_module is exec_module:
            loader.exec_module = run_module
            _join_trial(folder, here)

    def exec_module(self: "SourceFileLoader", module: "ModuleType") -> None:
        """Runs a module as usual. It joins before a file of passes, and after `subprocess`, which it must patch."""
        path = os.fsencode(self.path)
        if (os.path.basename(path) in names or os.path.islink(path)) and os.path.realpath(path) in probed:
            join()
        run_module(self, module)
        if module.__name__ == "subprocess":
            join()

    loader.exec_module = exec_module


def _prepare_for_trial(folder: str, here: str) -> None:
    """Gives this process probes for the trial in `folder`, now or when they are needed, and tunes the collector.

    The file `probed` there lists the files of passes, or says `at once`. `here` is this module's folder.
    """
    with open(os.path.join(folder, "flags"), "rb") as file:
        if file.read(_WATCH_LEVEL + 1)[_WATCH_LEVEL] < _UNTUNED:
            collect_garbage_rarely()
    with open(os.path.join(folder, "probed"), "rb") as file:
        probed = file.read().split(b"\0")
    if probed == [b"at once"] or "subprocess" in sys.modules:
        _join_trial(folder, here)
    else:
        _join_when_needed(folder, here, probed)


def _run_next_sitecustomize() -> None:
    """Runs the `sitecustomize` that this one has hidden, if there is one."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = ours


def _start() -> None:
    """Takes this folder off the path, prepares for the trial if there is one, and lets Python start as usual."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    folder = os.environ.get("PASSCOV_TRIAL", "")
    # A test can start any Python. One that is too old for the probes is noticed if it opens a file of passes.
    if sys.version_info >= (3, 11) and folder and os.path.exists(os.path.join(folder, "probed")):
        _prepare_for_trial(folder, here)
    _run_next_sitecustomize()


if __name__ == "sitecustomize":
    _start()
