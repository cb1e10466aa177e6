"""Tells the names of LLVM's transforms from those of its other passes. It runs in a bare Python too."""

# These print, check or stand for other passes. Some open a window, or end the process.
_FIRST_WORDS = ("print-", "dot-", "view-", "verify-", "invalidate-", "require-", "no-op-", "trigger-")
_PIPELINES = ("default", "function-simplification")
_ENDS_OF_PIPELINES = ("lto", "lto-pre-link")


def is_transform(name: str) -> bool:
    """Whether a pass of this name may change the IR, and the name can be given to `-opt-disable` and to passcov.

    A log has the C++ class of a pass that lacks a name, as in `InvalidateAnalysisPass<llvm::AAManager>`.
    """
    if any(character in name for character in "<,@"):
        return False
    return not (f"{name}-".startswith(_FIRST_WORDS) or name in _PIPELINES or name.endswith(_ENDS_OF_PIPELINES))
