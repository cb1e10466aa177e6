"""Which tests catch each optimization pass?

PYTEST_DONT_REWRITE
"""

# Every test process imports this package, so it imports nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import run
    from .model.enums import How, Kind, Verdict
    from .model.result import MutantResult, PassResult, Result
    from .session.in_process import disabled
    from .support.errors import NoAnswerError, PasscovError, UsageError

__all__ = [
    "How",
    "Kind",
    "MutantResult",
    "NoAnswerError",
    "PassResult",
    "PasscovError",
    "Result",
    "UsageError",
    "Verdict",
    "disabled",
    "run",
]

# The modules that define those names, the quickest to import first.
_MODULES = "model.enums", "support.errors", "model.result", "session.in_process", "api"


def __getattr__(name: str) -> object:
    """Imports a public name on its first use."""
    from importlib import import_module

    if name in __all__:
        for module_name in _MODULES:
            module = import_module(f".{module_name}", __name__)
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
