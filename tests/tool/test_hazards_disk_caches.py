"""A compile cache on disk hides no pass, and is left as it was. Other data files are not taken for one."""

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, verdicts

pytestmark = pytest.mark.slow

TESTS = """
from cache import compiled
from compiler import evaluate

def test_drops_nops():
    assert compiled("nop inc") == "inc"

def test_keeps_the_value():
    assert evaluate(compiled("inc inc").split()) == 2
"""
PRELUDE = """
import atexit, json, os, pathlib, shelve, sqlite3, subprocess, sys
from compiler import optimize

HOME = pathlib.Path(os.environ["HOME"], ".cache", "kiln")
HOME.mkdir(parents=True, exist_ok=True)

def work(text):
    return " ".join(optimize(text.split()))
"""
CACHES = {
    "a folder": """
def compiled(text):
    entry = HOME / text[0] / text
    if not entry.exists():
        entry.parent.mkdir(exist_ok=True)
        (draft := HOME / "draft").write_text(work(text))
        draft.rename(entry)
    return entry.read_text()
""",
    "files beside the tests": """
def compiled(text):
    if not os.path.exists(entry := f"{text}.out"):
        pathlib.Path(entry).write_text(work(text))
    return pathlib.Path(entry).read_text()
""",
    "a database that is opened at import": """
DATABASE = sqlite3.connect(HOME / "results.db", isolation_level=None)
DATABASE.execute("create table if not exists results (text, result)")

def compiled(text):
    for (result,) in DATABASE.execute("select result from results where text = ?", [text]):
        return result
    DATABASE.execute("insert into results values (?, ?)", [text, result := work(text)])
    return result
""",
    "a shelf": """
def compiled(text):
    with shelve.open(str(HOME / "shelf")) as shelf:
        if text not in shelf:
            shelf[text] = work(text)
        return shelf[text]
""",
    "a file that is saved at exit": """
FILE = HOME / "results.json"
RESULTS = json.loads(FILE.read_text()) if FILE.exists() else {}
atexit.register(lambda: FILE.write_text(json.dumps(RESULTS)))

def compiled(text):
    return RESULTS.get(text) or RESULTS.setdefault(text, work(text))
""",
    "one behind another": """
def inner(text):
    if not (entry := HOME / f"{text}.ir").exists():
        entry.write_text(work(text))
    return entry.read_text()

def compiled(text):
    if not (entry := pathlib.Path(f"{text}.out")).exists():
        entry.write_text(inner(text))
    return entry.read_text()
""",
    "one in a child process": """
def compiled(text):
    return subprocess.check_output([sys.executable, "-m", "cache", text], text=True)

if __name__ == "__main__":
    if not (entry := HOME / sys.argv[1]).exists():
        entry.write_text(work(sys.argv[1]))
    print(entry.read_text(), end="")
""",
}
READ_BY_A_PROGRAM = """
def compiled(text):
    if not (entry := HOME / text).exists():
        entry.write_text(work(text))
    assert entry.read_text()
    return subprocess.check_output(["cat", entry], text=True)
"""


@pytest.fixture
def home(project, tmp_path):
    project.env["HOME"] = str(tmp_path / "home")
    project.env.pop("XDG_CACHE_HOME", None)
    return tmp_path / "home"


def with_cache(project, code):
    return project.copy("tiny").write("cache.py", PRELUDE + code).write("test_compiler.py", TESTS)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("cache", CACHES)
def test_a_warm_cache_changes_no_verdict_and_is_left_as_it_was(project, home, cache):
    assert with_cache(project, CACHES[cache]).pytest().code == 0
    before = contents(home)
    result = project.run()
    assert (verdicts(result), catchers(result)) == (TINY_VERDICTS, TINY_CATCHERS)
    assert contents(home) == before


@pytest.mark.parametrize("cache", ["a folder", "a database that is opened at import", "one in a child process"])
def test_a_cache_that_the_baseline_fills_changes_no_verdict(project, home, cache):
    assert verdicts(with_cache(project, CACHES[cache]).run()) == TINY_VERDICTS
    assert project.pytest().code == 0


def test_the_gate_and_a_given_baseline_see_past_a_warm_cache(project, home):
    with_cache(project, CACHES["a folder"]).pytest()
    project.passcov("gate", "--update", "--accept", "only speed")
    assert "test_drops_nops" in project.read("passcov.lock")
    project.passcov("gate")
    project.passcov("baseline", "../all.baseline")
    assert verdicts(project.run("--baseline", "../all.baseline")) == TINY_VERDICTS


def test_a_cache_that_a_native_program_reads_makes_its_passes_unknown(project, home):
    with_cache(project, READ_BY_A_PROGRAM).pytest()
    result = project.run(code=3)
    assert set(verdicts(result).values()) == {"unknown"}
    assert str(home / ".cache/kiln") in result["passes"]["drop_nops"]["reason"]


def test_an_expected_output_that_is_written_when_missing_stays_in_sight_beside_a_cache(project, home):
    with_cache(project, CACHES["a folder"]).write(
        "test_compiler.py",
        """
        import pathlib
        from cache import compiled

        def test_drops_nops():
            expected, text = pathlib.Path("expected/nops.txt"), compiled("nop inc")
            if not expected.exists():
                expected.parent.mkdir(exist_ok=True)
                expected.write_text(text)
            assert text == expected.read_text()
        """,
    ).pytest()
    assert verdicts(project.run()) == {"drop_nops": "caught", "fuse_incs": "never-fired"}


def test_settings_that_turn_a_pass_off_are_no_cache(project):
    project.copy("tiny").write("settings/skipped.txt", "fuse_incs").write(
        "test_compiler.py",
        """
        import pathlib
        from compiler import PASSES

        def test_drops_nops():
            file, program = pathlib.Path("settings/skipped.txt"), ["nop", "inc"]
            for step in PASSES:
                if not (file.exists() and step.__name__ in file.read_text()):
                    program = step(program)
            assert program == ["inc"]
        """,
    )
    assert verdicts(project.run()) == {"drop_nops": "caught", "fuse_incs": "never-called"}
