"""Makes the decoy of a rule: an item with the same pattern, whose function always declines."""

from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType, FunctionType
from typing import Any

from .probe_ids import RUNTIME


def with_decoy(item: Any, number: int) -> tuple[Any, ...]:
    """What stands in a table of rules for `item`, to test whether the matcher goes on after a rule declines.

    `(Add, fold)` gets a decoy before it, `(Add, always_declines)`. If the matcher then still reaches `fold`, declining
    is as good as deleting the rule. Where it is not clear which part is the rule's function, the item stays alone.
    `number` is that of the rule's mutant.
    """
    if isinstance(item, FunctionType):
        return _declining(item, number), item
    if type(item) not in (tuple, list) or sum(isinstance(part, FunctionType) for part in item) != 1:
        return (item,)
    parts = [_declining(part, number) if isinstance(part, FunctionType) else part for part in item]
    return type(item)(parts), item


def _declining(function: FunctionType, number: int) -> FunctionType:
    """A lookalike of a rule's function that only reports its call, for mutant `number`, and answers "no match".

    A matcher may read a rule's parameters, or copy its code, so it has the same parameters and no closure.
    """
    code = function.__code__
    first = code.co_varnames[0] if code.co_argcount + code.co_kwonlyargcount else "None"
    source = f"lambda {_parameters(code)}: {RUNTIME}.rules.decline({number}, {first})"
    decoy: FunctionType = eval(source, function.__globals__)
    decoy.__defaults__, decoy.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    decoy.__dict__.update(function.__dict__)
    return decoy


def _parameters(code: CodeType) -> str:
    """The parameter list of this code as source text, without defaults."""
    names = iter(code.co_varnames)
    parameters = [next(names) for _ in range(code.co_argcount)]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    if code.co_flags & CO_VARARGS:
        parameters.append(f"*{next(names)}")
    elif keywords:
        parameters.append("*")
    parameters += keywords
    if code.co_flags & CO_VARKEYWORDS:
        parameters.append(f"**{next(names)}")
    return ", ".join(parameters)
