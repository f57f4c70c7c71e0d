import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from patstore import InputError, RecipeError, Warehouse
from patstore.config.recipes import load_recipe
from patstore.features.building import CATALOGS
from patstore.music.frames import SPAN
from patstore.stages.train.training_set import read_training_set
from tests.warehouses import recipe

# Each compares segments with one another, and the query reads the sets before it.
SHARE = """
import polars as pl

def share(notes, segments):
    return segments.select("segment_id", size_share=(pl.col("last_note") - pl.col("first_note")) / notes.height,
        crowd=pl.len())
"""
SPREAD = """-- Größe; and more.
select segment_id, pitch_range + log_size + size_share as spread, count(*) over (partition by family) as siblings
from segments join songs using (song_id) join features using (segment_id) join features_family using (segment_id)
join features_share using (segment_id);  -- Voilà; the end.
"""
PLAIN = "select segment_id, last_note - first_note as moves from segments"
SETS = {
    "built-in": "",
    "python": 'share = "share.py:share"',
    "both": 'share = "share.py:share"\nspread = "spread.sql"',
    "plain": 'plain = "plain.sql"',
}


def with_sets(folder, name):
    for file, source in (("share.py", SHARE), ("spread.sql", SPREAD), ("plain.sql", PLAIN)):
        (folder / file).write_text(source, "utf-8")
    return recipe(folder, f"[features.custom]\n{SETS[name]}")


def stored(warehouse):
    tables = warehouse.sql("select distinct table_name from feature_catalog")["table_name"]
    joins = "".join(f" left join {table} using (segment_id)" for table in tables)
    rows = warehouse.sql(f"from segments{joins} order by segment_id").drop("segment_id")
    return rows.drop(
        column.name for column in rows if column.is_null().all()
    )  # The piece set, without pieces.


def assert_stored(found, rows):
    expected = found.select(*SPAN).join(rows, on=list(SPAN), how="left", maintain_order="left")
    if "figure_size" in rows.columns:  # A piece's family set is worked out, but mostly not stored.
        in_piece = pl.col("figure_size").is_not_null()
        unstored = (feature.name for feature in CATALOGS["family"])
        expected = expected.with_columns(
            pl.col(name).fill_null(pl.when(in_piece).then(found[name])) for name in unstored
        )
    assert_frame_equal(found, expected, check_exact=True, check_column_order=False)


@pytest.mark.parametrize(
    ("seed", "sets"), [(0, "built-in"), pytest.param(1, "both", marks=pytest.mark.thorough)]
)
def test_any_passage_gets_what_build_would_store(corpus, tmp_path, seed, sets):
    rng, mine = random.Random(seed), with_sets(tmp_path, sets)
    files = sorted((corpus / "scores").iterdir())
    warehouse = Warehouse(tmp_path / "asked.duckdb", jobs=1)
    warehouse.ingest(*files[:3], files[-1])  # None has a family yet.
    twin = Warehouse(shutil.copy(warehouse.path, tmp_path / "twin.duckdb"), jobs=1)
    twin.build(mine)
    assert sorted(twin.sql("from families")["song_count"])[0] == 1
    usual = stored(twin)
    sample = usual.select(*SPAN).sample(20, with_replacement=True, seed=seed)
    others = pl.DataFrame(
        [
            (song_id, *sorted(rng.choices(range(size), k=2)))
            for song_id, size in twin.sql("select song_id, note_count from songs order by all").rows() * 4
        ],
        SPAN,
        orient="row",
    ).join(usual, on=list(SPAN), how="anti", maintain_order="left")
    asked = (
        pl.concat([sample, others, others.head(2)])
        .with_row_index("mine")
        .sample(fraction=1, shuffle=True, seed=seed)
    )

    before = warehouse.path.read_bytes(), twin.path.read_bytes()
    found = warehouse.features(asked, mine)
    assert_frame_equal(found[:, :4], asked)
    assert_frame_equal(twin.features(asked, mine), found, check_exact=True)
    assert_frame_equal(
        twin.features(asked.clear(), mine), found.clear().drop(feature.name for feature in CATALOGS["piece"])
    )
    assert (warehouse.path.read_bytes(), twin.path.read_bytes()) == before
    assert_stored(found.filter(pl.col("mine") < 20).drop("mine"), usual)

    others.with_columns(pattern=pl.lit("asked")).write_csv(tmp_path / "others.csv")
    assert twin.ingest(annotations=tmp_path / "others.csv").ok
    twin.build(mine)
    assert_stored(found.filter(pl.col("mine") >= 20).drop("mine"), stored(twin))


