"""passcov's matrix for generated projects equals what editing each pass out, and running plain pytest, gives."""

import random
import re

import pytest

pytestmark = pytest.mark.slow

STYLES = {
    "function": ("def {name}(program):\n    {edit}return {rewrite}\n", "return program", "program = {name}(program)"),
    "in place": ("def {name}(program):\n    {edit}program[:] = {rewrite}\n", "return", "{name}(program)"),
    "decorated": (
        "@traced\ndef {name}(program):\n    {edit}return {rewrite}\n",
        "return program",
        "program = {name}(program)",
    ),
    "flag": (
        "def {name}(program):\n    {edit}old = list(program); program[:] = {rewrite}; return old != program\n",
        "return False",
        "while {name}(program): pass",
    ),
    "pair": (
        "def {name}(program):\n    {edit}new = {rewrite}; return new, new != program\n",
        "return program, False",
        "program, _ = {name}(program)",
    ),
    "rule": (
        "def {name}(program):\n    {edit}return {rewrite} if {old!r} in program else None\n",
        "return None",
        "program = {name}(program) or program",
    ),
    "class": (
        "class {name}:\n    def run(self, program):\n        {edit}return {rewrite}\n",
        "return program",
        "program = {name}().run(program)",
    ),
}
SCOPES = ["function", "class", "module", "session"]
WORDS = "abcde"


def generate(chance):
    """The passes, as (name, style, old word, new word), and the test files."""
    passes = [(f"p{n}", chance.choice(list(STYLES)), *chance.sample(WORDS, 2)) for n in range(4)]
    fixtures = ["import pytest\nimport compiler\n"]
    for scope in SCOPES:
        program = chance.choices(WORDS, k=3)
        fixtures.append(
            f"@pytest.fixture(scope={scope!r})\ndef in_{scope}():\n    return compiler.optimize({program})\n"
        )
    files = {"conftest.py": "\n".join(fixtures)}
    for file in ("test_one.py", "test_two.py"):
        tests = ["import compiler\n"]
        for number in range(6):
            program, scope = chance.choices(WORDS, k=2), chance.choice(SCOPES)
            argument, value = chance.choice(
                [
                    ("", f"compiler.optimize({program})"),
                    ("", f"compiler.only_{chance.choice(passes)[0]}({program})"),
                    (f"in_{scope}", f"in_{scope}"),
                ]
            )
            check = chance.choice([f"{chance.choice(WORDS)!r} not in {value}", f"len({value}) > 1"])
            tests.append(f"def test_{number}({argument}):\n    assert {check}\n")
        files[file] = "\n".join(tests)
    return passes, files


def compiler_source(passes, off=None, unwired=None):
    parts = ["def traced(step):\n    return lambda program: step(program)\n"]
    steps = []
    for name, style, old, new in passes:
        definition, noop, call = STYLES[style]
        rewrite = f"[{new!r} if word == {old!r} else word for word in program]"
        parts.append(definition.format(name=name, edit=f"{noop}; " * (name == off), rewrite=rewrite, old=old))
        parts.append(f"def only_{name}(program):\n    {call.format(name=name)}\n    return program\n")
        steps += [f"    {call.format(name=name)}\n"] * (name != unwired)
    parts.append(f"def optimize(program):\n{''.join(steps)}    return program\n")
    return "\n".join([*parts, f"PASSES = [{', '.join(name for name, *_ in passes)}]\n"])


def failures_with(project, source):
    project.write("compiler.py", source)
    return set(re.findall(r"^(?:FAILED|ERROR) (\S+)", project.pytest("-q", "--tb=no").out, re.MULTILINE))


@pytest.mark.parametrize("seed", range(6))
def test_the_matrix_is_that_of_editing_the_source(project, seed):
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"  # an edit within a second could go unnoticed
    passes, files = generate(random.Random(seed))
    for name, text in files.items():
        project.write(name, text)
    project.write(
        "passcov.toml", 'pipelines = ["compiler:optimize"]\n[[passes]]\nfind = "compiler:PASSES"\nmethod = "run"'
    )
    red = failures_with(project, compiler_source(passes))
    result = project.run()
    assert set(result["red"]) == red
    for name, found in result["passes"].items():
        assert set(found["caught_by"]) == failures_with(project, compiler_source(passes, off=name)) - red
        assert (
            set(found["mutants"][0]["caught_by"]) == failures_with(project, compiler_source(passes, unwired=name)) - red
        )
    assert len(result["passes"]) == len(passes)
