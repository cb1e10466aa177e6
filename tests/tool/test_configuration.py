"""Bad configuration gets one clear line, and files work as people save them."""

import json
from dataclasses import replace

import pytest

from passcov.config_file.load import load_config
from passcov.config_file.values import read_duration
from passcov.model.enums import How
from passcov.model.gate import Lock, Proof
from passcov.project.lock_file import lock_text, read_lock
from passcov.project.recorded_config import public_settings
from passcov.project.stamps import suite_stamp
from passcov.support.errors import UsageError
from passcov.support.files import replace_file

PASSES = '[[passes]]\nfind = "compiler:PASSES"\n'
LOCK = 'format = 1\n[caught]\nfold = { test = "test_é.py::test_a", how = "assertion" }\n[gaps]\nfuse = "later"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("test = []\n" + PASSES, "unknown key 'test' in the configuration; did you mean 'tests'?"),
        (PASSES + 'methd = "run"', "unknown key 'methd' in [[passes]]; did you mean 'method'?"),
        (PASSES + "jobs = 2", "unknown key 'jobs' in [[passes]]; it belongs above [[passes]]"),
        ("[passes]\nfind = 'a:b'", "write [[passes]], with two brackets"),
        ("tests = [", "is not valid TOML"),
        ("", "no [[passes]] entry"),
        ("jobs = 0\n" + PASSES, "`jobs` must be a whole number from 1"),
        ("timeout = 'soon'\n" + PASSES, "`timeout` must be positive"),
        ("memory = -1\n" + PASSES, "`memory` must be positive"),
        ("mutants = ['unwire']\n" + PASSES, "did you mean 'unwired'?"),
        ("mutants = ['slot']\n" + PASSES, "needs `pipelines`"),
        ("[[passes]]\nfind = 'compiler.PASSES'", '`find` must look like "package.module:name"'),
        (PASSES + "noop = 'None'", "did you mean 'none'?"),
        (PASSES + "fires = 'MATCHED'", "did you mean 'matched'?"),
        (PASSES + "noop = 'none'\nswitch = 'a:b'", "`noop` or `switch`, not both"),
    ],
)
def test_a_wrong_configuration_names_its_fault(project, text, message):
    project.write("passcov.toml", text)
    with pytest.raises(UsageError) as error:
        load_config(project.root)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "arguments", "message"),
    [
        ("compiler:PASSES", "compilr:PASSES", [], "the module 'compilr' does not import: ModuleNotFoundError"),
        ("compiler:PASSES", "compiler:PASES", [], "did you mean 'PASSES'?"),
        ("compiler:PASSES", "compiler:merge_*", [], "matches nothing"),
        ("compiler:optimize", "compiler:optimise", [], "did you mean 'optimize'?"),
        ("mutants", "mutnts", [], "did you mean 'mutants'?"),
        ("", "", ["drop_nop"], "no pass is named 'drop_nop'; did you mean 'drop_nops'?"),
        ("", "", ["drop_nops@unwird"], "did you mean 'unwired'?"),
        ("", "", ["--config", "gone.toml"], "cannot read gone.toml"),
        ("", "", ["--shard", "3/2"], "K from 1 to N"),
    ],
)
def test_wrong_usage_gets_one_line_and_exit_2(project, old, new, arguments, message):
    done = project.copy("tiny").edit("passcov.toml", old, new).passcov("run", *arguments, code=2)
    assert (done.out, done.err.count("\n")) == ("", 1)
    assert message in done.err


def test_configurations_are_never_merged(project):
    project.write("pyproject.toml", '[tool.passcov]\njobs = 3\n[[tool.passcov.passes]]\nfind = "a:b"')
    assert load_config(project.root).jobs == 3
    project.write("passcov.toml", PASSES).write("other.toml", "jobs = 5\n" + PASSES)
    assert load_config(project.root).jobs is None
    assert load_config(project.root, project.root / "other.toml").jobs == 5


def test_the_suite_digest_follows_what_runs_and_not_where_or_how_it_is_written(project):
    def digest(text, **changes):
        return suite_stamp(replace(load_config(project.write("passcov.toml", text).root), **changes))

    plain = digest(PASSES)
    assert digest("jobs = 3\nlock = 'other.lock'\nisolation = 'auto'\n" + PASSES + "noop = 'auto'") == plain
    assert digest(PASSES, root=project.root / "elsewhere", file="other.toml") == plain
    tops = ["tests = 'a'", "env = { GPU = 0 }", "env = { GPU = 1 }", "mutants = 'guard'", "independent_files = true"]
    others = [*(digest(f"{top}\n{PASSES}") for top in tops), digest(PASSES + "noop = 'none'")]
    assert len({plain, *others}) == len(others) + 1


