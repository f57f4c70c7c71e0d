"""The figures of docs/repertoires.md.

PATSTORE_DATA=... python -m tests.benchmarks.quality_repertoires [PART ...]

The parts are `planting`, `shuffles`, `halves`, `columns` and `timings`.
"""

import os
import shutil
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from patstore import Warehouse
from patstore.demo.essen import corpus_folder
from patstore.music.key import in_common_key
from tests.benchmarks.measure import command
from tests.benchmarks.quality_collections import held_out
from tests.repertoires import (
    agreement,
    column_partners,
    marking,
    naive_occurrences,
    needleman_wunsch,
    planted,
)

SHUFFLES = 100
GERMAN_OR_CHINESE = (
    "case when origin like '%China%' then 'Chinese' when origin like '%Deutschland%' then 'German' end"
)
REEL_OR_JIG = (
    "case when genre ilike 'reel' then 'reel' when genre ilike '%jig' and meter = '6/8' then 'jig' end"
)


@cache
def ingested(folder, name, *sources, **tables):
    warehouse = Warehouse(folder / f"{name}.duckdb", jobs=1)
    warehouse.ingest(*sources, **tables)
    return warehouse


def essen(folder):
    return ingested(folder, "essen", corpus_folder() / "essenFolksong")


def mtc_ann(data, folder):
    return ingested(folder, "mtc-ann", data / "mtc-ann")


def drawn(warehouse, count, seed):
    songs = f"select song_id from songs order by md5(song_id || {seed}) limit {count}"
    columns = "song_id, onset, duration, pitch"
    return warehouse.sql(
        f"select {columns} from notes where song_id in ({songs}) order by song_id, note_index"
    )


def planting(data, folder, draws=50):
    firsts, exact, as_planted = 0, 0, 0
    for seed in range(draws):
        tunes, half, spans = planted(drawn(essen(folder), 400, seed), np.random.default_rng(seed))
        warehouse = Warehouse(folder / f"planted-{seed}.duckdb", jobs=1)
        halves = tunes.select("song_id").unique().with_columns(half=pl.col("song_id").is_in(half).cast(int))
        warehouse.ingest(tunes, metadata=halves)
        figure = next(
            found for found in naive_occurrences(warehouse.sql("from notes"), 6).values() if spans <= found
        )
        warehouse.formulas(by="half")
        query = """
            select song_id, first_note, last_note from formula_occurrences join formulas using (formula_id)
            where group_name = '1' and rank = 1
        """
        found = set(warehouse.sql(query).rows())
        firsts, exact, as_planted = (
            firsts + (spans <= found),
            exact + (found == figure),
            as_planted + (found == spans),
        )
        warehouse.path.unlink()
    print(f"Of {draws} planted figures, {firsts} rank first, {exact} with exactly their occurrences,")
    print(f"and {as_planted} with just the planted ones: the others were in a tune already.")


def shuffles(data, folder):
    def report(case, outcomes):
        print(f"| {case} | {sum(map(bool, outcomes))} of {SHUFFLES} |", flush=True)

    def shuffled(case, warehouse, unit, where=None):
        groups = (f"md5({unit} || '/{seed}') < '8'" for seed in range(SHUFFLES))
        report(case, (warehouse.formulas(where, by=group).height for group in groups))

    some = Warehouse(folder / "some.duckdb", jobs=1)
    some.ingest(drawn(essen(folder), 1000, 0))
    shuffled("1,000 Essen songs, shuffled song by song", some, "song_id")
    labelled = mtc_ann(data, folder)
    shuffled("MTC-ANN, song by song", labelled, "song_id")
    shuffled("MTC-ANN, family by family", labelled, "family")
    tunes = labelled.sql("select song_id, family as tune from songs")
    for name, source in (("scores", data / "mtc-ann" / "krn"), ("MIDI files", data / "mtc-ann-midi")):
        copy = shutil.copytree(source, folder / name)  # Away from its tables.
        hidden = Warehouse(folder / f"{name}.duckdb", jobs=1)
        hidden.ingest(copy, family_from="none", metadata=tunes)
        shuffled(f"The same from its {name}, with the families hidden from patstore", hidden, "tune")
    alone = Warehouse(shutil.copy(labelled.path, folder / "alone.duckdb"), jobs=1)
    alone.ingest(families=tunes.select("song_id", family="song_id"), metadata=tunes)
    shuffled("As a control, the same with each song declared a family of its own", alone, "tune")
    shuffled("Essen's ballads, title by title", essen(folder), "title", "song_id like 'ballad%'")

    query = "select list(pitch order by note_index) from notes group by song_id order by song_id"
    pool = [np.array(tune) for tune in some.sql(query).to_series()]
    lengths = {
        "200 songs against 200 chains of four songs": lambda tunes: np.concatenate(tunes),
        "200 songs against 200 that are sung three times over": lambda tunes: np.tile(tunes[0], 3),
        "200 songs against 200 that are cut to their first half": lambda tunes: tunes[0][
            : len(tunes[0]) // 2
        ],
    }
    for case, change in lengths.items():
        outcomes = []
        for seed in range(SHUFFLES):
            tunes = [pool[at] for at in np.random.default_rng(seed).permutation(len(pool))]
            changed = [change(tunes[start : start + 4]) for start in range(200, 1000, 4)]
            outcomes.append(marking(tunes[:200] + changed, [0] * 200 + [1] * 200))
        report(case, outcomes)


