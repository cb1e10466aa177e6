"""One function of a pass: where it is written, and what its source shows about switching it off."""

from dataclasses import dataclass

Position = tuple[int, int, int, int]  # first line and column, last line and column
# Assignments that set a flag, a count or a log on `self` back, as `("changed", "False")` for `self.changed = False`.
Resets = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Site:
    """A `def` or a lambda in a source file."""

    file: str
    position: Position
    name: str
    is_method: bool
    # What its source can return: "none", "false", "true", "super", "other", and "name:X" for a variable.
    returns: frozenset[str]
    parameters: tuple[str, ...] = ()
    passes_on: frozenset[str] = frozenset()  # parameters that stand in a `return`, alone or as a part of the result
    is_lazy: bool = False  # a generator or a coroutine, which runs later than it is called
    none_by_default: frozenset[str] = frozenset()  # the parameters whose default is None
    writes_to: frozenset[str] = frozenset()  # the parameters that its own statements can change in place
    declines_in_list: str = ""  # the parameter X, if `return [X]` or `yield X` is its way to say "nothing to do"
    only_selects: bool = False  # it gives that or nothing, so to give nothing may be its way instead
    ends_with_none: bool = False  # it returns None where none of its conditions holds
    read_at_a_position: frozenset[str] = frozenset()  # the parameters that it indexes with another, as in `code[i]`
    resets: Resets = ()  # with which a method starts

    @property
    def first_line(self) -> int:
        """The line of the word `def` or `lambda`, below any decorators."""
        return self.position[0]

    @property
    def last_line(self) -> int:
        """The line on which its body ends."""
        return self.position[2]

    @property
    def ir_by_source(self) -> str:
        """The parameter that is its IR, where its way to decline shows that: `return [node]`, or `return self`."""
        may_replace_its_object = self.is_method and {"name:self", "other"} <= self.returns
        return self.declines_in_list or ("self" if may_replace_its_object else "")

    @property
    def can_refuse(self) -> bool:
        """Whether its source can return None or False, the usual ways to say "nothing done"."""
        return not self.returns.isdisjoint({"none", "false"})

    @property
    def writes_only_to_self(self) -> bool:
        """Whether it is a method whose own statements can change its object, and none of its other arguments."""
        return self.is_method and self.writes_to == set(self.parameters[:1])

    @property
    def is_handler(self) -> bool:
        """Whether it is a visitor's method for one class of node, such as `visit_Add`."""
        return self.is_method and self.name.startswith("visit_")

    @property
    def declines_by_super(self) -> bool:
        """Whether it returns the inherited method's result on some paths, and a value of its own on others.

        Such a method says "nothing to do" with `return super().visit(node)`, so that is how it is switched off.
        """
        return "super" in self.returns and len(self.returns - {"none"}) > 1
