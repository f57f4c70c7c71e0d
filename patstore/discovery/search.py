"""The passages of a collection that are closest to a query, in any key and any note values.

The query is aligned with every place, so there is no index to keep up to date.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from patstore.alignment.passage import UNKNOWN, Costs, Moves, interval_costs, match_ends, moves_into
from patstore.errors import InputError
from patstore.music.frames import SPAN
from patstore.music.melodies import Melodies, lay_out
from patstore.music.occurrences import without_overlaps
from patstore.music.phrases import phrase_places

HITS = pl.Schema([*SPAN.items(), ("distance", pl.Float64())])
MAX_QUERY_NOTES = 2_000

# docs/search.md lists these costs, and says how they were chosen.
_INTERVALS = interval_costs(same_way=(0, 0.3, 0.7), other_way=(0, 1)).astype("f4")
_MELODY = Costs(_INTERVALS, accent=0.6, skip=1.0, skip_repeated=0.7, rhythm=0.2)
_RHYTHM = _MELODY._replace(intervals=0 * _INTERVALS, skip_repeated=_MELODY.skip, rhythm=1.0)
_CONTEXT_NOTES = 6
_FORMS = (None, "inverted", "retrograde")


@dataclass(frozen=True)
class Collection:
    """The searched songs, with what every search of them needs. Keep it to search them again."""

    songs: Melodies

    @cached_property
    def melody_moves(self) -> Moves:
        return _moves(self.songs, _MELODY)

    @cached_property
    def rhythm_moves(self) -> Moves:
        return _moves(self.songs, _RHYTHM)

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each note's place in its phrase, and in its song."""
        return phrase_places(self.songs), self.songs.places(self.songs.bounds).astype("f4")

    @cached_property
    def song_rows(self) -> dict[str, range]:
        bounds = self.songs.bounds
        song_ids = self.songs.song_id.gather(bounds[:-1])
        return dict(zip(song_ids, map(range, bounds[:-1].tolist(), bounds[1:].tolist()), strict=True))


@dataclass(frozen=True)
class Query:
    """The notes `first` to `last` of `melodies`, which is either the searched collection or a typed tune."""

    melodies: Melodies
    first: int
    last: int
    # The first and last rows of passages of the collection that the query stands for. They lead its hits,
    # which then have the column `is_leading`.
    leading: Sequence[tuple[int, int]] = ()


def closest_passages(
    collection: Collection,
    query: Query,
    top: int,
    *,
    rhythm: bool = False,
    among: np.ndarray | None = None,
    transformed: bool = False,
) -> pl.DataFrame:
    """The `top` closest passages that share no note, closest first. A stored query is its own first hit.

    The distance is the alignment's cost for each of the query's intervals. `among` marks the notes on which a hit
    may end. With `transformed`, its inversion and retrograde are sought too, and hits have a `transformation`.
    """
    songs, notes = collection.songs, query.last - query.first + 1
    if not 2 <= notes <= MAX_QUERY_NOTES:
        raise InputError(f"A search needs from 2 to {MAX_QUERY_NOTES:,} notes, and this one has {notes:,}.")
    if rhythm and not query.melodies.has_rhythm[query.first]:
        raise InputError(f"{query.melodies.song_id[query.first]} has no rhythm, so search by its melody.")
    is_stored = query.melodies is songs
    before = after = np.zeros(len(songs), "f4")
    if is_stored and not (rhythm or transformed):  # A transformed passage has other surroundings.
        before = _surroundings(songs, query.first, -1, *collection.places) / (notes - 1)
        after = _surroundings(songs, query.last, 1, *collection.places) / (notes - 1)
    costs, moves = (_RHYTHM, collection.rhythm_moves) if rhythm else (_MELODY, collection.melody_moves)
    aligned = []
    for each in [query, *_transformed(query)] if transformed else [query]:
        tune = moves if each.melodies is songs else _moves(each.melodies, costs)
        aligned.append(match_ends(moves, tune, range(each.first, each.last + 1), costs, before))
    (cost, start), form = aligned[0], np.zeros(len(songs), "i1")
    if transformed:
        form = np.argmin([cost.round(4) for cost, _ in aligned], axis=0)
        cost, start = (np.choose(form, each) for each in zip(*aligned, strict=True))
    distance = ((cost + after).astype(np.float64) / (notes - 1)).round(5)
    if rhythm:
        distance[~songs.has_rhythm] = np.inf
    leading = [(query.first, query.last)] if is_stored else query.leading
    for place, (first, last) in enumerate(reversed(leading), 1):
        distance[last], start[last], form[last] = -place, first, 0
    if among is not None:
        distance[~among] = np.inf
    further = {"transformation": pl.Series(_FORMS).gather(form)} if transformed else {}
    hits = best_hits(songs, distance, start, top, **further)
    if query.leading:
        hits = hits.with_columns(is_leading=pl.col("distance") < 0)
    return hits.with_columns(pl.col("distance").clip(0))


