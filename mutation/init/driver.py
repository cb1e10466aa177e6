"""Finds the function that `--from` names."""

from ..support.errors import UsageError, suggestion
from .index import Index, Symbol


def find_driver(index: Index, reference: str) -> Symbol:
    """The function or method of the project that `module:name` stands for. Raises `UsageError` if there is none."""
    module, _, name = reference.partition(":")
    if not all(part.isidentifier() for text in (module, name) for part in text.split(".")):
        raise UsageError(f"--from needs `module:function`, such as `compiler.driver:optimize`, and not {reference!r}")
    if module not in index.modules:
        raise UsageError(f"--from: the project has no module {module!r}{suggestion(module, index.modules)}")
    symbol = index.look_up(module, name)
    if symbol is None or (symbol.short_name != name.rpartition(".")[2] and "." in name):
        known = [function.name for function in index.functions if function.module == module]
        raise UsageError(f"--from: {module} has no function {name!r}{suggestion(name, known)}")
    if symbol.is_class:
        example = next((method for method in symbol.methods if not method.startswith("_")), "run")
        raise UsageError(f"--from: {reference} is a class; name its method, as in `{reference}.{example}`")
    if not symbol.is_function:
        raise UsageError(f"--from: {reference} is not a function that the project defines")
    return symbol
