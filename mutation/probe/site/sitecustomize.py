"""Runs at the start of every Python process that a test starts, and joins it to the test's trial."""

import os
import sys

_ESCAPES = 17  # the byte of `Conduct.ESCAPES` on the board


def _join_trial(folder: str, here: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (a test can start any Python)
        with open(os.path.join(folder, "board"), "r+b") as board:
            board.seek(_ESCAPES)
            board.write(b"\1")
        return
    from importlib import import_module
    from importlib.util import module_from_spec, spec_from_file_location

    # By path, since this interpreter may belong to an environment without passcov.
    spec = spec_from_file_location("passcov", os.path.join(os.path.dirname(os.path.dirname(here)), "__init__.py"))
    assert spec
    assert spec.loader
    if "passcov" not in sys.modules:
        sys.modules["passcov"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["passcov"])
    import_module("passcov.probe.probes").join_trial(folder)


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    folder = os.environ.get("PASSCOV_TRIAL")
    if folder and os.path.isdir(folder):
        _join_trial(folder, here)
    # This module hides any other of its name, which must still run.
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = ours


if __name__ == "sitecustomize":
    _start()
