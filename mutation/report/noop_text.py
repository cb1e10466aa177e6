"""A no-op as the statements that a person would put at the top of the pass. A class is written `<module:name>`."""

from collections.abc import Sequence

from ..model.catalog import Pass
from ..model.noop import NONE, Noop, Shape
from ..model.site import Site

_NO_SOURCE = "NotImplemented"  # stands for a value that cannot be written down


def statements(noop: Noop, site: Site, pass_: Pass) -> str:
    """The Python that switches the pass's function at `site` off, such as `return graph`, for reports and the audit."""
    resets = [f"self.{name} = {text}" for name, text in noop.resets_made]
    return "; ".join([*resets, _returning(noop.shape, site, pass_)])


def _returning(shape: Shape, site: Site, pass_: Pass) -> str:
    """The statements that give the value which `shape` describes, in the forms that `model/noop.py` lists."""
    if shape[:2] != ("parts", "generator"):
        return f"return {_expression(shape, site, pass_)}"
    yields, returns = shape[3]
    ending = "return" if returns == NONE else f"return {_expression(returns, site, pass_)}"
    if yields == NONE:
        return ending
    return f"yield from {_expression(yields, site, pass_)}; {ending}"


def _expression(shape: Shape, site: Site, pass_: Pass) -> str:
    """The Python expression for a value that a switched-off pass returns, as written in its function at `site`.

    `shape` describes the value: `("input",)` may give `graph`, and `("constant", False)` gives `False`.
    """
    match shape:
        case ("input",):
            return _ir(site, pass_)
        case ("inherited",) if override := pass_.override_of(site):
            return override.super_call
        case ("converted", kind, source):
            name = f"<{kind}>" if ":" in kind else kind
            return f"{name}({_expression(source, site, pass_)})"
        case ("length",):
            return f"len({_ir(site, pass_)})"
        case ("parameter" | "attribute", *names):
            return ".".join(names)
        case ("constant", value):
            return repr(value)
        case ("member", module, kind, name):
            return f"<{module}:{kind}>.{name}"
        case ("empty", kind):
            return f"{kind}()"
        case ("parts", kind, keys, shapes):
            return _container(kind, keys, [_expression(part, site, pass_) for part in shapes])
    return _NO_SOURCE


def _ir(site: Site, pass_: Pass) -> str:
    """The expression by which the pass's function at `site` refers to its IR, such as `graph` or `self.module`.

    The key `ir` says where that is. There `$1`, the default, stands for the first parameter after any `self`.
    """
    written = pass_.spec.ir[0] if pass_.spec.ir else "$1"
    if not written.startswith("$"):
        return written
    number, dot, attributes = written[1:].partition(".")
    index = int(number) - 1 + site.is_method
    if index >= len(site.parameters):
        return _NO_SOURCE
    return site.parameters[index] + dot + attributes


def _container(kind: str, keys: Sequence[object], values: Sequence[str]) -> str:
    """The source of a dict, a tuple, a list, or a record of the class `kind`. A key that is a number is a position."""
    pairs = list(zip(keys, values, strict=True))
    if kind == "dict":
        return "{" + ", ".join(f"{key!r}: {value}" for key, value in pairs) + "}"
    items = ", ".join(value if isinstance(key, int) else f"{key}={value}" for key, value in pairs)
    if kind == "tuple":
        return f"({items},)" if len(values) == 1 else f"({items})"
    return f"[{items}]" if kind == "list" else f"<{kind}>({items})"
