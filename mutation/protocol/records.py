"""A file of records that any of a trial's processes appends to, and that passcov reads at its own pace.

Unlike a message on a socket, a record wakes nobody, which for a quick test would cost a tenth of its time.
"""

import os
import pickle
from typing import Generic, TypeVar

from .messages import HEADER, encode

Record = TypeVar("Record")


class RecordFile(Generic[Record]):
    """One such file, with how far this process has read it."""

    def __init__(self, folder: str, name: str) -> None:
        self._path = os.path.join(folder, name)
        self._read = 0  # how many bytes of it
        # Bound now, and not in the module, where a fake file system would find and replace them.
        self._open, self._write, self._close = os.open, os.write, os.close

    def append(self, record: Record) -> None:
        """Adds a record in a single write, so that those of several processes do not mix."""
        descriptor = self._open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._write(descriptor, encode(record))
        self._close(descriptor)

    def new_records(self) -> list[Record]:
        """The records that were added since the last call. One that is half written is left for the next."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._read)
                data = memoryview(file.read())
        except FileNotFoundError:
            return []
        records = []
        while len(data) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(data)[0]
            if len(data) < end:
                break
            records.append(pickle.loads(data[HEADER.size : end]))
            data = data[end:]
            self._read += end
        return records
