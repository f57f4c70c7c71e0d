"""`formulas` on real warehouses: its counts, its refusals, and when its results are dropped."""

import json
import shlex
import shutil
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patstore import InputError, Warehouse
from patstore.demo.essen import corpus_folder
from tests.repertoires import naive_occurrences, planted
from tests.warehouses import broken_checks, patstore

TUNE = "X:1\nM:4/4\nL:1/8\nK:{}\n{}\n"


def made_tunes(rng, count):
    """ABC on few notes, so that much recurs. Each odd tune has a turn twice, and every sixth has two voices."""

    def line():
        sung = rng.choice(list("DEFGA"), rng.integers(2, 30))
        return "".join("H" * (rng.random() < 0.15) + note + rng.choice(["", "", "2"]) for note in sung)

    for number in range(count):
        music = f"c^cHB{line()}" * (number % 2) + line() + "Bd2^cHe" * (number % 2)
        voices = f"V:1\n{music}|\nV:2\n{line()}{music}|" if number % 6 == 1 else f"{music}|"
        yield f"t{number}", TUNE.format(rng.choice(["C", "C", "C", "Am"]), voices)


@pytest.fixture(scope="module")
def _made(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("made"), np.random.default_rng(0)
    for name, text in made_tunes(rng, 120):
        (folder / f"{name}.abc").write_text(text)
    ids = [f"t{number}" for number in range(120)]
    kinds = [None if number % 10 == 0 else ["=even", "it's odd"][number % 2] for number in range(120)]
    warehouse = Warehouse(folder / "made.duckdb", jobs=1)
    warehouse.ingest(
        folder,
        families=pl.DataFrame(
            {"song_id": ids, "family": [f"f{number}" for number in rng.integers(90, size=120)]}
        ),
        metadata=pl.DataFrame({"song_id": ids, "kind": kinds, "year": range(1800, 1920)}),
    )
    return warehouse


@pytest.fixture
def made(_made, tmp_path):
    return Warehouse(shutil.copy(_made.path, tmp_path / "made.duckdb"), jobs=1)


def naive_share(songs, having):
    """Each family's vote is shared among its pieces."""
    pieces = defaultdict(dict)
    for song, piece, family in songs.select("song_id", "piece_id", "family").rows():
        pieces[family][piece] = pieces[family].get(piece, False) or song in having
    return np.mean([np.mean([*own.values()]) for own in pieces.values()])


def assert_counts_are_naive(warehouse, until, by, at, count, min_notes):
    where = f"year < {until}"
    found = warehouse.formulas(where, by=by, at=at, count=count, min_notes=min_notes, top=6)
    songs = warehouse.sql(f"select *, {by or 'null::varchar'} as group_name from song_info where {where}")
    songs = songs.drop_nulls("group_name") if by else songs
    notes = warehouse.sql("from notes").join(songs, on="song_id", how="semi")
    variants = warehouse.sql("from formula_variants")
    sizes = {*found["note_count"], *variants["note_count"]}
    naive = {size: naive_occurrences(notes, size, count, at) for size in sizes}
    for rows, key in ((found, "formula"), (variants, "variant")):
        stored = warehouse.sql(
            "from formula_occurrences" if key == "formula" else "from formula_variant_occurrences"
        )
        assert set(stored[f"{key}_id"]) == set(rows[f"{key}_id"])
        for row in rows.iter_rows(named=True):
            spans = naive[row["note_count"]][row["definition"]]
            own = stored.filter(pl.col(f"{key}_id") == row[f"{key}_id"])
            assert sorted(own["song_id", "first_note", "last_note"].rows()) == sorted(spans)
            is_inside = pl.col("group_name").eq_missing(row["group_name"])
            having = [span[0] for span in spans]
            counted = songs.filter(is_inside, pl.col("song_id").is_in(having))
            assert row["song_count"] == counted.height
            assert row["family_count"] == counted["family"].n_unique()
            assert row["occurrence_count"] == sum(map(having.count, counted["song_id"]))
            if key == "formula":
                assert row["share_inside"] == pytest.approx(naive_share(songs.filter(is_inside), having))
            if key == "formula" and by:
                assert row["share_outside"] == pytest.approx(naive_share(songs.filter(~is_inside), having))
                assert row["odds_low"] < row["odds_ratio"] < row["odds_high"] and row["q_value"] < 0.05
    return found


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(
    until=st.integers(1830, 1920),
    by=st.sampled_from([None, "kind"]),
    at=st.sampled_from(["anywhere", "opening", "cadence"]),
    count=st.lists(st.sampled_from(["intervals", "degrees", "rhythm"]), min_size=1, unique=True),
    min_notes=st.integers(3, 5),
)
def test_every_count_equals_a_naive_count_over_notes(_made, until, by, at, count, min_notes):
    assert_counts_are_naive(_made, until, by, at, count, min_notes)


@pytest.mark.thorough
@pytest.mark.parametrize("by", [None, "kind"])
@pytest.mark.parametrize("at", ["anywhere", "opening", "cadence"])
@pytest.mark.parametrize(
    "count", [["intervals"], ["degrees"], ["rhythm"], ["intervals", "degrees", "rhythm"]]
)
def test_every_way_of_counting_equals_the_naive_one(_made, by, at, count):
    found = assert_counts_are_naive(_made, 1920, by, at, count, 3)
    assert found.height or (by and count != ["intervals"])


@pytest.mark.parametrize(("at", "definition"), [("opening", "+1 -2"), ("cadence", "+3 -1 +3")])
def test_an_opening_and_a_cadence_mark_their_group(made, at, definition):
    found = assert_counts_are_naive(made, 1920, "kind", at, ["intervals"], 3)
    assert found.select("group_name", "definition").row(0) == ("it's odd", definition)
    assert broken_checks(made) == []


def test_a_planted_figure_ranks_first_in_real_tunes_that_have_no_families_yet(tmp_path):
    source = Warehouse(tmp_path / "essen.duckdb", jobs=1)
    source.ingest(corpus_folder() / "essenFolksong" / "lot.abc")
    tunes = source.sql(
        "select song_id, onset, duration, pitch from notes "
        "where song_id in (select song_id from songs order by all limit 400) order by all"
    )
    tunes, half, spans = planted(tunes, np.random.default_rng(1))
    warehouse = Warehouse(tmp_path / "planted.duckdb", jobs=1)
    warehouse.ingest(
        tunes, metadata=tunes.select("song_id", half=pl.col("song_id").is_in(half).cast(int)).unique()
    )
    (row,) = warehouse.formulas(by="half").iter_rows(named=True)
    assert (row["group_name"], row["rank"], row["song_count"]) == ("1", 1, 40)
    assert (
        set(warehouse.sql("select song_id, first_note, last_note from formula_occurrences").rows()) == spans
    )


@pytest.mark.thorough
def test_the_command_prints_and_can_be_run_again_from_its_citation(made):
    result = patstore("formulas", "--by", "KIND", "--where", "mode in ('major', 'minor')", "-w", made.path)
    assert result.returncode == 0 and "it's odd" in result.stdout and "odds ratio" in result.stdout
    assert "for lack of a value of KIND: 12 songs" in result.stderr
    before = made.sql("select group_name, rank, name, q_value from formulas")
    command, version, digest = made.sql("select command, version, digest from citations order by run_id").row(
        -1
    )
    assert all(part in result.stderr for part in (command, version, digest))
    again = json.loads(patstore(*shlex.split(command), "--format", "json", "-w", made.path).stdout)
    assert [tuple(row[name] for name in before.columns) for row in again] == before.rows()


def test_where_nothing_differs_it_says_so_and_keeps_no_earlier_result(made):
    assert made.formulas().height
    result = patstore("formulas", "--by", "year < 1860", "-w", made.path)
    assert (result.returncode, result.stdout) == (0, "No figure tells these groups apart, at q < 0.05.\n")
    assert made.sql("from formulas").is_empty() and made.sql("from formula_occurrences").is_empty()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "knid = 1"}, "--where.*knid.*the columns are song_id, .*kind, year"),
        ({"by": "knid"}, "--by.*knid.*the columns are song_id, .*kind, year"),
        ({"where": "kind = "}, "the columns are"),
        ({"where": "true; drop table songs"}, "the columns are"),
        ({"where": "exists (from query('select 1'))"}, "query can do more than read"),
        ({"by": "unnest([1, 2])"}, "several values"),
        ({"where": "year = 0"}, "No song meets"),
        ({"by": "composer"}, "None of the selected songs has a value of composer"),
        ({"by": "meter"}, "no groups to compare"),
        ({"by": "family"}, "No group has 5 families"),
        ({"where": "piece_id = 't1'"}, "just one is selected"),
        ({"count": "words"}, "intervals, degrees or rhythm"),
        ({"min_notes": 13}, "from 3 to 12"),
    ],
)
def test_a_bad_question_is_refused(_made, options, message):
    with pytest.raises(InputError, match=message):
        _made.formulas(**options)


