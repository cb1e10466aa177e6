"""What the files that passcov writes have in common: their conversion, their migration, and how to recognise them.

A format is defined by its dataclasses, so this package knows none of them: it is handed the type.
"""
