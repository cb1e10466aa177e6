"""Chooses how to tell whether an IR has changed: by its text, by its structure, or by a function of the user's."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..discovery.objects import load
from .native_state import ADDRESS, defines, is_summary
from .returns import is_like
from .structure import Effort, UnseeableError, is_opaque, state_of, structure

Fingerprint = Callable[[Any], object]  # gives equal values for an IR before and after, if it has not changed

# Signs that a text leaves something out. NumPy and torch print arrays rounded even where they do not cut them short.
_SIGNS_OF_OMISSION = ("...", "\u2026", " at 0x", "array(", "tensor(")
_RENDERS: dict[str, Callable[[Any], str]] = {"__repr__": repr, "__str__": str}
_WORDS_TO_COUNT = 4  # with fewer, it says little how many of them a text names
_WORDS_TO_BE_SURE = 100  # in all the IRs of a class whose texts have seemed whole
_WORD = re.compile(r"[A-Za-z_]\w*")
_WORD_OR_NUMBER = re.compile(r"\w+")
_MOST_OBJECTS_FOR_A_WORD = 3  # in a whole text: a node, and perhaps its lists of inputs and of attributes
_MOST_NEIGHBOURS = 8
_HANDLE = re.compile(r"<(cdata|capsule) .*>|c_void_p\(\d+\)")  # as cffi, the C API and ctypes print a pointer


@dataclass(frozen=True)
class Printed:
    """A fingerprint with a text for people and for `replay`, where the text itself would say too much or too little."""

    key: object
    text: str | None = field(compare=False)


def text_of(fingerprint: object) -> str | None:
    """The IR's text, to show in an example of a firing. None if its fingerprint is only a hash or the like."""
    if isinstance(fingerprint, Printed):
        return fingerprint.text
    return fingerprint if isinstance(fingerprint, str) else None


def configured(name: str) -> Fingerprint:
    """The function by which the user has IRs compared: `str`, `repr` or a `module:function`."""
    if name in ("str", "repr"):
        return str if name == "str" else repr
    function: Fingerprint = load(name)
    return function


# Whether `repr` or `str` shows all of an IR of this class, once that is settled.
_shows_all: dict[tuple[type, Fingerprint], bool] = {}
_words_named: Counter[tuple[type, Fingerprint]] = Counter()  # by those texts until then


def automatic(ir: Any) -> tuple[Fingerprint, object]:
    """Chooses how to compare this IR, and gives that function with the IR's fingerprint by it.

    A text that seems complete is preferred, since it leaves out caches. Else it is the IR's structure, together with
    its texts if a part of it lives in native code.
    """
    if isinstance(ir, Iterator | AsyncIterator):
        raise UnseeableError("its IR is an iterator, which looking would use up")
    kind = type(ir)
    walk = _Walk(ir)
    renders = _renders_of(kind)
    for render in renders:
        if _shows_all.get((kind, render), True):
            with suppress(Exception):
                text = render(ir)
                if _is_whole(ir, text, render, walk):
                    return render, text
    if renders and walk.has_met_a_handle():
        return _structure_and_texts, _structure_and_texts(ir)
    return structure, structure(ir) if walk.digest is None else walk.digest


def distrust(kind: type, render: Fingerprint) -> None:
    """Has IRs of this class no longer compared by `render`, their `repr` or `str`, as that has missed a change."""
    _shows_all[kind, render] = False


def _renders_of(kind: type) -> list[Callable[[Any], str]]:
    """Those of `repr` and `str` that a class defines."""
    return [render for method, render in _RENDERS.items() if defines(kind, method)]


def _structure_and_texts(ir: Any) -> int:
    """Hashes an IR's structure with whatever it prints, for an IR that none of these shows in full."""
    texts = []
    for render in _renders_of(type(ir)):
        with suppress(Exception):
            texts.append(ADDRESS.sub("", render(ir)))
    return hash((structure(ir), *texts))


