"""The figures of docs/scores.md: `make quality-pieces`, or `make quality-pieces ONLY="fugues jkupdd"`."""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from patstore import Warehouse
from patstore.evaluation.mirex import discovery_scores, pattern_f1, shared_points
from tests.benchmarks.measure import command, row
from tests.benchmarks.quality_motifs import DISCOVERY, SEEDS, summarise

FOUND = 0.6  # The F1 from which an entry is found, and a theme is the subject.
POINTS = "list(distinct hash(onset, pitch)) as points"
ANNOTATED = f"select piece_id, pattern, {POINTS} from annotated_notes group by piece_id, pattern, occurrence"
LISTED = f"""
    select piece_id, rank as pattern, {POINTS} from motif_notes join motifs using (occurrence_id)
    where list_contains(?, kind) group by piece_id, rank, occurrence_id order by rank
"""
GRID = {
    "min_share": (0.4, 0.5, 0.6),
    "tolerance": (0.15, 0.2, 0.25),
    "edge_weight": (0.25, 0.5, 1),
    "opening_bonus": (2, 4, 8),
}


def ingested(folder, name, *sources, **options):
    warehouse = Warehouse(folder / f"{name}.duckdb")
    assert warehouse.ingest(*sources, **options).ok
    return warehouse


def by_piece(warehouse, kinds):
    listed = warehouse.sql(LISTED, [kinds])
    return [
        (truth, listed.filter(piece_id=truth["piece_id"][0]))
        for truth in warehouse.sql(ANNOTATED).sort("piece_id").partition_by("piece_id")
    ]


def as_midi(warehouse, folder, name):
    """The same pieces as one track, with no staff, spelling or meter."""
    (folder / name).mkdir()
    for piece in warehouse.sql("from piece_notes order by piece_id, note_id").partition_by("piece_id"):
        piece.select("onset", "duration", "pitch").write_csv(folder / name / f"{piece['piece_id'][0]}.csv")
    families = warehouse.sql("select distinct piece_id as song_id, family from songs")
    annotations = warehouse.sql("select piece_id, pattern, occurrence, onset, pitch from annotated_notes")
    return ingested(folder, name, folder / name, families=families, annotations=annotations)


def print_cohesion(warehouse):
    facts = "kind, count(*) as patterns, avg(cohesion), min(cohesion)"
    motifs = warehouse.sql(f"select {facts} from motifs where is_prototype group by all order by all")
    forms = warehouse.sql("select count(transformation), count(*) from motifs").row(0)
    print(
        f"Kind, patterns, mean and least cohesion: {motifs.rows()}. Transformed: {forms[0]} of {forms[1]} occurrences."
    )


def sonatas(data, folder):
    warehouse = ingested(folder, "sonatas", data / "bps-motif")
    runs = [warehouse.evaluate(folds=4, seed=seed) for seed in SEEDS]
    summarise(warehouse, "BPS-Motif", runs, DISCOVERY, ["embedding"], "themes+motifs")
    stripped = as_midi(warehouse, folder, "midi")
    summarise(
        warehouse,
        "BPS-Motif as MIDI",
        [warehouse.evaluate(folds=4, test_warehouse=stripped.path)],
        DISCOVERY,
        ["embedding"],
        "themes+motifs",
    )
    warehouse.discover()
    print_cohesion(warehouse)


def fugues(data, folder):
    corpus = data / "wtc-fugues"
    scores = ingested(
        folder, "fugues", corpus / "kern", family_from="file", annotations=corpus / "annotations.csv"
    )
    for title, warehouse in (("Fugues", scores), ("Fugues as MIDI", as_midi(scores, folder, "plain"))):
        summarise(warehouse, title, [warehouse.evaluate(model="bundled")], DISCOVERY, ["embedding"], "themes")
        warehouse.discover()
        missed, found, entries = [], 0, 0
        for truth, themes in by_piece(warehouse, ["theme"]):
            subject = truth.filter(pattern="S")
            missed += [truth["piece_id"][0]] * (
                themes.is_empty() or bool(pattern_f1(subject, themes)[0, 0] < FOUND)
            )
            entry, _, shared, sizes = shared_points(subject, themes)
            found, entries = (
                found + len(set(entry[2 * shared / np.add(*sizes) >= FOUND])),
                entries + subject.height,
            )
        print(
            f"The first theme is the subject in all but {missed}. Entries: {found} of {entries}, {found / entries:.1%}."
        )
        print_cohesion(warehouse)


def jkupdd(data, folder):
    for name in ("jkupdd-polyphonic", "jkupdd"):
        warehouse = ingested(folder, name, data / name)
        summarise(
            warehouse,
            name,
            [warehouse.evaluate(model="bundled")],
            DISCOVERY,
            ["embedding"],
            "sections+themes",
        )
    table = []
    for values in itertools.product(*GRID.values()):
        lines = (f"{name} = {value}" for name, value in zip(GRID, values, strict=True))
        (folder / "tried.toml").write_text("\n".join(["[pieces]", *lines]))
        warehouse.discover(folder / "tried.toml")
        table.append(
            [discovery_scores(*each)["three_layer_f1"] for each in by_piece(warehouse, ["section", "theme"])]
        )
    table = np.array(table)
    others = table.sum(axis=1, keepdims=True) - table
    left_out = [table[others[:, piece] >= others[:, piece].max() - 1e-9, piece].mean() for piece in range(3)]
    print(f"Settings best for the other pieces: {np.round(left_out, 3)}, mean {np.mean(left_out):.3f}")
    print(f"Over all {len(table)} settings: from {table.mean(1).min():.3f} to {table.mean(1).max():.3f}")


def timings(data, folder):
    """From stored notes to stored motifs, in a process that has done it before; and the whole command."""
    notes = ingested(folder, "all", data / "bps-motif").sql(
        "select piece_id, onset, duration, pitch, staff from piece_notes"
    )
    pieces = sorted(notes.partition_by("piece_id"), key=len)
    middling, ends = (
        pieces[7:17],
        itertools.accumulate((piece["onset"].max() + 8 for piece in pieces[7:17]), initial=0),
    )
    end_to_end = pl.concat(
        piece.with_columns(pl.col("onset") + end) for piece, end in zip(middling, ends, strict=False)
    )
    cases = {
        "First": pieces[0],
        "The median movement": pieces[12],
        "The longest": pieces[-1],
        "Ten end to end": end_to_end,
    }
    for number, (title, piece) in enumerate(cases.items()):
        piece.drop("piece_id").write_csv(file := folder / f"timed{number}.csv")
        warehouse, start = ingested(folder, f"timed{number}", file), time.perf_counter()
        warehouse.discover()
        if number:
            row(title, time.perf_counter() - start, f"{piece.height:,} notes")
            command("  `discover`", "discover", "-w", ingested(folder, f"again{number}", file).path)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sonatas, fugues, jkupdd, timings)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(os.environ["PATSTORE_DATA"]), Path(scratch))
