"""Turns the file into a `Config`, and checks that its keys go together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.config import ALL_SELECTED, ONE_SELECTED, Config, PassSpec
from ..model.enums import Kind, kind_of
from ..runners import RUNNERS
from ..support.errors import UsageError, suggestion
from ..support.files import read_toml
from ..ways import switch_of_entry
from .keys import PASS_KEYS, TOP_KEYS, Key

_USUAL_FILES = "passcov.toml", "pyproject.toml"


def load_config(root: Path, file: Path | None = None) -> Config:
    """The configuration in `file`, else in `passcov.toml`, else in `pyproject.toml`."""
    source = file or _usual_file(root)
    table = _table_in(source) if source else None
    if source is None or table is None:
        raise UsageError("no configuration: neither passcov.toml nor [tool.passcov] is here; run `passcov init`")
    try:
        config = _config_from(table, root)
    except UsageError as error:
        raise UsageError(f"{source.name}: {error}") from None
    return replace(config, file=str(file)) if file else config


def config_file_of(config: Config) -> Path:
    """The file from which the configuration was read."""
    file = config.file or _usual_file(config.root) or _USUAL_FILES[0]
    return (config.root / file).resolve()


def with_kinds(config: Config, kinds: tuple[Kind, ...]) -> Config:
    """The configuration with these kinds of mutant, and `off`, which always runs."""
    chosen = tuple(kind for kind in Kind if kind.stands_for_pass or kind in kinds)
    for kind in chosen:
        if not _is_possible(kind, config):
            raise UsageError(f"the mutant {kind.value!r} needs `pipelines`, the functions that run the passes")
    return replace(config, mutants=chosen)


def with_kinds_of(config: Config, names: Sequence[str]) -> Config:
    """The configuration with the kinds of mutant added that these names need: `slot` for `fold@slot:2`.

    A user can thus name a mutant of a kind that the key `mutants` does not list.
    """
    kinds = list(config.mutants)
    for name in names:
        kind = kind_of(name)
        if kind is None:
            written = name.partition("@")[2].partition(":")[0]
            raise UsageError(f"{name!r} names no kind of mutant{suggestion(written, map(str, Kind))}")
        kinds.append(kind)
    return with_kinds(config, tuple(kinds))


def _is_possible(kind: Kind, config: Config) -> bool:
    """Whether the configuration says enough of the pipelines for this kind of mutant to be made.

    `unwired` needs only to tell a pipeline's calls from others, which a compiler may do itself. `slot` needs the source
    of the functions in `pipelines`. The other kinds need neither.
    """
    if kind.is_like_off_in_pipelines:
        return config.knows_pipelines
    return bool(config.pipelines) or not kind.is_in_pipeline


def _usual_file(root: Path) -> Path | None:
    return next((root / name for name in _USUAL_FILES if (root / name).exists()), None)


def _table_in(file: Path) -> Any:
    """passcov's settings in a TOML file: its `[tool.passcov]`, or else all of it.

    None for a `pyproject.toml` without that table.
    """
    document = read_toml(file)
    tool = document.get("tool")
    if isinstance(tool, dict) and "passcov" in tool:
        return tool["passcov"]
    return None if file.name == "pyproject.toml" else document


def _config_from(table: Any, root: Path) -> Config:
    """The configuration that the top-level table describes."""
    values = _read_table(table, TOP_KEYS, "the configuration")
    if "preset" in values:
        values = _with_preset(values, root)
    entries = values.pop("passes", ())
    for_every_entry = {key: values.pop(key) for key in TOP_KEYS if key in PASS_KEYS and key in values}
    specs = tuple(_pass_spec_from(for_every_entry | entry) for entry in entries)
    if not specs:
        raise UsageError("no [[passes]] entry says where the passes are; `passcov init` can write one")
    _check_runner_keys(values, specs)
    _check_learning(specs)
    default_kinds = (Kind.UNWIRED,) if values.get("pipelines") else ()
    kinds = values.pop("mutants", default_kinds)
    return with_kinds(Config(root=root, passes=specs, **values), kinds)


def _with_preset(values: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """The top-level values with the `preset` applied, which is passcov's ready configuration for a framework.

    The preset fills in the `[[passes]]` entries, and gives defaults for the keys that the user has not set.
    """
    from ..presets import fill_in, settings_of

    own = dict(values)
    preset = own.pop("preset")
    own_entries = own.pop("passes", ())
    entries = fill_in(preset, root, own_entries)
    defaults = _read_table(settings_of(preset), TOP_KEYS, "the preset")
    return defaults | own | {"passes": entries, "is_searched": not own_entries}


def _check_runner_keys(values: Mapping[str, Any], specs: Sequence[PassSpec]) -> None:
    """Raises `UsageError` unless the keys that say how the tests are run go together."""
    runner = RUNNERS[values.get("runner", Config.runner)]
    if runner.needs_command != bool(values.get("command")):
        raise UsageError('`runner = "command"` and `command` go together')
    if "command" in values and "{junit}" not in " ".join(values["command"]):
        raise UsageError("`command` must say where it writes JUnit XML, with {junit}")
    _check_selection(values)
    if not runner.calls_prepare and any(spec.prepare for spec in specs):
        raise UsageError('`prepare` goes with `runner = "lit"`')


def _check_selection(values: Mapping[str, Any]) -> None:
    """Raises `UsageError` unless `select` names tests in one of its two ways: one by one, or joined into a word."""
    select = " ".join(values.get("select", ()))
    joins = ALL_SELECTED in select
    if "select" in values and ("command" not in values or not (joins or ONE_SELECTED.search(select))):
        raise UsageError("`select` goes with `command`, and must hold {test}, {name} or {classname}, or else {tests}")
    if joins != ("select_join" in values) or ("select_each" in values and not joins):
        raise UsageError('{tests} in `select` goes with `select_join`, such as "|", and perhaps `select_each`')
    if joins and ONE_SELECTED.search(select):
        raise UsageError("`select` with {tests} takes no {test}, {name} or {classname}; put those in `select_each`")
    if not ONE_SELECTED.search(values.get("select_each", Config.select_each)):
        raise UsageError("`select_each` must hold {test}, {name} or {classname}")


def _check_learning(specs: Sequence[PassSpec]) -> None:
    """Raises `UsageError` if two `[[passes]]` entries would learn the same names from the trace."""
    tables = [spec.table for spec in specs if spec.learn]
    if len(set(tables)) < len(tables):
        raise UsageError("two [[passes]] entries learn the same names from the trace; give one `names` or a `table`")


def _pass_spec_from(entry: Mapping[str, Any]) -> PassSpec:
    """What one `[[passes]]` entry says. Raises `UsageError` unless its keys go together."""
    values = _read_table(entry, PASS_KEYS, "[[passes]]")
    if values.get("trace") and not values.keys() & {"find", "names"}:
        values.setdefault("learn", True)
    spec = PassSpec(**values)
    if (spec.learn or spec.table) and not spec.trace:
        raise UsageError("`learn` and `table` need `trace = true`")
    if bool(spec.find) == bool(spec.names or spec.learn):
        raise UsageError("a [[passes]] entry needs either `find` or `names`, or `trace = true` to learn the names")
    if spec.names and switch_of_entry(spec).returns_noop:  # which needs the pass's code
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


def _read_table(table: Any, keys: Mapping[str, Key], name: str) -> dict[str, Any]:
    """The table's values, each checked and converted as its key says. Messages call the table by `name`."""
    if not isinstance(table, dict):
        raise UsageError(f"{name} must be a table")
    values = {}
    for key, value in table.items():
        if key not in keys:
            raise UsageError(f"unknown key {key!r} in {name}{_advice_on(key, keys)}")
        try:
            values[key] = keys[key].takes.read(value)
        except ValueError as error:
            raise UsageError(f"`{key}` {error}") from None
    return values


def _advice_on(key: str, known: Mapping[str, Key]) -> str:
    """The end of the error for an unknown key: where in the file it belongs, or which `known` key may be meant."""
    if key in TOP_KEYS:
        return "; it belongs above [[passes]]"
    if key in PASS_KEYS:
        return "; it belongs under [[passes]]"
    return suggestion(key, known)