class _Walk:
    """One walk over an IR, made when its words are first asked for, which also gives its `structure`."""

    def __init__(self, ir: Any) -> None:
        self._ir = ir
        self._words: set[str] | None = None
        self._objects = 0
        self.digest: int | None = None

    def words(self) -> set[str]:
        """The strings that the IR holds, as far as it can be walked."""
        return {word for word in self._all_words() if not _HANDLE.fullmatch(word)}

    def objects(self) -> int:
        """How many objects the IR reaches, apart from numbers and strings."""
        self._all_words()
        return self._objects

    def has_met_a_handle(self) -> bool:
        """Whether some part of the IR is only a pointer into native code, where the walk cannot follow."""
        return any(map(_HANDLE.fullmatch, self._all_words()))

    def _all_words(self) -> set[str]:
        """The IR's strings, and the texts that stand for those of its parts that show no state."""
        if self._words is None:
            self._words = set()
            walked_before = Effort.objects
            with suppress(UnseeableError):
                self.digest = structure(self._ir, self._words)
            self._objects = Effort.objects - walked_before
        return self._words


def of_any(value: Any, name: str, by_structure: bool) -> object:
    """The fingerprint of something that a pass gave or was given, which need not be a whole IR.

    `name` is the pass's key `fingerprint`, which is used if it takes this value.
    """
    if by_structure:
        return structure([value])
    if name != "auto":
        with suppress(Exception):
            return configured(name)(value)
    return automatic(value)[1]


def omits_something(text: str) -> bool:
    """Whether an IR's text has an ellipsis, an address or the like in the place of some part."""
    if any(sign in text for sign in _SIGNS_OF_OMISSION):
        return True
    return "0x" in text and ADDRESS.search(text) is not None  # the first test is much quicker


def _is_whole(ir: Any, text: str, render: Fingerprint, walk: _Walk) -> bool:
    """Whether an IR's text shows all of it, so that equal texts before and after a pass mean no change.

    `render` is `repr` or `str`, whichever gave the text. A clear answer is kept for the IR's class.
    """
    if omits_something(text):
        return False
    key = type(ir), render
    if key in _shows_all:
        return True
    if str(id(ir)) in text or (is_summary(text) and is_opaque(ir)):
        _shows_all[key] = False
        return False
    if text.count("\n") > 1:
        _shows_all[key] = True
        return True
    if _leaves_out_an_input(ir, text, render):
        _shows_all[key] = False
        return False
    # One line may be a summary, like `Graph(3 nodes)`. A full text names most of what the IR holds.
    words = walk.words()
    named = sum(word in text for word in words)
    if words and named * 2 <= len(words):
        _words_named[key] = 0
        return False
    if len(words) >= _WORDS_TO_COUNT:
        _words_named[key] += named  # even a summary names most of an IR that is nearly empty
        if _words_named[key] >= _WORDS_TO_BE_SURE:
            _shows_all[key] = True
        return True
    # An IR may have its names as bytes or as numbers. A full text is then at least as large as the IR.
    return walk.objects() <= _MOST_OBJECTS_FOR_A_WORD * max(1, len(_WORD_OR_NUMBER.findall(text)))


def _leaves_out_an_input(node: Any, text: str, render: Fingerprint) -> bool:
    """Whether a node's text omits a node that it holds, as `Filter(x > 1)` omits its `Scan(t)`.

    A held node whose text contains this one's is taken for its parent, and does not count.
    """
    own_words = set(_WORD.findall(text))
    for neighbour in _nodes_held_by(node):
        their_text = str(render(neighbour))
        if text not in their_text and not own_words.issuperset(_WORD.findall(their_text)):
            return True
    return False


def _nodes_held_by(node: Any) -> list[Any]:
    """The first few nodes of its own IR that a node has in its attributes, or in lists there."""
    parts: list[Any] = []
    for held in state_of(node).values():
        parts += held[:_MOST_NEIGHBOURS] if type(held) in (list, tuple) else [held]
    return [part for part in parts if is_like(part, node)][:_MOST_NEIGHBOURS]
