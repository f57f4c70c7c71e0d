"""Aligning pairs of songs in batches, and only those that an earlier grouping hasn't aligned."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import polars as pl

from patstore.alignment.profiles import Profiles
from patstore.alignment.strains import similarities_in_any_form

Batch = tuple[Profiles, np.ndarray]
# Like `map`, and also told how many batches there are.
Spread = Callable[[Callable[[Batch], np.ndarray], Iterable[Batch], int], Iterable[np.ndarray]]

_BATCH_PAIRS = 20_000
_ALIGNED = pl.Schema(
    {"song_key": pl.Int32, "other_key": pl.Int32, "is_mirrored": pl.Boolean, "similarity": pl.Float64}
)


def _here(function: Callable[[Batch], np.ndarray], batches: Iterable[Batch], _: int) -> Iterable[np.ndarray]:
    return map(function, batches)


class Aligner:
    """Gives `similarities_in_any_form`, in batches that each carry only their own songs."""

    def __init__(self, spread: Spread = _here) -> None:
        self._spread = spread

    def __call__(self, profiles: Profiles, pairs: np.ndarray, *, mirrored: bool = False) -> np.ndarray:
        def batch(start: int) -> Batch:
            songs, renumbered = np.unique(pairs[start : start + _BATCH_PAIRS], return_inverse=True)
            return profiles.take(songs), renumbered.reshape(-1, 2)

        starts = range(0, len(pairs), _BATCH_PAIRS)
        return np.concatenate(
            [[], *self._spread(partial(_align, mirrored=mirrored), map(batch, starts), len(starts))]
        )


class RememberingAligner(Aligner):
    """`known` and `fresh` are rows of `song_alignments`. `songs` gives each `song_id` its `song_key`.

    A pair's similarity depends on its two songs alone, so the result is that of aligning everything again.
    """

    def __init__(self, spread: Spread, songs: pl.DataFrame, known: pl.DataFrame) -> None:
        super().__init__(spread)
        self._songs, self._known = songs, known
        self.fresh = pl.DataFrame(schema=_ALIGNED)

    def __call__(self, profiles: Profiles, pairs: np.ndarray, *, mirrored: bool = False) -> np.ndarray:
        keys = profiles.song_id.replace_strict(self._songs["song_id"], self._songs["song_key"]).to_numpy()[
            pairs
        ]
        asked = pl.DataFrame({"song_key": keys[:, 0], "other_key": keys[:, 1]})
        known = self._known.filter(is_mirrored=mirrored)
        found = asked.join(known, on=asked.columns, how="left", maintain_order="left")["similarity"]
        similarity, is_new = found.to_numpy().copy(), found.is_null().to_numpy()
        similarity[is_new] = super().__call__(profiles, pairs[is_new], mirrored=mirrored)
        new = asked.filter(is_new).with_columns(is_mirrored=mirrored, similarity=similarity[is_new])
        self.fresh = pl.concat([self.fresh, new])
        return similarity


def _align(batch: Batch, mirrored: bool) -> np.ndarray:
    return similarities_in_any_form(*batch, mirrored=mirrored)
