"""The figures of docs/method.md and docs/paper.md: `make quality`, or `make quality ONLY="paper taste"`."""

import os
import random
import sys
import tempfile
from pathlib import Path

import polars as pl

from patstore import Warehouse
from tests.benchmarks import quality_taste
from tests.benchmarks.quality_encoder import kin, truth

SEEDS = (0, 1, 2)
DISCOVERY = ["three_layer_f1", "three_layer_precision", "three_layer_recall", "motif_ratio"]
PAPER_CATEGORIES = ("pitch", "rhythm", "contour", "histogram", "context")
# What each part of the default recipe contributes: features to exclude, or changes to the recipe.
PARTS = {
    "no short segments": "[candidates]\nmax_notes = 0",
    "no SIARCT-C candidates": "[mining]\nmin_occurrences = 1000000",
    "no alignment position": ["position"],
    "no melody": "[network]\nmelody_weight = 0.0",
    "an encoder that reads features": "[network]\nreads = 'features'\nhidden = [64]\ndimensions = 8",
    "no counterparts or aligned notes": ["typical", "alignment"],
    "no accent, phrase or gesture": ["accent", "phrase", "gesture", "typical", "alignment"],
    "no recurrence or rarity": ["recurrence", "content"],
    "none of the 106": ["paper"],
    "only the 106": ["family"],
    "DBSCAN for growing and selection": "[discovery]\nmethod = 'dbscan'",
}


def summarise(warehouse, title, runs, metrics=None, methods=None, setting=None):
    """Seeds are averaged first; the standard error is over families or folds."""
    rows = warehouse.sql("from metrics where run_id in (select unnest(?))", [[run.run_id for run in runs]])
    rows = rows.filter(pl.col("metric").is_in(metrics or rows["metric"].unique().to_list()))
    rows = rows.filter(pl.col("method").is_in(methods or rows["method"].unique().to_list()))
    rows = rows.filter(setting=setting) if setting else rows
    keys, value = ["method", "setting", "metric"], pl.col("value")
    units = rows.group_by(*keys, "fold", "family", maintain_order=True).agg(value.mean())
    table = units.group_by(keys, maintain_order=True).agg(
        shown=pl.format("{} ± {}", value.mean().round(3), (value.std() / pl.len().sqrt()).round(3))
    )
    first = rows.filter(**{key: rows[key][0] for key in keys})
    by_seed = first.group_by("run_id", maintain_order=True).agg(value.mean().round(3))["value"].to_list()
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=250) as config:
        config.set_tbl_hide_column_data_types().set_tbl_hide_dataframe_shape()
        print(
            f"\n{title} (first figure by seed: {by_seed})\n{table.pivot('metric', values='shown')}",
            flush=True,
        )


def transposed_midi(data, warehouse, folder):
    """The MIDI files' notes, each song in a random key, with the kern files' families and annotations."""
    plain = Warehouse(folder / "midi.duckdb")
    plain.ingest(data / "mtc-ann-midi")
    notes = plain.sql("select song_id, onset, duration, pitch from notes order by song_id, note_index")
    rng = random.Random(0)
    shifts = {song: rng.randint(-6, 6) for song in notes["song_id"].unique().sort()}
    moved = Warehouse(folder / "transposed.duckdb")
    moved.ingest(
        notes.with_columns(pl.col("pitch") + pl.col("song_id").replace_strict(shifts)),
        families=warehouse.sql("select song_id, family from songs"),
        annotations=warehouse.sql("select song_id, pattern, first_note, last_note from annotations"),
    )
    return moved.path


def discovery(warehouse, data, folder):
    summarise(warehouse, "Default recipe, discovery", [warehouse.evaluate(seed=seed) for seed in SEEDS])


def midi(warehouse, data, folder):
    tested = transposed_midi(data, warehouse, folder)
    runs = [warehouse.evaluate(seed=seed, test_warehouse=tested) for seed in SEEDS]
    summarise(warehouse, "Tested on transposed MIDI", runs, methods=["embedding"])


def clustering(warehouse, data, folder):
    runs = [warehouse.evaluate(protocol="clustering", seed=seed) for seed in SEEDS]
    summarise(warehouse, "Default recipe, clustering", runs, ["v_measure_all", "v_measure_significant"])


def parts(warehouse, data, folder):
    for title, change in PARTS.items():
        (folder / "part.toml").write_text(change if isinstance(change, str) else "")
        exclude = [] if isinstance(change, str) else change
        runs = [warehouse.evaluate(folder / "part.toml", exclude=exclude, seed=seed) for seed in SEEDS[:1]]
        summarise(warehouse, title, runs, DISCOVERY, ["embedding"])


def paper(warehouse, data, folder):
    summarise(warehouse, "Table 1", [warehouse.evaluate("paper")])
    summarise(
        warehouse, "Paper recipe, discovery", [warehouse.evaluate("paper", protocol="discovery")], DISCOVERY
    )
    for category in PAPER_CATEGORIES:
        runs = [warehouse.evaluate("paper", exclude=[category])]
        summarise(
            warehouse, f"Without {category}", runs, ["homogeneity_significant", "completeness_significant"]
        )


def taste(warehouse, data, folder):
    quality_taste.report(warehouse, folder)


def main(names):
    sections = {
        section.__name__: section
        for section in (discovery, midi, kin, truth, clustering, parts, paper, taste)
    }
    if not os.environ.get("PATSTORE_DATA"):
        sys.exit("Set PATSTORE_DATA to the folder that holds mtc-ann, mtc-ann-midi and bps-motif.")
    data = Path(os.environ["PATSTORE_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        warehouse = Warehouse(Path(folder, "mtc-ann.duckdb"))
        warehouse.ingest(data / "mtc-ann")
        for name in names or sections:
            sections[name](warehouse, data, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
