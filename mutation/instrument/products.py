"""Tells whether a pass's result is another kind of IR, as a lowering's is, and not a flag, a report or a new node.

One call can only suggest that. `decide/lowering.py` goes by all the calls, and where they leave a doubt by the tests.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from itertools import islice
from numbers import Number
from typing import Any, NamedTuple

from ..discovery.objects import attributes_of
from ..model.noop import NONE, Product, Shape
from .returns import MISSING, is_like
from .structure import is_atom

_SEQUENCES = (list, tuple, deque)
_MOST_PARTS = 5000  # of an IR, which is read from the top down
_MOST_FIELDS = 8  # a longer tuple or dict is a collection, and no record
_MOST_ITEMS = 20  # are looked at in a collection, to tell what it is a collection of
_MOST_DEPTH = 3
_ENOUGH_IN_COMMON = 3
_WORD = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"\b\d+(?:\.\d+)?")
_NAMED_LIKE_A_REPORT = re.compile(
    r"(results?|reports?|stat(s|us|istics)|info|summary|analysis|outcome|diagnostics?|metrics|changes)$", re.IGNORECASE
)


class _Content(NamedTuple):
    """What a value is made of, at any depth."""

    words: set[str]
    numbers: set[str]
    classes: set[type]
    objects: set[int]  # their ids

    def is_taken_from(self, source: "_Content") -> bool:
        """Whether it repeats enough of the names or the constants in `source` to have been made from that."""
        words, numbers = self.words & source.words, self.numbers & source.numbers
        if len(words) + len(numbers) >= _ENOUGH_IN_COMMON or 2 * len(words) > len(source.words):
            return True
        return len(numbers) > 1  # one number may be a count that equals a constant by chance


def is_ordinary_result(result: Any, ir: Any) -> bool:
    """Whether a result is one that no lowering gives: a flag, a count, a version of the IR, or something around one."""
    if ir is MISSING or result is None or isinstance(result, Number | Enum | Set | Iterator):
        return True
    if isinstance(result, _SEQUENCES) and isinstance(ir, (*_SEQUENCES, Iterator)):
        return not _has_other_items(result, ir)
    if is_like(result, ir):
        return True
    if _NAMED_LIKE_A_REPORT.search(type(result).__name__):
        return True
    if isinstance(result, list | tuple | dict) and any(type(part) is bool for part in _some_parts(result)):
        return True
    if any(_is_version_of(part, ir) for part in near_parts(result)):
        return True
    return _reuses_children(result, ir) or replaces_a_part(result, ir)


def replaces_a_part(result: Any, ir: Any) -> bool:
    """Whether a result is a new version of one part of the IR, for the caller to put back: `f.body = peephole(f)`.

    The part may also come as the largest in a wrapper, as in `(body, count)`.
    """
    if type(result) in (str, bytes):
        return not isinstance(ir, _SEQUENCES) and any(_is_edit_of(result, part) for part in _some_parts(ir))
    collections = [some_items(result)]
    if type(result) is not list:
        collections.append(max(map(some_items, _some_parts(result)), key=len, default=[]))
    old_collections = filter(None, map(some_items, near_parts(ir)))
    return any(_are_of_one_sort(new, old) for old in old_collections for new in collections if new)


def is_empty_finding(result: Any, ir: Any) -> bool:
    """Whether a result is a record of empty collections, though the IR holds something. A lowering seldom gives one."""
    if not is_record(result) or _has_structure(result):
        return False
    holds_a_collection = any(isinstance(part, (*_SEQUENCES, dict, set)) for part in _some_parts(result))
    return holds_a_collection and _has_structure(ir)


def product_in(result: Any, ir: Any, made_from: Shape) -> Product | None:
    """Describes a result that is not `is_ordinary_result`, if it holds the content of `ir` in another form.

    None for one that holds too little to tell, such as statistics, a message, or the code for an empty program.
    `made_from` names the argument that is the IR.
    """
    kind = type(result)
    if kind in (bytes, bytearray):  # machine code shows nothing of its source
        return Product(kind.__name__, made_from, empty_results=(("empty", kind.__name__),)) if result else None
    if not _has_structure(result) or (isinstance(result, _SEQUENCES) and not any(True for _ in _items(result))):
        return None
    source = _content_of(ir)
    if kind in source.classes and is_record(result):  # it is a node of the same IR
        return None
    if not _content_of(result).is_taken_from(source):
        return None
    if isinstance(result, _SEQUENCES) and isinstance(ir, _SEQUENCES):
        name = f"{kind.__name__} of {type(next(_items(result))).__name__}"
        empty = "empty", "tuple" if isinstance(result, tuple) else "list"
        return Product(name, made_from, is_surely_ir=True, empty_results=(empty,), is_of_items=True)
    product = Product(kind.__name__, made_from, _is_surely_ir(result), _empty_results(result, source))
    return product if product.is_surely_ir or product.empty_results else None


# What a value holds


def is_record(value: Any) -> bool:
    """Whether it is an object of one of the compiler's own classes."""
    return type(value).__module__ not in ("builtins", "collections") and not is_atom(value)


