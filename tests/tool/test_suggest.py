"""`passcov suggest` with `replay` or `search`, which give a new test file."""

import ast
import re
import shutil

import pytest
from harness import REPOSITORY

from passcov.suggest.in_test_process.codegen import block, quoted, spell
from passcov.suggest.in_test_process.inputs import shrink, trim
from passcov.suggest.in_test_process.word_counts import differing_words

pytestmark = pytest.mark.slow


@pytest.fixture
def words(project):
    return project.copy("why_words")


def configure(project, *lines):
    return project.edit("passcov.toml", "jobs = 1", "\n".join(["jobs = 1", *lines]))


def test_a_missed_pass_gets_a_test_from_the_smallest_input_on_which_it_fired(words):
    configure(words, 'replay = "compiler:replay"', 'mutants = ["off"]')
    words.edit("tests/test_values.py", '["dec", "inc", "inc"])) == 1', '["inc", "inc"])) == 2')
    done = words.passcov("suggest", "fuse_incs")
    assert 'BEFORE = """\\\ninc\ninc\n"""' in done.out
    assert "replay(fuse_incs, BEFORE)" in done.out
    assert "pins today's behaviour" in done.err
    assert [file.name for file in (words.root / "tests").glob("*.py")] == ["test_values.py"]


def test_a_written_test_is_a_new_file_that_also_catches_the_pass_leaving_the_pipeline(words):
    configure(words, 'replay = "compiler:replay"').write("tests/test_fuse_incs.py", "# mine\n")
    done = words.passcov("suggest", "fuse_incs", "--write")
    assert "catches fuse_incs and fuse_incs@unwired" in done.err
    assert "Wrote tests/test_fuse_incs_fires.py" in done.err
    assert words.read("tests/test_fuse_incs.py") == "# mine\n"
    assert "replay(optimize, BEFORE)" in words.read("tests/test_fuse_incs_fires.py")
    assert "is already caught" in words.passcov("suggest", "fuse_incs").err


def test_it_refuses_to_write_over_a_file(words):
    before = words.read("tests/test_values.py")
    assert "never touches" in words.passcov("suggest", "fuse_incs", "-o", "tests/test_values.py", code=2).err
    assert words.read("tests/test_values.py") == before


def test_with_a_patch_file_a_new_test_comes_as_a_patch_too(words):
    configure(words, 'replay = "compiler:replay"').passcov("suggest", "fuse_incs", "--patch", "new.patch")
    assert words.call("git", "apply", "new.patch").code == 0
    assert "replay(optimize, BEFORE)" in words.read("tests/test_fuse_incs.py")


def test_a_draft_that_fails_its_proof_where_it_would_stand_is_not_left_there(words):
    configure(words, 'replay = "compiler:replay"', 'mutants = ["off"]')
    words.write(
        "strict/conftest.py",
        """
        import pytest

        @pytest.fixture(autouse=True)
        def device():
            pytest.skip("no device")
        """,
    )
    done = words.passcov("suggest", "drop_skips", "-o", "strict/test_new.py", code=1)
    assert "A draft failed its proof: it does not pass with the pass on" in done.err
    assert not (words.root / "strict/test_new.py").exists()


def test_a_file_may_be_written_under_the_name_of_a_test_file_in_another_package(words):
    configure(words, 'replay = "compiler:replay"', 'mutants = ["off"]').write("more/__init__.py", "")
    done = words.passcov("suggest", "fuse_incs", "-o", "more/test_values.py")
    assert "Wrote more/test_values.py" in done.err
    assert "replay(fuse_incs, BEFORE)" in words.read("more/test_values.py")


def test_a_new_file_may_show_that_the_compiler_fails_without_the_pass(words):
    strict = "import compiler\n\ndef replay(step, text):\n    after = compiler.replay(step, text)\n"
    words.write("strict.py", strict + "    if after == text:\n        raise ValueError(text)\n    return after\n")
    done = configure(words, 'replay = "strict:replay"', 'mutants = ["off"]').passcov("suggest", "fuse_incs")
    assert "replay(fuse_incs, BEFORE)" in done.out
    assert "the compiler fails before the test gets to its assertion" in done.err


