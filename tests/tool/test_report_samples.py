"""The results that the tests of the reports share, and the way in which they call the command."""

import json
import re
from pathlib import Path

import pytest
from harness import REPOSITORY, Done

from passcov.cli import main
from passcov.model.result import Result

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<!--<script>",
    '"><img src=x onerror=window.hacked=1>',
    "]]>&amp;",
    "a|b\\|c",
    "::error::forged",
    "##[error]forged",
    "[red]loud[/red] [/nothing]",
    "`tick`` *star* [link](x) @user #1 :smile: $x$",
    "two\n::warning::lines\r100%0A,line=9",
    "bell\a\x00\x1b[31m\x85\u2028\u202e\ufffe\ud800",
    "{{ 7*7 }} {tests} __proto__",
]


def entry(verdict="caught", caught_by=(), how="assertion", **more):
    """A pass, with only the keys that every result has."""
    return {
        "where": "compiler.py:3",
        "verdict": verdict,
        "called_in": list(caught_by),
        "fired_in": list(caught_by),
        "caught_by": list(caught_by),
        "how": dict.fromkeys(caught_by, how),
        "mutants": [],
        **more,
    }


def mutant(name, verdict="missed", caught_by=(), **more):
    kind = name.rpartition("@")[2].partition(":")[0]
    how = dict.fromkeys(caught_by, "assertion")
    found = {"name": name, "kind": kind, "where": "compiler.py:5", "verdict": verdict, "caught_by": list(caught_by)}
    return {**found, "how": how, **more}


def result(passes, **more):
    return {"format": 1, "complete": True, "red": [], "flaky": [], "passes": passes, **more}


def minimal():
    return result({"fold": entry(caught_by=["test_a.py::test_folds"], mutants=[mutant("fold@unwired")])})


def every_verdict():
    folds, value, other = "test_a.py::test_folds", "test_a.py::test_value", "test_b.py::test_other"
    fold = entry(
        caught_by=[folds],
        called_in=[folds, value, other],
        fired_in=[folds, value],
        direct=[folds],
        mutants=[
            mutant("fold@guard:fold:01", diff=["- if not node:", "+ if False:"], where="compiler.py:4"),
            mutant("fold@guard:fold:02", "caught", [value], where="compiler.py:6"),
        ],
        code=[{"file": "compiler.py", "first_line": 3, "text": "def fold(node):\n  if not node:\n    return\n  go()"}],
        lines=[{"file": "compiler.py", "run": [4, 6], "missing": [5]}],
        example={"test": folds, "before": "a = 1 + 1\nreturn a\n", "after": "a = 2\nreturn a\n"},
    )
    passes = {
        "fold": fold,
        "lower": entry(caught_by=[value, other], how="exception"),
        "fuse": entry("missed", called_in=[other], fired_in=[other], where="passes/fuse.py:12"),
        "split": entry("never-fired", called_in=[value]),
        "inline": entry("never-called"),
        "native": entry("unknown", reason="it is compiled code", called_in=None, fired_in=None),
    }
    tests = {folds: 0.1, value: 0.2, other: 0.3, "test_b.py::test_idle": 0.4}
    return result(passes, tests=tests, replay="python -m pytest --passcov-off {mutant} {tests}")


FOLD = """\
def fold(node):
    if node.size > 3:
        split(node)
    elif node.op == "mul":  # by two
        shift(node)
    elif (
        node.op == DIV
        and node.exact
    ):
        shift(node)
    tidy(node)
    if node.dead:
        drop(node)"""


def partly_caught():
    """A caught pass with each verdict among the mutants inside it."""
    test = "test_a.py::test_value"

    def inside(name, line, verdict, old, new="if False:", **more):
        catchers = [test] if verdict == "caught" else []
        diff = [f"- {old}", f"+ {new}"]
        return mutant(f"fold@{name}", verdict, catchers, where=f"compiler.py:{line}", diff=diff, **more)

    texts = {"before": "b = mul a, 1 + 1", "after": "b = shl a, 1", "after_with_mutant": "b = mul a, 2"}
    difference = {"test": test} | {key: f"a = load\n{text}\nreturn b\n" for key, text in texts.items()}
    mutants = [
        inside("boundary:fold:size:down", 4, "caught", "node.size > 3", "node.size > 3 - 1"),
        inside("boundary:fold:size:up", 4, "never-fired", "node.size > 3", "node.size > 3 + 1"),
        inside("branch:fold:div", 8, "never-called", "if node.op == DIV and node.exact:"),
        inside(
            "step:fold:tidy", 13, "missed", "tidy(node)", "pass", fired_in=None, why_not_compared="it has {no} text"
        ),
        inside("branch:fold:mul", 6, "missed", "if node.op == 'mul':", fired_in=[test], difference=difference),
        inside("branch:fold:dead", 14, "caught", "if node.dead:"),
    ]
    code = [{"file": "compiler.py", "first_line": 3, "text": FOLD}]
    return result({"fold": entry(caught_by=[test], mutants=mutants, code=code)})


def hostile():
    """Each text as a caught pass, and at the start of a missed one, and in every other field that holds text."""
    passes = {}
    for text in HOSTILE:
        test = f"{text}::test[{text}]"
        changed = {
            "diff": [f"- {text}", f"+ {text}"],
            "difference": {"test": test, "after": text, "after_with_mutant": ""},
        }
        passes[text] = entry(
            caught_by=[test],
            where=f"{text}:1",
            mutants=[mutant(f"{text}@guard:f:0", where=f"{text}:1", **changed)],
            code=[{"file": text, "first_line": 1, "text": text}],
            example={"test": test, "before": text, "after": f"{text}!"},
        )
        explained = {"explanation": text, "patch": f"+{text}\n", "why_no_patch": text}
        passes[f"{text} missed"] = entry("missed", where=f"{text}:2", fired_in=[test], **explained)
    passes["unsure"] = entry("unknown", reason=" ".join(HOSTILE))
    markers = [{"test": text, "mutant": text, "reason": text} for text in HOSTILE]
    lists = {"red": HOSTILE, "warnings": HOSTILE, "cover_for_each_other": [HOSTILE], "broken_markers": markers}
    return result(passes, **lists, source=HOSTILE[0], replay="pytest --passcov-off {mutant} {tests}")


def save(data, name="result.json"):
    Path(name).write_text(json.dumps(data))
    return name


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


class Reporter:
    """Runs `passcov report` in this process, in an empty folder and outside GitHub Actions."""

    def __init__(self, tmp_path, monkeypatch, capsys):
        monkeypatch.chdir(tmp_path)
        for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "FORCE_COLOR"):
            monkeypatch.delenv(name, raising=False)
        self._capsys = capsys

    def __call__(self, *arguments, code=0):
        done = Done(main(["report", *arguments]), *self._capsys.readouterr())
        assert done.code == code, done.err
        return done

    def write(self, option, data, *arguments):
        self(save(data), option, "output", *arguments)
        return Path("output").read_text(encoding="utf-8")


@pytest.mark.parametrize("sample", [minimal, every_verdict, partly_caught, hostile])
def test_each_sample_loads_as_a_result(sample, tmp_path):
    assert list(Result.load(save(sample(), tmp_path / "result.json")).passes) == list(sample()["passes"])
