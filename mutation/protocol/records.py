"""A file of records that any of a trial's processes appends to, and that passcov reads at its own pace.

Unlike a message on a socket, a record wakes nobody, which for a quick test would cost a tenth of its time.
"""

import os
import pickle
from typing import Generic, TypeVar

from .messages import HEADER, encode

Record = TypeVar("Record")


class RecordFile(Generic[Record]):
    def __init__(self, folder: str, name: str) -> None:
        self._path = os.path.join(folder, name)
        self._read = 0
        # Bound now, and not in the module, where a fake file system would find and replace them.
        self._open, self._write, self._close = os.open, os.write, os.close

    def append(self, record: Record) -> None:
        descriptor = self._open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._write(descriptor, encode(record))
        self._close(descriptor)

    def new_records(self) -> list[Record]:
        """Those since the last call, as far as they are whole."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._read)
                data = memoryview(file.read())
        except FileNotFoundError:
            return []
        records = []
        while len(data) >= HEADER.size and len(data) >= (end := HEADER.size + HEADER.unpack_from(data)[0]):
            records.append(pickle.loads(data[HEADER.size : end]))
            data, self._read = data[end:], self._read + end
        return records