def halves(data, folder):
    books = [corpus_folder() / name for name in ("oneills1850", "ryansMammoth")]
    fiddle, songs = ingested(folder, "fiddle", *books), essen(folder)
    for warehouse, by, fewest in (
        (fiddle, REEL_OR_JIG, 4),
        (songs, GERMAN_OR_CHINESE, 4),
        (songs, GERMAN_OR_CHINESE, 6),
    ):
        warehouse.formulas(top=1)  # This groups the songs, so that no family need be in both halves.
        for half in ("md5(family) < '8'", "md5(family) >= '8'"):
            found = warehouse.formulas(half, by=by, min_notes=fewest)
            rest = warehouse.sql(f"select song_id, {by} as kind from song_info where not {half}").drop_nulls()
            notes = warehouse.sql("from notes").join(rest, on="song_id")
            sizes = {kind: (own.height, set(own["song_id"])) for (kind,), own in rest.group_by("kind")}
            places = dict(notes.group_by("kind").len().rows())
            counts = {size: naive_occurrences(notes, size) for size in found["note_count"].unique()}
            holds = []
            for group, definition, size in found["group_name", "definition", "note_count"].rows():
                spans, other = counts[size][definition], next(kind for kind in sizes if kind != group)
                having = [[span[0] for span in spans if span[0] in sizes[kind][1]] for kind in (group, other)]
                by_song = len(set(having[0])) / sizes[group][0] > len(set(having[1])) / sizes[other][0]
                holds.append((by_song, len(having[0]) / places[group] > len(having[1]) / places[other]))
            found = found.with_columns(by_song=np.array(holds)[:, 0], by_note=np.array(holds)[:, 1])
            best = found.sort("score", descending=True).head(20)
            print(f"\n{half}, from {fewest} notes: {best['by_song'].sum()} of the best {best.height} hold.")
            for (group,), own in found.group_by("group_name", maintain_order=True):
                print(
                    f"  {group}: {own['by_song'].sum()} of {own.height}, and by the note {own['by_note'].sum()}:"
                )
                print("   ", "; ".join(own["degrees"]))


def columns(data, folder):
    warehouse = mtc_ann(data, folder)
    annotations = warehouse.sql(
        "select family, pattern, song_id, first_note, last_note from attached_annotations"
    )
    notes = warehouse.sql("from notes join (select song_id, family from songs) using (song_id) order by all")
    shares = {}
    for (family,), own in annotations.group_by("family"):
        shares["`compare`", family] = agreement(own, column_partners(warehouse.compare(family).notes))
        written = notes.filter(family=family).sort("song_id", "note_index")
        for (key, tunes), mismatch, gap in product(
            {"as written": written, "in a common key": in_common_key(written)}.items(),
            (-1, -0.5, 0),
            (-1, -0.5, -0.25),
        ):
            pitch = {song: rows["pitch"].to_numpy() for (song,), rows in tunes.group_by("song_id")}
            partners = cache(
                lambda one, other, at=pitch, costs=(mismatch, gap): needleman_wunsch(
                    at[one], at[other], *costs
                )[1]
            )
            shares[f"Needleman–Wunsch {key}, mismatch {mismatch}, gap {gap}", family] = agreement(
                own, partners
            )
    families = sorted(set(annotations["family"]))
    for method in dict.fromkeys(method for method, _ in shares):
        cells = []
        for some in (families, held_out(families)):
            own = np.concatenate([shares[method, family] for family in some])
            cells += [f"{own.mean():.1%}", f"{(own == 1).mean():.1%}"]
        ahead = sum(shares["`compare`", family].mean() > shares[method, family].mean() for family in families)
        print(f"| {method} | {' | '.join(cells)} | {ahead} of {len(families)} |")


def timings(data, folder):
    fresh = ingested(folder, "fresh", corpus_folder() / "essenFolksong")
    options = ("-w", fresh.path, "--jobs", 1)
    command("`formulas` on all of Essen, which is grouped first", "formulas", *options)
    command("The same, once it is grouped", "formulas", *options)
    command("`formulas --by origin`", "formulas", "--by", "origin", *options)
    ballads = mtc_ann(data, folder).sql(
        "select song_id from songs order by family != 'Er_reed_er_eens_een_ruiter_1', 1"
    )
    reels = ingested(folder, "ryan", corpus_folder() / "ryansMammoth")
    reels_ids = reels.sql("select song_id from song_info where genre = 'reel' order by 1")
    for name, source, songs in (
        ("songs of MTC-ANN", mtc_ann(data, folder), ballads),
        ("reels", reels, reels_ids),
    ):
        copy = Warehouse(shutil.copy(source.path, folder / "copy.duckdb"))
        copy.ingest(families=songs.head(30).with_columns(family=pl.lit("thirty")))
        command(f"`compare` on 30 {name}", "compare", "thirty", "-w", copy.path)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planting, shuffles, halves, columns, timings)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(os.environ["PATSTORE_DATA"]).resolve(), Path(scratch))
