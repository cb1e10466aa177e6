"""How often a command imports the compiler, and that probes which come after the import change no answer."""

import shutil

import pytest
from harness import TINY_CATCHERS, catchers

# A folder for each import, since a file would be suspected of being a compile cache.
COUNTS_IMPORTS = """
import os
os.makedirs(os.path.join(os.environ["IMPORT_LOG"], str(os.getpid())))
"""


@pytest.fixture
def tiny(project):
    """The project `tiny`, whose compiler notes each of its imports."""
    project.copy("tiny").env["IMPORT_LOG"] = str(project.root.parent / "imports")
    return added_to_compiler(project, COUNTS_IMPORTS)


def added_to_compiler(project, text):
    return project.write("compiler.py", f"{project.read('compiler.py')}\n\n{text}\n")


def imports(project):
    """How often the compiler has been imported since this was last asked."""
    log = project.root.parent / "imports"
    count = len(list(log.iterdir()))
    shutil.rmtree(log)
    return count


def test_a_run_imports_the_compiler_once(tiny):
    assert catchers(tiny.run()) == TINY_CATCHERS
    assert imports(tiny) == 1


@pytest.mark.slow
def test_the_list_and_the_gate_import_the_compiler_once(tiny):
    for command in (["list"], ["gate", "--update", "--accept", "untested"], ["gate"]):
        tiny.passcov(*command)
        assert imports(tiny) == 1


@pytest.mark.slow
def test_passes_are_found_in_a_module_that_imports_only_after_another(tiny):
    tiny.write("nodes.py", "class Node: ...\nfrom printer import show\n")
    tiny.write("printer.py", "from nodes import Node\ndef show(node): ...\n")
    added_to_compiler(tiny, "import printer").write("conftest.py", "import nodes\n")
    assert tiny.call("python", "-c", "import compiler").code == 1
    imports(tiny)
    assert catchers(tiny.run()) == TINY_CATCHERS
    assert imports(tiny) == 1


@pytest.mark.slow
def test_a_compiler_whose_assertions_pytest_rewrites_is_imported_once(tiny):
    tiny.write("conftest.py", "import pytest\npytest.register_assert_rewrite('compiler')\n")
    assert catchers(tiny.run()) == TINY_CATCHERS
    assert imports(tiny) == 1


AN_OBJECT = """
class Double:
    def __init__(self, word):
        self.word = word
        {more}

    def __call__(self, program):
        return program + [word for word in program if word == self.word]


PASSES.append(Double("dup"))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "missing", "count"), [("self.times = 2", 0, 1), ("if not word:\n            raise ValueError", 1, 2)]
)
def test_the_lines_that_ran_at_import_count_as_run(tiny, more, missing, count):
    (lines,) = added_to_compiler(tiny, AN_OBJECT.format(more=more)).run()["passes"]["Double"]["lines"]
    assert (len(lines["run"]), len(lines["missing"])) == (3, missing)
    assert imports(tiny) == count


# Each of these at the end of the compiler would leave a way to `drop_nops` without probes, or a call of it unseen.
TOO_LATE = {
    "drop_nops ran while": "assert drop_nops(['inc']) == ['inc']",
    "is kept somewhere": (
        "CODE = drop_nops.__code__\n"
        "def optimize(program):\n"
        "    return type(optimize)(CODE, globals())(PASSES[1](program))"
    ),
    "was copied": (
        "import marshal\nCODE = marshal.dumps(drop_nops.__code__)\n"
        "def optimize(program):\n"
        "    return type(optimize)(marshal.loads(CODE), globals())(PASSES[1](program))"
    ),
    "a fork was started": "if child := os.fork():\n    os.waitpid(child, 0)\nelse:\n    os._exit(0)",
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", TOO_LATE)
def test_the_tests_are_collected_again_where_it_is_too_late_for_probes(tiny, cause):
    assert catchers(added_to_compiler(tiny, TOO_LATE[cause]).run()) == TINY_CATCHERS
    (line,) = [line for line in tiny.read(".passcov/journal/trials.log").splitlines() if "collecting again" in line]
    assert cause in line


@pytest.mark.slow
def test_the_trials_processor_time_counts_as_the_commands(tiny):
    tiny.write("test_busy.py", "import time\ndef test_busy():\n    while time.process_time() < 3: pass\n")
    program = (
        "import os, subprocess as s; s.run(['passcov', 'baseline', '../b'], check=True); print(sum(os.times()[2:4]))"
    )
    assert float(tiny.call("python", "-c", program).out.split()[-1]) > 2.9


@pytest.mark.slow
def test_a_locked_test_that_skips_after_its_assertion_costs_the_gate_no_new_process(tiny):
    tiny.edit("test_compiler.py", '== ["inc"]\n', '== ["inc"]\n    __import__("pytest").skip("no formatter")\n')
    tiny.passcov("gate", "--update", "--accept", "untested")
    assert "test_drops_nops" in tiny.read("passcov.lock")
    imports(tiny)
    tiny.passcov("gate")
    assert imports(tiny) == 1


IMPORTS_LATE = """
import os, sys, pytest
from compiler import PASSES

def note_import(event, arguments):
    if event == "exec" and arguments[0].co_name == "<module>" and arguments[0].co_filename.endswith("/lit/run.py"):
        os.makedirs(os.path.join(os.environ["IMPORT_LOG"] + "-late", str(os.getpid())))

