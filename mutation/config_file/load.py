"""Turns the file into a `Config`, and checks that its keys go together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.catalog import Switch
from ..model.config import Config, PassSpec
from ..model.enums import Kind, kind_of
from ..runners import RUNNERS
from ..support.errors import UsageError, suggestion
from ..support.files import read_toml
from .keys import PASS_KEYS, TOP_KEYS, Reader


def load_config(root: Path, file: Path | None = None) -> Config:
    """The configuration in `file`, else in `passcov.toml`, else in `pyproject.toml`."""
    chosen = str(file) if file else None
    if file is None:
        file = next((root / name for name in ("passcov.toml", "pyproject.toml") if (root / name).exists()), None)
    table = _table_in(file) if file else None
    if file is None or table is None:
        raise UsageError("no configuration: neither passcov.toml nor [tool.passcov] is here; run `passcov init`")
    try:
        return replace(_config(root, table), file=chosen)
    except UsageError as error:
        raise UsageError(f"{file.name}: {error}") from None


def _table_in(file: Path) -> Any:
    document = read_toml(file)
    tool = document.get("tool")
    if isinstance(tool, dict) and "passcov" in tool:
        return tool["passcov"]
    return None if file.name == "pyproject.toml" else document


def _config(root: Path, table: Any) -> Config:
    values = _read_table(table, TOP_KEYS, "the configuration", elsewhere=(PASS_KEYS, "under [[passes]]"))
    specs = values.pop("passes", ())
    if preset := values.pop("preset", None):
        from ..presets import fill_in, settings_of

        values["is_searched"] = not specs
        specs = fill_in(preset, root, specs)
        values = _read_table(settings_of(preset), TOP_KEYS, "the preset", elsewhere=(PASS_KEYS, "in an entry")) | values
    shared: dict[str, Any] = {key: values.pop(key) for key in ("replay", "search") if key in values}
    specs = tuple(_pass_spec({**shared, **entry}) for entry in specs)
    if not specs:
        raise UsageError("no [[passes]] entry says where the passes are; `passcov init` can write one")
    if RUNNERS[values.get("runner", Config.runner)].needs_command != bool(values.get("command")):
        raise UsageError('`runner = "command"` and `command` go together')
    if "command" in values and not any("{junit}" in word for word in values["command"]):
        raise UsageError("`command` must say where it writes JUnit XML, with {junit}")
    if "select" in values and not (
        "command" in values and re.search(r"\{(test|name|classname)\}", str(values["select"]))
    ):
        raise UsageError("`select` goes with `command`, and must hold {test}, {name} or {classname}")
    if any(spec.prepare for spec in specs) and values.get("runner") != "lit":
        raise UsageError('`prepare` goes with `runner = "lit"`')
    kinds = values.pop("mutants", None)
    config = Config(root=root, passes=specs, **values)
    return with_kinds(config, (Kind.UNWIRED,) * bool(config.pipelines) if kinds is None else kinds)


def _pass_spec(entry: Mapping[str, Any]) -> PassSpec:
    spec = PassSpec(**_read_table(entry, PASS_KEYS, "[[passes]]", elsewhere=(TOP_KEYS, "above [[passes]]")))
    if bool(spec.find) == bool(spec.names):
        raise UsageError("a [[passes]] entry needs either `find` or `names`")
    if spec.names and Switch.of(spec) is Switch.PROBE:
        raise UsageError("`names` needs a way to switch them off: `trace`, `switch`, `switch_env` or `switch_flag`")
    if spec.find and (spec.switch_env or spec.switch_flag or spec.known):
        raise UsageError("`switch_env`, `switch_flag` and `known` go with `names`, not with `find`")
    if spec.find and (spec.trace or spec.switches):
        raise UsageError("`trace` and `switches` go with `names`, not with `find`")
    if (spec.unwired or spec.required) and not spec.trace:
        raise UsageError("`unwired` and `required` need `trace = true`")
    if spec.switch and spec.noop != "auto":
        raise UsageError("a [[passes]] entry takes `noop` or `switch`, not both")
    return spec


def with_kinds(config: Config, kinds: tuple[Kind, ...]) -> Config:
    """The configuration with these kinds of mutant, and `off`, which always runs."""
    for kind, is_possible in ((Kind.UNWIRED, config.knows_pipelines), (Kind.SLOT, config.pipelines)):
        if kind in kinds and not is_possible:
            raise UsageError(f"the mutant {kind.value!r} needs `pipelines`, the functions that run the passes")
    return replace(config, mutants=tuple(kind for kind in Kind if kind is Kind.OFF or kind in kinds))


def _read_table(
    table: Any, keys: Mapping[str, Reader], name: str, elsewhere: tuple[Mapping[str, Reader], str]
) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{name} must be a table")
    values = {}
    for key, value in table.items():
        if key not in keys:
            hint = f"; it belongs {elsewhere[1]}" if key in elsewhere[0] else suggestion(key, keys)
            raise UsageError(f"unknown key {key!r} in {name}{hint}")
        try:
            values[key] = keys[key](value)
        except ValueError as error:
            raise UsageError(f"`{key}` {error}") from None
    return values


def with_kinds_of(config: Config, names: Sequence[str]) -> Config:
    """The configuration with the kinds that these mutants need."""
    kinds = []
    for name in names:
        if (kind := kind_of(name)) is None:
            written = name.partition("@")[2].partition(":")[0]
            raise UsageError(f"{name!r} names no kind of mutant{suggestion(written, map(str, Kind))}")
        kinds.append(kind)
    return with_kinds(config, (*config.mutants, *kinds))