def test_songs_that_are_too_short_for_any_figure_give_nothing(tmp_path):
    warehouse = Warehouse(tmp_path / "short.duckdb", jobs=1)
    warehouse.ingest(pl.DataFrame({"song_id": [*"abb"], "onset": [0, 0, 1], "duration": 1, "pitch": 60}))
    assert warehouse.formulas().is_empty()


@pytest.mark.parametrize(
    "change",
    [
        lambda warehouse: warehouse.remove("t3"),
        lambda warehouse: warehouse.ingest(families=pl.DataFrame({"song_id": ["t3"], "family": ["other"]})),
        lambda warehouse: warehouse.ingest(metadata=pl.DataFrame({"song_id": ["t3"], "tonic": ["F"]})),
        lambda warehouse: warehouse.ingest(
            pl.DataFrame({"song_id": "new", "onset": [0, 1], "duration": 1, "pitch": 60})
        ),
    ],
    ids=["removed", "family", "tonic", "added"],
)
def test_a_change_to_the_songs_drops_the_formulas(made, change):
    assert made.formulas().height
    change(made)
    tables = ("formulas", "formula_occurrences", "formula_variants", "formula_variant_occurrences")
    assert made.sql(f"select {' + '.join(f'(select count(*) from {table})' for table in tables)}").item() == 0


def test_an_ingest_that_changes_nothing_keeps_the_formulas(made):
    found = made.formulas()
    made.ingest(families=made.sql("select song_id, family from songs"))
    assert found.height and made.sql("from formulas order by rank").equals(found)
