"""Finds the project's test files by their names and their text, whether or not `tests` selects them."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePath

from .stamps import python_files

_TEST_FILE = re.compile(r"test_.*|.*_tests?|tests|[Tt]est[A-Z].*")
_OTHER_FOLDER = re.compile(r"docs?|examples?|extra|external|bench(marks?)?|build|third_?party|3rdparty|_?vendor(ed)?")
_HOLDS_TESTS = re.compile(r"\b(def test|class \w*(Test|Suite)|pytest|unittest)")
_TEST_AFFIX = re.compile(r"^test_|_tests?$")

SHORTEST_TELLING_NAME = 5  # a shorter one stands in most test files


def read_test_files(root: Path) -> dict[str, str]:
    """The text of each test file by its path from the root, without those of examples and vendored code."""
    texts = {}
    for file in python_files(root):
        path = file.relative_to(root)
        if _TEST_FILE.fullmatch(path.stem) and not any(map(_OTHER_FOLDER.fullmatch, path.parent.parts)):
            texts[path.as_posix()] = file.read_text(encoding="utf-8-sig", errors="replace")
    return {name: text for name, text in texts.items() if _HOLDS_TESTS.search(text)}


def subject_of(file: str) -> str:
    """What a test file is named after: "inliner" for `tests/test_inliner.py`."""
    return _TEST_AFFIX.sub("", PurePath(file).stem)


def own_test_files(texts: Mapping[str, str], modules: Mapping[str, str]) -> dict[str, str]:
    """The file that was most likely written to test each pass, for those that a file's text or its name mentions.

    `modules` has the last part of each pass's module, by the pass's name. A file that is named after either comes
    first, then one with a test that is named after the pass, and then the one that names the pass most often.
    """
    merits: dict[str, dict[str, tuple[bool, bool, int]]] = {name: {} for name in modules}
    by_letters = defaultdict(set)
    for name in modules:
        by_letters[_letters_of(name)].add(name)
    for file in sorted(texts):
        mentions = Counter(re.findall(r"\w+", texts[file]))
        test_names = _letters_of(" ".join(word for word in mentions if word.lower().startswith("test")))
        namesakes = by_letters[_letters_of(subject_of(file))]  # its tests may get the pass from a registry
        for name in namesakes | (merits.keys() & mentions.keys()):
            is_named_after_it = name in namesakes or subject_of(file) == modules[name]
            merits[name][file] = is_named_after_it, _letters_of(name) in test_names, mentions[name]
    telling = {name: files for name, files in merits.items() if files and len(name) >= SHORTEST_TELLING_NAME}
    return {name: max(files, key=files.__getitem__) for name, files in telling.items()}


def _letters_of(name: str) -> str:
    """A name in a form that is the same for `FoldLoops` and `fold_loops`."""
    return name.lower().replace("_", "")


@lru_cache(maxsize=16)  # one file may test many passes
def functions_in(text: str) -> Mapping[str, str]:
    """The source of each test function or method in a file's text, by its name. It has none if it does not parse."""
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError):
        return {}
    statements += [inner for node in statements if isinstance(node, ast.ClassDef) for inner in node.body]
    functions = [node for node in statements if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    lines = text.split("\n")
    tests = (node for node in functions if node.name.startswith("test"))
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in tests}