def code_in(value: Any) -> list[Any]:
    """Some of the compiler's objects in a collection, or in those of an object such as a graph."""
    collections = near_parts(value) if is_record(value) else [value]
    return [item for collection in collections for item in some_items(collection) if is_record(item)]


def _parts(value: Any) -> Iterator[Any]:
    """The attributes and the items of a value, without running any of the compiler's code."""
    if is_atom(value):
        return
    yield from attributes_of(value).values()
    if isinstance(value, dict):
        yield from dict.values(value)
    yield from _items(value)


def _items(value: Any) -> Iterator[Any]:
    """The items of a sequence or a set, read as its builtin base class holds them."""
    for kind in (*_SEQUENCES, set, frozenset):
        if isinstance(value, kind):
            yield from kind.__iter__(value)  # type: ignore[arg-type]


def some_items(value: Any) -> list[Any]:
    """The first few items of a sequence or a set, or values of a dict. Anything else has none."""
    return list(islice(dict.values(value) if isinstance(value, dict) else _items(value), _MOST_ITEMS))


def _some_parts(value: Any) -> list[Any]:
    """All the attributes of a value, and its first few items."""
    attributes = 0 if is_atom(value) else len(attributes_of(value))
    return list(islice(_parts(value), attributes + _MOST_ITEMS))


def near_parts(value: Any) -> list[Any]:
    """The parts of a value and their parts, which is as deep as a wrapper keeps its IR."""
    parts = _some_parts(value)
    return parts + [inner for part in parts for inner in _some_parts(part)]


def classes_in(value: Any) -> set[type]:
    """The classes of a value and of the objects that it holds at any depth, as far as a large one is read."""
    return _content_of(value).classes


def objects_in(value: Any) -> set[int]:
    """The ids of a value and of the objects that it holds at any depth, as far as a large one is read."""
    return _content_of(value).objects


def _content_of(value: Any) -> _Content:
    """The names, the constants and the classes in a value. Zero is left out, since any report is full of it."""
    content = _Content(set(), set(), set(), set())
    waiting = deque([value])
    for _ in range(_MOST_PARTS):
        if not waiting:
            break
        part = waiting.popleft()
        if type(part) in (str, int, float):
            text = str(part) if type(part) is not int or part.bit_length() <= 64 else ""
            content.words.update(_WORD.findall(text.lower()))
            content.numbers.update(number for number in _NUMBER.findall(text) if float(number))
        elif not is_atom(part) and id(part) not in content.objects:
            content.objects.add(id(part))
            content.classes.add(type(part))
            room = max(0, _MOST_PARTS - len(waiting))
            waiting.extend(islice(_parts(part), room))
            if isinstance(part, dict):
                waiting.extend(islice(dict.keys(part), room))
    return content


# Signs of an ordinary pass


def _is_version_of(part: Any, ir: Any) -> bool:
    """Whether a part of a result may be the IR, old or new. Where that is a list or a text, not just any other is."""
    if part is ir:
        return True
    if type(ir) is str:
        return type(part) is str and 2 * len(set(part.split()) & set(ir.split())) > len(set(ir.split()))
    if type(ir) in (list, tuple):
        return isinstance(part, list | tuple) and _are_alike(_some_parts(part), ir[:_MOST_ITEMS])
    return is_like(part, ir)


def _are_alike(items: list[Any], others: Any) -> bool:
    return any(is_like(item, other) for item in items for other in others)


def _is_edit_of(text: str | bytes, part: Any) -> bool:
    """Whether a text may be a part of the IR with some changes. For bytes, any part of that type will do."""
    if type(part) is not type(text):
        return False
    if type(text) is bytes:
        return True
    new, old = set(text.split()), set(part.split())
    return len(old) > 1 and 2 * len(new & old) >= len(new)


def _are_of_one_sort(new: list[Any], old: list[Any]) -> bool:
    """Whether two collections may be the same code before and after a pass, by the items that they share."""
    old_sorts = set(map(_sort_of, old)) - {None}
    shared = [item for item in new if _sort_of(item) in old_sorts]
    return 2 * len(shared) >= len(new) or not all(map(is_atom, shared))


def _sort_of(item: Any) -> object:
    """What an instruction has in common with its like: its class, its opcode, its keys, or its whole text. Or None."""
    kind = type(item)
    if kind in (str, int):
        return kind, item
    if kind in (tuple, list):
        return (kind, item[0]) if item and isinstance(item[0], str | Enum) else None
    if kind is dict:
        return kind, frozenset(item)
    return kind if is_record(item) else None


