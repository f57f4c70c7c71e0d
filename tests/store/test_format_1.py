"""A warehouse that patstore 0.1.0 wrote. `fixtures/format-1/write.py` says what was done in it."""

import json
import lzma
import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest

from patstore import Warehouse
from patstore.store import schema
from tests.warehouses import broken_checks, recipe

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED, SCRIPT = json.loads((FIXTURE / "expected.json").read_text()), runpy.run_path(FIXTURE / "write.py")


@pytest.fixture
def released(tmp_path):
    """Its score files are gone."""
    path = tmp_path / "released.duckdb"
    path.write_bytes(lzma.decompress((FIXTURE / "warehouse.duckdb.xz").read_bytes()))
    return Warehouse(path, jobs=1)


def rows(warehouse, query):
    return [list(row) for row in warehouse.store.rows(f"from ({query}) order by all")]


def kept(warehouse):
    return {name: rows(warehouse, query) for name, query in SCRIPT["KEPT"].items()}


def test_it_opens_whole_with_its_ids_and_goes_on_with_its_own_model(released, tmp_path):
    own = recipe(tmp_path, "[network]\nsignificance_members = 1", name="default")
    assert kept(released) == EXPECTED["kept"]
    assert released.sql("select max(version) from patstore_migrations").item() == schema.format_version()
    assert broken_checks(released) == []
    assert rows(released, "from tempos") == rows(released, "from clefs") == []
    assert list(released.status(own).stale) == [
        "families to build (run `build`)",  # Its single pieces have no piece features yet.
        "annotations whose notes changed (see the view detached_annotations)",
    ]
    assert [
        name for name, query in schema.scripts("examples").items() if released.sql(query).is_empty()
    ] == []
    released.discover(own, top=3)
    assert released.sql("from runs where stage = 'group'").height == 2  # Grouped again, to the same families.
    assert set(released.sql("from newest_discoveries")["model"]) == {"retrained"}
    marked = released.motifs().drop_nulls("verdict")
    assert marked.filter(name="turn").select("first_note", "last_note").rows() == [(3, 9)]
    assert marked.filter(pl.col("name") != "turn", first_note=0, last_note=17)["is_added"].to_list() == [True]


def test_its_models_give_the_vectors_that_they_gave_and_can_be_trained_on(released, tmp_path):
    vectors = """
        select segment_id, vector from embeddings
        where run_id = (select max(run_id) from discoveries where model = '{}')
    """
    before = rows(released, vectors.format("retrained"))
    for model, ranking in EXPECTED["rankings"].items():
        released.discover(model=model, top=3)
        # Motifs now have their exact repeats and are listed once, so the lists differ a little.
        found, passages = (
            {tuple(row[2:]) for row in each} for each in (rows(released, SCRIPT["RANKING"]), ranking)
        )
        assert len(found & passages) > len(passages) / 2
    assert rows(released, vectors.format("retrained")) == before != []
    brief = "[training]\nmax_epochs = 1\nepoch_batches = 2\n[network]\nsignificance_members = 1"
    own = recipe(tmp_path, brief, name="default")
    child = released.train(own, start="trained")
    assert released.status(own).model == child


def test_its_marks_can_be_undone_to_the_first(released):
    def labels():
        query = "select distinct mark_id, label from attached_annotations where annotator = 'Ann'"
        return rows(released, query)

    marks = EXPECTED["kept"]["marks"]
    for undone in marks[:1:-1]:
        assert released.undo().mark_id == undone[0]
    assert labels() == [[marks[1][0], "significant"]]
    released.undo()
    assert labels() == [[marks[0][0], "trivial"]]


@pytest.mark.parametrize("is_edit_undone", [True, False])
def test_its_songs_and_annotations_follow_their_files_to_a_new_place(released, tmp_path, is_edit_undone):
    project = shutil.copytree(FIXTURE / "project", tmp_path / "project")
    original = (project / "scores/waltzes.abc").read_text()
    shutil.copy(FIXTURE / "edited-waltzes.abc", project / "scores/waltzes.abc")
    (project / "scores/air1.abc").rename(project / "scores/first.abc")
    assert (
        released.sql("from piece_notes").height
        == released.sql("from notes where degree between 1 and 7").height
    )
    result = released.ingest(project / "scores")  # Newer readers read each file once more.
    assert (result.files_read, result.songs_added, result.songs_removed) == (5, 0, 0)
    assert released.ingest(project / "scores").files_read == 0
    assert {**kept(released), "runs": None} == {**EXPECTED["kept"], "runs": None}

    assert len(EXPECTED["kept"]["detached"]) == 2
    if is_edit_undone:
        (project / "scores/waltzes.abc").write_text(original)
        assert released.ingest(project / "scores").annotations_detached == 0
    result = released.ingest(annotations=project / "annotations.csv", families=project / "families.csv")
    assert (result.ok, result.annotations_detached) == (True, 0)
    assert released.sql("from annotations where mark_id is null").height == 12
