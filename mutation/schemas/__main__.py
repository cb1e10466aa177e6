"""Writes the shipped schemas anew, after a change to the definitions that they are made from."""

from pathlib import Path

from . import schema_files

if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
