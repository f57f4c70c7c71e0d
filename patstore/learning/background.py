"""Background statistics: what share of the training families' songs have a given content."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_LEAST_FAMILIES = 2  # Content of a single family says nothing about others, and is most of the table.


@dataclass(frozen=True)
class Background:
    keys: np.ndarray  # Sorted. The high bits say which content feature the hash in the low bits is of.
    shares: np.ndarray

    def share_of(self, feature_number: int, hashes: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros(len(hashes), np.float32)
        wanted = hashes.astype(np.int64) | feature_number << 32
        places = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
        return self.shares[places] * (self.keys[places] == wanted)


class ContentCounts:
    """In how many songs of each family each content is found. `segments` has `family`, `song_id` and the hashes."""

    def __init__(self, segments: pl.DataFrame, contents: list[str]) -> None:
        self._sizes = dict(segments.group_by("family").agg(pl.col("song_id").n_unique()).iter_rows())
        keys = [pl.col(name).cast(pl.Int64) + (number << 32) for number, name in enumerate(contents)]
        found = [segments.lazy().select("family", "song_id", key=key) for key in keys]
        counts = (
            pl.concat(found or [segments.lazy().clear().select("family", "song_id", key=pl.lit(0, pl.Int64))])
            .group_by("key", "family")
            .agg(songs=pl.col("song_id").n_unique())
            .filter(pl.len().over("key") >= _LEAST_FAMILIES)
            .collect()
        )
        self._totals = counts.group_by("key").agg(pl.col("songs").sum(), families=pl.len()).sort("key")
        self._own = counts.partition_by("family", as_dict=True)

    def background(self, without: str | None = None) -> Background:
        """A training family is looked up `without` itself, as a new family would be."""
        keys, songs, families = (column.to_numpy().astype(np.int64) for column in self._totals)
        if (own := self._own.get((without,))) is not None:
            places = np.searchsorted(keys, own["key"].to_numpy())
            songs[places] -= own["songs"].to_numpy()
            families[places] -= 1
        kept = families >= _LEAST_FAMILIES
        song_count = max(sum(self._sizes.values()) - self._sizes.get(without, 0), 1)
        return Background(keys[kept], (songs[kept] / song_count).astype(np.float32))
