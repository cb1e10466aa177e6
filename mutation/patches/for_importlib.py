"""Chooses the code of source files as they are imported, by whatever name and finder."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import replaced

PlainCode = Callable[[], CodeType | None]


def importing_by(code_for: Callable[[SourceFileLoader, PlainCode], CodeType | None]) -> AbstractContextManager[None]:
    plain_code = SourceFileLoader.get_code
    return replaced(
        SourceFileLoader, "get_code", lambda loader, name: code_for(loader, lambda: plain_code(loader, name))
    )
