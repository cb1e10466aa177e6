"""Makes tests that use Hypothesis give the same answer in every trial."""

import os
import sys

_FIXED_SETTINGS = {
    "derandomize": True,
    "database": None,
    "deadline": None,  # a busy machine must make no catch
    "report_multiple_bugs": False,
}
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def make_repeatable(temp: str, keeps_shrinking: bool) -> None:
    """Has every trial draw the same examples, learn nothing from another, and stop at the first failure.

    Each test's settings were made at import, so they are overridden on their class. If Hypothesis is not imported yet,
    it only gets an empty database in `temp`. Unless it `keeps_shrinking`, no time is spent on making a failing example
    smaller.
    """
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is None:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(temp, "hypothesis")
        return
    settings = hypothesis.settings
    own_phases = settings.phases
    skipped_phases = set() if keeps_shrinking else {hypothesis.Phase.shrink, hypothesis.Phase.explain}

    def phases(of_test: object) -> tuple[object, ...]:
        return tuple(phase for phase in own_phases.__get__(of_test) if phase not in skipped_phases)

    for name, value in _FIXED_SETTINGS.items():
        type.__setattr__(settings, name, _constant(value))
    type.__setattr__(settings, "phases", property(phases))
    hide_our_constants()


def _constant(value: object) -> property:
    return property(lambda _: value)


def hide_our_constants() -> None:
    """Keeps the constants in passcov's own source out of the examples that Hypothesis draws.

    Hypothesis takes constants from all modules that are not installed. It first reads them as pytest ends collecting,
    so this must be called before that.
    """
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    if providers and (is_local := getattr(providers, "is_local_module_file", None)):
        vars(providers)["is_local_module_file"] = lambda path: is_local(path) and not _is_ours(path)


def _is_ours(path: str) -> bool:
    return os.path.basename(path) == "sitecustomize.py" or path.startswith(_OUR_FOLDER)
