import polars as pl
import pytest

from patstore.errors import InputError
from patstore.stages.search import search
from patstore.store.connection import Store
from tests.ingest.warehouse import Desk

TUNE = "X:1\nT:{}\nM:4/4\nL:1/4\nK:{}\n{}\n"
FIRST = "(select song_key from songs where song_id = 'first')"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Three songs, and a discovery written by hand: each two-note segment is embedded at its first note."""
    desk = Desk(tmp_path_factory.mktemp("search"))
    desk.write("first.abc", TUNE.format("It's first", "G", "D | G B d c | F G2 z |"))
    desk.write("second.abc", TUNE.format("Second", "Eb", "e3 d/ c/ | B3/2 B/ E G | B A D E- | E z3 |"))
    desk.write("third.csv", "onset,duration,pitch\n0,1,61\n1,1,58\n2,1,48\n")
    desk.ingest(families=desk.table("song_id,family\nfirst,one\nsecond,one\nthird,two\n"))
    with desk.store.write() as connection:
        connection.execute(f"""
            insert into embeddings
            select
                run,
                segment_key(song_key, note_index, note_index + 1),
                [3 * run * note_index, 4 * run * note_index]
            from notes join songs using (song_id), (values (1), (2)) as runs(run)
            where note_index + 1 < note_count;
            insert into discoveries
            select distinct 2, family, 'default', 'bundled', [], '', 'melody', false from songs;
            insert into motif_facts values (2, 7, 'one', 1, 1, '', 1, 2, null, 'opening', 1, 'motif');
            insert into clusters (run_id, cluster_id, segment_id, distance, is_prototype) values
                (2, 7, segment_key({FIRST}, 4, 6), 1, false), (2, 7, segment_key({FIRST}, 1, 4), 0, true);
        """)
    return desk.store


def test_a_typed_melody_is_found_in_every_key(store):
    hits = search(store, melody="C E G F", top=2)
    assert hits.columns == [
        "song_id",
        "title",
        "family",
        "first_note",
        "last_note",
        "bar",
        "beat",
        "distance",
        "notes",
        "voice",
    ]
    assert hits.rows() == [
        ("first", "It's first", "one", 1, 4, 1, 1.0, 0.0, "G4 B4 D5 C5", None),
        ("second", "Second", "one", 5, 8, 2, 3.0, 0.0, "Eb4 G4 Bb4 Ab4", None),
    ]


def test_rhythm_alone(store):
    assert search(store, melody="A3 A A2 A2", rhythm=True)["notes"][0] == "Bb4 Bb4 Eb4 G4"


def test_a_passage_and_a_motif_find_themselves_and_then_the_others(store):
    hits = search(store, passage=("first", 1, 4))
    assert hits.select("song_id", "first_note", "last_note").rows()[:2] == [("first", 1, 4), ("second", 5, 8)]
    assert hits["distance"][0] == 0 and hits["distance"].is_sorted()
    assert search(store, motif=7).equals(hits)


def test_a_query_longer_than_every_song_finds_nothing(store):
    hits = search(store, melody="CDEF " * 20)
    assert hits.is_empty() and hits.schema["notes"] == pl.String


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "one thing"),
        ({"melody": "CD", "motif": 7}, "one thing"),
        ({"melody": "CD", "top": 0}, "at least 1"),
        ({"melody": "C"}, "only one note"),
        ({"melody": ""}, "is empty"),
        ({"melody": "z z"}, "Can't read"),
        ({"motif": 8}, "no motif 8"),
        ({"motif": 10**30}, "no motif 1000"),
        ({"passage": ("it's", 0, 1)}, "no song"),
        ({"passage": ("first", 3, 7)}, "notes 0 to 6"),
        ({"passage": ("first", -1, 2)}, "notes 0 to 6"),
        ({"passage": ("first", 3, 1)}, "notes 0 to 6"),
    ],
)
def test_bad_queries(store, query, message):
    with pytest.raises(InputError, match=message):
        search(store, **query)


def test_an_empty_warehouse(tmp_path):
    store = Store(tmp_path / "w.duckdb")
    store.create()
    with pytest.raises(InputError, match="no songs"):
        search(store, melody="CDE")


def test_spell_segment_takes_the_callers_columns(store):
    spelled = store.rows("select spell_segment(segment_key(song_key, 0, 2)) from songs order by song_id")
    assert spelled == [("D4 G4 B4",), ("Eb5 D5 C5",), ("Db4 Bb3 C3",)]
    assert store.rows("select spell_segment(segment_id) from motifs order by 1") == [
        ("C5 F#4 G4",),
        ("G4 B4 D5 C5",),
    ]
    assert store.rows("select spell_segment(0)") == [(None,)]


def test_nearest_embeddings_keep_to_the_family_and_the_newest_run(store):
    nearest = store.rows(
        f"select song_id, first_note, distance from nearest_embeddings(segment_key({FIRST}, 0, 1), 3)"
    )
    assert nearest == [("second", 0, 0), ("first", 1, 10), ("second", 1, 10)]
    assert store.rows("from nearest_embeddings(0, 3)") == []
    counts = """
        select count(*) from embeddings as e, nearest_embeddings(e.segment_id, 2)
        where run_id = 2 group by e.segment_id
    """
    assert sorted(set(store.rows(counts))) == [(1,), (2,)]
