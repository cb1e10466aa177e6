"""Absurd numbers, nesting and lengths are taken, or refused in one short line with exit 2."""

import json

import pytest
from test_report_samples import entry, result

from passcov.cli import main
from passcov.config_file.values import read_duration
from passcov.support.errors import UsageError
from passcov.sweep import Space, load

NUMBER, WORD = "9" * 6000, "w" * 200_000


@pytest.fixture
def refusal(project, monkeypatch, capsys):
    """Runs a command that must be refused before it starts a process, and gives the reason."""
    monkeypatch.chdir(project.copy("tiny").root)

    def run(*words):
        assert main(words) == 2
        said = capsys.readouterr().err
        assert said.count("\n") == 1
        assert len(said) < 2100
        return said

    return run


def start_of(value):
    return value[:24] if isinstance(value, str) else None


@pytest.mark.parametrize("file", ["passcov.toml", "passcov.lock"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"x = {NUMBER}", "digits"),
        (f"x = 0x{NUMBER}", "digits"),
        ("x = " + "[" * 200 + "]" * 200, "levels deep"),
        ("x = " + "{a=" * 9000 + "1" + "}" * 9000, "levels deep"),
        ("x" + ".y" * 200 + " = 1", "levels deep"),
        ("[x" + '."y"' * 500_000 + "]", "levels deep"),
        (f"format = 1\n{WORD} = 1", "unknown key"),
    ],
    ids=start_of,
)
def test_extreme_toml_is_refused(project, refusal, file, line, cause):
    project.write(file, line)
    assert cause in refusal("gate")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("jobs = 1_000_000_000_000", "at most 100,000"),
        (f"tests = '{WORD}'", "at most 100,000 bytes"),
        (f"env = {{ NAME = '{WORD}' }}", "at most 100,000 bytes"),
        (f"lock = '{WORD[:9000]}'", "name too long"),
        ("lock = '/dev/zero'", "not UTF-8 text"),
    ],
    ids=start_of,
)
def test_a_value_that_no_machine_can_take_is_refused(project, refusal, line, cause):
    project.write("passcov.toml", f"{line}\n[[passes]]\nfind = 'compiler:PASSES'")
    assert cause in refusal("run")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--jobs", NUMBER),
        ("--jobs", NUMBER[:12]),
        ("--budget", NUMBER),
        ("--shard", f"1/{NUMBER[:12]}"),
        ("--json", WORD),
        ("--config", WORD),
        ("--mutants", WORD),
        ("--baseline", "/dev/zero"),
    ],
    ids=start_of,
)
def test_an_absurd_option_is_refused(refusal, option, value):
    said = refusal("run", option, value)
    assert option in said or value[:20] in said


def test_an_endless_duration_is_taken_as_one_that_timers_can_hold():
    assert 30 * 24 * 3600 < read_duration("9" * 300) < 2**31


@pytest.mark.parametrize(
    "values", [{"shard": [1, 10**8]}, {"shard": [0, 0]}, {"tests": {"t": 10**400}}, {"tests": {"t": float("nan")}}]
)
def test_a_result_with_an_absurd_number_is_refused(project, refusal, values):
    project.write("result.json", json.dumps(result({"fold": entry()}, **values)))
    _, _, cause = refusal("merge", "result.json").partition("is not a passcov result: ")
    assert next(iter(values)) in cause


def test_a_place_with_an_absurd_line_is_only_text(project, monkeypatch):
    project.write("result.json", json.dumps(result({"fold": entry(where=f"a.py:{NUMBER}")})))
    monkeypatch.chdir(project.root)
    assert main(["report", "result.json", "--junit", "out.xml"]) == 0
    assert f'file="a.py:{NUMBER}"' in project.read("out.xml")


def test_a_space_beyond_counting_is_refused(project):
    project.write("space.toml", "".join(f"[[zip]]\np{number} = [0, 1]\n" for number in range(2000)))
    with pytest.raises(UsageError, match="can have 1,000 parameters"):
        load(project.root / "space.toml")
    with pytest.raises(UsageError, match="countless vectors"):
        Space(**{f"p{number}": [0, 1] for number in range(15_000)}).parametrize(lambda: None)