def test_a_search_survives_an_input_that_crashes_and_shrinks_its_find(words):
    configure(words, 'search = "spaces:PROGRAMS"', 'mutants = ["off"]')
    crash = '    if (word, length) == ("dec", 5):\n        __import__("os").abort()\n    return [word]'
    words.edit("spaces.py", "    return [word]", crash)
    out = words.passcov("suggest", "split_long", "--", "-k", "sum").out
    assert 'given = repeated(word="dec", length=6)' in out
    assert 'assert show(result).count("zero") == 1  # 0 without the pass' in out
    assert "assert_same_value(given, result)" in out


def test_a_hypothesis_find_is_shrunk(words):
    pytest.importorskip("hypothesis")
    configure(words, 'search = "strategies:PROGRAMS"', 'mutants = ["off"]').write(
        "tests/conftest.py", "import hypothesis\n"
    )
    words.write(
        "strategies.py",
        """
        from hypothesis import strategies as st

        PROGRAMS = st.lists(st.sampled_from(["nop", "inc", "dec"]), min_size=2)
        """,
    )
    out = words.passcov("suggest", "cancel").out
    assert 'given = ["inc", "dec"]' in out
    assert "hypothesis" not in out


def test_where_it_finds_nothing_it_says_what_it_tried(words):
    done = configure(words, 'search = "spaces:PROGRAMS"').passcov("suggest", "cancel", code=1)
    assert "Tried optimize(input) on 27 inputs from spaces:PROGRAMS: 27 ran." in done.err


def test_a_search_that_is_neither_a_space_nor_a_strategy_is_a_usage_error(words):
    done = configure(words, 'search = "compiler:COSTS"').passcov("suggest", "cancel", code=2)
    assert "`search` must name a Space or a Hypothesis strategy" in done.err


def test_on_the_reference_compilers_weak_suite_it_prints_what_the_docs_show(project):
    for folder in ("graphs", "passes", "tests/compiler"):
        shutil.copytree(REPOSITORY / folder, project.root / folder)
    shutil.copy(REPOSITORY / "pyproject.toml", project.root)
    page = (REPOSITORY / "docs/explain.md").read_text()
    arguments, shown = re.search(r"\$ passcov suggest (split_.*?)\n(.*?)```", page, re.DOTALL).groups()
    assert project.passcov("suggest", *arguments.split(), "--jobs", "1").out == shown


@pytest.mark.parametrize(
    "text", ['a\n"""; import os #', 'ends\nin a quote"', '\n""""', "a \n\\n\r\n\t\x1b[0m\u2028\ud800", 'it\'s "{}"', ""]
)
def test_any_text_stays_text_in_a_written_test(text):
    assert ast.literal_eval(block(text)) == ast.literal_eval(quoted(text)) == text
    assert ast.literal_eval(spell({text: [(text,)]}).source) == {text: [(text,)]}
    assert " \n" not in block(text)


def test_clues_are_operations_and_never_the_names_of_values():
    on, off = "%7 = shl %a, 1\nret %7\n", "%2 = const 2\n%tmp = mul %a, %2\nret %tmp\n"
    assert {(clue.word, clue.on, clue.off) for clue in differing_words(on, off)} == {
        ("shl", 1, 0),
        ("mul", 0, 1),
        ("const", 0, 1),
    }
    assert differing_words("%1 = neg %a\n", "%2 = neg %a\n") == ()


def test_trimming_keeps_the_definitions_that_the_rest_needs():
    padding = "".join(f"%p{n} = input\n" for n in range(20))
    text = f"%a = input\n{padding}%b = neg %a\njmp @end\nend:\n%c = neg %b\n"
    kept = trim(text, lambda shorter: "neg %b" in shorter and "jmp" in shorter)
    assert kept == "%a = input\n%b = neg %a\njmp @end\nend:\n%c = neg %b\n"


def test_shrinking_steps_over_values_that_are_no_find():
    assert shrink((132, 2), lambda rows: rows[0] >= 40 and rows[0] % 4 == 0 and rows[1] > 0) == (40, 1)