sys.addaudithook(note_import)

@pytest.mark.parametrize("number", range(20))
def test_nothing(number):
    pass

@pytest.mark.parametrize("number", range(8))
def test_late(number):
    assert hasattr(sys, "has_imported") or "lit" not in sys.modules
    sys.has_imported = True
    import lit.main
    assert lit.run.Run and sys.modules["lit.run"].__spec__.loader.get_source
    assert PASSES[number](["abcdefgh"[number]]) == []
"""


@pytest.mark.slow
def test_a_library_that_tests_import_as_they_run_is_not_imported_for_each_trial_nor_seen_before(tiny):
    pytest.importorskip("lit")
    passes = [f"def drop_{word}(program):\n    return [w for w in program if w != {word!r}]" for word in "abcdefgh"]
    listed = ", ".join(f"drop_{word}" for word in "abcdefgh")
    added_to_compiler(tiny, "\n".join([*passes, f"PASSES = [{listed}]"])).edit("passcov.toml", "pipelines", "# ")
    tiny.write("test_compiler.py", IMPORTS_LATE)
    result = tiny.run("--jobs", "1")
    assert catchers(result) == {f"drop_{word}": [f"test_late[{number}]"] for number, word in enumerate("abcdefgh")}
    journal = tiny.read(".passcov/journal/trials.log")
    assert ("preloaded" in journal, journal.count("in a new process")) == (True, 1)
    # On a busy machine each pass may get a run of the whole suite, which imports the library itself.
    searches = [line for line in journal.splitlines() if " search with " in line or " control with " in line]
    short_searches = sum(": 27 passed" not in line and ": 28 passed" not in line for line in searches)
    late_imports = len(list((tiny.root.parent / "imports-late").iterdir()))
    assert late_imports <= journal.count(" of job ") - short_searches + 6 < journal.count(" of job ") - 6


AT_IMPORT = """
from compiler import optimize

PROGRAM = optimize(["nop", "inc", "inc"])

def test_has_no_nop():
    assert "nop" not in PROGRAM
"""


@pytest.mark.slow
def test_a_pass_that_runs_at_import_does_not_cost_each_trial_an_import_of_the_compiler(tiny):
    tiny.write("test_compiler.py", AT_IMPORT).edit("compiler.py", "os.makedirs(", "os.mkfifo(")
    (tiny.root.parent / "imports").mkdir()
    assert catchers(tiny.run()) == {"drop_nops": ["test_has_no_nop"], "fuse_incs": []}
    # Without probes, with them, and up to the first of them.
    assert imports(tiny) == 3


@pytest.mark.slow
def test_no_trial_goes_on_from_imports_that_made_something_which_the_end_of_another_would_remove(tiny):
    tiny.write("test_compiler.py", AT_IMPORT + "    assert __import__('os').path.isdir(__import__('conftest').FOLDER)")
    tiny.write(
        "conftest.py",
        """
        import atexit, os, tempfile
        FOLDER = tempfile.mkdtemp(dir=os.path.dirname(os.environ["IMPORT_LOG"]))
        atexit.register(os.rmdir, FOLDER)
        """,
    ).edit("compiler.py", "os.makedirs(", "len(")
    assert catchers(tiny.run()) == {"drop_nops": ["test_has_no_nop"], "fuse_incs": []}
    assert "paused" not in tiny.read(".passcov/journal/trials.log")


CACHES_IN_TEMP = """
import pathlib, tempfile
CACHE = pathlib.Path(tempfile.gettempdir(), "compiled")
from compiler import optimize

optimize(["nop", "inc", "inc"])

def test_has_no_nop():
    if not CACHE.exists():
        CACHE.write_text(repr(optimize(["nop", "inc", "inc"])))
    assert "nop" not in CACHE.read_text()
"""


@pytest.mark.slow
def test_trials_that_go_on_from_one_import_do_not_share_a_cache_in_its_temporary_folder(project):
    result = project.copy("tiny").write("test_compiler.py", CACHES_IN_TEMP).run("--mutants", "off", "--jobs", "1")
    assert catchers(result) == {"drop_nops": ["test_has_no_nop"], "fuse_incs": []}
    assert "share a temporary folder" in project.read(".passcov/journal/trials.log")


@pytest.mark.slow
def test_an_extension_module_that_ctypes_opens_is_not_tried_as_a_compile_cache(tiny):
    extension = getattr(pytest.importorskip("syslog"), "__file__", None) or pytest.skip("it is built in")
    (tiny.root / "native").mkdir()
    shutil.copy(extension, tiny.root / "native")
    added_to_compiler(tiny, "import ctypes, native.syslog\nctypes.CDLL(native.syslog.__file__)").run()
    assert imports(tiny) == 1


@pytest.mark.slow
def test_what_tests_rewrite_in_a_folder_that_is_tagged_as_a_cache_repeats_no_baseline(tiny):
    tiny.write(".cache/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n").write(".cache/entry", "old text")
    tiny.write("test_cache.py", "import pathlib\ndef test_it():\n    pathlib.Path('.cache/entry').write_text('new')\n")
    tiny.passcov("baseline", "../part", "--part", "1/2")
    assert "repeated alone" not in tiny.read(".passcov/journal/trials.log")
    assert tiny.read(".cache/entry") == "new"
