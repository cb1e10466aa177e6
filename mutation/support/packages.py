"""Tells the modules whose classes are the bases of all sorts of things from those that may define an IR."""

import sys

_FOR_RECORDS = frozenset({"pydantic", "msgspec", "typing_extensions"})
_WITH_AN_IR = frozenset({"ast", "_ast", "lib2to3", "xml"})


def is_general_module(module: str) -> bool:
    """Whether two classes have nothing in common by a base from this module, as by `abc.ABC` or `BaseModel`."""
    package = module.partition(".")[0]
    return package in _FOR_RECORDS or (package in sys.stdlib_module_names and package not in _WITH_AN_IR)
