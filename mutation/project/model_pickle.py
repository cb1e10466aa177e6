"""Reads pickles that hold passcov's own data, and refuses any that would make or call something else."""

import pickle
from typing import IO, Any

from .. import model


def load(file: IO[bytes], *others: type) -> Any:
    """The next object of the file. It may hold the classes of `model`, and `others`."""
    allowed = {(kind.__module__, kind.__name__) for kind in others}

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            is_ours = module.startswith(f"{model.__name__}.") or (module, name) in allowed
            found = super().find_class(module, name) if is_ours else None
            if not isinstance(found, type) or found.__module__ != module:
                raise pickle.UnpicklingError(name)
            return found

    return Unpickler(file).load()
