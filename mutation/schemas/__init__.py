"""The JSON Schemas of the result and of the configuration, made from the definitions that passcov itself reads by.

`python -m passcov.schemas` writes them to the files beside this one, which are shipped.
"""

import ast
import inspect
import json
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import msgspec

from ..config_file.keys import PASS_KEYS, TOP_KEYS, Key
from ..formats.migrations import RESULT_FORMAT
from ..model import result

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
# The keys that every release has written. Others may be absent, and some of these have a default only in Python.
_ALWAYS_WRITTEN = {
    "Result": ["format", "complete", "red", "flaky", "passes"],
    "PassResult": ["where", "verdict", "called_in", "fired_in", "caught_by", "how", "mutants"],
    "MutantResult": ["name", "kind", "where", "verdict", "caught_by", "how"],
}


def schema_files() -> dict[str, str]:
    """The name and the content of each JSON Schema file that passcov ships."""
    schemas = {"result.schema.json": _result_schema(), "config.schema.json": _config_schema()}
    return {name: json.dumps({"$schema": _DIALECT, **schema}, indent=1) + "\n" for name, schema in schemas.items()}


def _result_schema() -> Schema:
    """What msgspec makes of `Result`, with the fields' docstrings as descriptions."""
    definitions = msgspec.json.schema(result.Result)["$defs"]
    for name, definition in definitions.items():
        if "properties" in definition:
            _describe_properties(definition["properties"], getattr(result, name))
    for name, keys in _ALWAYS_WRITTEN.items():
        definitions[name]["required"] = keys
    top = definitions.pop("Result")
    return {
        **top,
        "title": "A passcov result",
        "description": "What `run`, `gate`, `review` and `merge` write with --json. Any object may have further keys.",
        "properties": {"format": {"const": RESULT_FORMAT}, **top["properties"]},
        "$defs": dict(sorted(definitions.items())),
    }


def _describe_properties(properties: Mapping[str, Schema], record: type) -> None:
    """Gives each property the docstring of the dataclass's field, which may be inherited, and drops its default.

    Releases of msgspec differ in which defaults they state, and the schema is to be the same with each.
    """
    for schema in properties.values():
        schema.pop("default", None)
    for owner in record.__mro__[:-1]:  # all but `object`
        for name, text in _field_docstrings(owner).items():
            properties[name].setdefault("description", text)


def _field_docstrings(record: type) -> dict[str, str]:
    """The string that follows each field in the class's source. Python does not keep these."""
    (definition,) = ast.parse(inspect.getsource(record)).body
    assert isinstance(definition, ast.ClassDef)
    docstrings = {}
    for statements in pairwise(definition.body):
        match statements:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = text
    return docstrings


def _config_schema() -> Schema:
    """The keys of the configuration, and the simplest rules on which of them go together."""
    has_names = {"anyOf": [{"required": ["names"]}, {"required": ["trace"]}]}  # the trace can give them
    has_find_or_names = {"oneOf": [{"required": ["find"]}, has_names]}
    return {
        "title": "A passcov configuration",
        "description": "All of passcov.toml, or the table [tool.passcov] of pyproject.toml.",
        **_table_schema(TOP_KEYS),
        "if": {"not": {"required": ["preset"]}},
        "then": {"required": ["passes"], "properties": {"passes": {"minItems": 1, "items": has_find_or_names}}},
        "dependentRequired": {"command": ["runner"], "select": ["command"]},
        "$defs": {"passes": _table_schema(PASS_KEYS)},
    }


def _table_schema(keys: Mapping[str, Key]) -> Schema:
    """The schema of a table that can have these keys, and no other."""
    properties = {name: {"description": key.description, **key.takes.schema} for name, key in keys.items()}
    return {"type": "object", "additionalProperties": False, "properties": properties}
