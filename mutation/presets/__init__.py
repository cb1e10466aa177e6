"""Presets: what passcov knows of the frameworks that passes are written on."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ..support.errors import PasscovError, UsageError, suggestion
from .preset import ByHand, Entry, NativePreset, Preset, Style

__all__ = [
    "Entry",
    "Preset",
    "Style",
    "by_hand_for",
    "fill_in",
    "load_preset",
    "preset_names",
    "settings_of",
    "tests_of",
]

GROUP = "passcov.presets"
# The module of each preset that comes with passcov, by its name. The module has a `PRESET`.
_BUNDLED = {
    "torch.fx": "torch_fx",
    "onnx-ir": "onnx_ir",
    "xdsl": "xdsl",
    "tinygrad": "tinygrad",
    "pytensor": "pytensor",
    "onnxscript": "onnxscript",
    "llvm": "llvm",
    "mlir": "mlir",
}

# Any preset: it is given the project's root and the user's entries, and gives the entries to use.
Filler = Callable[[Path, tuple[Entry, ...]], Iterable[Entry]]


def _entry_points() -> dict[str, EntryPoint]:
    """Every preset by its name. An installed one cannot take the name of a bundled one."""
    bundled = {name: EntryPoint(name, f"{__name__}.{module}:PRESET", GROUP) for name, module in _BUNDLED.items()}
    return bundled | {point.name: point for point in entry_points(group=GROUP) if point.name not in bundled}


def preset_names() -> list[str]:
    """The names of the bundled presets, and then of the installed ones."""
    return list(_entry_points())


def load_preset(name: str) -> Filler:
    """Imports a preset. Raises UsageError if there is none of this name, or if it does not load."""
    points = _entry_points()
    if name not in points:
        raise UsageError(f"there is no preset {name!r}, only {', '.join(points)}{suggestion(name, points)}")
    try:
        preset: Filler = points[name].load()
    except Exception as error:
        raise UsageError(f"the preset {name!r} does not load: {type(error).__name__}: {error}") from None
    return preset


def settings_of(name: str) -> Entry:
    """The top-level keys that a preset sets, where the user does not."""
    return dict(getattr(load_preset(name), "settings", {}))


def tests_of(name: str, root: Path) -> tuple[str, ...]:
    """The `tests` of a suite that the preset recognises in this project. A preset without `find_tests` gives none."""
    find_tests = getattr(load_preset(name), "find_tests", None)
    return tuple(find_tests(root)) if find_tests else ()


@cache
def by_hand_for(prepare: str) -> ByHand | None:
    """How a person switches off the passes that have this `prepare` key, if it is a preset's and the preset says."""
    for name in preset_names():
        with suppress(UsageError):  # someone else's preset does not load, and this project may not need it
            preset = load_preset(name)
            if isinstance(preset, NativePreset) and preset.keys.get("prepare") == prepare:
                return preset.by_hand
    return None


def fill_in(name: str, root: Path, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """The user's `[[passes]]` entries with the keys that the named preset adds, or its own if the user gave none.

    Raises UsageError if the preset fails, or finds no pass.
    """
    preset = load_preset(name)
    try:
        filled = tuple(dict(entry) for entry in preset(root, entries))
    except PasscovError:
        raise
    except Exception as error:
        raise UsageError(f"the preset {name!r} failed: {type(error).__name__}: {error}") from None
    if not filled:
        raise UsageError(f"the preset {name!r} finds no pass in this project; say where they are in [[passes]]")
    return filled
