"""What was released keeps working, and what it stored keeps opening.

`projects/released` is a small project with the files that passcov 03f5e35 wrote for it, and a folder with those of each
later release. `troubled.json` is the result of another project, with a red test, a flaky one and an unknown verdict.
"""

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

STORED = PROJECTS / "released"
RELEASES = {"03f5e35": STORED, "36938f0": STORED / "36938f0"}
SURFACE = tomllib.loads(Path(__file__).with_name("released.toml").read_text(encoding="utf-8"))


@pytest.fixture(params=RELEASES.values(), ids=list(RELEASES))
def release(request):
    """The folder of the files that one release wrote."""
    return request.param


def read_json(file):
    return json.loads(file.read_text(encoding="utf-8"))


def named(reference):
    """What `module` or `module:name` stands for."""
    module_name, _, name = reference.partition(":")
    module = import_module(module_name)
    return getattr(module, name) if name else module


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


@pytest.mark.slow
def test_commands_keep_their_exit_codes(project):
    project.copy("released").commit()
    for command_line, code in SURFACE["exit_codes"].items():
        project.passcov(*command_line.split(), code=code)


@pytest.mark.slow
def test_a_compiler_that_writes_the_released_trace_gets_every_verdict(project):
    compiler = project.copy("released_trace").read("compiler.py")
    for word in SURFACE["trace"]["variables"].split() + SURFACE["trace"]["words"].split():
        assert word in compiler
    assert verdicts(project.run()) == {
        "fold": "caught",
        "fold@unwired": "caught",
        "hoist": "missed",
        "hoist@unwired": "missed",
        "sweep": "never-fired",
        "sweep@unwired": "never-fired",
        "unroll": "never-called",
        "unroll@unwired": "never-called",
    }


@pytest.mark.slow
def test_the_words_that_the_trace_gained_later_keep_their_meanings(project):
    compiler = project.copy("released_trace_words").read("suite.sh")
    for word in SURFACE["trace"]["later_words"].split():
        assert f'trace "{word} ' in compiler
    result = project.run(code=3)
    assert verdicts(result) == {"fold": "caught", "hoist": "unknown"}
    assert result["passes"]["fold"]["called_in"] == ["suite::folds"]
    assert result["required"] == ["lower"]
    assert "The peepholes are left out." in str(result["warnings"])


def test_the_configuration_keeps_its_keys():
    assert set(SURFACE["keys"]["top"].split()) <= TOP_KEYS.keys()
    assert set(SURFACE["keys"]["passes"].split()) <= PASS_KEYS.keys()


@pytest.mark.parametrize(("reference", "members"), [*SURFACE["members"].items(), *SURFACE["references"].items()])
def test_a_class_or_a_module_keeps_its_members(reference, members):
    holder = named(reference)
    fields = {field.name for field in dataclasses.fields(holder)} if dataclasses.is_dataclass(holder) else set()
    assert [name for name in members.split() if name not in fields and not hasattr(holder, name)] == []


@pytest.mark.parametrize(("reference", "parameters"), SURFACE["signatures"].items())
def test_a_function_keeps_its_parameters_in_their_order(reference, parameters):
    assert list(inspect.signature(named(reference)).parameters)[: len(parameters.split())] == parameters.split()


@pytest.mark.parametrize(("name", "runner"), [("passcov.toml", "pytest"), ("every_key.toml", "command")])
def test_a_released_configuration_still_loads(name, runner):
    config = load_config(STORED, STORED / name)
    assert (config.runner, len(config.passes)) == (runner, 2)


@pytest.mark.parametrize("name", ["result.json", "shard-1.json", "shard-2.json", "troubled.json"])
def test_a_stored_result_opens_whole(release, name):
    assert holds(json.loads(Result.load(release / name).to_json()), read_json(release / name))


def test_a_stored_lock_opens_whole(release):
    lock = release / "passcov.lock"
    assert lock_text(read_lock(lock)) == lock.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["written.graph", "optimized.graph"])
def test_a_stored_graph_opens_whole(name):
    text = (STORED / name).read_text(encoding="utf-8")
    assert str(parse(text)) == text


def test_stored_shards_merge_and_are_reported(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["merge", str(release / "shard-1.json"), str(release / "shard-2.json"), "--json", "all.json"]) == 0
    merged = read_json(Path("all.json"))
    assert verdicts(merged) == verdicts(read_json(release / "result.json"))
    assert merged["complete"]
    assert main(["report", "all.json", "--markdown", "comment.md", "--base", str(release / "result.json")]) == 0
    assert "No verdict changed." in Path("comment.md").read_text()


def test_the_stored_lock_holds_and_a_run_says_what_the_stored_result_does(project):
    assert project.copy("released").passcov("gate").out == "The gate holds: 8 mutants caught, 9 known gaps.\n"
    old = read_json(STORED / "result.json")
    del old["tests"]  # Their seconds differ from run to run.
    del old["suite"]  # This digest need only be the same within one release.
    for found in old["passes"].values():
        for entry in [found, *found["mutants"]]:
            del entry["proof"]  # It names the catcher that happened to be the quickest.
            # This guard declines only programs that have nothing to fuse, so the IR is the same without it.
            if entry["name"] == "fuse_incs@guard:fuse_incs:a8de7392":
                entry.update(verdict="never-fired", fired_in=[])
    assert holds(project.run(), old)
