"""Weighing songs so that the variants of one tune are one piece of evidence.

A family has one vote, which its pieces share. A piece has a figure when any of its voices has it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from patstore.discovery.formulas.steps import paired


@dataclass(frozen=True)
class Voters:
    """A voter is a piece, or those of its voices that are in one group."""

    of_song: np.ndarray
    family: np.ndarray  # This and `group` are numbers from 0, with an entry a voter.
    group: np.ndarray
    group_names: list[str | None]

    @classmethod
    def of(cls, songs: pl.DataFrame) -> Self:
        """`songs` has `piece_id`, `family` and `group_name`, which is null throughout where there are no groups."""
        piece, family, group = (
            songs[name].rank("dense").fill_null(1).cast(pl.Int64).to_numpy() - 1
            for name in ("piece_id", "family", "group_name")
        )
        of_song = paired(piece, group)
        first = np.unique(of_song, return_index=True)[1]
        return cls(of_song, family[first], group[first], songs["group_name"].unique().sort().to_list())

    def __len__(self) -> int:
        return len(self.family)

    def weights(self, among: np.ndarray | None = None) -> np.ndarray:
        """Each voter's share of its family's vote, when only those `among` take part."""
        among = np.ones(len(self), bool) if among is None else among
        return among / np.maximum(np.bincount(self.family, among), 1)[self.family]
