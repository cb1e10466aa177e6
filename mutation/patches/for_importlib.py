"""Chooses the code of source files as they are imported, by whatever name and finder."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import replaced

PlainCode = Callable[[], CodeType | None]


def importing_by(code_for: Callable[[SourceFileLoader, PlainCode], CodeType | None]) -> AbstractContextManager[None]:
    """A context in which `code_for` gives the code of every source file that is imported.

    It gets the file's loader, and a function that gives the code which Python itself would have used.
    """
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        return code_for(loader, lambda: usual(loader, name))

    return replaced(SourceFileLoader, "get_code", get_code)
