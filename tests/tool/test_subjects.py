"""The check against real compilers, on made-up subjects that need no download."""

import runpy
import shutil

import pytest

from subjects import sources, subject
from subjects.answers import Answer, passes_in, read_answers, write_answers
from subjects.check import differences_by_lines, differences_by_name
from subjects.project import Project, SubjectError
from subjects.removals import DeletedLines, EarlyReturn
from subjects.subject import Subject, names_with_answers, subject_names

CASES = [f"t/test_a.py::test_cases[{case}]" for case in ("1", "a/b", "x::y")]
TESTS = [*CASES, "t/test_a.py::Suite::test_one", "LLVM :: SROA/fca.ll"]
RECIPE = '[source]\nregistry = "pypi"\npackage = "toy"\nversion = "1"\nrequirements = []\n'


def found(verdict, caught_by=(), fired_in=()):
    return {"where": "rules.py:3", "verdict": verdict, "caught_by": list(caught_by), "fired_in": list(fired_in)}


@pytest.mark.parametrize("name", subject_names())
def test_each_subject_has_a_recipe_and_chooses_its_tests(name):
    real = Subject.named(name)
    assert real.project.settings["tests"]
    if name in names_with_answers():
        assert real.removal
        assert passes_in(real.answers_file)


def test_answers_read_back_as_they_were_written(tmp_path):
    answers = {
        "all": Answer(frozenset(TESTS)),
        "some": Answer(frozenset(CASES[1:])),
        "none": Answer(),
        "rules.py:3-4": Answer(hangs=True),
    }
    file = tmp_path / "answers.toml"
    for name, answer in answers.items():
        write_answers(file, {name: answer}, TESTS)
    assert read_answers(file, TESTS) == answers
    assert file.read_text().count("test_cases[all 3 cases]") == 1
    with pytest.raises(SubjectError, match="the run has 2 cases"):
        read_answers(file, TESTS[1:])


@pytest.mark.parametrize(
    ("passes", "differences"),
    [
        ({"fold": found("caught", ["a"])}, []),
        ({"fold": found("caught", ["b"])}, ["fold: overlooked a", "fold: falsely caught by b"]),
        ({"fold": found("missed")}, ["fold: missed, but known to be caught"]),
        ({"hoist": found("missed")}, ["hoist: has no known answer", "fold: not found"]),
    ],
)
def test_each_difference_from_an_answer_is_named(passes, differences):
    assert list(differences_by_name(passes, {"fold": Answer(frozenset("a"))})) == differences


def test_an_unknown_verdict_is_a_difference_even_for_an_uncaught_pass():
    [difference] = differences_by_name({"fold": found("unknown")}, {"fold": Answer()})
    assert difference == "fold: unknown, but known to be uncaught"


def test_a_rule_must_list_only_the_catchers_in_which_it_fires():
    passes = {"RULES:1": found("caught", caught_by=["a"], fired_in=["a", "b"])}
    answers = {"rules.py:3-4": Answer(frozenset("abc"))}
    assert list(differences_by_lines(passes, answers)) == ["rules.py:3-4: overlooked b"]


def test_a_removal_takes_out_only_its_pass(tmp_path):
    file = tmp_path / "passes.py"
    file.write_text(
        "RULES = [\n  1,\n  (2,\n   3),\n  4]\n"
        "def fold(ir): return 'folded'\n"
        "class Hoist:\n  def run(self): return 'hoisted'\n"
        "class Sink:\n  def run(self): return 'sunk'\n"
    )
    DeletedLines().remove("passes.py:3-4", tmp_path)
    EarlyReturn("*.py", returns_input=True).remove("fold", tmp_path)
    EarlyReturn("*.py", method="run").remove("Hoist", tmp_path)
    edited = runpy.run_path(str(file))
    assert edited["RULES"] == [1, 4]
    assert edited["fold"]("ir") == "ir"
    assert (edited["Hoist"]().run(), edited["Sink"]().run()) == (None, "sunk")
    with pytest.raises(SubjectError, match="defines no pass unroll"):
        EarlyReturn("*.py").remove("unroll", tmp_path)


class Toy:
    """A subject whose downloads and installations are only noted in `steps`."""

    def __init__(self, folder, monkeypatch):
        self.recipe = folder / "subjects/toy/subject.toml"
        self.recipe.parent.mkdir(parents=True)
        self.recipe.write_text(RECIPE)
        self.steps = []
        self.is_offline = False
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
        monkeypatch.setattr(subject, "run_command", lambda *command, cwd: None)
        monkeypatch.setattr(sources.PyPiSource, "unpack", self.unpack)
        monkeypatch.setattr(Project, "install", lambda _, *arguments: self.steps.append(arguments[-1]))

    def unpack(self, project, downloads):
        (project.root / "compiler.py").touch()
        if self.is_offline:
            raise SubjectError("no network")
        self.steps.append("unpack")

    def set_up(self):
        """Gives the steps that it took."""
        self.steps = []
        with Subject.named("toy", self.recipe.parents[1]).set_up():
            return self.steps


@pytest.fixture
def toy(tmp_path, monkeypatch):
    return Toy(tmp_path, monkeypatch)


def test_a_set_up_is_done_again_only_for_another_recipe(toy):
    assert toy.set_up() == ["unpack", subject.CHECKOUT]
    assert toy.set_up() == []
    toy.recipe.write_text(RECIPE.replace('"1"', '"2"'))
    assert toy.set_up() == ["unpack", subject.CHECKOUT]


def test_a_failed_set_up_leaves_nothing(toy, tmp_path):
    toy.is_offline = True
    with pytest.raises(SubjectError, match="no network"):
        toy.set_up()
    assert not (tmp_path / "passcov/subjects/toy").exists()
    toy.is_offline = False
    assert "unpack" in toy.set_up()


def test_another_checkout_gets_its_own_passcov_installed(toy, tmp_path, monkeypatch):
    toy.set_up()
    shutil.copy(subject.CHECKOUT / "pyproject.toml", tmp_path)
    monkeypatch.setattr(subject, "CHECKOUT", tmp_path)
    assert toy.set_up() == [tmp_path]


def test_a_missing_tool_is_named_with_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SubjectError, match=r"opt-22 is not on PATH.*apt-get install"):
        Subject.named("llvm").recipe.source.provide_tools()
