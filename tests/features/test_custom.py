import pytest

from patstore import ModelError, RecipeError
from tests.warehouses import QUICK, broken_checks, contents, recipe

SUNG = """
select segment_id, avg(fermata::integer) as fermata_share, max(beat) as "latest ""beat"" "
from segments join notes using (song_id)
where note_index between first_note and last_note
group by segment_id
"""
SIZE = """
import polars as pl

def size(notes, segments):
    size = pl.col("last_note") - pl.col("first_note") + 1
    return segments.select("segment_id", share_of_family=size / notes.height)
"""


def with_set(folder, definition, source):
    (folder / definition.split(":")[0]).write_text(source)
    return recipe(folder, f'{QUICK}[features.custom]\nown = "{definition}"')


@pytest.mark.parametrize(
    ("definition", "source", "column"),
    [("own.sql", SUNG, "fermata_share"), ("own.py:size", SIZE, "share_of_family")],
)
def test_a_users_set_is_built_trained_on_and_versioned(built, tmp_path, definition, source, column):
    mine = with_set(tmp_path, definition, source)
    assert built.discover(mine).height  # The bundled model lacks the set, so one is trained.
    assert column in built.sql("from models")["features"][0]
    assert built.sql("from features_own").height == built.sql("from segments").height
    assert built.sql("from feature_catalog where feature_set = 'own'")["category"][0] == "own"
    assert built.build(mine) == []
    assert broken_checks(built) == []

    with_set(tmp_path, definition, source.replace("avg", "max").replace("+ 1", "+ 2"))
    with pytest.raises(ModelError, match=r"trained on version .* of the feature set own"):
        built.discover(mine)
    assert built.sql("from discoveries where pipeline = 'mine'").is_empty()


def test_a_query_over_the_whole_warehouse_follows_it(built, tmp_path):
    mine = with_set(
        tmp_path, "own.sql", "select segment_id, (select count(*) from songs) as songs from segments"
    )
    built.build(mine)
    built.remove(built.sql("from songs")["song_id"][0])
    built.build(mine)
    assert built.sql("select distinct songs from features_own").rows() == [(41,)]


@pytest.mark.parametrize(
    ("definition", "source", "message"),
    [
        (
            "own.sql",
            "select segment_id, 1 as one from segments where first_note > 0",
            "one is missing.*notes 0 to 1",
        ),
        ("own.sql", "select segment_id, colour from segments", "own.sql.*colour"),
        ("own.sql", "select segment_id, 'nan'::float as x from segments", "not finite"),
        ("own.sql", "select segment_id, 1 as x from segments, range(2)", "more than one row"),
        ("own.sql", "select segment_id, song_id from segments", "'song_id'.*no feature"),
        ("own.sql", "select segment_id, 1 as Pitch_Mean from segments", "paper and own both have"),
        ("own.sql", "select 1 as x", "must give `segment_id`"),
        ("own.sql", "delete from notes", "one SELECT"),
        ("own.py:size", "def size(notes, segments): return 1 / 0", "raised ZeroDivisionError"),
        ("own.py:other", SIZE, "defines no function 'other'"),
    ],
)
def test_a_faulty_set_is_explained_and_stores_nothing(built, tmp_path, definition, source, message):
    before = contents(built)
    with pytest.raises(RecipeError, match=message):
        built.build(with_set(tmp_path, definition, source))
    after = contents(built)
    after["mined"] = [
        row for row in after["mined"] if row[1] != "mine"
    ]  # Sound work that came first is kept.
    assert after == before


@pytest.mark.thorough
def test_a_single_piece_beside_families_leaves_their_motifs(built, tmp_path):
    (tmp_path / "round.abc").write_text("X:1\nM:4/4\nK:C\n" + "CDEC EFG2 | GAGF E2C2 |" * 3)
    built.ingest(tmp_path / "round.abc")
    mine = with_set(tmp_path, "own.sql", SUNG)
    motifs = built.discover(mine)
    assert motifs["family"].n_unique() == 7 and motifs.equals(built.discover(mine))
    assert built.sql("from discoveries where pipeline = 'mine'").height == 7
    assert built.status(mine).stale == {}


def test_an_edited_recipe_passes_over_its_old_model(built, tmp_path):
    first = built.train(recipe(tmp_path, QUICK))
    assert built.status(tmp_path / "mine.toml").model == first
    assert built.status(with_set(tmp_path, "own.sql", SUNG)).model is None
