"""Picks the assertions that tell what a test holds with a pass from what it holds without."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import islice, permutations

from ...model.addition import GIVEN, RESULT
from ...support.words import WORD, is_numbered, operations_in, snake_case
from ..in_test_process.codegen import quoted
from ..in_test_process.readings import Reading, Readings, Subject

_LONGEST_LINE = 110
_LONGEST_WHOLE_TEXT = 70
_MOST_WORDS = 30  # of one text
_MOST_ASSERTIONS_ON_A_VALUE = 2
_NUMBERED_NAME = re.compile(r"[%$@^#]\w*\d|\b[A-Za-z_]\w*?(?<!int)(?<!float)(?<!\d)\d+\b")
_OF_THIS_MACHINE = re.compile(r"0x[0-9a-f]{6}|\d\.\d{4}|\d{9}|/\w+/")  # an address, a rounded number, or a path
_UNSTEADY = re.compile(f"{_NUMBERED_NAME.pattern}|{_OF_THIS_MACHINE.pattern}")
_ALIGNED_COMMENT = re.compile(r"\s{2,}(;|#|//).*")
_NAME_OF_AN_OP = re.compile(r"""["']([\w.]+)["']|\b(?!None|True|False)([A-Z]\w*)""")  # in a pass's source


class Form(IntEnum):
    """The forms of an assertion, in the order in which a maintainer would choose them."""

    SAME_OBJECT = auto()
    ABSENT_WORD = auto()
    PRESENT_WORD = auto()
    LENGTH = auto()
    WORD_COUNT = auto()
    VALUE = auto()
    WHOLE_TEXT = auto()
    WORD_ORDER = auto()
    LINE = auto()  # of the IR, with the names that the compiler has numbered
    TEXT_LENGTH = auto()  # nearly any change of the compiler would fail it


@dataclass(frozen=True)
class Assertion:
    """One thing that a test could assert on one value."""

    subject: Subject
    form: Form
    condition: str  # its source
    holds: Callable[[Reading], bool]  # says what the condition would give for another reading of the subject
    obscurity: float = 0  # how hard it is for a reader to see what it has to do with the pass

    @property
    def statements(self) -> list[str]:
        """The lines to add: the subject's set-up, if it needs one, and the `assert`."""
        setup = [self.subject.setup] if self.subject.setup else []
        return [*setup, f"assert {self.condition}"]

    @property
    def names(self) -> set[str]:
        """The variables that its statements use."""
        nodes = ast.walk(ast.parse("\n".join(self.statements)))
        return {node.id for node in nodes if isinstance(node, ast.Name)}

    @property
    def depends_on_order(self) -> bool:
        """Whether it would notice the same things in another order, as a set may give them."""
        return self.form in (Form.WHOLE_TEXT, Form.WORD_ORDER) or bool(re.search(r"\[-?\d+\]", self.condition))

    @property
    def makes_call(self) -> bool:
        """Whether it calls a function or a method of the project, and does not only read a value."""
        return bool(self.subject.setup) or "(" in self.subject.expression

    @property
    def cost(self) -> float:
        """How little a maintainer would like this assertion, so that the lowest is proposed first.

        It grows with a brittle form, with words that are remote from the pass, and with each attribute, index or call
        that it takes to reach the value.
        """
        steps = len(re.findall(r"[.(]|\[-?\d", self.subject.expression))
        if self.subject.setup:
            steps += 2
        return self.form + self.obscurity + steps / 2 + self.depends_on_order

    @property
    def is_last_resort(self) -> bool:
        """Whether it is so brittle or obscure that a new test which calls the pass directly should be tried first."""
        return self.cost >= Form.LINE

    def is_steady(self, every_on: Sequence[Readings]) -> bool:
        """Whether it would hold in every run of its test with the pass on, given the values at the end of each."""
        return all(self.subject in readings and self.holds(readings[self.subject]) for readings in every_on)


class Chooser:
    """Chooses assertions for one pass. It prefers the words of the pass's source, and avoids the pass's name."""

    def __init__(self, pass_name: str, pass_source: str, pins_lines: bool = False) -> None:
        """Takes from `pass_source` its strings and capitalised names, which are likely the ops that it handles.

        With `pins_lines` it may assert on a whole line of an IR. A mutant inside a pass often changes only an operand.
        """
        self._pins_lines = pins_lines
        names = {re.escape(pass_name), snake_case(pass_name)}
        self._name = re.compile(rf"(?i)(?<![a-z0-9])({'|'.join(sorted(names))})(?![a-z0-9])")
        self._own_words = {(literal or name).lower() for literal, name in _NAME_OF_AN_OP.findall(pass_source)}

    def assertions(self, pairs: Iterable[tuple[Readings, Readings]], every_on: Sequence[Readings]) -> list[Assertion]:
        """The assertions that would pass at the end of a test with the pass on and fail with it off, the best first.

        Readings are the texts, lengths and values that the test held at its end. Each pair has one case's, with the
        pass on and off. An assertion must tell some pair apart, and hold for all of `every_on`.
        """
        found: dict[tuple[str, str], Assertion] = {}
        for on, off in pairs:
            logs = [subject for subject in on if self._is_log(subject, on[subject], off.get(subject))]
            for subject in _differing_subjects(on, off):
                if any(_shows_log(subject, log) for log in logs):
                    continue
                short = (each for each in self._about(subject, on, off) if len(each.statements[-1]) <= _LONGEST_LINE)
                steady = (each for each in short if each.is_steady(every_on))
                for assertion in _best_first(steady)[:_MOST_ASSERTIONS_ON_A_VALUE]:
                    found[subject.setup, assertion.condition] = assertion
        return _best_first(found.values())

    def _is_log(self, subject: Subject, on: Reading, off: Reading | None) -> bool:
        """Whether a value in a test is a record that names the pass, such as a list of the passes that ran.

        To assert on that would show that the pass ran, and not what it did. `on` and `off` are what the value showed
        with the pass and without. A name that is rarer with the pass on is no such record: the pass is named after the
        op that it removes.
        """
        if self._name.search(subject.path):
            return True
        with_pass = on.text or ""
        without = (off and off.text) or ""
        if len(self._name.findall(with_pass)) < len(self._name.findall(without)):
            return False
        return self._lines_with_name(with_pass) != self._lines_with_name(without)

    def _lines_with_name(self, text: str) -> list[str]:
        return [line for line in text.splitlines() if self._name.search(line)]

    def _about(self, subject: Subject, on: Readings, off: Readings) -> Iterator[Assertion]:
        """All the assertions on one expression (the subject) that hold with the pass on and fail with it off.

        `on` and `off` have what each expression showed at the end of the test in those two runs.
        """
        with_pass = on[subject]
        without = off.get(subject)
        if without and with_pass.same_as != without.same_as:
            yield from _on_identity(subject, with_pass.same_as)
        if off.get(subject.whole) == Reading(literal="None"):
            yield from self._against_none(subject, with_pass)
        elif without:
            yield from self._telling_apart(subject, with_pass, without)

    def _against_none(self, subject: Subject, on: Reading) -> Iterator[Assertion]:
        """Assertions on a value that is None without the pass, or on a part of such a value.

        Any word would tell the two apart, so the whole of a short text is preferred. A condition that would raise an
        error on None is guarded, so that it fails as an assertion.
        """
        for assertion in self._telling_apart(subject, on, Reading(text="")):
            is_whole = assertion.form is Form.WHOLE_TEXT
            needs_guard = subject.path or (on.is_text and not is_whole)
            guard = f"{subject.root} is not None and " if needs_guard else ""
            obscurity = Form.ABSENT_WORD - Form.WHOLE_TEXT if is_whole else assertion.obscurity + 2
            yield replace(assertion, condition=guard + assertion.condition, obscurity=obscurity)

    def _telling_apart(self, subject: Subject, on: Reading, off: Reading) -> Iterator[Assertion]:
        """Assertions on an expression's value, length and text, as far as those differ with the pass `on` and `off`."""
        name = subject.expression
        if on.literal and on.literal != off.literal:
            operator = "is" if on.literal.isalpha() else "=="
            yield Assertion(subject, Form.VALUE, f"{name} {operator} {on.literal}", lambda r: r.literal == on.literal)
        if on.length is not None and off.length not in (None, on.length):
            form = Form.TEXT_LENGTH if on.is_opaque else Form.LENGTH
            yield Assertion(subject, form, f"len({name}) == {on.length}", lambda r: r.length == on.length)
        if on.text is None or off.text is None or on.text == off.text:
            return
        text = name if on.is_text else f"str({name})"
        yield from self._on_words(subject, text, on.text, off.text)
        if self._pins_lines:
            yield from _on_lines(subject, text, on.text, off.text)
        if len(on.text) <= _LONGEST_WHOLE_TEXT and on.text.isprintable() and not _UNSTEADY.search(on.text):
            yield Assertion(subject, Form.WHOLE_TEXT, f"{text} == {quoted(on.text)}", lambda r: r.text == on.text)

    def _on_words(self, subject: Subject, text: str, on: str, off: str) -> Iterator[Assertion]:
        """Assertions on the words whose counts differ between two texts, or if none does, on the order of two words.

        `text` is the expression that gives the subject's text.
        """
        with_pass = Counter(WORD.findall(on))
        without = Counter(WORD.findall(off))
        operations = operations_in(on) | operations_in(off)

        def obscurity(word: str) -> int:
            """Least for a word of the pass's source, and then for the name of any operation."""
            if self._is_own(word):
                return 0
            return 1 if word in operations else 4

        words = sorted(filter(self._is_steady_word, with_pass | without), key=obscurity)
        differing = [word for word in words if with_pass[word] != without[word]]
        for word in differing[:_MOST_WORDS]:
            if on.count(word) != off.count(word):
                assertion = _on_count(subject, text, word, on.count(word), off.count(word))
                # A short word may turn up inside another.
                yield replace(assertion, obscurity=obscurity(word) + 1 / len(word))
        if differing:
            return
        pairs = permutations(words[:_MOST_WORDS], 2)
        swapped = ((a, b) for a, b in pairs if _precedes(a, b, on) and not _precedes(a, b, off))
        for first, second in islice(swapped, _MOST_WORDS):
            assertion = _on_order(subject, text, first, second)
            yield replace(assertion, obscurity=(obscurity(first) + obscurity(second)) // 2)

    def _is_own(self, word: str) -> bool:
        """Whether the pass's source has the word, or the part of it after its last dot."""
        return word.lower() in self._own_words or word.rpartition(".")[2].lower() in self._own_words

    def _is_steady_word(self, word: str) -> bool:
        """Whether a word of the IR is safe to assert on, as it will not change with the compiler's numbering.

        Digits in a word are mostly a counter's, as in `tmp12`, unless the pass's source has that word.
        """
        has_digits = any(character.isdigit() for character in word)
        return len(word) > 1 and not is_numbered(word) and (not has_digits or self._is_own(word))


def _best_first(assertions: Iterable[Assertion]) -> list[Assertion]:
    return sorted(assertions, key=lambda assertion: (assertion.cost, len(assertion.condition)))


def _differing_subjects(on: Readings, off: Readings) -> Iterator[Subject]:
    """The expressions worth asserting on: those that show something else at a test's end with the pass on and off.

    It leaves out one that is only another name for an object, and one that would run the pass a second time.
    """
    given = Subject(GIVEN)
    result = Subject(RESULT)
    input_is_same = on.get(given, Reading()).text and on[given] == off.get(given)
    returns_new_ir = input_is_same and on.get(result) != off.get(result)
    for subject in on:
        if on[subject] == off.get(subject) or _is_alias(subject.whole, on, off):
            continue
        # Where a direct test's call leaves its input alone, a method of the input would only run the pass again.
        if returns_new_ir and subject.whole == given and "()" in subject.path:
            continue
        yield subject


def _is_alias(whole: Subject, on: Readings, off: Readings) -> bool:
    """Whether a variable or call gives the very same object as one other expression, both with the pass and without.

    An assertion on it would only repeat one on the other.
    """
    if whole not in on or whole not in off:
        return False
    return bool(on[whole].same_as) and on[whole].same_as == off[whole].same_as


def _on_identity(subject: Subject, same_as: str | None) -> Iterator[Assertion]:
    """An assertion such as `result is given.left`, where a test that calls the pass gets back a part of its input.

    `same_as` is the expression, if any, that gives the same object as the subject. For a rule such as x + 0 -> x, that
    says all. Between other objects, identity is mostly chance.
    """
    if same_as and subject == Subject(RESULT) and same_as.startswith(GIVEN):
        yield Assertion(subject, Form.SAME_OBJECT, f"{RESULT} is {same_as}", lambda r: r.same_as == same_as)


def _on_count(subject: Subject, text: str, word: str, on: int, off: int) -> Assertion:
    """The simplest assertion on a word that the expression `text` has `on` times with the pass, and `off` without."""
    if not on:
        return Assertion(subject, Form.ABSENT_WORD, f"{quoted(word)} not in {text}", lambda r: _count(word, r) == 0)
    if not off:
        return Assertion(subject, Form.PRESENT_WORD, f"{quoted(word)} in {text}", lambda r: bool(_count(word, r)))
    return Assertion(subject, Form.WORD_COUNT, f"{text}.count({quoted(word)}) == {on}", lambda r: _count(word, r) == on)


def _on_order(subject: Subject, text: str, first: str, second: str) -> Assertion:
    """The assertion that in the expression `text`, every `first` comes before any `second`."""
    condition = f"{text}.rindex({quoted(first)}) < {text}.index({quoted(second)})"
    return Assertion(subject, Form.WORD_ORDER, condition, lambda r: _precedes(first, second, r.text or ""))


def _on_lines(subject: Subject, text: str, on: str, off: str) -> Iterator[Assertion]:
    """Assertions on the lines of the expression `text` that it has less or more often in the text `off` than `on`.

    There are none where the two differ only in how their names are numbered, which nobody would want to pin.
    """
    if _renumbered(on) == _renumbered(off):
        return
    lines = dict.fromkeys(_ALIGNED_COMMENT.sub("", line).strip() for line in on.splitlines())
    lines |= dict.fromkeys(line.strip() for line in on.splitlines())
    steady = (line for line in lines if line.isprintable() and line and not _OF_THIS_MACHINE.search(line))
    differing = (line for line in steady if on.count(line) != off.count(line))
    for line in islice(differing, _MOST_WORDS):
        assertion = _on_count(subject, text, line, on.count(line), off.count(line))
        obscurity = len(_NUMBERED_NAME.findall(line)) + (assertion.form is Form.WORD_COUNT)
        yield replace(assertion, form=Form.LINE, obscurity=obscurity / 10)


def _renumbered(text: str) -> str:
    """The text with each numbered name replaced by its rank among them, so that two numberings of an IR are equal."""
    ranks: dict[str, int] = {}
    return _NUMBERED_NAME.sub(lambda name: f"%{ranks.setdefault(name[0], len(ranks))}", text)


def _count(word: str, reading: Reading) -> int | None:
    """How often the word stands in a value's text, or None if the value has no text."""
    return None if reading.text is None else reading.text.count(word)


def _precedes(first: str, second: str, text: str) -> bool:
    """Whether the text has both words, and the last `first` stands before any `second`."""
    return 0 <= text.rfind(first) < text.find(second)


def _shows_log(subject: Subject, log: Subject) -> bool:
    """Whether an expression gives `log`, a record of the passes that ran, or an entry of it, or a list that holds it.

    None of those is worth asserting on. Another attribute of the same object may still be a real result.
    """
    inner, outer = sorted((subject.path, log.path), key=len, reverse=True)
    return subject.root == log.root and (inner == outer or inner.startswith(f"{outer}["))
