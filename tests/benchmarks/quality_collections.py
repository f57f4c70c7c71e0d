"""The figures of docs/collections.md and docs/search.md.

PATSTORE_DATA=... python -m tests.benchmarks.quality_collections [PART ...]

The parts are `grouping`, `strains` and `search`, and two that take minutes and run only when named:
`abc` groups music21's 12,700 ABC tunes, and `stability` adds reels to them.
"""

import itertools
import os
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from patstore.demo import essen
from patstore.grouping.families import infer_families
from patstore.ingest.formats.abc.tunes import read_tune, split_tunes
from patstore.ingest.pieces import notes_frame
from patstore.text import decode
from tests.quality import (
    SEARCHES,
    average_precisions,
    grouping_scores,
    load,
    unlabelled,
)
from tests.settings import grouping_settings
from tests.strains import with_variants

FIDDLE = ("ryansMammoth", "airdsAirs", "oneills1850")


def tunes(*collections):
    """The text of each tune in music21's ABC collections, by file and X: number."""
    paths = sorted(path for name in collections for path in (essen.corpus_folder() / name).glob("*.abc"))
    texts = ((path.stem, text) for path in paths for text in split_tunes(decode(path.read_bytes())))
    return {f"{stem}/{text.splitlines()[0][2:].strip()}": text for stem, text in texts}


def read(texts, song_ids):
    """The notes and titles of those that can be read."""
    pieces = {song_id: piece for song_id in song_ids if (piece := read_tune(texts[song_id])).melodies}
    notes = notes_frame({song_id: piece.melodies[0] for song_id, piece in pieces.items()})
    return notes, {song_id: piece.title for song_id, piece in pieces.items()}


def held_out(families):
    """Folds 3 and 4 of the five. Weights and costs were fitted on the other three."""
    return {family for place, family in enumerate(sorted(set(families))) if place % 5 >= 3}


def grouping(data, folder):
    notes, families, _ = load(data / "mtc-ann", folder)
    unseen = held_out(families.values())
    folk, fiddle = tunes("essenFolksong"), tunes(*FIDDLE)
    others = read(folk | fiddle, random.Random(0).sample(sorted(folk | fiddle), 500))[0]
    variants = {f"{file}/{x}": str(place) for place, (file, xs) in enumerate(essen.FAMILIES) for x in xs}
    for name, songs, truth in (
        ("MTC-ANN", notes, families),
        ("  its held-out families", notes, {s: f for s, f in families.items() if f in unseen}),
        ("  as MIDI", load(data / "mtc-ann-midi", folder)[0], families),
        ("  with 500 other tunes", pl.concat([notes, others]), families),
        ("Essen variants", read(folk, variants)[0], variants),
    ):
        print(
            "{:26} adjusted Rand {:.3f}  nearest in family {:.3f}".format(
                name, *grouping_scores(songs, truth)
            )
        )

    rng = random.Random(0)
    kin = [
        pair for pair in itertools.combinations(sorted(families), 2) if len({families[s] for s in pair}) == 1
    ]
    strangers = [rng.sample(others["song_id"].unique().sort().to_list(), 2) for _ in range(300)]
    for name, songs, pairs in (
        ("relatives", notes, rng.sample(kin, 300)),
        ("random tunes", others, strangers),
    ):
        twos = (songs.filter(pl.col("song_id").is_in(list(pair))) for pair in pairs)
        joined = [
            infer_families(two, unlabelled(two), grouping_settings())[1]["family"].n_unique() == 1
            for two in twos
        ]
        print(f"Two {name} alone are grouped: {np.mean(joined):.2f}")


def strains(data, folder):
    """260 tunes of a book, 50 of them with three made variants. Seed 0 of the first book was for tuning."""
    for book in FIDDLE:
        texts = tunes(book)
        tunes_of_book = read(texts, texts)[0].partition_by("song_id")
        scores = {"two strains": [], "as bare notes": [], "three strains": []}
        for seed in range(1, 6):
            rng = np.random.default_rng(seed)
            chosen = pl.concat(
                tunes_of_book[place] for place in rng.choice(len(tunes_of_book), 260, replace=False)
            )
            notes, families = with_variants(chosen, 50, rng)
            bare = notes.with_columns(pl.col("beat_strength", "phrase") * 0)
            scores["two strains"].append(grouping_scores(notes, families)[0])
            scores["as bare notes"].append(grouping_scores(bare, families)[0])
            scores["three strains"].append(grouping_scores(*with_variants(chosen, 50, rng, strains=3))[0])
        for name, each in scores.items():
            print(
                f"{book:13} {name:14} adjusted Rand {np.mean(each):.3f}, at least {min(each):.3f}", flush=True
            )


def stability(data, folder):
    """How many families change when one of Ryan's reels is added, besides those that it joins."""

    def families(notes):
        inferred = infer_families(notes, unlabelled(notes), grouping_settings())[1]
        return {(name, frozenset(songs)) for name, songs in inferred.group_by("family").agg("song_id").rows()}

    reels = [song for song in tunes(FIDDLE[0]) if "reel" in song.lower()]
    for books, count in ((FIDDLE[:1], 30), (("essenFolksong", *FIDDLE), 10)):
        texts, added = tunes(*books), random.Random(0).sample(reels, count)
        notes = read(texts, [song for song in texts if song not in added])[0]
        before, changed = families(notes), []
        for reel in added:
            after = families(pl.concat([notes, read(texts, [reel])[0]]))
            joined = next(songs for _, songs in after if reel in songs)
            changed.append(sum(not songs & joined for _, songs in before - after))
        print(
            f"One reel added to {notes['song_id'].n_unique()} tunes changes other families: {changed}",
            flush=True,
        )


def abc(data, folder):
    texts = tunes("essenFolksong", *FIDDLE)
    notes, titles = read(texts, texts)
    inferred = infer_families(notes, unlabelled(notes), grouping_settings())[1]
    groups = sorted(
        inferred.group_by("family").agg("song_id")["song_id"].to_list(), key=lambda g: (-len(g), g)
    )
    groups = [group for group in groups if len(group) > 1]
    print(f"{len(titles)} tunes; {sum(map(len, groups))} in {len(groups)} groups of up to {len(groups[0])}")
    for group in groups[:5] + random.Random(0).sample(groups, 25):
        print(f"{len(group):3}", " | ".join(f"{song} {titles[song]}"[:40] for song in group[:5]))
    mtc_ann, families, _ = load(data / "mtc-ann", folder)
    scores = grouping_scores(pl.concat([mtc_ann, notes]), families)
    print("MTC-ANN among them: adjusted Rand {:.3f}  nearest in family {:.3f}".format(*scores))


def search(data, folder):
    notes, families, annotations = load(data / "mtc-ann", folder)
    queries = annotations.filter(pl.col("family").is_in(list(held_out(families.values()))))
    print(f"{len(queries)} queries of {queries['family'].n_unique()} families")
    for name, method in SEARCHES.items():
        print(f"{name:32} MAP {np.mean(average_precisions(notes, queries, method)):.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (grouping, strains, search, abc, stability)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or ("grouping", "strains", "search"):
            parts[chosen](Path(os.environ["PATSTORE_DATA"]), Path(scratch))
