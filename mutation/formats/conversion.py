"""Converts between dataclasses and the dicts and lists of a JSON or TOML document, going by their annotations.

msgspec does the work. It is imported on first use, because test processes import the model, and must not load it.
The text is left to the standard library, since msgspec's own JSON has no lone surrogates, which a test's id or a
path can hold, and no infinities.
"""

from typing import Any, TypeVar

Value = TypeVar("Value")


def to_document(value: object) -> Any:
    """The value as dicts, sequences, strings and numbers. A field that has its default may be left out."""
    import msgspec

    return msgspec.to_builtins(value)


def from_document(document: Any, annotation: type[Value]) -> Value:
    """The value of this type that the document describes. Keys that the type does not have are passed over.

    Raises a `ValueError` that says what does not fit, and where.
    """
    import msgspec

    try:
        return msgspec.convert(document, annotation)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
