"""The JSON Schemas, against real files and against the code that reads and writes them."""

import json
import re
import tomllib
from dataclasses import fields
from importlib.resources import files

import pytest
import tomli_w
from harness import PROJECTS, REPOSITORY
from jsonschema import Draft202012Validator
from test_report_samples import code_blocks, every_verdict, hostile, minimal

from passcov.config_file.keys import PASS_KEYS, TOP_KEYS
from passcov.config_file.load import load_config
from passcov.model.config import Config, PassSpec
from passcov.model.result import PassResult, Result
from passcov.schemas import schema_files
from passcov.support.errors import UsageError

RESULT, CONFIG = (
    json.loads((files("passcov") / "schemas" / f"{name}.schema.json").read_text()) for name in ("result", "config")
)
CONFIGURATIONS = [
    REPOSITORY / "pyproject.toml",
    *(file for folder in ("examples", "tests") for file in sorted((REPOSITORY / folder).rglob("passcov*.toml"))),
]


def faults(schema, document):
    return [f"{error.json_path}: {error.message}" for error in Draft202012Validator(schema).iter_errors(document)]


def names(record):
    return {part.name for part in fields(record)}


@pytest.mark.parametrize("schema", [RESULT, CONFIG], ids=["result", "config"])
def test_each_is_a_valid_schema(schema):
    assert faults(Draft202012Validator.META_SCHEMA, schema) == []


@pytest.mark.parametrize("name", ["result.schema.json", "config.schema.json"])
def test_each_is_what_the_definitions_give(name):
    shipped = json.loads((files("passcov") / "schemas" / name).read_text())
    assert shipped == json.loads(schema_files()[name]), "run `python -m passcov.schemas`"


def test_a_fields_docstring_describes_its_key():
    assert RESULT["$defs"]["PassResult"]["properties"]["where"]["description"] == "FILE:LINE."


def test_each_key_of_the_configuration_has_its_field():
    assert set(PASS_KEYS) == names(PassSpec)
    assert set(TOP_KEYS) - set(PASS_KEYS) - {"preset"} <= names(Config)


def test_the_results_of_earlier_releases_fit():
    stored = sorted(PROJECTS.glob("released*/**/*.json"))
    assert stored
    for file in stored:
        assert faults(RESULT, json.loads(file.read_text())) == []


def test_the_docs_explain_every_key_of_a_result():
    first_cells = re.findall(r"^\| (.*?) \|", (REPOSITORY / "docs/reports.md").read_text(), re.MULTILINE)
    assert names(Result) | names(PassResult) <= set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_what_run_merge_and_gate_write_fits(project):
    project.copy("tiny").passcov("run", "--mutants", "unwired,slot,guard,boundary", "--json", "run.json")
    project.passcov("gate", "--shard", "2/2", "--json", "gate.json", code=1)
    project.passcov("merge", "run.json", "--json", "merge.json")
    for name in ("run.json", "gate.json", "merge.json"):
        assert faults(RESULT, json.loads(project.read(name))) == []


def test_the_samples_and_the_example_in_the_docs_fit():
    for sample in (minimal(), every_verdict(), hostile(), *map(json.loads, code_blocks("reports.md", "json"))):
        assert faults(RESULT, sample) == []


def test_every_object_of_a_result_may_have_further_keys():
    result = every_verdict()
    fold = result["passes"]["fold"]
    for part in (result, fold, fold["mutants"][0], fold["lines"][0], fold["code"][0], fold["example"]):
        part["later"] = 1
    assert faults(RESULT, result) == []


@pytest.mark.parametrize("change", [{"verdict": "fine"}, {"caught_by": "t"}, {"how": {"t": "luck"}}, {"mutants": [{}]}])
def test_a_wrong_result_does_not_fit(change):
    result = minimal()
    result["passes"]["fold"] |= change
    assert faults(RESULT, result)


@pytest.mark.parametrize("file", CONFIGURATIONS, ids=lambda file: str(file.relative_to(REPOSITORY)))
def test_every_configuration_in_the_repository_fits(file):
    document = tomllib.loads(file.read_text())
    assert faults(CONFIG, document["tool"]["passcov"] if "tool" in document else document) == []


@pytest.mark.parametrize(
    ("top", "entry", "is_right"),
    [
        ({"timeout": "1m 30s", "memory": "2GiB", "tests": "-k fast", "env": {"N": 1}}, {}, True),
        ({"timeout": 0.5, "memory": 500, "mutants": "guard"}, {}, True),
        ({}, {"find": ["a.*:*", "größe:all()"], "ir": ["self.function", "$2"], "noop": "a:b"}, True),
        ({"test": []}, {}, False),
        ({"jobs": 0}, {}, False),
        ({"timeout": "soon"}, {}, False),
        ({"mutants": ["all"]}, {}, False),
        ({"select": "-k {name}"}, {}, False),
        ({"passes": []}, {}, False),
        ({}, {"find": "compiler"}, False),
        ({}, {"names": ["fold"]}, False),
        ({}, {"noop": "nothing"}, False),
        ({}, {"methods": "run"}, False),
    ],
)
def test_the_schema_and_passcov_agree_on_a_configuration(tmp_path, top, entry, is_right):
    document = {"passes": [{"find": "compiler:PASSES", **entry}], **top}
    (tmp_path / "passcov.toml").write_text(tomli_w.dumps(document), encoding="utf-8")
    try:
        is_read = bool(load_config(tmp_path))
    except UsageError:
        is_read = False
    assert is_read == (not faults(CONFIG, document)) == is_right
