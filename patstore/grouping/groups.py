"""Tune families from similarities.

How alike two unrelated tunes are depends on the repertoire: any two reels share more than any two ballads.
So songs are grouped by their margin over chance, where chance is the higher of two measures:

- the background: how similar each song is to its 30th nearest, which also grows with the collection;
- the inversion: how similar the two are with one upside down, which needs no other songs.
"""

import numpy as np
import polars as pl

from patstore.alignment.profiles import BARE
from patstore.config.settings import GroupingSettings
from patstore.grouping.aligner import Aligner
from patstore.grouping.index import shortlist
from patstore.grouping.linkage import link
from patstore.grouping.neighbours import Comparison

_BACKGROUND_RANK = 30
_MAX_BACKGROUND = 0.43  # A song whose 30th nearest is closer than this is in a large family.
_UNALIGNED = 0.07  # A pair that wasn't worth aligning counts as this far below chance.
_COPY_MARGIN = 0.6  # About the margin of a tune and its copy.
_BARE_GAIN = 1.2  # Without a meter, relatives and strangers alike lie closer to chance.
_FEW_NOTES = 16  # A match of fewer notes proves less.
_BRANCH_SONGS = 20  # A group of this size may be just a branch of a family...
_REPRESENTATIVES = 6  # ...so this many of its songs are aligned with those of this many other groups.


def lead_voices(notes: pl.DataFrame, songs: pl.DataFrame) -> pl.DataFrame:
    """The `song_id` that stands for each `piece_id`: its highest voice, unless that has very few notes."""
    voices = notes.group_by("song_id").agg(notes=pl.len(), height=pl.col("pitch").mean())
    return (
        songs.join(voices, on="song_id")
        .filter(4 * pl.col("notes") >= pl.col("notes").max().over("piece_id"))
        .sort("height", "notes", "song_id", descending=[True, True, False])
        .unique("piece_id", keep="first", maintain_order=True)
        .select("song_id", "piece_id")
    )


def group(
    comparison: Comparison, song_ids: pl.Series, settings: GroupingSettings, align: Aligner
) -> pl.DataFrame:
    """A `group` number for each of `song_ids`. The collection's other songs serve only as the background."""
    profiles = comparison.profiles
    is_free = profiles.song_id.is_in(song_ids.implode()).to_numpy()
    song, _, similarity, rank = comparison.ranked
    background = np.zeros(len(profiles))
    at_rank = rank == _BACKGROUND_RANK
    background[song[at_rank]] = similarity[at_rank].clip(0, _MAX_BACKGROUND)

    free = is_free[comparison.pairs].all(axis=1)
    pairs, similarity = comparison.pairs[free], comparison.similarity[free]
    chance = background[pairs].mean(axis=1)
    above = similarity > chance
    chance[above] = np.maximum(chance[above], align(profiles, pairs[above], mirrored=True))
    margin = (similarity - chance) * np.minimum(np.diff(profiles.bounds)[pairs].min(axis=1) / _FEW_NOTES, 1)

    margin[profiles.detail[pairs].min(axis=1) == BARE] *= _BARE_GAIN

    # A handful of songs gives luck few chances.
    caution = settings.caution * min(1, 0.4 + 0.15 * np.log(len(profiles)))

    def needed(independent_pairs: float) -> float:
        # The mean of more pairs is less likely to be high by luck.
        return _UNALIGNED + settings.min_margin + caution / independent_pairs**0.5

    linked = margin > -_UNALIGNED
    labels = link(
        len(profiles), pairs[linked], margin[linked] + _UNALIGNED, needed, _COPY_MARGIN + _UNALIGNED
    )
    labels = _join_branches(comparison, labels, settings, align)
    return pl.DataFrame({"song_id": profiles.song_id, "group": labels}).filter(is_free)


def _join_branches(
    comparison: Comparison, labels: np.ndarray, settings: GroupingSettings, align: Aligner
) -> np.ndarray:
    """Merge large groups that are alike, by aligning a few representatives of each.

    A branch of a large family fills its own songs' shortlists, so they were never aligned with the others.
    """
    sizes = np.bincount(labels)
    large = np.flatnonzero(sizes >= _BRANCH_SONGS)
    if len(large) < 2:
        return labels
    count = _REPRESENTATIVES
    places = np.cumsum(sizes)[large, None] - 1 - np.arange(count) * sizes[large, None] // count
    representatives = np.argsort(labels, kind="stable")[places]
    near = np.unique(np.sort(shortlist(comparison.sketches[representatives].mean(axis=1), count)), axis=0)
    one, other = representatives[near.T]
    pairs = np.column_stack([one.repeat(count), np.tile(other, count).ravel()])
    upright = align(comparison.profiles, pairs)
    mirrored = align(comparison.profiles, pairs, mirrored=True)
    margin = (upright - mirrored).reshape(len(near), -1).mean(axis=1)
    joined = link(len(large), near, margin, lambda _: settings.min_margin + settings.caution / 2)
    renamed = np.arange(len(sizes))
    renamed[large] = len(sizes) + joined
    return renamed[labels]
