"""Reads the text form. `str(graph)` writes it, and docs/compiler.md gives its grammar."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .ir import KEYWORDS, TEXT_VERSION, Attrs, Graph, GraphError, Mode, Node, Step, Storage
from .op import conforms, describe, require
from .ops import infer_types
from .sharding import Orientation, Sharding, Strategy
from .tensors import DTYPES, FLOATS, Literal, TensorType, Value
from .verifier import NAME, verify_clusters, verify_node

T = TypeVar("T")

_MAX_NESTING = 16
_TOKEN = re.compile(
    rf"""(?P<skip>[^\S\n]+|\#.*) | (?P<newline>\n) | (?P<value>%{NAME.pattern}) | (?P<slot>\$\d+)
    | (?P<number>-inf\b|-?\d+(\.\d*)?([eE][-+]?\d+)?) | (?P<word>[A-Za-z_]\w*) | (?P<string>"([^"\\\n]|\\.)*")
    | (?P<mark>.)""",
    re.VERBOSE,
)
_PLACEMENT = {"cluster": int, "host": str, "shards": (str, str, (int, int), (int, int)), "buffers": [int], "mode": str}


class ParseError(GraphError):
    def __init__(self, line: int, column: int, problem: str) -> None:
        super().__init__(f"line {line}, column {column}: {problem}")
        self.line, self.column, self.problem = line, column, problem


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    column: int

    def error(self, problem: str) -> ParseError:
        return ParseError(self.line, self.column, problem)

    def unexpected(self, wanted: str) -> ParseError:
        found = {"newline": "the end of the line", "end": "the end of the text"}.get(self.kind, repr(self.text))
        return self.error(f"expected {wanted}, found {found}")


def parse(text: str) -> Graph:
    """The verified graph that `text` describes. Raises ParseError."""
    return _Parser(text).graph()


def _tokens(text: str) -> Iterator[_Token]:
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "skip":
            yield _Token(str(match.lastgroup), match[0], line, match.start() - line_start + 1)
        if match.lastgroup == "newline":
            line, line_start = line + 1, match.end()
    yield _Token("end", "", line, len(text) - line_start + 1)


@contextmanager
def _blaming(token: _Token, prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise token.error(f"{prefix}{error}") from None


class _Parser:
    def __init__(self, text: str) -> None:
        self._rest = _tokens(text)
        self._token = next(self._rest)
        self._defined: dict[str, Value] = {}
        self._depth = 0

    def graph(self) -> Graph:
        self._skip_blank_lines()
        self._header()
        nodes = []
        while self._token.kind == "value":
            nodes.append(self._node())
        last = self._token
        if not self._accept("return"):
            raise last.unexpected("a %name or 'return'")
        outputs = self._separated(self._use) if self._token.kind == "value" else []
        self._end_line()
        self._take("end", "nothing after the return")
        graph = Graph(tuple(nodes), tuple(outputs))
        with _blaming(last):
            verify_clusters(graph)
        return graph

    def _header(self) -> None:
        if not self._accept("graph"):
            raise self._token.unexpected(f"'graph v{TEXT_VERSION}'")
        version = self._take("word", f"a version such as v{TEXT_VERSION}")
        if version.text != f"v{TEXT_VERSION}":
            raise version.error(f"this release reads the format v{TEXT_VERSION}, not {version.text}")
        self._end_line()

    def _node(self) -> Node:
        names = self._separated(lambda: self._take("value", "a %name"))
        self._expect("=")
        op = self._take("word", "an op")
        inputs, attrs = self._arguments("value", self._use)
        label = f"{names[0].text} ({op.text}): "
        with _blaming(op, label):
            types = infer_types(op.text, inputs, attrs)
        if self._accept(":"):
            types = self._separated(lambda: self._type(self._take("word", "a dtype")))
        if len(types) != len(names):
            raise names[0].error(f"{label}has {len(names)} names for {len(types)} results")
        outputs = tuple(Value(name.text[1:], type) for name, type in zip(names, types, strict=True))
        node = Node(op.text, tuple(inputs), outputs, attrs, **self._placement())
        with _blaming(names[0]):
            verify_node(node, self._defined)
        self._end_line()
        return node

    def _placement(self) -> dict[str, Any]:
        start, fields = self._token, dict[str, Any]()
        if not self._accept("@"):
            return fields
        self._separated(lambda: self._pair(fields))
        with _blaming(start):
            for key, value in fields.items():
                require(key in _PLACEMENT, f"unknown placement {key}; use {', '.join(_PLACEMENT)}")
                require(conforms(value, _PLACEMENT[key]), f"{key} must have the form {describe(_PLACEMENT[key])}")
            if "shards" in fields:
                strategy, orientation, grid, shape = fields.pop("shards")
                fields["sharding"] = Sharding(Strategy(strategy), Orientation(orientation), grid, shape)
            if "buffers" in fields:
                fields["storage"] = Storage(fields.pop("buffers"), Mode(fields.pop("mode", Mode.WRITE)))
            require("mode" not in fields, "a mode needs buffers")
        return fields

    def _arguments(self, operand_kind: str, operand: Callable[[], T]) -> tuple[list[T], Attrs]:
        operands: list[T] = []
        attrs: dict[str, Any] = {}
        self._enclosed(
            "()", lambda: operands.append(operand()) if self._token.kind == operand_kind else self._pair(attrs)
        )
        return operands, Attrs(**attrs)

    def _pair(self, pairs: dict[str, Any]) -> None:
        key = self._take("word", "an operand or key=value")
        if key.text in pairs:
            raise key.error(f"{key.text} is given twice")
        self._expect("=")
        pairs[key.text] = self._attribute()

    def _use(self) -> Value:
        token = self._take("value", "a %name")
        if token.text[1:] not in self._defined:
            raise token.error(f"{token.text} is not defined above")
        return self._defined[token.text[1:]]

    def _attribute(self) -> Any:
        if self._token.text == "[":
            return tuple(self._enclosed("[]", self._attribute))
        if self._token.kind in ("number", "string") or self._token.text in KEYWORDS:
            return self._scalar()
        word = self._take("word", "a value")
        if self._token.text == "(":
            slots, attrs = self._arguments("slot", lambda: int(self._advance().text[1:]))
            return Step(word.text, tuple(slots), attrs)
        if self._token.text != "[":
            return word.text
        type = self._type(word)
        return self._literal(type) if self._token.text == "{" else type

    def _scalar(self) -> Any:
        token = self._advance()
        if token.text in KEYWORDS:
            return KEYWORDS[token.text]
        if token.kind not in ("number", "string"):
            raise token.unexpected("a number")
        with _blaming(token):
            if token.kind == "string":
                return json.loads(token.text)
            return int(token.text) if token.text.lstrip("-").isdigit() else float(token.text)

    def _type(self, dtype: _Token) -> TensorType:
        if dtype.text not in DTYPES:
            raise dtype.unexpected(f"one of {', '.join(DTYPES)}")
        return TensorType(dtype.text, tuple(self._enclosed("[]", self._size)))

    def _size(self) -> int:
        if not self._token.text.isdecimal():
            raise self._token.unexpected("a size")
        return int(self._scalar())

    def _literal(self, type: TensorType) -> Literal:
        start = self._token
        elements = self._enclosed("{}", lambda: self._element(type.dtype))
        with _blaming(start):
            require(len(elements) == type.size, f"{type} has {type.size} elements, not {len(elements)}")
            return Literal.of(np.array(elements, type.dtype).reshape(type.shape))

    def _element(self, dtype: str) -> Any:
        token, element = self._token, self._scalar()
        if dtype == "bool":
            fits = isinstance(element, bool)
        elif dtype in FLOATS:
            with _blaming(token), np.errstate(over="ignore"):
                fits = conforms(element, int | float) and math.isinf(np.array(element, dtype)) == ("inf" in token.text)
        else:
            fits = conforms(element, int) and np.iinfo(dtype).min <= element <= np.iinfo(dtype).max
        if not fits:
            raise token.error(f"{token.text} does not fit in {dtype}")
        return -0.0 if token.text == "-0" else element

    def _enclosed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        if self._depth == _MAX_NESTING:
            raise self._token.error("the brackets nest too deeply")
        self._depth += 1
        self._expect(brackets[0])
        items = [] if self._token.text == brackets[1] else self._separated(item)
        self._depth -= 1
        self._expect(brackets[1])
        return items

    def _separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self._accept(","):
            items.append(item())
        return items

    def _end_line(self) -> None:
        if self._token.kind not in ("newline", "end"):
            raise self._token.unexpected("the end of the line")
        self._skip_blank_lines()

    def _skip_blank_lines(self) -> None:
        while self._token.kind == "newline":
            self._advance()

    def _take(self, kind: str, wanted: str) -> _Token:
        if self._token.kind != kind:
            raise self._token.unexpected(wanted)
        return self._advance()

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._token.unexpected(repr(text))

    def _accept(self, text: str) -> bool:
        return self._token.text == text and bool(self._advance())

    def _advance(self) -> _Token:
        """Move on by one token, and inside brackets also past line ends."""
        token, self._token = self._token, next(self._rest, self._token)
        while self._depth and self._token.kind == "newline":
            self._token = next(self._rest)
        return token
