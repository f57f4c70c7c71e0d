"""Real commands are stopped inside their transactions, starved of disk and overtaken, and then run again."""

import resource
import shutil
import signal
import subprocess
import sys

import duckdb
import pytest

from patstore import Warehouse
from patstore.demo.synthetic import generate, write_corpus
from patstore.stages import batches
from patstore.stages.build import work as build_work
from patstore.stages.discover import work as discover_work
from patstore.store import bulk
from patstore.store.connection import CONFIG
from tests.warehouses import broken_checks, contents, ingested, patstore, recipe

# The command, with a family to a batch. It signals itself when a stage has written all of its nth transaction.
STOPPING = """
import contextlib, signal, sys
from patstore.cli.main import main
from patstore.store import bulk, schema
from patstore.store.connection import Store

stage, nth, how = sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1))
transaction, seen, bulk._MOST_SECONDS = Store._transaction, [], 0
if stage == "migration":
    scripts, later = schema.scripts, schema.format_version() + 1
    schema.format_version = lambda: later
    added = {"notes": "delete from notes where note_index > 3; alter table bars add column more integer"}
    schema.scripts = lambda *folder: added if f"{later:03}" in folder else scripts(*folder)

@contextlib.contextmanager
def stopping(*arguments):
    with transaction(*arguments) as connection:
        yield connection
        newest = connection.execute("select max_by(stage, run_id) from runs").fetchall()[0][0]
        seen.append(stage if stage == "migration" else newest)
        if seen.count(stage) == nth:
            print("stopped before the commit", flush=True)
            signal.raise_signal(how)

Store._transaction = stopping
main()
"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Three families' files, with their warehouse after `ingest`, `build` and `discover`."""
    folder = tmp_path_factory.mktemp("small")
    write_corpus(generate(families=3, songs_per_family=4, seed=1), folder)
    warehouse = ingested(folder, folder)
    for stage in ("ingest", "build", "discover"):
        if stage != "ingest":
            getattr(warehouse, stage)()
        shutil.copy(warehouse.path, folder / f"{stage}.duckdb")
    return folder


def after(stage, small, tmp_path):
    return Warehouse(shutil.copy(small / f"{stage}.duckdb", tmp_path), jobs=1)


def stop(warehouse, arguments, stage, nth=1, how=signal.SIGKILL):
    line = [sys.executable, "-c", STOPPING, stage, nth, int(how), *arguments, "-w", warehouse.path]
    result = subprocess.run(list(map(str, line)), capture_output=True, text=True, check=False)
    assert result.stdout == "stopped before the commit\n" and "Traceback" not in result.stderr
    assert result.returncode == (130 if how == signal.SIGINT else -how)


def everything(warehouse):
    """A digest of each table."""
    with warehouse.store.read() as connection:
        tables = connection.execute("select table_name from duckdb_tables()").fetchall()
        return {
            name: connection.execute(f"select sum(hash(t)) from {name} t").fetchall() for (name,) in tables
        }


def test_ingest_and_grouping_store_all_or_nothing(small, tmp_path):
    warehouse = Warehouse(tmp_path / "new.duckdb", jobs=1)
    stop(warehouse, ["ingest", small / "scores"], "ingest")
    assert warehouse.sql("from songs").is_empty()
    assert warehouse.ingest(small / "scores").totals["songs"] == 12
    before = everything(warehouse)
    stop(warehouse, ["build"], "group", how=signal.SIGINT)
    assert everything(warehouse) == before


@pytest.mark.thorough
def test_every_other_stage_stores_all_or_nothing(small, tmp_path):
    warehouse = after("discover", small, tmp_path)
    motif, song = warehouse.motifs().select("motif_id", "song_id").row(0)

    def stop_each(*stages):
        before = everything(warehouse)
        for arguments, stage in stages:
            stop(warehouse, arguments, stage)
            assert everything(warehouse) == before, stage

    stop_each(
        (["mark", "significant", "--motif", motif], "mark"),
        (["evaluate", "--motifs", small / "annotations.csv"], "evaluate"),
        (["remove", song], "remove"),
        (["status"], "migration"),
    )
    with warehouse.store.write() as connection:  # With marks alone, `train` is quick.
        connection.execute("delete from annotations")
    warehouse.mark("significant", motif=motif)
    # When `retrain` has written its ranking, its model isn't committed either.
    stop_each((["train", "--from", "bundled"], "train"), (["retrain"], "discover"))
    name = warehouse.retrain()
    assert warehouse.sql("select distinct model from discoveries join motifs using (run_id)").rows() == [
        (name,)
    ]
    assert warehouse.status().stale == {} and broken_checks(warehouse) == []


def test_build_and_discover_go_on_from_their_last_batch(small, tmp_path, monkeypatch):
    warehouse = after("ingest", small, tmp_path)
    families = sorted(warehouse.sql("from families")["family"])
    stop(warehouse, ["build"], "build", nth=2)
    assert broken_checks(warehouse) == []
    assert warehouse.build() == families[1:]
    stop(warehouse, ["discover"], "discover", nth=2, how=signal.SIGINT)
    assert broken_checks(warehouse) == []
    monkeypatch.setattr(bulk, "_MOST_SECONDS", 0)
    warehouse.discover()
    assert warehouse.sql(
        "select status, list(family order by family) from discoveries join runs using (run_id) group by all order by 1"
    ).rows() == [("done", families[1:]), ("unfinished", families[:1])]
    assert contents(warehouse) == contents(Warehouse(small / "discover.duckdb"))