def best_hits(
    songs: Melodies, distance: np.ndarray, start: np.ndarray, top: int, **further: pl.Series
) -> pl.DataFrame:
    """The closest passages that share no note, given the distance and start of the one ending on each."""
    # A hit rules out only ends within the longest passage of its own, so the rest needn't be sorted.
    needed = min(top * (2 * int((np.arange(len(songs)) - start).max()) + 1), len(songs) - 1)
    ends = np.flatnonzero(np.isfinite(distance) & (distance <= np.partition(distance, needed)[needed]))
    ends = ends[distance[ends].argsort(kind="stable")]
    last = ends[list(islice(without_overlaps(zip(start[ends], ends, strict=True), len(songs)), top))]
    columns = [songs.song_id.gather(last), songs.index[start[last]], songs.index[last], distance[last]]
    hits = pl.DataFrame(dict(zip(HITS, columns, strict=True)), schema=HITS)
    return hits.with_columns(**{name: values.gather(last) for name, values in further.items()})


def interleaved(searches: Sequence[pl.DataFrame], top: int) -> pl.DataFrame:
    """One hit of each search in turn. Of two that share a note, the leading or else the closer one stays."""
    if len(searches) == 1:
        return searches[0]
    numbered = [
        each.with_columns(search=at, place=pl.int_range(pl.len())) for at, each in enumerate(searches)
    ]
    hits = pl.concat(numbered, how="diagonal")
    hits = hits.sort("distance", "place", "search")
    if "is_leading" in hits.columns:
        hits = hits.sort(pl.col("is_leading").fill_null(False), descending=True, maintain_order=True)
    if hits.is_empty():
        return searches[0]
    # Laid end to end, each song with room for the last note of any hit.
    room = int(hits["last_note"].to_numpy().max()) + 1
    offset = (hits["song_id"].rank("dense").to_numpy().astype(np.int64) - 1) * room
    spans = zip(offset + hits["first_note"].to_numpy(), offset + hits["last_note"].to_numpy(), strict=True)
    kept = hits[list(without_overlaps(spans, int(offset.max()) + room))]
    return kept.sort(pl.col("place").rank().over("search"), "search").head(top).drop("search", "place")


def _moves(songs: Melodies, costs: Costs) -> Moves:
    # Accents that are two metrical levels apart differ fully.
    return moves_into(songs, songs.level / 2, costs)


def _transformed(query: Query) -> list[Query]:
    """Its inversion, and its retrograde, whose accents are unknown."""
    tune, rows = query.melodies, slice(query.first, query.last + 1)
    gap, pitch = tune.gap[rows].copy(), tune.pitch[rows]
    gap[-1] = 2.0 ** tune.duration[query.last]  # A rest after the passage is no part of it.
    found = []
    for gaps, pitches, strength in (
        (gap, 127 - pitch, tune.strength[rows]),
        (gap[::-1], pitch[::-1], 0 * gap),
    ):
        notes = pl.DataFrame(
            {"onset": gaps.cumsum() - gaps, "duration": gaps, "pitch": pitches, "beat_strength": strength}
        )
        notes = notes.with_columns(
            song_id=pl.lit(""),
            note_index=pl.int_range(pl.len()),
            phrase=0,
            has_rhythm=bool(tune.has_rhythm[query.first]),
        )
        found.append(Query(lay_out(notes), 0, len(gap) - 1))
    return found


def _surroundings(songs: Melodies, note: int, side: int, *places: np.ndarray) -> np.ndarray:
    """How unlike the query's first (`side` -1) or last note (1) each note is in its setting."""
    room = songs.remaining if side > 0 else songs.index
    context = np.zeros(len(songs), "f4")
    for away in range(1, _CONTEXT_NOTES + 1):
        if away > room[note]:
            context += room >= away
        else:
            height = np.roll(songs.pitch, -side * away) - songs.pitch
            apart = np.abs(height - height[note]).clip(max=3) / np.float32(3)
            context += np.maximum(apart, room < away)
    phrase_place, song_place = places
    return (
        2.4 * context / _CONTEXT_NOTES
        + 2.0 * _difference(songs.register, songs.register[note], 4)
        + 8.0 * _difference(phrase_place, phrase_place[note], 0.5)
        + 0.6 * _difference(song_place, song_place[note], 0.25)
    ) / 2


def _difference(values: np.ndarray, wanted: float, most: float) -> np.ndarray | float:
    """From 0 to 1, which is reached at a difference of `most`. Nothing when the query doesn't say."""
    if np.isnan(wanted):
        return 0.0
    apart = np.minimum(np.abs(values - wanted) / most, 1)
    apart[np.isnan(apart)] = UNKNOWN
    return apart
