"""What `passcov suggest` needs to know of vyper's Venom IR.

replay = "replay_vyper:replay"
fingerprint = "replay_vyper:text_of"
"""

import re

from vyper.compiler.settings import OptimizationLevel
from vyper.venom.analysis import IRAnalysesCache
from vyper.venom.check_venom import check_venom_ctx
from vyper.venom.parser import parse_venom
from vyper.venom.passes.base_pass import IRGlobalPass

# A string is matched first, and kept, so that a semicolon in it does not count as the start of a comment.
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|;.*')


def text_of(ir: object) -> str:
    """A function or a context as text that reads back the same.

    The comments are left out, since they hold analyses and source lines that the parser does not restore.
    """
    lines = _STRING_OR_COMMENT.sub(lambda match: match[1] or "", str(ir)).splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines if line.strip())


def replay(pass_class: type, text: str) -> str:
    """Runs a pass on the IR that the text holds, and gives the text of the outcome. Raises for a malformed IR."""
    context = parse_venom(text)
    check_venom_ctx(context)
    caches = {function: IRAnalysesCache(function) for function in context.functions.values()}
    if issubclass(pass_class, IRGlobalPass):
        pass_class(caches, context, OptimizationLevel.GAS).run_pass()
    else:
        for function, cache in caches.items():
            pass_class(cache, function).run_pass()
    return text_of(context)
