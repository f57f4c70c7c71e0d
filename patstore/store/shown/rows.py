"""Rows that are read at once and used a family at a time, with the warehouse closed or on a worker."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Self

import polars as pl


class FamilyRows:
    """Frames by name. Each has a column `family`, in which a family's rows are adjacent."""

    def __init__(self, frames: Mapping[str, pl.DataFrame]) -> None:
        self._frames = frames

    def only(self, families: Collection[str]) -> Self:
        wanted = pl.col("family").is_in(list(families))
        return type(self)({name: frame.filter(wanted) for name, frame in self._frames.items()})

    def frame(self, name: str, family: str) -> pl.DataFrame:
        return self._frames[name].slice(*self._ranges[name].get(family, (0, 0)))

    def rows(self, name: str, family: str) -> list[tuple]:
        """With the family first."""
        return self.frame(name, family).rows() if family in self._ranges[name] else []

    @cached_property
    def _ranges(self) -> dict[str, dict[str, tuple[int, int]]]:
        ranges: dict[str, dict[str, tuple[int, int]]] = {name: {} for name in self._frames}
        for name, frame in self._frames.items():
            start = 0
            for length, family in frame["family"].rle().struct.unnest().rows():
                ranges[name][family] = (start, length)
                start += length
        return ranges
