"""Every trial draws the same examples, learns nothing from another, and stops at the first failure."""

import os
import sys


def make_repeatable(temp: str, keeps_shrinking: bool) -> None:
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is None:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(temp, "hypothesis")
        return
    settings, slow = hypothesis.settings, {hypothesis.Phase.shrink, hypothesis.Phase.explain}
    phases = settings.phases
    overrides = {
        "derandomize": lambda _: True,
        "database": lambda _: None,
        "deadline": lambda _: None,  # a busy machine must make no catch
        "report_multiple_bugs": lambda _: False,
        "phases": lambda self: tuple(phase for phase in phases.__get__(self) if keeps_shrinking or phase not in slow),
    }
    for name, value in overrides.items():
        type.__setattr__(settings, name, property(value))
    hide_our_constants()


def hide_our_constants() -> None:
    """It draws constants from the modules that are not installed, and first reads them as pytest ends collecting."""
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    if providers and (is_local := getattr(providers, "is_local_module_file", None)):
        vars(providers)["is_local_module_file"] = lambda path: is_local(path) and not _is_ours(path)


def _is_ours(path: str) -> bool:
    return os.path.basename(path) == "sitecustomize.py" or path.startswith(
        os.path.dirname(os.path.dirname(__file__)) + os.sep
    )
