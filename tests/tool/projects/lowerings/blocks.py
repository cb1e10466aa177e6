from dataclasses import dataclass


@dataclass
class Block:
    lines: list[str]


@dataclass
class Tally:
    dropped: int
    kept: list[str]
