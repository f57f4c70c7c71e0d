"""Making warehouses, running the real command, and comparing what is stored."""

import subprocess
import sys

from patstore import Warehouse

QUICK = "[training]\nmax_epochs = 3\nepoch_batches = 25\n"
_SPAN = "song_id, first_note, last_note"
_CONTENTS = {
    "songs": "select song_id, piece_id, family, title, note_count from songs",
    "notes": "from notes",
    "annotations": "select * exclude (segment_id, source) from attached_annotations",
    "segments": f"select {_SPAN} from segments",
    "mined": f"select family, pipeline, pattern, {_SPAN} from mined_occurrences join segments using (segment_id)",
    "embeddings": f"select {_SPAN}, vector from embeddings join segments using (segment_id)",
    "motifs": "select * exclude (run_id, motif_id, segment_id, occurrence_id) from motifs",
    "models": "select md5(weights) from models",
}


def ingested(corpus, folder, **options):
    warehouse = Warehouse(folder / "tunes.duckdb", **(options or {"jobs": 1}))
    result = warehouse.ingest(
        corpus / "scores", families=corpus / "families.csv", annotations=corpus / "annotations.csv"
    )
    assert result.ok
    return warehouse


def recipe(folder, text="", name="mine"):
    path = folder / f"{name}.toml"
    path.write_text(text)
    return path


def command_line(*arguments):
    return [sys.executable, "-m", "patstore", *map(str, arguments)]


def patstore(*arguments, **options):
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, check=False, **options)


def contents(warehouse):
    """All that a warehouse knows, without its ids, so that two can be compared."""
    queries = dict(_CONTENTS)
    for (table,) in warehouse.store.rows("select distinct table_name from feature_catalog"):
        queries[table] = (
            f"select {_SPAN}, hash(*columns(f.* exclude (segment_id))) from {table} f join segments using (segment_id)"
        )
    with warehouse.store.read() as connection:
        return {
            name: connection.execute(f"from ({query}) order by all").fetchall()
            for name, query in queries.items()
        }


def broken_checks(warehouse):
    return [check.name for check in warehouse.check() if check.violations]


def spans(motifs):
    return sorted(motifs.select("family", "rank", "song_id", "first_note", "last_note").rows())
