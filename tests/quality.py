"""How well grouping and search do on annotated corpora. For tests and benchmarks."""

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from patstore.discovery.search import Collection, Query, best_hits, closest_passages
from patstore.grouping.families import infer_families
from patstore.music.frames import NOTES
from patstore.music.melodies import lay_out
from patstore.runtime.workers import Workers
from patstore.stages.ingest.stage import ingest
from patstore.store.connection import Store
from tests.settings import grouping_settings

SCORED_HITS = 100
_ANNOTATIONS = "select distinct family, pattern, song_id, first_note, last_note from attached_annotations"


def load(corpus, folder):
    """A corpus's notes, its families by song and its annotations, through a warehouse in `folder`."""
    store = Store(folder / f"{corpus.name}.duckdb")
    ingest(store, [corpus], workers=Workers(1))
    with store.read() as connection:
        notes = connection.sql("from notes order by song_id, note_index").pl().select(NOTES.names())
        families = dict(connection.sql("select song_id, family from songs").fetchall())
        return notes, families, connection.sql(_ANNOTATIONS).order("all").pl()


def unlabelled(notes):
    """The frame of songs in which each melody is a piece, with no title or family."""
    nothing = pl.lit(None, pl.String)
    return notes.select("song_id").unique().with_columns(piece_id="song_id", title=nothing, family=nothing)


def grouping_scores(notes, families):
    """For the songs in `families`: the adjusted Rand index, and the share whose nearest song is of theirs."""
    neighbours, inferred = infer_families(notes, unlabelled(notes), grouping_settings())
    found = dict(inferred.iter_rows())
    nearest = dict(neighbours.filter(rank=1).select("song_id", "neighbour_id").iter_rows())
    return (
        adjusted_rand_score([*families.values()], [found[song] for song in families]),
        np.mean([families.get(nearest[song]) == family for song, family in families.items()]),
    )


def as_passage(notes, songs, first, last):
    return closest_passages(Collection(songs), Query(songs, first, last), SCORED_HITS)


def as_typed(notes, songs, first, last):
    """Only the pitches and durations, as someone would type them."""
    bare = notes[first : last + 1].with_columns(
        note_index=pl.int_range(pl.len()), beat_strength=0.0, phrase=0
    )
    return closest_passages(Collection(songs), Query(lay_out(bare), 0, last - first), SCORED_HITS)


def by_edit_distance(notes, songs, first, last):
    """The baseline: Levenshtein distance on intervals, to the best passage that ends on each note."""
    intervals = np.diff(songs.pitch, prepend=0)
    barrier = np.where(songs.index == 0, np.inf, 0)
    cost, start = np.zeros(len(songs)), np.arange(len(songs))
    for interval in intervals[first + 1 : last + 1]:
        paired = np.roll(cost, 1) + (intervals != interval) + barrier
        cost, start = np.minimum(paired, cost + 1), np.where(paired <= cost + 1, np.roll(start, 1), start)
        while (better := (inserted := np.roll(cost, 1) + 1 + barrier) < cost).any():
            cost, start = np.where(better, inserted, cost), np.where(better, np.roll(start, 1), start)
    return best_hits(songs, cost, start, SCORED_HITS)


SEARCHES = {"a stored passage": as_passage, "its notes, typed": as_typed, "edit distance": by_edit_distance}


def average_precisions(notes, annotations, method, every=1):
    """For each annotated occurrence as the query, how early the hits hold its pattern's other occurrences.

    A hit counts once, when it and an occurrence share half the notes that either has.
    """
    songs = lay_out(notes)
    starts = dict(notes.with_row_index().filter(note_index=0).select("song_id", "index").iter_rows())

    def rows(spans):
        spans = spans.select("song_id", "first_note", "last_note").iter_rows()
        return [
            frozenset(range(starts[song] + first, starts[song] + last + 1)) for song, first, last in spans
        ]

    precisions = []
    for pattern in annotations.partition_by("family", "pattern"):
        occurrences = rows(pattern)
        for query in occurrences[::every] if len(occurrences) > 1 else ():
            sought, ranks = [other for other in occurrences if other != query], []
            hits = [hit for hit in rows(method(notes, songs, min(query), max(query))) if not hit & query]
            for rank, hit in enumerate(hits, 1):
                if found := next((each for each in sought if 2 * len(each & hit) >= len(each | hit)), None):
                    sought.remove(found)
                    ranks.append(rank)
            precisions.append(
                sum(count / rank for count, rank in enumerate(ranks, 1)) / (len(occurrences) - 1)
            )
    return precisions
