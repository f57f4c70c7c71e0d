"""The figures of docs/performance.md: `make bench`, or `make bench ONLY="commands scale"`.

`make bench ONLY="beside essen sonatas" PATSTORE_OTHER_PYTHON=../other/.venv/bin/python` also gives ratios.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from patstore import Warehouse
from patstore.config.recipes import load_recipe
from patstore.demo.synthetic import generate, write_corpus
from patstore.features.building import CATALOGS, compute
from patstore.features.catalog import BUILT_IN_SETS
from patstore.mining.patterns import mine_patterns
from patstore.music.frames import by_family
from patstore.store.derived.features import ensure_table
from patstore.store.derived.segments import read_notes, read_segments
from patstore.store.queries import append
from tests.benchmarks import ingest_baselines, paper_baseline
from tests.benchmarks.beside import beside, essen, sonatas
from tests.benchmarks.measure import best_of, command, row, size_row
from tests.benchmarks.scaling import abc, parent, scale, unlabelled
from tests.scholar import BY_NOTE, Scholar, tune
from tests.warehouses import patstore


def compiling(data, folder):
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "numba")}
    write_corpus(generate(2, 6), folder)
    piece = folder / "scores" / "piece.abc"
    piece.write_text("X:1\nK:C\n" + "CDEC EFG2 | " * 4)
    first, later = (
        command(
            f"`run` on 13 songs, {name}", "run", folder / "scores", "-w", folder / f"{name}.duckdb", env=cold
        )
        for name in ("compiling", "compiled")
    )
    row("First-run compilation", first - later)


def commands(data, folder):
    at = ("-w", folder / "mtc.duckdb")
    command("`run` on MTC-ANN, files to report", "run", data / "mtc-ann", *at)
    size_row(at[1])
    command("`run` again, nothing changed", "run", data / "mtc-ann", *at, repeats=5)
    command("`--help`", "--help", repeats=5)
    for arguments in (["status"], ["sql", "select count(*) from songs"], ["check"], ["search", "G A B2 c"]):
        command(f"`{arguments[0]}`", *arguments, *at, repeats=5)
    command("`report`", "report", "-o", folder / "again.html", *at)
    command("`export motifs`", "export", "motifs", folder / "motifs.csv", *at)

    warehouse = Warehouse(at[1])
    row("`search`, from Python", best_of(lambda: warehouse.search("G A B2 c")))
    nearest = "from nearest_embeddings((select min(segment_id) from embeddings), 10)"
    row("`nearest_embeddings` in SQL, from Python", best_of(lambda: warehouse.sql(nearest)))
    for number, motif in enumerate(warehouse.motifs()["motif_id"].unique()[:20]):
        warehouse.mark("trivial" if number % 3 else "significant", motif=motif)
    command("`retrain` on 20 marks, with ranking", "retrain", *at)
    row("`retrain`, from Python or the server", best_of(warehouse.retrain, 2))
    if chromium := shutil.which("chromium"):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            address = (folder / "again.html").as_uri()
            row(
                "The report opens",
                best_of(lambda: (page.goto(address), page.wait_for_selector("main svg.system")), 1),
            )


def stages(data, folder):
    at = ("-w", folder / "mtc.duckdb")
    command("`ingest` of MTC-ANN", "ingest", data / "mtc-ann", *at)
    for stage in ("build", "discover", "train", "evaluate"):
        command(f"`{stage}`", stage, *at)
    with Warehouse(at[1]).store.read() as connection:
        names = [name for (name,) in connection.sql("select family from families").fetchall()]
        notes, segments = read_notes(connection, names), read_segments(connection, names)
    families, paper = by_family(notes, names), BUILT_IN_SETS["paper"]
    mining = load_recipe("paper").mining
    row(
        "SIARCT-C on the 26 families, warm",
        best_of(lambda: [mine_patterns(one, mining) for one in families.values()]),
    )

    def write_features():
        with stores.pop().write() as writer:
            ensure_table(writer, paper, CATALOGS["paper"])
            append(writer, paper.table, compute(paper, notes, segments, {}))

    stores = [Warehouse(folder / f"features{number}.duckdb").store for number in range(3)]
    for store in stores:
        store.create()
    seconds = best_of(write_features, len(stores))
    row("The 106 features, computed and written", seconds, f"{segments.height / seconds:,.0f} segments/s")


def baselines(data, folder):
    for found in ingest_baselines.compare_all(data):
        note = f"{found.ratio:.1f} times a plain music21 loop ({found.plain_seconds:.1f} s)"
        row(f"Ingest of {found.songs} songs in {found.format}", found.ingest_seconds, note)
    warehouse = Warehouse(folder / "mtc.duckdb")
    warehouse.ingest(data / "mtc-ann")
    seconds = command("`evaluate --pipeline paper`", "evaluate", "--pipeline", "paper", "-w", warehouse.path)
    folds = paper_baseline.read_folds(warehouse)
    plain = best_of(lambda: paper_baseline.plain_loop(folds), 1)
    row("The same as a plain PyTorch loop", plain, f"{plain / seconds:.1f} times as long")


def extremes(data, folder):
    write_corpus(generate(1, 300, seed=2), folder / "family")
    labels = ("--families", folder / "family" / "families.csv")
    command(
        "One family of 300 songs",
        "run",
        folder / "family" / "scores",
        *labels,
        "-w",
        folder / "family.duckdb",
    )
    tunes = generate(40, 14, seed=2).notes.head(20_000)
    melodies = {
        "One piece of 20,000 notes": (tunes["pitch"], tunes["duration"]),
        "One figure 2,000 times": (np.tile([60, 62, 64, 67, 64], 2000), np.tile([0.5, 0.5, 1, 1, 1], 2000)),
    }
    for number, (work, (pitch, duration)) in enumerate(melodies.items()):
        notes = pl.DataFrame({"pitch": pitch, "duration": duration})
        notes.with_columns(onset=pl.col("duration").cum_sum() - pl.col("duration")).write_csv(
            folder / f"{number}.csv"
        )
        command(work, "run", folder / f"{number}.csv", "-w", folder / f"{number}.duckdb")


def renames(data, folder):
    """Ingest after every tune was given another's file name, or moved into another book with a note added."""
    for count in (800, 8000):
        tunes = [tune(number, notes=48) for number in range(count)]
        scholar = Scholar(folder / str(count))
        for number, pitches in enumerate(tunes):
            scholar.write(f"{number}.abc", pitches)
        marks = BY_NOTE + "".join(f"{number},turn,8,12\n" for number in range(count))
        at = (scholar.scores, "-w", scholar.warehouse.path)
        command(
            f"{count:,} tunes: first ingest", "ingest", *at, "--annotations", scholar.table("rows.csv", marks)
        )

        for number in reversed(range(count)):
            scholar.rename(f"{number}.abc", f"{number + 1}.abc")
        command(f"{count:,} tunes: each file renamed to the next one's name", "ingest", *at)
        for work, edited in (
            ("moved into books", tunes),
            ("moved again and edited", [(60, *one) for one in tunes]),
        ):
            shutil.rmtree(scholar.scores)
            for start in range(0, count, 100):
                scholar.write(f"{work} {start}.abc", *edited[start : start + 100][::-1])
            command(f"{count:,} tunes: {work}", "ingest", *at)
            assert scholar.songs() == {pitches: (str(number), None) for number, pitches in enumerate(edited)}
            assert len(scholar.attached()) == count


def main(names):
    on_corpora = (commands, stages, baselines, beside, sonatas, parent)
    sections = {
        section.__name__: section
        for section in (compiling, *on_corpora, essen, extremes, renames, scale, unlabelled, abc)
    }
    data = os.environ.get("PATSTORE_DATA")
    print("| Work | Time | Peak memory, or other figure |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        assert patstore("demo", cwd=folder).returncode == 0  # So that only `compiling` pays for compilation.
    for name in names or sections:
        if sections[name] in on_corpora and not data:
            print(f"| {name}: skipped, because PATSTORE_DATA isn't set | | |")
            continue
        with tempfile.TemporaryDirectory() as folder:
            sections[name](Path(data or ""), Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