def test_a_result_records_the_configuration_without_secrets_or_this_machines_paths(project):
    tests = [
        f"{project.root}/tests/test_a.py::test_b",
        "-x",
        "--token=secret",
        "--key",
        "secret",
        "-psecret",
        "/",
        "..",
    ]
    project.write("tests/test_a.py", "").write(
        "passcov.toml",
        f"""
        tests = {json.dumps(tests)}
        env = {{ TOKEN = "secret" }}
        timeout = "2m"
        jobs = 2
        [[passes]]
        names = ["fold"]
        switch_env = {{ OFF = "/home/someone/{{name}}" }}
        switches = {{ fold = ["a", "b"] }}
        """,
    )
    assert public_settings(load_config(project.root)) == {
        "passes": [{"names": ["fold"], "switch_env": {"OFF": "..."}, "switches": {"fold": ["a", "b"]}}],
        "tests": ["tests/test_a.py::test_b", "-x", "--token=...", "--key", "...", "...", "...", "..."],
        "timeout": 120,
        "env": {"TOKEN": "..."},
    }


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1.5s", 1.5), ("2m", 120), ("1h30m", 5400), (0.5, 0.5)])
def test_durations_take_units(text, seconds):
    assert read_duration(text) == seconds


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", " \t\n\n").encode(),
    ],
    ids=["bom", "crlf", "no final newline", "trailing space"],
)
def test_files_read_the_same_as_editors_save_them(project, save):
    (project.root / "passcov.toml").write_bytes(save(PASSES))
    (project.root / "passcov.lock").write_bytes(save(LOCK))
    assert load_config(project.root).passes[0].find == ("compiler:PASSES",)
    expected = Lock({"fold": Proof(("test_é.py::test_a",), How.ASSERTION)}, {"fuse": "later"})
    assert read_lock(project.root / "passcov.lock") == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LOCK.encode("utf-16"), "not UTF-8"),
        (LOCK.encode("cp1252"), "not UTF-8"),
        (b"format = 2", "upgrade passcov"),
        (b"", "format = 1"),
        (b"format = 1\n<<<<<<< HEAD\n", "not valid TOML"),
        (b"format = 1\n[gap]", "did you mean 'gaps'?"),
        (b"format = 1\n[caught]\nfold = 'test_a'", "must look like"),
        (b"format = 1\n[caught]\nfold = { test = 'a', how = 'luck' }", "'luck'"),
        (b"format = 1\n[caught]\nfold = { test = [], how = 'crash' }", "'fold' must look like"),
        (b"format = 1\n[caught]\nfold = { tests = 'a', how = 'crash' }", "did you mean 'test'?"),
        (b"format = 1\ncaught = 1", "caught"),
        (b"format = 1\n[gaps]\nfold = ''", "needs its reason"),
    ],
)
def test_a_lock_that_cannot_be_read_names_the_cause(project, data, message):
    (project.root / "passcov.lock").write_bytes(data)
    with pytest.raises(UsageError) as error:
        read_lock(project.root / "passcov.lock")
    assert message in str(error.value)


def test_a_lock_keeps_any_text_on_one_line(tmp_path):
    odd = 'a.b@c "d" \\ \n\x7f\x1b é'
    lock = Lock({odd: Proof((odd, "second"), How.CRASH)}, {"z": odd, "a": "first"})
    replace_file(tmp_path / "lock", lock_text(lock))
    assert read_lock(tmp_path / "lock") == lock
    assert [line[:3] for line in lock_text(lock).splitlines()[3:]] == ["[ca", '"a.', "", "[ga", "a =", "z ="]


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    def fill_the_disk(path, data):
        with path.open("wb") as file:
            file.write(data[:2])
        raise OSError(28, "No space left on device")

    (tmp_path / "lock").write_text("old")
    monkeypatch.setattr("pathlib.Path.write_bytes", fill_the_disk)
    with pytest.raises(UsageError, match="No space left"):
        replace_file(tmp_path / "lock", "new text")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("lock", "old")]
