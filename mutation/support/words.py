"""Finds the words in the text of an IR, or in the name of a pass, without knowing the IR's grammar."""

import re

# A keyword or the name of an operation. Names with a sigil are values, which compilers number as they please.
WORD = re.compile(r"(?<![\w%$@^.])[A-Za-z_][\w.]*(?<!\.)")
_NUMBERED = re.compile(r"[_.]\d+$|^[A-Za-z_]\d+$")


def is_numbered(word: str) -> bool:
    """Whether the word looks like a name that a counter made, such as `tmp_3` or `v12`."""
    return _NUMBERED.search(word) is not None


def operations_in(text: str) -> set[str]:
    """The names of an IR's operations. In most IRs that is a line's first word, after the `=` if it has one."""
    operations = set()
    for line in text.splitlines():
        right_side = line.partition(" = ")[2] or line
        if word := WORD.search(right_side):
            operations.add(word[0])
    return operations


def identifier_for(mutant: str) -> str:
    """A mutant's name as part of an identifier: `FoldCFG@step:_run:1a2b` gives `fold_cfg_step_run_1a2b`."""
    pass_name, _, rest = mutant.partition("@")
    return "_".join([snake_case(pass_name), *re.findall(r"[A-Za-z0-9]+", rest)])


def snake_case(name: str) -> str:
    """A pass's name as part of an identifier: `SimplifyCFGPass` gives `simplify_cfg_pass`."""
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", name)
    return "_".join(words).lower() or "pass"
