"""Small compilers in many styles, with suites of many habits, and each mutant as a person would edit it in."""

import textwrap
from dataclasses import dataclass, replace

WORDS = "abcde"
SCOPES = ["function", "class", "module", "session"]

PRELUDE = """\
import dataclasses, functools, pathlib, typing

OPTIONS = {"level": 2}
CONSTANTS = {"one": 1}
SPELLINGS = {}  # a setting: the words that the end of the pipeline replaces


@dataclasses.dataclass(frozen=True)
class Report:
    program: list
    changed: bool
    notes: list
    stage: str


class Outcome(typing.NamedTuple):
    rewrites: int
    program: list


def traced(step):
    return lambda *arguments, **keywords: step(*arguments, **keywords)


def finish(running):
    try:
        while True:
            running.send(None)
    except StopIteration as end:
        return end.value


def rewrite(word):
    for pattern, rule in RULES:
        if pattern in (word, None) and ((new := rule(word)) is not None or FIRST_MATCH_DECIDES):
            return new or word
    return word


def cached_on_disk(*words):
    entry = pathlib.Path(".cache", "".join(words))
    if not entry.exists():
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(" ".join(optimize(list(words))))
    return entry.read_text().split()
"""


@dataclass(frozen=True)
class Style:
    """In `body`, `new` is the rewritten program and `count` the rewrites. In `use`, `{}` is the call."""

    body: str
    noop: str
    use: str = "program = {}"
    head: str = "def"
    extra: tuple[str, str] | None = None  # a further parameter, and its argument


STYLES = {
    "function": Style("return new", "return program"),
    "in place": Style("program[:] = new", "return", "{}"),
    "decorated": Style("return new", "return program", head="@traced\ndef"),
    "flag": Style("program[:] = new\nreturn count > 0", "return False", "while {}: pass"),
    "success": Style("program[:] = new\nreturn True", "return True", "assert {}"),
    "count": Style("program[:] = new\nreturn count", "return 0", "while {} > 0: pass"),
    "pair": Style("return new, count > 0", "return program, False", "program, _ = {}"),
    "with count": Style("return new, count", "return program, 0", "program, done = {}\nassert done + 1"),
    "handed through": Style(
        "return new, constants",
        "return program, constants",
        "program, constants = {}\nassert constants['one']",
        extra=("constants", "CONSTANTS"),
    ),
    "next id": Style(
        "return new, next_id + count",
        "return program, next_id",
        "program, next_id = {}\nassert next_id >= 100",
        extra=("next_id", "100"),
    ),
    "record": Style(
        "return Report(new, count > 0, ['rewrote'] * count, 'middle')",
        "return Report(program, False, [], 'middle')",
        "report = {}\nprogram = report.program\nassert report.stage == 'middle' and len(report.notes) < 9",
    ),
    "named tuple": Style("return Outcome(count, new)", "return Outcome(0, program)", "program = {}.program"),
    "dict": Style(
        "return {'program': new, 'rewrites': count}",
        "return {'program': program, 'rewrites': 0}",
        "program = {}['program']",
    ),
    "or none": Style("return new if count else None", "return None", "program = {} or program"),
    "stream": Style("for word in new:\n    yield word", "yield from program; return", "program = list({})"),
    "reporting": Style("if count:\n    yield 'rewrote'\nreturn new", "return program", "program = finish({})"),
    "coroutine": Style("return new", "return program", "program = finish({})", head="async def"),
    "dispatcher": Style("return new", "return program"),
    "class": Style("return new", "return program"),
}
SIGNATURES = {
    "program": "program",
    "options, program": "OPTIONS, program",
    "program, options=None": "program, options=OPTIONS",
    "level, *, program": "2, program=program",
}


@dataclass(frozen=True)
class Pass:
    name: str
    style: str
    signature: str
    old: str
    new: str

    @property
    def call(self):
        extra = STYLES[self.style].extra
        arguments = SIGNATURES[self.signature] + (f", {extra[0]}={extra[1]}" if extra else "")
        return f"{self.name}{'().run' * (self.style == 'class')}({arguments})"

    @property
    def use(self):
        return textwrap.indent(STYLES[self.style].use.format(self.call), "    ") + "\n"

    def definition(self, is_off):
        style = STYLES[self.style]
        lines = [
            *[style.noop] * is_off,
            f"new = [{self.new!r} if word == {self.old!r} else word for word in program]",
            f"count = program.count({self.old!r})",
            style.body,
        ]
        parameters = self.signature + (f", {style.extra[0]}=None" if style.extra else "")
        body = textwrap.indent("\n".join(lines), "    ")
        if self.style == "class":
            return f"class {self.name}:\n" + textwrap.indent(f"def run(self, {parameters}):\n{body}\n", "    ")
        if self.style == "dispatcher":
            general = f"@functools.singledispatch\ndef {self.name}({parameters}):\n    raise TypeError(program)\n"
            return f"{general}\n@{self.name}.register(list)\ndef _({parameters}):\n{body}\n"
        return f"{style.head} {self.name}({parameters}):\n{body}\n"


