"""Which tests catch each optimization pass?

PYTEST_DONT_REWRITE
"""

# Every test process imports this package, so its names load only when they are used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import run
    from .errors import NoAnswerError, PasscovError, UsageError
    from .probe.by_hand import disabled
    from .result import MutantResult, PassResult, Result
    from .words import How, Kind, Verdict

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


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module in ("words", "errors", "result", "probe.by_hand", "api") if name in __all__ else ():
        if (value := vars(import_module(f".{module}", __name__)).get(name)) is not None:
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
