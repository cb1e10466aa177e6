"""Which tests of a Python file an edit concerns, by their text and by the names that they use."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

_EVERY_TEST = ""  # the name of what acts on all the tests of its file
_NAME_THAT_AFFECTS_EVERY_TEST = re.compile(r"pytestmark|pytest_\w+|(set_?up|tear_?down)_?(module|function)?", re.I)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class EditedTests:
    """The tests of one file that an edit concerns: those that are new or differ, or use something that does."""

    def __init__(self, old: Sequence[ast.stmt], new: Sequence[ast.stmt], is_data: Callable[[str], bool]) -> None:
        """Compares the `old` and `new` statements of a test file, to find the names whose definitions have changed.

        `is_data` tells whether a string names a changed data file. A definition with such a string counts as changed
        too.
        """
        before = _bindings(old)
        self._now = _bindings(new)
        self._is_rewritten = _differ(old, new)
        self._touched = set()
        for name in before.keys() | self._now.keys():
            nodes = self._now.get(name, [])
            names_changed_data = any(is_data(text) for node in nodes for text in _strings(node))
            if names_changed_data or _differ(before.get(name, []), nodes):
                self._touched.add(name)
        self._spread_to_users()

    def _spread_to_users(self) -> None:
        """Counts a test as changed if a helper, fixture or constant that it uses has changed, however indirectly."""
        members: dict[str, list[str]] = defaultdict(list)
        for name in self._now:
            members[name.rpartition(".")[0]].append(name)
        uses = {name: _uses(name, nodes, members) for name, nodes in self._now.items()}
        while more := {name for name in uses.keys() - self._touched if uses[name] & self._touched}:
            self._touched |= more

    def include(self, path: Sequence[str]) -> bool:
        """Whether the edit concerns a test. `path` is the test's classes and function, without its parameters."""
        name = ".".join(path)
        if _EVERY_TEST in self._touched or name in self._touched:
            return True
        if name in self._now:
            return False
        # It is inherited, or made by code, so it goes by the innermost of its classes that the file defines.
        for end in reversed(range(1, len(path))):
            owner = ".".join(path[:end])
            if owner in self._now:
                return owner in self._touched
        return self._is_rewritten


def _differ(old: Sequence[ast.AST], new: Sequence[ast.AST]) -> bool:
    """Whether two pieces of code differ in more than layout and comments."""
    return list(map(ast.dump, old)) != list(map(ast.dump, new))


def _bindings(body: Sequence[ast.stmt], prefix: str = "") -> dict[str, list[ast.AST]]:
    """For each name that these statements define, the code that makes it, so that versions compare name by name.

    A class's tests have dotted names of their own, such as `TestFold.test_add`, so that adding one leaves the others
    alone. `prefix` is the part up to the dot.
    """
    bound: dict[str, list[ast.AST]] = defaultdict(list)
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            tests = [member for member in statement.body if _is_test(member)]
            rest = [member for member in statement.body if member not in tests]
            for part in (statement.decorator_list, statement.bases, statement.keywords, rest):
                bound[prefix + statement.name] += part
            bound |= _bindings(tests, f"{prefix}{statement.name}.")
        else:
            for name, node in _bound_by(statement):
                bound[prefix + name].append(node)
    return bound


def _is_test(statement: ast.stmt) -> bool:
    return isinstance(statement, _Definition) and statement.name.lower().startswith("test")


def _bound_by(statement: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    """Each name that a statement defines or changes, with the code to compare for it between two versions of the file.

    An import counts for each name apart, so that importing one more name leaves the others alone. What acts on tests
    that do not name it, such as `pytestmark` or `import *`, goes under `_EVERY_TEST`.
    """
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for alias in statement.names:
            origin = ast.Constant(f"{getattr(statement, 'module', '')} {alias.name}")
            name = alias.asname or alias.name.partition(".")[0]
            yield _EVERY_TEST if name == "*" else name, origin
        return
    if isinstance(statement, _Definition):
        names = list(_names_of_definition(statement))
    else:
        names = list(_stored_by(statement)) or list(_changed_by(statement))
    for name in dict.fromkeys(names):
        yield _EVERY_TEST if _NAME_THAT_AFFECTS_EVERY_TEST.fullmatch(name) else name, statement


def _names_of_definition(definition: _Definition) -> Iterator[str]:
    """The names by which tests come to use a definition: its own, and what a fixture's `name` or `autouse` adds."""
    yield definition.name
    for node in _within(definition.decorator_list):
        if isinstance(node, ast.keyword) and node.arg == "autouse":
            yield _EVERY_TEST
        elif isinstance(node, ast.keyword) and node.arg == "name":
            yield from _strings(node)


def _stored_by(statement: ast.stmt) -> Iterator[str]:
    """The names that are assigned, defined or imported anywhere in the statement."""
    for node in ast.walk(statement):
        if isinstance(node, _Definition | ast.alias):
            yield getattr(node, "asname", None) or node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The names whose objects the statement may change, as `CASES.append(...)` changes `CASES`."""
    holders = (node.value for node in ast.walk(statement) if isinstance(node, ast.Attribute | ast.Subscript))
    return (holder.id for holder in holders if isinstance(holder, ast.Name))


def _uses(name: str, nodes: Sequence[ast.AST], members: Mapping[str, Sequence[str]]) -> set[str]:
    """The names whose change would also change `name`, which these nodes define. It errs towards too many.

    A method uses its class. A fixture is used by a parameter's name, or by a string. A class uses the tests of its
    bases, which `members` lists for each class.
    """
    used = {name.rpartition(".")[0]} - {_EVERY_TEST}
    for node in _within(nodes):
        if isinstance(node, ast.Name | ast.arg):
            used.add(node.id if isinstance(node, ast.Name) else node.arg)
    used.update(text for node in nodes for text in _strings(node) if text.isidentifier())
    return used.union(*(members.get(base.id, ()) for base in nodes if isinstance(base, ast.Name)))


def _within(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """These nodes, and all that are inside them."""
    return (inner for node in nodes for inner in ast.walk(node))


def _strings(node: ast.AST) -> Iterator[str]:
    """The string literals anywhere in the node."""
    return (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant) and isinstance(inner.value, str))