def _has_other_items(result: Any, ir: Any) -> bool:
    """Whether a sequence holds only objects that have nothing to do with the items of the IR, which is one too.

    Items from the same module may be siblings without a base class. An empty sequence shows nothing either way.
    """
    if isinstance(ir, Iterator) or hasattr(type(result), "_fields"):
        return False
    items, given = list(islice(_items(result), _MOST_ITEMS)), list(islice(_items(ir), _MOST_ITEMS))
    modules = {type(item).__module__ for item in given}
    if not all(is_record(item) and type(item).__module__ not in modules for item in items):
        return False
    is_report = any(_NAMED_LIKE_A_REPORT.search(type(item).__name__) for item in items)
    return not is_report and not _are_alike(items, given)


def _reuses_children(result: Any, ir: Any) -> bool:
    """Whether a result is an object around the same sort of children as the IR, and so another node of that IR."""
    if not is_record(result) or not is_record(ir):
        return False
    classes_below_ir = {type(part) for part in _children(ir)}
    return type(result) in classes_below_ir or any(type(part) in classes_below_ir for part in _children(result))


def _children(node: Any) -> Iterator[Any]:
    """The objects that a node holds itself, or in a plain list or dict."""
    for part in _some_parts(node):
        candidates = [part] if is_record(part) else _some_parts(part)
        yield from filter(is_record, candidates)


# Signs of an IR


def _has_structure(value: Any) -> bool:
    """Whether it holds more than flags, counts and single words."""
    if type(value) is str:
        return len(_WORD.findall(value) + _NUMBER.findall(value)) > 1
    parts = _some_parts(value)
    if isinstance(value, _SEQUENCES) and any(type(part) is str for part in parts):
        return True
    return any(_has_content(part) for part in parts)


def _has_content(part: Any) -> bool:
    """Whether a part of a result is an object, a collection with something in it, or a text of several words."""
    return _has_structure(part) if type(part) is str else bool(_some_parts(part))


def _is_surely_ir(result: Any) -> bool:
    """Whether it is an object with none of the marks of a report.

    Those are a flag, a time, a count of zero or an empty collection, which say "nothing done", and a table of findings.
    """
    if not is_record(result) or isinstance(result, Mapping):
        return False
    for part in _some_parts(result):
        is_empty = isinstance(part, (*_SEQUENCES, str, int)) and not is_record(part) and not part
        if is_empty or isinstance(part, bool | float | Mapping | Set):
            return False
    return True


# What a step that found nothing would return


def _empty_results(result: Any, source: _Content) -> tuple[Shape, ...]:
    """The ways to build a result of this sort with nothing in it of the IR, whose content is `source`.

    A short tuple or dict may be a collection, or have a place for each of several things. Both are offered.
    """
    emptied = _emptied(result, source, depth=0)
    if emptied == NONE:
        return ()
    if type(result) in (tuple, dict):
        return tuple(dict.fromkeys([emptied, ("empty", type(result).__name__)]))
    return (emptied,)


def _emptied(value: Any, source: _Content, depth: int) -> Shape:
    """The recipe for this value with its collections emptied and its counts at zero. NONE if there is none.

    The value lies `depth` levels down in a result. A word in a field, such as a status, is kept unless it comes from
    the IR, whose content is `source`.
    """
    kind = type(value)
    if value is None or kind is bool:
        return "constant", value
    if kind is str:
        is_own_word = len(value.split()) == 1 and not source.words.intersection(_WORD.findall(value.lower()))
        return "constant", value if depth and is_own_word else ""
    if kind in (int, float):
        return "constant", kind()
    if isinstance(value, Enum):
        return "member", kind.__module__, kind.__qualname__, value.name
    if (fields := _fields(value, is_whole_result=not depth)) and depth < _MOST_DEPTH:
        name = f"{kind.__module__}:{kind.__qualname__}" if is_record(value) else kind.__name__
        return "parts", name, tuple(fields), tuple(_emptied(part, source, depth + 1) for part in fields.values())
    container = next((plain for plain in (list, tuple, dict, set, frozenset, bytes) if isinstance(value, plain)), None)
    return ("empty", container.__name__) if container else NONE


def _fields(value: Any, is_whole_result: bool) -> dict[Any, Any]:
    """The fields of a record that can be built again, by name or index. It is empty for any other value.

    A short tuple or dict counts as a record if it is the whole result, and as a collection if it is a part of one.
    """
    if "<locals>" in type(value).__qualname__:
        return {}
    if isinstance(value, tuple):
        has_places = hasattr(type(value), "_fields") or (is_whole_result and len(value) <= _MOST_FIELDS)
        return dict(enumerate(value)) if has_places else {}
    if type(value) is dict:
        has_places = is_whole_result and len(value) <= _MOST_FIELDS and all(type(key) is str for key in value)
        return value if has_places else {}
    return attributes_of(value) if is_record(value) and not isinstance(value, list | dict | Set) else {}
