"""xDSL: subclasses of `ModulePass`, which rewrite a module in place."""

from importlib import import_module
from io import StringIO
from typing import Any

from ..instrument.fingerprint import automatic
from .preset import Preset, Style

PRESET = Preset(
    framework="xdsl",
    styles=(Style(base="xdsl.passes:ModulePass", method="apply", where=f"{__package__}.preset:is_class"),),
    # The second parameter is a pass's module, and a pattern's rewriter.
    keys={
        "ir": "$2",
        "noop": "none",
        "fires": "changed",
        "fingerprint": f"{__name__}:fingerprint",
        "replay": f"{__name__}:replay",
    },
)


def fingerprint(ir: Any) -> object:
    """A value to compare before and after a pass, to see whether it fired.

    That is a module's text, or for a rewrite pattern, whether its rewriter has acted.
    """
    if hasattr(ir, "has_done_action"):
        return ir.has_done_action
    if not isinstance(ir, import_module("xdsl.ir").Operation):
        return automatic(ir)[1]
    # The generic form shows every attribute, and can print an op that does not verify.
    text = StringIO()
    import_module("xdsl.printer").Printer(stream=text, print_generic_format=True).print_op(ir)
    return text.getvalue()


def replay(pass_class: Any, text: str) -> object:
    """Runs a new pass of this class on a module's text, and gives the resulting text, for the tests of `suggest`."""
    context = import_module("xdsl.context").Context(allow_unregistered=True)
    for name, factory in import_module("xdsl.dialects").get_all_dialects().items():
        context.register_dialect(name, factory)
    module = import_module("xdsl.parser").Parser(context, text).parse_module()
    module.verify()
    pass_class().apply(context, module)
    return fingerprint(module)
