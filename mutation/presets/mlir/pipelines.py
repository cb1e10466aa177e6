"""Reads and edits the text of an MLIR pipeline, such as `builtin.module(inline,func.func(cse))`.

An edit leaves every part that it does not concern as it was written. The hook runs this in a bare Python.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Set

    # Gives the text that takes a step's place, which is empty to delete it, or None to keep the step.
    Change = Callable[["Step"], str | None]

_CLOSER_OF = {"{": "}", "(": ")", "[": "]", "'": "'", '"': '"'}
_QUOTES = "'\""
# The options that hold a pipeline even where the command line does not set them, by their pass.
_DEFAULT_PIPELINES = {"inline": ("default-pipeline", "canonicalize")}
# The inliner runs its default on an operation whose own pipeline is empty, so that one gets a pass that does nothing.
_PIPELINES_BY_OPERATION = "op-pipelines"
NO_OP = "composite-fixed-point-pass"


class Step:
    """One pass or registered pipeline, where a pipeline names it."""

    def __init__(self, name: str, options: str, nests: tuple[str, ...] = (), owner: str = "") -> None:
        self.name = name
        self.options = options  # without the braces around them
        self.nests = nests  # the operations around it, outermost first, such as `builtin.module` and `func.func`
        self.owner = owner  # the pass in whose options it stands, if any

    def text(self) -> str:
        """The step as a pipeline writes it."""
        return f"{self.name}{{{self.options}}}" if self.options else self.name


def steps_in(pipeline: str, owner: str = "") -> list[Step]:
    """Every step of a pipeline, with those of the pipelines in their options."""
    steps: list[Step] = []
    edit(pipeline, steps.append, owner=owner)
    return steps


def deleting(names: "Set[str]") -> "Change":
    """The change that deletes the passes with these names."""
    return lambda step: "" if step.name in names else None


def edit(pipeline: str, change: "Change", nests: tuple[str, ...] = (), owner: str = "") -> str:
    """The text of a pipeline with each step kept, replaced or deleted, as `change` says. It is empty if none is left.

    Where this pipeline is part of a larger one, `nests` and `owner` say where it stands, as they do in a `Step`.
    """
    items = _split(pipeline, ",")
    edited = [_edit_item(item, change, nests, owner) for item in items]
    if edited == items:
        return pipeline
    return ",".join(item for item in edited if item)


def edit_options(step: Step, change: "Change") -> str:
    """A pass's options, with the pipelines in them edited. That includes one which it runs by default."""
    options = _split(step.options, " ")
    edited = [_edit_option(option, change, step.name) for option in options]
    if step.name in _DEFAULT_PIPELINES:
        key, pipeline = _DEFAULT_PIPELINES[step.name]
        if not any(option.startswith(f"{key}=") for option in options):
            default = f"{key}={pipeline}"
            changed = _edit_option(default, change, step.name)
            if changed != default:
                edited.append(changed)
    return step.options if edited == options else " ".join(edited)


def inside_of(pipeline: str, depth: int) -> str:
    """What stands inside this many nests: `cse` for `builtin.module(func.func(cse))` and 2."""
    for _ in range(depth):
        pipeline = pipeline.strip().partition("(")[2].removesuffix(")")
    return pipeline


def _edit_item(item: str, change: "Change", nests: tuple[str, ...], owner: str) -> str:
    """Edits what stands between two commas of a pipeline, which is a nest or a step."""
    operation, _, inside = item.partition("(")
    if item.endswith(")") and "{" not in operation:
        inside = inside.removesuffix(")")
        edited = edit(inside, change, (*nests, operation.strip()), owner)
        if edited == inside:
            return item
        return f"{operation}({edited})" if edited else ""  # an empty nest does not parse
    name, _, options = item.partition("{")
    step = Step(name.strip(), options.removesuffix("}"), nests, owner)
    replacement = change(step)
    if replacement is not None:
        return replacement
    options = edit_options(step, change)
    return item if options == step.options else Step(step.name, options).text()


def _edit_option(option: str, change: "Change", owner: str) -> str:
    """Edits one `key=value` of a pass, if the key says that it holds a pipeline. Quotes or braces around it stay."""
    key, _, value = option.partition("=")
    if "pipeline" not in key:
        return option
    opener = closer = ""
    if len(value) > 1 and value[0] in "{'\"" and value[-1] == _CLOSER_OF[value[0]]:
        opener, value, closer = value[0], value[1:-1], value[-1]
    if key == _PIPELINES_BY_OPERATION:
        edited = _edit_without_emptying(value, change, owner)
    else:
        edited = edit(value, change, owner=owner)
    return option if edited == value else f"{key}={opener}{edited}{closer}"


def _edit_without_emptying(pipelines: str, change: "Change", owner: str) -> str:
    """Edits a list such as `func.func(cse),gpu.func(sccp)`. An operation that is left without a pass gets a no-op."""
    items = _split(pipelines, ",")
    edited = []
    for item in items:
        operation = item.partition("(")[0]
        edited.append(edit(item, change, owner=owner) or f"{operation}({NO_OP})")
    return pipelines if edited == items else ",".join(edited)


def _split(text: str, separator: str) -> list[str]:
    """The parts between those separators that stand in no brackets and no quotes. A blank means any white space."""
    parts = [""]
    awaited: list[str] = []  # what closes each bracket or quote that is open
    for character in text:
        is_quoted = bool(awaited) and awaited[-1] in _QUOTES
        if awaited and character == awaited[-1]:
            awaited.pop()
        elif character in _CLOSER_OF and not is_quoted:
            awaited.append(_CLOSER_OF[character])
        elif not awaited and (character.isspace() if separator == " " else character == separator):
            parts.append("")
            continue
        parts[-1] += character
    return [part.strip() for part in parts if part.strip()]