@pytest.mark.parametrize("sets", ["python", "plain"])
def test_a_set_that_was_never_built_needs_no_copy(built, tmp_path, monkeypatch, sets):
    monkeypatch.setattr("patstore.stages.build.on_demand.scratch_copy", None)
    asked = built.sql("select song_id, 1 as first_note, unnest([2, 19]) as last_note from songs limit 2")
    found = built.features(asked, with_sets(tmp_path, sets))
    assert found["note_count"].to_list() == [2, 19]
    assert sets == "python" or found["moves"].to_list() == [1, 18]


def test_given_families_need_no_build(corpus, built, tmp_path, monkeypatch):
    monkeypatch.setattr("patstore.stages.build.on_demand.scratch_copy", None)
    fresh = Warehouse(tmp_path / "fresh.duckdb", jobs=1)
    fresh.ingest(corpus / "scores", families=corpus / "families.csv", annotations=corpus / "annotations.csv")
    mine = with_sets(tmp_path, "python")
    built.build(mine)
    rows = stored(built)
    assert_stored(fresh.features(rows.select(*SPAN).sample(3, seed=0), mine), rows)


def test_no_column_is_overwritten(built, tmp_path):
    motifs = built.motifs()
    found = built.features(motifs)
    assert_frame_equal(found.select(motifs.columns), motifs)
    assert_frame_equal(built.features(found), found)
    with pytest.raises(InputError, match="column 'pitch_max'"):
        built.features(motifs.with_columns(pitch_max=pl.lit("high")))
    mine = with_sets(tmp_path, "plain")
    (tmp_path / "plain.sql").write_text(PLAIN.replace("moves", "pitch_max"))
    with pytest.raises(RecipeError, match="paper and plain both have"):
        built.features(motifs, mine)


def test_the_training_export_has_what_training_reads_in_evaluates_folds(built, tmp_path):
    (path,) = built.export("training", tmp_path / "training.parquet", folds=4)
    rows = pl.read_parquet(path)
    assert rows["segment_id"].is_unique().all()
    with built.store.read() as connection:
        training = read_training_set(connection, load_recipe("default"), seed=0)
    assert set(rows["segment_id"]) == set(training.examples["segment_id"])
    assert_frame_equal(
        rows.select(training.features.columns), training.features, check_exact=True, check_row_order=False
    )
    annotated = built.sql("select segment_id, pattern from attached_annotations").rows()
    assert set(rows.filter(label="significant").select("segment_id", "pattern").rows()) == set(annotated)
    assert rows.filter(label="trivial")["pattern"].is_null().all()

    built.evaluate(motifs=built.export("motifs", tmp_path / "motifs.csv")[0], folds=4)
    folds = built.sql("select distinct family, fold from metrics order by all").rows()
    assert rows.select("family", "fold").unique(maintain_order=True).rows() == folds
    built.export("training", path, families=[folds[2][0]], folds=4)
    assert_frame_equal(pl.read_parquet(path), rows.filter(fold=2))


def test_the_training_export_says_what_is_wrong(built, corpus, tmp_path):
    path = tmp_path / "training.parquet"
    with pytest.raises(InputError, match=r"as parquet: end the name so, or give --format\.$"):
        built.export("training", tmp_path / "training.csv")
    with pytest.raises(InputError, match="no family 'none'"):
        built.export("training", path, families=["none"])
    with pytest.raises(InputError, match="at least 2 folds"):
        built.export("training", path, folds=1)
    bare = Warehouse(tmp_path / "bare.duckdb", jobs=1)
    bare.ingest(min((corpus / "scores").iterdir()))
    with pytest.raises(InputError, match="no annotations"):
        bare.export("training", path)
    assert not path.exists()
    path.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        built.export("training", path)
