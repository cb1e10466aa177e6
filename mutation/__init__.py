"""Which tests catch each optimization pass?

PYTEST_DONT_REWRITE
"""

# Every test process imports this package, so its names load only when they are used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import run
    from .model.result import MutantResult, PassResult
    from .session.in_process import disabled
    from .support.errors import NoAnswerError, PasscovError, UsageError

    pass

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

    for module in (
        ("model.enums", "support.errors", "model.result", "session.in_process", "api") if name in __all__ else ()
    ):
        if (value := vars(import_module(f".{module}", __name__)).get(name)) is not None:
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
