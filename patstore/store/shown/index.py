"""What a page knows of the whole warehouse."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from patstore.store.connection import Connection
from patstore.store.corpus.marks import mark_rows, stored_marks
from patstore.store.derived.discoveries import Retraining, last_retraining
from patstore.store.derived.models import is_tuned, read_scores
from patstore.store.queries import choose, script
from patstore.store.repertoire import results
from patstore.store.repertoire.selection import songs_state

Row = dict[str, Any]
_PLAIN_FOLDERS = (
    "krn",
    "kern",
    "abc",
    "mid",
    "midi",
    "xml",
    "musicxml",
    "mei",
    "csv_notes",
    "scores",
    "data",
)
_MOST_EVALUATIONS = 20
_MOST_EXAMPLES = 120  # Of a formula.


def read_state(connection: Connection, chosen: Sequence[str] = ()) -> Row:
    """The marks, and the runs by which a page knows that anything, the ranking or the songs have changed."""
    query = """
        select (select max(run_id) from runs), (select max(run_id) from discoveries), (select max(run_id) from formulas)
    """
    run, ranking, formulas = connection.execute(query).fetchall()[0]
    rows = [row for row in mark_rows(connection) if row.attached and (not chosen or row.family in chosen)]
    retraining = last_retraining(connection)
    return {
        "run": run,
        "ranking_run": ranking,
        "songs_run": songs_state(connection),
        "formulas_run": formulas,
        "retrained": retraining and retraining.model,
        "tuned": is_tuned(connection),
        "marks": [asdict(mark) for mark in stored_marks(connection) if not chosen or mark.family in chosen],
        "named": [
            {
                "pattern": row.pattern,
                "passage": row.place[:3],
                "belongs": row.is_verdict,
                "order": row.passage_id,
            }
            for row in rows
            if row.role == "named"
        ],
    }


def source_name(connection: Connection) -> str | None:
    """The name of the one file, or of the folder or archive, that holds all the songs."""
    sources = [row[0] for row in connection.execute("select distinct source from songs").fetchall()]
    levels = zip(*(PurePath(source).parts for source in sources), strict=False)
    shared = [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, levels)]
    private = {
        *Path.home().parts,
        *_PLAIN_FOLDERS,
    }  # A report is passed on, so it doesn't name its writer's home.
    return next(
        (PurePath(part).stem for part in reversed(shared[-2:]) if {part, part.lower()}.isdisjoint(private)),
        None,
    )


def listed_families(connection: Connection) -> list[Row]:
    return _dicts(connection.sql(script("families")).pl())


def family_states(connection: Connection) -> dict[str, str]:
    """For each family, a digest that changes with whatever the pages show of it."""
    return dict(connection.execute(script("shown_states")).fetchall())


def listed_songs(connection: Connection, families: Sequence[str]) -> dict[str, list]:
    """The columns of `song_info` that have a value, as text."""
    choose(connection, "family", families)
    query = "select columns(*)::varchar from song_info semi join chosen using (family) order by song_id"
    songs = connection.sql(query).pl()
    return {column.name: column.to_list() for column in songs if column.null_count() < songs.height}


def measured_runs(connection: Connection) -> list[Row]:
    """The newest evaluations and trainings, with their scores and curves."""
    runs = _dicts(connection.sql(script("measured_runs"), params=[_MOST_EVALUATIONS]).pl())
    for run in runs:
        run["exclude"] = json.loads(run["exclude"] or "[]")
        run["scores"] = _dicts(read_scores(connection, run["run_id"]))
        for table in ("losses", "k_distances"):
            rows = connection.sql(f"from {table} where run_id = ? order by all", params=[run["run_id"]])
            run[table] = _dicts(rows.pl())
    return runs


def listed_formulas(connection: Connection, families: Sequence[str]) -> Row:
    """The stored formulas, each with its close variants and with examples from these families."""
    rows = _dicts(results.read_formulas(connection))
    if not rows:
        return {"formulas": []}
    choose(connection, "family", families)
    keys = ["formula_id", "group_name"]
    examples = connection.sql(script("formula_examples"), params=[_MOST_EXAMPLES]).pl()
    parts = [
        frame.partition_by(keys, as_dict=True, include_key=False)
        for frame in (examples, results.read_formula_variants(connection))
    ]
    for row in rows:
        own, variants = (part.get((row["formula_id"], row["group_name"]), pl.DataFrame()) for part in parts)
        row |= {"examples": own.rows(), "variants": variants.to_dicts()}
    (parameters,) = connection.execute(
        "select parameters from runs where run_id = ?", [rows[0]["run_id"]]
    ).fetchall()[0]
    return {
        "formulas": rows,
        "question": json.loads(parameters),
        "citation": results.citation_of(connection, rows[0]["run_id"]),
    }


def moves_by(connection: Connection, retraining: Retraining) -> list[Row]:
    """What it changed in `motifs`. This needs a transaction, to see the view without it, and changes nothing."""
    later = connection.sql("from motifs").pl()
    connection.execute("delete from discoveries where run_id = ?", [retraining.discover_run])
    earlier = connection.sql("from motifs").pl()
    connection.rollback()
    connection.begin()
    connection.register("earlier", earlier.to_arrow())
    connection.register("later", later.to_arrow())
    return connection.sql(script("moves")).pl().to_dicts()


def _dicts(frame: pl.DataFrame) -> list[Row]:
    """JSON has no NaN, so those become null."""
    return frame.fill_nan(None).to_dicts()
