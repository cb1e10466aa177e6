"""Splits the passes between machines."""

import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple


class Shard(NamedTuple):
    """One of several shares of a piece of work, written K/N."""

    number: int  # from 1
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def share_of(self, passes: Iterable[str]) -> set[str]:
        """The passes that fall to this shard. They are dealt out by name, so all machines agree."""
        return set(sorted(passes)[self.number - 1 :: self.total])

    def draws(self, name: str) -> bool:
        """Whether a pass falls to this shard by its name alone, for when the machines may not know the same passes."""
        return zlib.crc32(name.encode(errors="replace")) % self.total == self.number - 1


WHOLE = Shard(1, 1)


def read_shard(text: str) -> Shard:
    """Parses a text such as "2/8". The message of its `ValueError` is to follow the name of the option or key."""
    match = re.fullmatch(r"(\d{1,5})/(\d{1,5})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"must be K/N with K from 1 to N and N below 100,000, not {text!r}")
    return Shard(int(match[1]), int(match[2]))
