"""The JSON Schemas, against real files and against the code that reads and writes them."""

import json
import re
import tomllib
from dataclasses import fields
from importlib.resources import files

import pytest
import tomli_w
from harness import REPOSITORY
from jsonschema import Draft202012Validator
from test_report_samples import code_blocks, every_verdict, hostile, minimal

from passcov.config_file.keys import PASS_KEYS, TOP_KEYS
from passcov.config_file.load import load_config
from passcov.model.enums import How, Kind, Verdict
from passcov.model.result import BrokenMarker, Example, Excerpt, Lines, MutantResult, PassResult, Result
from passcov.support.errors import UsageError

RESULT, CONFIG = (
    json.loads((files("passcov") / "schemas" / f"{name}.schema.json").read_text()) for name in ("result", "config")
)
DEFINITIONS = RESULT["$defs"]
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


def test_the_configuration_has_the_keys_that_passcov_reads():
    assert set(CONFIG["properties"]) == set(TOP_KEYS)
    assert set(CONFIG["$defs"]["passes"]["properties"]) == set(PASS_KEYS)


def test_the_result_has_the_keys_and_words_that_passcov_writes():
    assert set(RESULT["properties"]) == {"format", *names(Result)}
    records = {"judgement": MutantResult, "lines": Lines, "excerpt": Excerpt, "example": Example}
    for name, record in {**records, "brokenMarker": BrokenMarker}.items():
        assert set(DEFINITIONS[name]["properties"]) == names(record)
    assert set(DEFINITIONS["pass"]["properties"]) == names(PassResult) - names(MutantResult)
    judgement = DEFINITIONS["judgement"]["properties"]
    assert (judgement["kind"]["enum"], judgement["verdict"]["enum"]) == (list(Kind), list(Verdict))
    assert judgement["how"]["additionalProperties"]["enum"] == list(How)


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