@dataclass(frozen=True)
class Generated:
    passes: list[Pass]
    rules: list[tuple[str, str | None, str]]  # each with its name, its pattern (None for any word) and its result
    files: dict[str, str]  # all but the compiler
    first_match_decides: bool = False
    is_warm: bool = False  # the tests have run once before passcov does
    loses_probes: bool = False  # in some test's child

    @property
    def mutants(self):
        names = [pass_.name for pass_ in self.passes]
        return [*names, *(f"{name}@unwired" for name in names), *(name for name, _, _ in self.rules)]

    def compiler(self, mutant=None):
        steps = "".join(pass_.use for pass_ in self.passes if mutant != f"{pass_.name}@unwired")
        table = ", ".join(f"({pattern!r}, {name})" for name, pattern, _ in self.rules if name != mutant)
        return "\n".join(
            [
                PRELUDE,
                *(pass_.definition(pass_.name == mutant) for pass_ in self.passes),
                *(f"def only_{p.name}(program):\n{p.use}    return program\n" for p in self.passes),
                *(f"def result_of_{p.name}(program):\n    return {p.call}\n" for p in self.passes),
                *(f"def {name}(word):\n    return {new!r}\n" for name, _, new in self.rules),
                f"RULES = [{table}]\nPASSES = [{', '.join(pass_.name for pass_ in self.passes)}]\n",
                f"FIRST_MATCH_DECIDES = {self.first_match_decides}\n",
                f"def optimize(program):\n{steps}    return [rewrite(SPELLINGS.get(w, w)) for w in program]\n",
                "@functools.cache\ndef cached(*words):\n    return optimize(list(words))\n",
            ]
        )


CONFIGURATION = """\
pipelines = ["compiler:optimize"]

[[passes]]
find = "compiler:PASSES"
method = "run"

[[passes]]
find = "compiler:RULES"
fires = "matched"
"""


def generate(chance):
    passes = []
    for number in range(4):
        style = chance.choice(list(STYLES))
        signature = "program" if style == "dispatcher" else chance.choice(["program", *SIGNATURES])
        passes.append(Pass(f"p{number}", style, signature, *chance.sample(WORDS, 2)))
    rules = [(f"r{number}", *chance.sample(WORDS, 2)) for number in range(2)]
    fixtures = [
        f"@pytest.fixture(scope={scope!r})\ndef in_{scope}():\n    return compiler.optimize({_program(chance, 3)})\n"
        for scope in SCOPES
    ]
    files = {"passcov.toml": CONFIGURATION, "conftest.py": "\n".join(["import compiler, pytest\n", *fixtures])}
    for file in ("test_one.py", "test_two.py"):
        tests = (_test(number, passes, chance) for number in range(7))
        files[file] = "\n".join(["import compiler, pytest\n\nKEPT = []\n", *tests, "def test_green():\n    pass\n"])
    return Generated(passes, rules, files)


CHILDREN = """\
import compiler, subprocess, sys

def in_child(*words, start=(sys.executable,), env=None):
    code = "import compiler, sys; print(*compiler.optimize(sys.argv[1:]))"
    return subprocess.check_output([*start, "-c", code, *words], text=True, env=env).split()
"""
LOSING_PROBES = "start=['sh', '-c', 'PYTHONPATH=. exec \"$0\" \"$@\"', sys.executable]"


def generate_with_hazards(chance):
    """Also with a cache on disk, settings that leak, child processes, and a table whose first match decides."""
    plain = generate(chance)
    ways = [
        *(f"compiler.cached_on_disk(*{words!r})" for words in ("ab", "ab", "cd", "ea")),
        *(f"compiler.optimize({_program(chance)})" for _ in range(4)),
        f"in_child(*{_program(chance)})",
        f"in_child(*{_program(chance)}, env={{}})",
        *[f"in_child(*{_program(chance)}, {LOSING_PROBES})"] * (chance.random() < 0.3),
    ]
    bodies = [f"assert {chance.choice(WORDS)!r} not in {chance.choice(ways)}" for _ in range(7)]
    for pass_ in chance.sample(plain.passes, 2):
        leak = f"compiler.SPELLINGS[{pass_.old!r}] = {pass_.new!r}"
        bodies.insert(chance.randrange(len(bodies)), leak)
        bodies.append(f"assert {pass_.old!r} not in compiler.optimize([{pass_.old!r}])")
    text = "\n".join([CHILDREN, *(f"def test_{number}():\n    {body}\n" for number, body in enumerate(bodies))])
    general = ("r2", None, chance.choice([plain.rules[0][2], *WORDS]))
    return replace(
        plain,
        rules=[*plain.rules, general],
        files={**plain.files, chance.choice(["test_first.py", "test_third.py", "test_z.py"]): text},
        first_match_decides=chance.random() < 0.7,
        is_warm=chance.random() < 0.6,
        loses_probes=LOSING_PROBES in text,
    )


def _program(chance, length=2):
    return chance.choices(WORDS, k=length)


def _test(number, passes, chance):
    scope, name, word = chance.choice(SCOPES), chance.choice(passes).name, chance.choice(WORDS)
    argument, value = chance.choice(
        [
            ("", f"compiler.optimize({_program(chance)})"),
            ("", f"compiler.only_{name}({_program(chance)})"),
            ("", f"compiler.cached(*{chance.choice(['ab', 'cd', 'ea'])!r})"),
            (f"in_{scope}", f"in_{scope}"),
        ]
    )
    check = f"assert {word!r} not in {value}"
    marker, body = chance.choice(
        [
            *[("", check)] * 4,
            ("", f"assert len({value}) > 1"),
            ("", f"assert compiler.result_of_{name}({_program(chance)})"),
            ("", f"if {chance.choice(WORDS)!r} in {value}:\n        pytest.skip()\n    {check}"),
            ("@pytest.mark.skip\n", check),
            ("@pytest.mark.xfail(strict=True)\n", check),
            ("", f"KEPT.append({value})"),
            ("", f"assert {word!r} not in KEPT[-1]"),
        ]
    )
    return f"{marker}def test_{number}({argument}):\n    {body}\n"
