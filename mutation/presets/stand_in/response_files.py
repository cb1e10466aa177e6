"""Reads the arguments that `@FILE` stands for on a command line, as LLVM's tools do. It runs in a bare Python."""

import os

_BLANKS = " \t\r\n"
_QUOTES = "'\""


def expanded(arguments: list[str], open_files: tuple[str, ...] = ()) -> list[str]:
    """The arguments with each response file replaced by those in it, which may name more such files.

    One that cannot be read, or is among the `open_files` that led here, stays for the tool to complain of.
    """
    result = []
    for argument in arguments:
        text = _text_of(argument[1:]) if argument.startswith("@") and argument not in open_files else None
        if text is None:
            result.append(argument)
        else:
            result += expanded(_words_in(text), (*open_files, argument))
    return result


def _text_of(path: str) -> str | None:
    """The text of a response file, or None if it cannot be read."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    return os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))


def _words_in(text: str) -> list[str]:
    """Splits a text at blanks outside quotes. Unlike in a shell, a backslash escapes any character, wherever it is."""
    words = [""]
    open_quote = None
    characters = iter(text)
    for character in characters:
        if character == "\\":
            words[-1] += next(characters, character)
        elif character == open_quote:
            open_quote = None
        elif open_quote is None and character in _QUOTES:
            open_quote = character
        elif open_quote is None and character in _BLANKS:
            words.append("")
        else:
            words[-1] += character
    return [word for word in words if word]
