from dataclasses import dataclass


@dataclass
class Tree:
    leaves: list[str]