def test_an_export_finishes_a_stopped_discover(small, tmp_path, monkeypatch):
    warehouse, find, calls = (
        after("discover", small, tmp_path),
        discover_work.discover_families,
        iter([True, False]),
    )
    monkeypatch.setattr(bulk, "_MOST_SECONDS", 0)
    monkeypatch.setattr(
        discover_work, "discover_families", lambda task: find(task) if next(calls, True) else 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        warehouse.discover(top=1)
    warehouse.export("motifs", tmp_path / "motifs.csv")
    assert warehouse.motifs()["rank"].max() == 1


@pytest.fixture(scope="module")
def fewer(small, tmp_path_factory):
    """A song of each of the last two families, and what is stored if they leave before any work."""
    calm = after("ingest", small, tmp_path_factory.mktemp("fewer"))
    leaving = calm.sql("select min(song_id) as song from songs group by family order by 1")["song"][1:]
    calm.remove(*leaving)
    calm.discover()
    return leaving, contents(calm)


@pytest.mark.parametrize(
    ("stage", "module", "function"),
    [("ingest", build_work, "build_families"), ("build", discover_work, "discover_families")],
)
def test_others_can_write_while_a_family_is_worked_on(
    small, fewer, tmp_path, monkeypatch, stage, module, function
):
    """One song leaves the family at work, and one a family that is still to come."""
    warehouse, (leaving, expected) = after(stage, small, tmp_path), fewer
    work, calls = getattr(module, function), []

    def overtaken(task):
        calls.append(task)
        if len(calls) == 2:
            Warehouse(warehouse.path).remove(*leaving)  # This fails if any connection is open.
        return work(task)

    monkeypatch.setattr(bulk, "_MOST_SECONDS", 0)
    monkeypatch.setattr(batches, "batches", lambda families, *_: ([family] for family in families))
    with monkeypatch.context() as patch:
        patch.setattr(module, function, overtaken)
        warehouse.discover()
    assert contents(warehouse) == expected
    assert warehouse.sql("select status from runs where stage = 'discover'").rows() == [("done",)]


def test_a_users_feature_set_is_redone_for_a_family_that_changed(small, tmp_path):
    warehouse = after("build", small, tmp_path)
    song = warehouse.sql("select min(song_id) from songs").item()
    (tmp_path / "own.py").write_text(
        f"""
import polars as pl, patstore

def songs(notes, segments):
    if {song!r} in notes["song_id"]:
        patstore.Warehouse({str(warehouse.path)!r}).remove({song!r})
    return segments.select("segment_id", songs=pl.lit(notes["song_id"].n_unique()))
"""
    )
    warehouse.build(recipe(tmp_path, '[features.custom]\nown = "own.py:songs"', name="default"))
    assert set(warehouse.sql("from features_own")["songs"]) == {3, 4}
    assert broken_checks(warehouse) == []


def starved(largest_file, *arguments):
    limits = (largest_file, largest_file)
    result = patstore(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limits))
    assert "Traceback" not in result.stderr
    return result


@pytest.fixture
def tune(tmp_path_factory):
    path = tmp_path_factory.mktemp("tune") / "tune.csv"
    path.write_text("onset,duration,pitch\n" + "".join(f"{n},1,{60 + n}\n" for n in range(8)))
    return path


def test_a_first_ingest_on_a_full_disk_leaves_nothing(tune, tmp_path):
    warehouse = Warehouse(tmp_path / "new.duckdb", jobs=1)
    assert starved(600 * 1024, "ingest", tune, "-w", warehouse.path).returncode == 1
    assert list(tmp_path.iterdir()) == []
    assert warehouse.ingest(tune).totals["songs"] == 1


def test_the_empty_file_that_the_first_release_left_is_finished(tune, tmp_path):
    duckdb.connect(tmp_path / "stub.duckdb", config=CONFIG).close()
    with (tmp_path / "stub.duckdb").open("ab") as file:
        file.truncate(600 * 1024)
    assert Warehouse(tmp_path / "stub.duckdb", jobs=1).ingest(tune).totals["songs"] == 1


def test_a_commit_left_in_the_log_is_told_and_folded_in_by_a_read(tune, tmp_path):
    warehouse = Warehouse(tmp_path / "new.duckdb")
    warehouse.store.create()
    result = starved(warehouse.path.stat().st_size, "ingest", tune, "-w", warehouse.path)
    assert result.returncode == 0 and "new.duckdb.wal" in result.stderr
    assert warehouse.store.log_path.exists()
    assert warehouse.sql("from songs").height == 1
    assert Warehouse(shutil.copy(warehouse.path, tmp_path / "copy.duckdb")).sql("from songs").height == 1


def test_a_build_on_a_full_disk_fails_and_changes_nothing(small, tmp_path):
    warehouse = after("build", small, tmp_path)
    before = everything(warehouse)
    result = starved(0, "build", "--pipeline", "paper", "-w", warehouse.path)
    assert result.returncode == 1 and "what was stored is intact" in result.stderr
    assert everything(warehouse) == before


def test_compacting_on_a_full_disk_keeps_the_warehouse(small, tmp_path):
    warehouse = after("discover", small, tmp_path)
    warehouse.store.compact()
    before = contents(warehouse)
    script = "import sys; from patstore.store.connection import Store; Store(sys.argv[1]).compact()"
    limits = (warehouse.path.stat().st_size - 1,) * 2
    result = subprocess.run(
        [sys.executable, "-c", script, warehouse.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limits),
        capture_output=True,
        check=False,
    )
    assert b"WarehouseError" in result.stderr
    assert contents(warehouse) == before
