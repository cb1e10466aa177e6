"""Reads from the source which functions and classes belong together, in each way that compilers have of tying passes.

No module here says whether a family consists of passes: `selection` does, by what the tests showed. To add a way, write
a function `(index) -> families`, and give it a place in `families_of`.
"""

from ..index import Index
from . import by_base_class, by_decorator, by_list, by_override, by_rule_table
from .family import Family


def families_of(index: Index) -> list[Family]:
    """All the families of a project. Where two share a member, the earlier one gets it."""
    finders = (by_base_class, by_decorator, by_rule_table, by_list, by_override)
    return [family for finder in finders for family in finder.find(index)]
