"""Which tests of a Python file an edit concerns, by their text and by the names that they use."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

_EVERY_TEST = ""  # the name of what acts on all the tests of its file
_ACTS_UNASKED = re.compile(r"pytestmark|pytest_\w+|(set_?up|tear_?down)_?(module|function)?", re.I)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class EditedTests:
    """A test is concerned if it is new or reads differently, or uses something of its file that does."""

    def __init__(self, old: Sequence[ast.stmt], new: Sequence[ast.stmt], is_data: Callable[[str], bool]) -> None:
        """`is_data` tells whether a string names a file that has changed."""
        before, self._now = _bindings(old), _bindings(new)
        self._touched = {
            name
            for name in before.keys() | self._now.keys()
            if list(map(ast.dump, before.get(name, ()))) != list(map(ast.dump, self._now.get(name, ())))
            or any(is_data(text) for node in self._now.get(name, ()) for text in _strings(node))
        }
        members: dict[str, list[str]] = defaultdict(list)
        for name in self._now:
            members[name.rpartition(".")[0]].append(name)
        uses = {name: _uses(name, nodes, members) for name, nodes in self._now.items()}
        while more := {name for name in uses.keys() - self._touched if uses[name] & self._touched}:
            self._touched |= more
        self._is_rewritten = list(map(ast.dump, old)) != list(map(ast.dump, new))

    def include(self, path: Sequence[str]) -> bool:
        """`path` is a test's classes and function, without its parameters."""
        name = ".".join(path)
        if _EVERY_TEST in self._touched or name in self._touched:
            return True
        if name in self._now:
            return False
        # It is inherited, or made by code.
        owners = [owner for end in range(1, len(path)) if (owner := ".".join(path[:end])) in self._now]
        return owners[-1] in self._touched if owners else self._is_rewritten


def _bindings(body: Sequence[ast.stmt], prefix: str = "") -> dict[str, list[ast.AST]]:
    """What makes each name. A class's tests have names of their own, so that adding one leaves the others alone."""
    bound: dict[str, list[ast.AST]] = defaultdict(list)
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            tests = [member for member in statement.body if _is_test(member)]
            rest = [member for member in statement.body if member not in tests]
            bound[prefix + statement.name] += [*statement.decorator_list, *statement.bases, *statement.keywords, *rest]
            bound |= _bindings(tests, f"{prefix}{statement.name}.")
        else:
            for name, node in _bound_by(statement):
                bound[prefix + name].append(node)
    return bound


def _is_test(statement: ast.stmt) -> bool:
    return isinstance(statement, _Definition) and statement.name.lower().startswith("test")


def _bound_by(statement: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for alias in statement.names:
            origin = ast.Constant(f"{getattr(statement, 'module', '')} {alias.name}")
            yield _EVERY_TEST if alias.name == "*" else alias.asname or alias.name.partition(".")[0], origin
        return
    if isinstance(statement, _Definition):
        options = [node for node in _within(statement.decorator_list) if isinstance(node, ast.keyword)]
        names = [statement.name, *(_EVERY_TEST for option in options if option.arg == "autouse")]
        names += [text for option in options if option.arg == "name" for text in _strings(option)]  # of a fixture
    else:
        names = list(_stored_by(statement)) or list(_changed_by(statement))
    for name in dict.fromkeys(names):
        yield _EVERY_TEST if _ACTS_UNASKED.fullmatch(name) else name, statement


def _stored_by(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, _Definition | ast.alias):
            yield getattr(node, "asname", None) or node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """As `CASES.append(...)` changes `CASES`."""
    holders = (node.value for node in ast.walk(statement) if isinstance(node, ast.Attribute | ast.Subscript))
    return (holder.id for holder in holders if isinstance(holder, ast.Name))


def _uses(name: str, nodes: Sequence[ast.AST], members: Mapping[str, Sequence[str]]) -> set[str]:
    """A fixture is used by a parameter's name, or by a string. A class uses the `members` of its bases."""
    used = {name.rpartition(".")[0]} - {_EVERY_TEST}
    for node in _within(nodes):
        if isinstance(node, ast.Name | ast.arg):
            used.add(node.id if isinstance(node, ast.Name) else node.arg)
    used.update(text for node in nodes for text in _strings(node) if text.isidentifier())
    return used.union(*(members.get(base.id, ()) for base in nodes if isinstance(base, ast.Name)))


def _within(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))


def _strings(node: ast.AST) -> Iterator[str]:
    return (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant) and isinstance(inner.value, str))
