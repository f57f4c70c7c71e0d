"""Each song's nearest songs, with a few dozen alignments a song however large the collection is.

The index offers a shortlist of songs that are alike as wholes, and one of those that may share a strain.
Then, since a relative's relatives are likely relatives too, each song is aligned with the nearest songs of its
nearest songs, twice over (as in NN-descent).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from patstore.alignment.profiles import Profiles, profile_songs
from patstore.alignment.strains import share_a_run
from patstore.config.settings import GroupingSettings
from patstore.grouping.aligner import Aligner
from patstore.grouping.index import ANYWHERE, shortlist, sketch

_ROUNDS = 2
_FOLLOWED = 8  # A song's nearest that are asked for their own...
_WORTH_FOLLOWING = 0.23  # ...if they are this similar.


@dataclass(frozen=True)
class Comparison:
    """Every pair of songs that was aligned, once, as a row of two places in `profiles`."""

    profiles: Profiles
    sketches: np.ndarray
    pairs: np.ndarray
    similarity: np.ndarray

    @cached_property
    def ranked(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each pair from both sides, as columns: song, neighbour, similarity, and rank from 1."""
        return _ranked(self.pairs, self.similarity)


def _ranked(
    pairs: np.ndarray, similarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    sides = {
        "song": pairs.T.ravel(),
        "neighbour": pairs.T[::-1].ravel(),
        "similarity": np.tile(similarity, 2),
    }
    ordered = pl.DataFrame(sides).sort("song", "similarity", "neighbour", descending=[False, True, False])
    song, neighbour, similarity = (column.to_numpy() for column in ordered)
    counts = np.bincount(song)
    return song, neighbour, similarity, np.arange(len(song)) - (counts.cumsum() - counts)[song] + 1


def compare_songs(
    notes: pl.DataFrame, songs: pl.DataFrame, settings: GroupingSettings, align: Aligner
) -> Comparison:
    """Align the likely pairs of a non-empty collection. `songs` gives each `song_id` its `piece_id`."""
    profiles = profile_songs(notes.filter(pl.col("note_index") < settings.max_notes))
    count = len(profiles)
    piece = profiles.song_id.replace_strict(songs["song_id"], songs["piece_id"].rank("dense")).to_numpy()
    known = Comparison(profiles, sketch(profiles), np.zeros((0, 2), dtype=int), np.zeros(0))
    in_part = shortlist(known.sketches[:, ANYWHERE], settings.shortlist)
    as_wholes = shortlist(known.sketches, max(settings.shortlist, settings.neighbours))
    offered = np.vstack([as_wholes, in_part[share_a_run(profiles, in_part)]])
    for later_round in range(_ROUNDS + 1):
        if later_round:
            offered = _neighbours_of_neighbours(known)
        one, other = offered[piece[offered[:, 0]] != piece[offered[:, 1]]].T
        codes = pl.Series(
            np.minimum(one, other) * count + np.maximum(one, other)
        )  # Its `unique` is the faster.
        codes = codes.filter(~codes.is_in(pl.Series(known.pairs @ [count, 1]).implode())).unique().sort()
        new = np.column_stack(np.divmod(codes.to_numpy(), count))
        similarity = np.append(known.similarity, align(profiles, new))
        known = Comparison(profiles, known.sketches, np.vstack([known.pairs, new]), similarity)
    return known


def nearest_songs(comparison: Comparison, count: int) -> pl.DataFrame:
    """Rows of `song_id`, `neighbour_id`, `rank` from 1 and `similarity` from 0 to 1."""
    song, neighbour, similarity, rank = comparison.ranked
    near, names = rank <= count, comparison.profiles.song_id
    return pl.DataFrame(
        {
            "song_id": names.gather(song[near]),
            "neighbour_id": names.gather(neighbour[near]),
            "rank": pl.Series(rank[near], dtype=pl.Int32),
            "similarity": similarity[near].clip(0, 1),
        }
    ).sort("song_id", "rank")


def _neighbours_of_neighbours(known: Comparison) -> np.ndarray:
    is_worth = known.similarity > _WORTH_FOLLOWING
    song, neighbour, _, rank = _ranked(known.pairs[is_worth], known.similarity[is_worth])
    songs, followed = np.arange(len(known.profiles)), rank <= _FOLLOWED
    nearest = np.tile(songs[:, None], _FOLLOWED)
    nearest[song[followed], rank[followed] - 1] = neighbour[followed]
    return np.column_stack([np.repeat(songs, _FOLLOWED**2), nearest[nearest].ravel()])
