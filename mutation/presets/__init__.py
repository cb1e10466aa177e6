"""Presets: what passcov knows of the frameworks that passes are written on."""

from collections.abc import Callable, Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ..support.errors import PasscovError, UsageError, suggestion
from .preset import Entry, Preset, Style

__all__ = ["Entry", "Preset", "Style", "fill_in", "load_preset", "preset_names", "settings_of", "tests_of"]

GROUP = "passcov.presets"
_BUNDLED = {
    "torch.fx": "torch_fx",
    "onnx-ir": "onnx_ir",
    "xdsl": "xdsl",
    "tinygrad": "tinygrad",
    "pytensor": "pytensor",
    "onnxscript": "onnxscript",
    "llvm": "llvm",
}

Filler = Callable[[Path, tuple[Entry, ...]], Iterable[Entry]]


def _entry_points() -> dict[str, EntryPoint]:
    bundled = {name: EntryPoint(name, f"{__name__}.{module}:PRESET", GROUP) for name, module in _BUNDLED.items()}
    return bundled | {point.name: point for point in entry_points(group=GROUP) if point.name not in bundled}


def preset_names() -> list[str]:
    return list(_entry_points())


def load_preset(name: str) -> Filler:
    points = _entry_points()
    if name not in points:
        raise UsageError(f"there is no preset {name!r}, only {', '.join(points)}{suggestion(name, points)}")
    try:
        preset: Filler = points[name].load()
    except Exception as error:
        raise UsageError(f"the preset {name!r} does not load: {type(error).__name__}: {error}") from None
    return preset


def settings_of(name: str) -> Entry:
    """The top-level keys that it sets, where the user does not."""
    return dict(getattr(load_preset(name), "settings", {}))


def tests_of(name: str, root: Path) -> tuple[str, ...]:
    """For a preset that goes by a project's tests, and not by its Python: their arguments, where it sees them."""
    return tuple(getattr(load_preset(name), "find_tests", lambda _: ())(root))


def fill_in(name: str, root: Path, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """The `[[passes]]` entries that the preset makes of the user's, or finds where there are none."""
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
