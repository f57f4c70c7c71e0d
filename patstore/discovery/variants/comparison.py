"""What the columns say: where variants agree, and how far apart they are."""

from collections import Counter

import numpy as np
import polars as pl

from patstore.discovery.variants.columns import note_columns
from patstore.errors import InputError
from patstore.grouping.groups import lead_voices
from patstore.music.key import in_common_key
from patstore.music.melodies import positions, song_bounds, split_rows
from patstore.music.pitch import fifths_in, pitch_of

MAX_SONGS, MAX_SONG_NOTES, MAX_NOTES = 500, 2_000, 50_000
_ABSENT = -1000  # In place of a pitch.


def compared_songs(family: str, members: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    """Those of the `members`, by `song_id` and `piece_id`, that stand for their pieces."""
    pieces = members["piece_id"].n_unique()
    if pieces < 2:
        raise InputError(f"Family {family!r} has one piece, so there are no variants to compare.")
    if pieces > MAX_SONGS:
        raise InputError(f"Family {family!r} has {pieces:,} pieces, and up to {MAX_SONGS} can be compared.")
    leads = members.join(lead_voices(notes, members), on="song_id", how="semi")
    sizes = notes.join(leads, on="song_id", how="semi")["song_id"].unique_counts().to_numpy()
    if sizes.max() > MAX_SONG_NOTES or sizes.sum() > MAX_NOTES:
        raise InputError(
            f"Family {family!r} has {sizes.sum():,} notes, and {sizes.max():,} in its longest song. "
            f"Up to {MAX_NOTES:,} and {MAX_SONG_NOTES:,} can be compared."
        )
    return leads


def align_variants(notes: pl.DataFrame) -> pl.DataFrame:
    """A row a note, with its `column_index`, its pitch and name in the common key, and its column's facts.

    The songs come in an order that their notes decide.
    """
    common = in_common_key(notes.with_columns(written=pl.col("pitch")))
    song = positions(song_bounds(common))[0]
    column = note_columns(common)
    # A song's range can suggest a key that its notes, once aligned, contradict.
    if (shifts := _corrections(_grid(song, column, common["pitch"].to_numpy()))).any():
        common = common.with_columns(pitch=pl.col("pitch") + pl.Series(shifts[song], dtype=pl.Int16))
        column = note_columns(common)

    moved = (
        common.select(pl.col("pitch") - pl.col("written")).to_series().to_numpy()[song_bounds(common)[:-1]]
    )
    moved = moved - Counter(moved.tolist()).most_common(1)[0][0]  # Most songs stay as they are written.
    pitch = common["written"].to_numpy() + moved[song]
    commonest, agreeing, present = _commonest(_grid(song, column, pitch))
    has_consensus = pl.Series(2 * present[column] >= len(moved))
    aligned = common.select(
        "song_id",
        "note_index",
        column_index=pl.Series(column, dtype=pl.Int32),
        transposition=pl.Series(moved[song], dtype=pl.Int16),
        pitch=pl.Series(pitch, dtype=pl.Int16),
        note_name=pl.Series(_names(common, moved)),
        consensus=pl.when(has_consensus).then(pl.Series(commonest[column], dtype=pl.Int16)),
        stability=pl.Series(agreeing[column] / len(moved)),
        coverage=pl.Series(present[column] / len(moved)),
    )
    agreeing_names = pl.col("note_name").filter(pl.col("pitch") == pl.col("consensus"))
    return aligned.with_columns(consensus_name=agreeing_names.mode().sort().first().over("column_index"))


def variant_distances(aligned: pl.DataFrame) -> tuple[list[str], np.ndarray]:
    """The songs, and for each two the share of their notes that has no equal pitch in its column of the other."""
    bounds = song_bounds(aligned)
    grid = _grid(positions(bounds)[0], aligned["column_index"].to_numpy(), aligned["pitch"].to_numpy())
    equal = np.array([((grid == row) & (row != _ABSENT)).sum(axis=1) for row in grid])
    sizes = np.diff(bounds)
    return aligned["song_id"].gather(bounds[:-1]).to_list(), 1 - 2 * equal / (sizes[:, None] + sizes)


def _grid(song: np.ndarray, column: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    grid = np.full((song.max() + 1, column.max() + 1), _ABSENT, np.int16)
    grid[song, column] = pitch
    return grid


def _commonest(grid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: its commonest pitch, or the lowest of those, how many songs have it, and how many have any."""
    pitches = np.unique(grid[grid != _ABSENT])
    counts = np.array([(grid == pitch).sum(axis=0) for pitch in pitches])
    return pitches[counts.argmax(axis=0)], counts.max(axis=0), counts.sum(axis=0)


def _corrections(grid: np.ndarray) -> np.ndarray:
    """For each song, the transposition in which most of its notes equal those above and below them."""
    shifts = np.zeros(len(grid), np.int64)
    for song, row in enumerate(grid):
        others = np.delete(grid, song, axis=0)
        apart = Counter((others - row)[(others != _ABSENT) & (row != _ABSENT)].tolist())
        shifts[song] = max(apart, key=lambda shift: (apart[shift], -abs(shift)), default=0)
        row[row != _ABSENT] += shifts[song]
    return shifts


def _names(notes: pl.DataFrame, moved: np.ndarray) -> list[str]:
    """Of two enharmonic transpositions, a song takes the one that spells more notes as the unmoved songs do."""
    written = [pitch_of(name, pitch) for name, pitch in notes.select("note_name", "written").iter_rows()]
    songs = [[written[row] for row in rows] for rows in split_rows(song_bounds(notes))]
    usual = {pitch[:2] for song, shift in zip(songs, moved, strict=True) if not shift for pitch in song}
    names = []
    for song, shift in zip(songs, moved.tolist(), strict=True):
        options = [
            {pitch: pitch.transposed(shift, fifths_in(shift) + turn) for pitch in set(song)}
            for turn in ((0, -12, 12) if shift else (0,))
        ]
        chosen = max(options, key=lambda option: sum(pitch[:2] in usual for pitch in option.values()))
        names += [chosen[pitch].name for pitch in song]
    return names
