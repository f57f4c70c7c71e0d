"""What the catalog records of a feature."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    name: str
    category: str
    description: str
    key_dependent: bool = False  # Whether its value changes when the song is transposed.
