"""What was released keeps working, and what it stored keeps opening."""

import dataclasses
import inspect
import json
import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from harness import PROJECTS, verdicts

from graphs import parse
from passcov.cli import main
from passcov.config_file.keys import PASS_KEYS, TOP_KEYS
from passcov.config_file.load import load_config
from passcov.model.result import Result
from passcov.project.lock_file import lock_text, read_lock
from passcov.project.stamps import suite_stamp

STORED = PROJECTS / "released"
SURFACE = tomllib.loads(Path(__file__).with_name("released.toml").read_text(encoding="utf-8"))


def stored(name):
    return (STORED / name).read_text(encoding="utf-8")


def named(reference):
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)


def holds(new, old):
    """Whether `new` says all that `old` does. It may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(("command", "flags"), SURFACE["commands"].items())
def test_a_command_keeps_its_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = re.findall(r"(?<=\s)--?[a-z][-a-z]*", capsys.readouterr().out.partition("examples:")[0])
    assert set(flags.split()) <= set(offered)


def test_the_configuration_keeps_its_keys():
    assert set(SURFACE["keys"]["top"].split()) <= TOP_KEYS.keys()
    assert set(SURFACE["keys"]["passes"].split()) <= PASS_KEYS.keys()


@pytest.mark.parametrize(("reference", "members"), [*SURFACE["members"].items(), *SURFACE["references"].items()])
def test_a_class_or_a_module_keeps_its_members(reference, members):
    holder = named(reference) if ":" in reference else import_module(reference)
    fields = {field.name for field in dataclasses.fields(holder)} if dataclasses.is_dataclass(holder) else set()
    assert [name for name in members.split() if name not in fields and not hasattr(holder, name)] == []


@pytest.mark.parametrize(("reference", "parameters"), SURFACE["signatures"].items())
def test_a_function_keeps_its_parameters_in_their_order(reference, parameters):
    assert list(inspect.signature(named(reference)).parameters)[: len(parameters.split())] == parameters.split()


@pytest.mark.parametrize(
    ("file", "digest"), [("passcov.toml", "96611d7cb49c73c72670"), ("every_key.toml", "dde613e160a0afdd9661")]
)
def test_a_configuration_keeps_its_suite_digest(file, digest):
    assert suite_stamp(load_config(STORED, STORED / file)) == digest


@pytest.mark.parametrize("file", ["result.json", "shard-1.json", "shard-2.json"])
def test_a_stored_result_opens_whole(file):
    assert holds(json.loads(Result.load(STORED / file).to_json()), json.loads(stored(file)))


def test_the_stored_lock_opens_whole():
    assert lock_text(read_lock(STORED / "passcov.lock")) == stored("passcov.lock")


@pytest.mark.parametrize("file", ["written.graph", "optimized.graph"])
def test_a_stored_graph_opens_whole(file):
    assert str(parse(stored(file))) == stored(file)


def test_stored_shards_merge_and_are_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["merge", str(STORED / "shard-1.json"), str(STORED / "shard-2.json"), "--json", "all.json"]) == 0
    merged = json.loads(Path("all.json").read_text())
    assert (verdicts(merged), merged["complete"]) == (verdicts(json.loads(stored("result.json"))), True)
    assert main(["report", "all.json", "--markdown", "comment.md", "--base", str(STORED / "result.json")]) == 0
    assert "No verdict changed." in Path("comment.md").read_text()


def test_the_stored_lock_holds_and_a_run_says_what_the_stored_result_does(project):
    assert project.copy("released").passcov("gate").out == "The gate holds: 8 mutants caught, 9 known gaps.\n"
    old = json.loads(stored("result.json"))
    del old["tests"]  # their seconds
    for entry in (entry for found in old["passes"].values() for entry in (found, *found["mutants"])):
        del entry["proof"]  # the quickest catcher
    assert holds(project.run(), old)
