"""A no-op as the statements that a person would put at the top of the pass. A class is written `<module:name>`."""

from collections.abc import Sequence

from ..model.catalog import Pass, Site
from ..model.noop import NONE, Shape


def statements(shape: Shape, site: Site, pass_: Pass) -> str:
    def spell(shape: Shape) -> str:
        match shape:
            case ("input",):
                return _ir(site, pass_)
            case ("inherited",) if override := pass_.override_of(site):
                return override.super_call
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
                return _parts(kind, keys, list(map(spell, shapes)))
        return "NotImplemented"

    if shape[:2] != ("parts", "generator"):
        return f"return {spell(shape)}"
    yields, returns = shape[3]
    return ("" if yields == NONE else f"yield from {spell(yields)}; ") + (
        "return" if returns == NONE else f"return {spell(returns)}"
    )


def _ir(site: Site, pass_: Pass) -> str:
    first, dot, rest = (pass_.spec.ir or ("$1",))[0].partition(".")
    named = site.parameters[int(first[1:]) - 1 + site.is_method :] if first.startswith("$") else (first,)
    return f"{named[0]}{dot}{rest}" if named else "NotImplemented"


def _parts(kind: str, keys: Sequence[object], values: Sequence[str]) -> str:
    if kind == "dict":
        return "{" + ", ".join(f"{key!r}: {value}" for key, value in zip(keys, values, strict=True)) + "}"
    items = ", ".join(
        value if isinstance(key, int) else f"{key}={value}" for key, value in zip(keys, values, strict=True)
    )
    return {"tuple": f"({items}{',' if len(values) == 1 else ''})", "list": f"[{items}]"}.get(
        kind, f"<{kind}>({items})"
    )
