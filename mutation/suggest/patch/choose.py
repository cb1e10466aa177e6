"""Picks the assertions that tell what a test holds with a pass from what it holds without."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import islice, permutations

from ..assertions import NUMBERED, WORD, operations_in
from ..codegen import GIVEN, RESULT, quoted, snake_case
from .readings import Reading, Readings, Subject

_LONGEST_LINE, _LONGEST_WHOLE_TEXT = 110, 70
_MOST_WORDS, _MOST_FOR_A_SUBJECT = 30, 2
# An address, a value that the compiler has numbered, a rounded number, or a path.
_UNSTEADY = re.compile(
    r"0x[0-9a-f]{6}|[%$@^#]\w*\d|\d\.\d{4}|\d{9}|/\w+/|\b[A-Za-z_]\w*?(?<!int)(?<!float)(?<!\d)\d+\b"
)
_NAME_OF_AN_OP = re.compile(r"""["']([\w.]+)["']|\b(?!None|True|False)([A-Z]\w*)""")  # in a pass's source


class Form(IntEnum):
    """In the order in which a maintainer would choose."""

    SAME_OBJECT = auto()
    ABSENT_WORD = auto()
    PRESENT_WORD = auto()
    LENGTH = auto()
    WORD_COUNT = auto()
    VALUE = auto()
    WHOLE_TEXT = auto()
    WORD_ORDER = auto()
    TEXT_LENGTH = auto()  # nearly any change of the compiler would fail it


@dataclass(frozen=True)
class Assertion:
    subject: Subject
    form: Form
    condition: str
    holds: Callable[[Reading], bool]
    doubt: float = 0  # that a reader would see what it has to do with the pass

    @property
    def statements(self) -> list[str]:
        return [*filter(None, [self.subject.setup]), f"assert {self.condition}"]

    @property
    def names(self) -> set[str]:
        nodes = ast.walk(ast.parse("\n".join(self.statements)))
        return {node.id for node in nodes if isinstance(node, ast.Name)}

    @property
    def depends_on_order(self) -> bool:
        return self.form in (Form.WHOLE_TEXT, Form.WORD_ORDER) or bool(re.search(r"\[-?\d+\]", self.condition))

    @property
    def makes_call(self) -> bool:
        """Whether it calls a function or a method of the project, and does not only read a value."""
        return bool(self.subject.setup) or "(" in self.subject.expression

    @property
    def is_last_resort(self) -> bool:
        """Whether a direct test would say more, and break less often."""
        return self.rank[0] >= Form.TEXT_LENGTH

    @property
    def rank(self) -> tuple[float, int]:
        """The least is the best."""
        steps = len(re.findall(r"[.(]|\[-?\d", self.subject.expression)) + 2 * bool(self.subject.setup)
        return self.form + self.doubt + steps / 2 + self.depends_on_order, len(self.condition)


class Chooser:
    def __init__(self, pass_name: str, pass_source: str) -> None:
        names = {re.escape(pass_name), snake_case(pass_name)}
        self._name = re.compile(rf"(?i)(?<![a-z0-9])({'|'.join(sorted(names))})(?![a-z0-9])")
        self._own_words = {(literal or name).lower() for literal, name in _NAME_OF_AN_OP.findall(pass_source)}

    def assertions(self, pairs: Iterable[tuple[Readings, Readings]], every_on: Sequence[Readings]) -> list[Assertion]:
        """`pairs` are one case's readings with the pass on and off. Each assertion holds for all of `every_on`."""
        found: dict[tuple[str, str], Assertion] = {}
        for on, off in pairs:
            logs = [subject for subject in on if self._is_log(subject, on[subject], off.get(subject))]
            for subject in _worth_a_look(on, off):
                if not any(_shows(subject, log) for log in logs):
                    steady = (a for a in self._about(subject, on, off) if _is_steady(a, every_on))
                    best = sorted(steady, key=lambda assertion: assertion.rank)[:_MOST_FOR_A_SUBJECT]
                    found |= {(subject.setup, assertion.condition): assertion for assertion in best}
        return sorted(found.values(), key=lambda assertion: assertion.rank)

    def _is_log(self, subject: Subject, on: Reading, off: Reading | None) -> bool:
        """Whether it tells of the pass by name. To assert on that would show that the pass ran, and not what it did."""
        texts = on.text or "", (off and off.text) or ""
        with_pass, without = [[line for line in text.splitlines() if self._name.search(line)] for text in texts]
        is_its_op = len(self._name.findall(texts[0])) < len(self._name.findall(texts[1]))  # named for what it removes
        return bool(self._name.search(subject.path)) or (with_pass != without and not is_its_op)

    def _about(self, subject: Subject, on: Readings, off: Readings) -> Iterator[Assertion]:
        reading, other = on[subject], off.get(subject)
        if other and (same := _on_identity(subject, reading.same_as)) and reading.same_as != other.same_as:
            yield same
        if off.get(subject._replace(path="")) != Reading(literal="None"):
            yield from self._telling(subject, reading, other) if other else ()
            return
        # Without the pass there is no result, so any word would tell. The whole of a short text says more.
        for assertion in self._telling(subject, reading, Reading(text="")):
            needs_guard = subject.path or (reading.is_text and assertion.form is not Form.WHOLE_TEXT)
            guard = f"{subject.root} is not None and " if needs_guard else ""
            doubt = Form.ABSENT_WORD - assertion.form if assertion.form is Form.WHOLE_TEXT else assertion.doubt + 2
            yield replace(assertion, condition=guard + assertion.condition, doubt=doubt)

    def _telling(self, subject: Subject, on: Reading, off: Reading) -> Iterator[Assertion]:
        name = subject.expression
        if on.literal and on.literal != off.literal:
            condition = f"{name} {'is' if on.literal.isalpha() else '=='} {on.literal}"
            yield Assertion(subject, Form.VALUE, condition, lambda r: r.literal == on.literal)
        if on.length is not None and off.length not in (None, on.length):
            form = Form.TEXT_LENGTH if on.is_opaque else Form.LENGTH
            yield Assertion(subject, form, f"len({name}) == {on.length}", lambda r: r.length == on.length)
        if on.text is None or off.text is None or on.text == off.text:
            return
        text = name if on.is_text else f"str({name})"
        yield from self._on_words(subject, text, on.text, off.text)
        if len(on.text) <= _LONGEST_WHOLE_TEXT and on.text.isprintable() and not _UNSTEADY.search(on.text):
            yield Assertion(subject, Form.WHOLE_TEXT, f"{text} == {quoted(on.text)}", lambda r: r.text == on.text)

    def _on_words(self, subject: Subject, text: str, on: str, off: str) -> Iterator[Assertion]:
        with_pass, without = Counter(WORD.findall(on)), Counter(WORD.findall(off))
        operations = operations_in(on) | operations_in(off)

        def doubt(word: str) -> int:
            return 0 if self._is_own(word) else 1 if word in operations else 4

        words = sorted(filter(self._is_steady_word, with_pass | without), key=doubt)
        differing = [word for word in words if with_pass[word] != without[word]]
        for word in differing[:_MOST_WORDS]:
            if on.count(word) != off.count(word):
                assertion = _on_count(subject, text, word, on.count(word), off.count(word))
                yield replace(assertion, doubt=doubt(word) + 1 / len(word))  # a short word may turn up inside another
        shared = [] if differing else words[:_MOST_WORDS]
        swapped = ((a, b) for a, b in permutations(shared, 2) if _precedes(a, b, on) and not _precedes(a, b, off))
        for first, second in islice(swapped, _MOST_WORDS):
            yield replace(_on_order(subject, text, first, second), doubt=(doubt(first) + doubt(second)) // 2)

    def _is_own(self, word: str) -> bool:
        return bool({word.lower(), word.rpartition(".")[2].lower()} & self._own_words)

    def _is_steady_word(self, word: str) -> bool:
        """Digits in a name are mostly a counter's, unless the pass itself writes them."""
        has_digits = any(character.isdigit() for character in word)
        return len(word) > 1 and not NUMBERED.search(word) and (not has_digits or self._is_own(word))


def _worth_a_look(on: Readings, off: Readings) -> Iterator[Subject]:
    given, result = Subject(GIVEN), Subject(RESULT)
    is_untouched = on.get(given, Reading()).text and on[given] == off.get(given) and on.get(result) != off.get(result)
    for subject in on:
        root = subject._replace(path="")
        is_alias = root in on and root in off and on[root].same_as and on[root].same_as == off[root].same_as
        # Where a direct test's call leaves its input alone, a method of the input would only run the pass again.
        runs_it_again = is_untouched and root == given and "()" in subject.path
        if on[subject] != off.get(subject) and not is_alias and not runs_it_again:
            yield subject


def _on_identity(subject: Subject, other: str | None) -> Assertion | None:
    """That a rule gives back a part of its input says all. Between other objects it is mostly chance."""
    if other and subject == Subject(RESULT) and other.startswith(GIVEN):
        return Assertion(subject, Form.SAME_OBJECT, f"{RESULT} is {other}", lambda r: r.same_as == other)
    return None


def _on_count(subject: Subject, text: str, word: str, on: int, off: int) -> Assertion:
    if not on:
        return Assertion(subject, Form.ABSENT_WORD, f"{quoted(word)} not in {text}", lambda r: _count(word, r) == 0)
    if not off:
        return Assertion(subject, Form.PRESENT_WORD, f"{quoted(word)} in {text}", lambda r: bool(_count(word, r)))
    return Assertion(subject, Form.WORD_COUNT, f"{text}.count({quoted(word)}) == {on}", lambda r: _count(word, r) == on)


def _on_order(subject: Subject, text: str, first: str, second: str) -> Assertion:
    condition = f"{text}.rindex({quoted(first)}) < {text}.index({quoted(second)})"
    return Assertion(subject, Form.WORD_ORDER, condition, lambda r: _precedes(first, second, r.text or ""))


def _count(word: str, reading: Reading) -> int | None:
    return None if reading.text is None else reading.text.count(word)


def _precedes(first: str, second: str, text: str) -> bool:
    return 0 <= text.rfind(first) < text.find(second)


def _shows(subject: Subject, log: Subject) -> bool:
    """Whether it is the log, an entry of it, or a list of such entries. What lies beside a log may well be a result."""
    inner, outer = sorted((subject.path, log.path), key=len, reverse=True)
    return subject.root == log.root and (inner == outer or inner.startswith(f"{outer}["))


def _is_steady(assertion: Assertion, every_on: Sequence[Readings]) -> bool:
    subject = assertion.subject
    is_short = len(assertion.statements[-1]) <= _LONGEST_LINE
    return is_short and all(subject in readings and assertion.holds(readings[subject]) for readings in every_on)
