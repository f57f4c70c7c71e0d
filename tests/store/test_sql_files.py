import pytest

from patstore.store import schema
from tests.warehouses import broken_checks

DAMAGE = {
    "songs_have_their_notes": "delete from notes where note_index = 3",
    "notes_are_playable": "update notes set duration = 0 where note_index = 3",
    "bars_have_songs": "update bars set song_id = 'gone' where bar_index = 1",
    "sounding_notes_have_songs": "insert into sounding_notes values ('gone', 0, 1, 60, null, 1, 1, 1, 1, 1, 1, 0)",
    "tempos_have_pieces": "insert into tempos values ('gone', 0, 120, null)",
    "clefs_have_staves": "insert into clefs select piece_id, 9, 0, 'F4' from songs limit 1",
    "pieces_stay_together": "update songs set piece_id = 'one'",
    "segments_lie_in_songs": "update segments set last_note = 5000 where first_note = 0",
    "segments_are_unique": "insert into segments from segments limit 1",
    "results_have_segments": "delete from segments where segment_id in (select segment_id from clusters)",
    "results_stay_in_their_family": "update mined_occurrences set family = 'other'",
    "motifs_are_ranked": "update clusters set is_prototype = true",
    "formulas_have_their_occurrences": "insert into formulas by name select "
    "1 run_id, 1 formula_id, 1 rank, '' as name, '' definition, 4 note_count, 2 occurrence_count, 2 song_count, "
    "2 family_count, 1 share_inside, 1 score",
    "aligned_songs_are_whole": "insert into aligned_notes "
    "select 1, family, 0, song_id, 0, 0, 60, 'C4', 60, 'C4', 1, 1 from songs",
    "results_have_runs": "delete from runs where stage = 'discover'",
    "features_are_finite": "update features set pitch_mean = 'nan' where note_count = 4",
    "features_match_segments": "delete from features where note_count = 4",
    "features_family_are_finite": "update features_family set log_size = null where is_leap = 1",
    "features_family_match_segments": "insert into features_family from features_family limit 1",
}


def test_a_sound_warehouse_passes_every_check(built):
    assert {check.name: check.violations for check in built.check()} == dict.fromkeys(
        ["tables_are_readable", "features_piece_are_finite", "features_piece_match_segments", *DAMAGE], 0
    )


@pytest.mark.parametrize("name", DAMAGE)
def test_each_check_finds_its_damage(built, name):
    with built.store.write() as connection:
        connection.execute(DAMAGE[name])
    assert name in broken_checks(built)


def test_each_example_query_has_an_answer(built):
    assert [name for name, query in schema.scripts("examples").items() if built.sql(query).is_empty()] == []


def test_the_examples_agree_with_the_tables(built):
    examples = schema.scripts("examples")
    assert built.sql(examples["top_motifs"])["family"].to_list() == sorted(
        built.sql("from families")["family"]
    )
    assert built.sql(examples["motifs_by_bar"]).height == built.motifs().height
    assert built.sql(examples["what_analysts_mark"])["occurrences"][0] == built.sql("from annotations").height
