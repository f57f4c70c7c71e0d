import numpy as np
import polars as pl
import pytest

from patstore.demo.synthetic import generate
from tests.melodies import disguised, melody, wander
from tests.pieces import THEME, joined, moved, patterns_of, score

PITCHES, DURATIONS = THEME


def first(found, *columns, kind="theme"):
    found = found.filter(kind=kind)
    return found.filter(pl.col("rank") == pl.col("rank").min()).select(columns).rows()


def spans(found, kind="theme"):
    return first(found, "first_note", "last_note", kind=kind)


def apart(rng, *passages):
    """With 30 notes of something else after each."""
    return joined(*(each for passage in passages for each in (passage, wander(rng, 30))))


def test_a_theme_is_found_transposed_answered_and_ornamented():
    answer = [67, 72, *moved(THEME, 7)[0][2:]], DURATIONS
    ornamented = [60, 64, *PITCHES[1:]], [1, 1, *DURATIONS[1:]]
    found = patterns_of(score(apart(np.random.default_rng(0), THEME, moved(THEME, -3), answer, ornamented)))
    assert spans(found) == [(0, 9), (40, 49), (80, 89), (120, 130)]
    assert first(found, "is_prototype", "transposition") == [(True, 0), (False, -3), (False, 7), (False, 0)]
    assert [distance > 0 for (distance,) in first(found, "distance")] == [False, False, True, True]
    assert found.filter(pl.col("rank") > 1, first_note=0).is_empty()  # Its head has no life of its own.


def test_an_entry_keeps_a_first_note_that_is_shortened():
    late = PITCHES, [0.5, *DURATIONS[1:]]
    assert spans(patterns_of(score(apart(np.random.default_rng(9), THEME, late, THEME)))) == [
        (0, 9),
        (40, 49),
        (80, 89),
    ]


def test_transformations_are_named_and_undone_for_the_cohesion():
    forms = {
        "inverted": ([127 - pitch for pitch in PITCHES], DURATIONS),
        "retrograde": (PITCHES[::-1], DURATIONS[::-1]),
        "augmented": (PITCHES, [2 * each for each in DURATIONS]),
        "diminished": (PITCHES, [each / 2 for each in DURATIONS]),
    }
    found = patterns_of(score(apart(np.random.default_rng(9), THEME, THEME, *forms.values())))
    assert first(found, "first_note", "transformation", "cohesion", "distance") == [
        (40 * at, how, 1, 0) for at, how in enumerate([None, None, *forms])
    ]


@pytest.mark.parametrize("seed", range(3))
def test_chance_gives_no_theme_no_transformation_and_hardly_a_motif(seed):
    rng = np.random.default_rng(seed)
    steps = rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], 400).cumsum() % 14
    pitches = 60 + 12 * (steps // 7) + np.array([0, 2, 4, 5, 7, 9, 11])[steps % 7]
    found = patterns_of(score(melody(pitches, rng.choice([0.5, 1, 1, 2], 400))))
    assert set(found["kind"]) <= {"motif"} and found["rank"].n_unique() <= 2
    assert found["transformation"].is_null().all()


def test_a_head_with_a_life_of_its_own_is_listed():
    head = PITCHES[:4], DURATIONS[:4]
    heads = [moved(head, semitones) for semitones in (2, 4, 5, 7, 9)]
    found = patterns_of(
        score(joined(THEME, wander(np.random.default_rng(2), 9), *heads, THEME, THEME)), top=4
    )
    assert spans(found) == [(0, 9), (39, 48), (49, 58)]
    assert {(19, 22), (23, 26), (27, 30), (31, 34)} <= set(spans(found, "motif"))


def test_an_occurrence_is_a_set_of_notes():
    """In the tune, in an inner voice of chords, passed from one instrument to another, and doubled."""
    rng = np.random.default_rng(3)
    above = [85] * 10, DURATIONS
    upper = joined(THEME, wander(rng, 9), song_id="upper")
    voices = [
        upper,
        *(joined(each, song_id="upper", start=40) for each in (above, moved(THEME, 5))),
        joined((PITCHES[:4], DURATIONS[:4]), song_id="upper", start=80),
        joined((PITCHES[4:], DURATIONS[4:]), song_id="lower", start=87),
        *(joined(moved(THEME, by), song_id=name, start=120) for name, by in (("upper", 2), ("lower", -10))),
    ]
    notes = score(*voices)
    found = [notes[ids] for (ids,) in first(patterns_of(notes), "note_ids")]
    assert [each["onset"][0] for each in found] == [0, 40, 80, 120]
    assert [each["pitch"].to_list() for each in found[:3]] == [PITCHES, moved(THEME, 5)[0], PITCHES]
    assert found[2]["song_id"].to_list() == ["upper"] * 4 + ["lower"] * 6
    assert sorted(found[3]["pitch"]) == sorted(moved(THEME, 2)[0] + moved(THEME, -10)[0])


def test_a_doubling_is_no_return():
    assert patterns_of(score(joined(THEME, song_id="a"), joined(moved(THEME, -12), song_id="b"))).is_empty()


def test_a_repeated_section_comes_whole_with_all_its_voices_and_last():
    rng = np.random.default_rng(4)
    voices = []
    for name, drop in (("bass", -30), ("soprano", 0)):
        strain, rest = (moved((wander(rng, count)[0], [1] * count), drop) for count in (60, 30))
        voices.append(joined(strain, strain, rest, song_id=name))
    found = patterns_of(score(*voices))
    assert first(found, "note_ids", kind="section") == [(list(range(120)),), (list(range(120, 240)),)]
    assert found["kind"][-1] == "section"


def test_a_section_survives_a_changed_and_an_added_note():
    rng = np.random.default_rng(2)
    pitches, durations = wander(rng, 90)
    varied = (
        [*pitches[:30], 50, *pitches[31:60], 51, *pitches[60:]],
        [*durations[:59], 0.25, durations[59] - 0.25, *durations[60:]],
    )
    found = patterns_of(score(joined((pitches, durations), wander(rng, 40), varied)))
    assert spans(found, "section") == [(0, 89), (130, 220)]


def test_a_strophe_is_one_section_however_often_it_comes():
    strophe = wander(np.random.default_rng(6), 50)
    found = patterns_of(score(joined(*[strophe] * 5))).filter(kind="section")
    assert found.select("first_note", "last_note").rows() == [(at, at + 49) for at in range(0, 250, 50)]


def test_movements_give_the_theme_that_they_share():
    rng = np.random.default_rng(7)
    own, other = wander(rng, 12), wander(rng, 12)
    movements = [
        score(
            apart(rng, theirs, theirs, moved(THEME, by), theirs).with_columns(song_id=pl.lit(name)),
            piece_id=name,
        )
        for name, theirs, by in (("one", own, 0), ("two", other, 5))
    ]
    found = patterns_of(pl.concat(movements))
    assert first(found, "piece_id", "first_note", "last_note") == [("one", 84, 93), ("two", 84, 93)]


def test_a_performance_is_put_on_a_grid():
    rng = np.random.default_rng(8)
    notes = apart(rng, THEME, THEME, THEME)
    notes = notes.with_columns(pl.col("onset") + 1 + rng.uniform(-0.03, 0.03, notes.height))
    assert spans(patterns_of(score(notes))) == [(0, 9), (40, 49), (80, 89)]
    spread = notes.with_columns(pl.col("onset") + 0.002, pl.col("pitch") - 30)  # Chords, from the top down.
    assert spans(patterns_of(score(notes, spread))) == [(0, 18), (80, 98), (160, 178)]


def test_a_doubled_occurrence_is_measured_at_its_top_and_counted_once():
    tune = apart(np.random.default_rng(9), THEME, moved(THEME, 5), THEME)
    lower = tune[40:50].with_columns(pl.col("pitch") - 24, song_id=pl.lit("lower"))
    found = patterns_of(score(tune, lower), top=6)
    assert first(found, "transposition", pl.col("note_ids").list.len()) == [(0, 10), (5, 20), (0, 10)]


def test_a_melody_is_not_picked_out_of_a_quick_accompaniment():
    chords = [melody([pitch] * 200, 0.25, "piano") for pitch in range(43, 56)]
    tune = [60, 62, 65, 64, 67, 63, 62, 60], [2, 1, 1, 2, 1, 1, 2, 2]
    found = patterns_of(score(joined(tune, wander(np.random.default_rng(1), 9), tune), *chords))
    assert first(found, "song_id", "first_note") == [("tune", 0), ("tune", 17)]


def test_unrelated_pieces_share_nothing():
    rng = np.random.default_rng(10)
    pieces = [
        score(apart(rng, *[wander(rng, 12)] * 3).with_columns(song_id=pl.lit(name)), piece_id=name)
        for name in "ab"
    ]
    assert patterns_of(pl.concat(pieces)).is_empty()


@pytest.mark.parametrize("figure", [[60, 64, 67, 65, 62, 59, 57, 55], [60, 62]])
def test_an_ostinato_is_one_pattern_with_every_turn(figure):
    found = patterns_of(score(melody(figure * 500)))
    assert found["rank"].max() == 1
    assert found["note_ids"].explode().n_unique() >= len(figure) * 500 - 24


@pytest.mark.parametrize("pitches", [[60], [60, 62], [60, 62, 64], [60, 65, 59, 72, 70, 55]])
def test_nothing_returns(pitches):
    assert patterns_of(score(melody(pitches)), top=3).is_empty()


@pytest.mark.parametrize("seed", [2, 3, 5, 6])
def test_results_are_well_formed_and_ignore_key_and_song_ids(seed):
    voices = generate(1 + seed % 4, 1, seed).notes
    notes = score(voices)
    usual, longer = patterns_of(notes), patterns_of(notes, top=14)
    assert usual.height and patterns_of(notes, top=1).equals(usual.filter(rank=1))
    listed = usual.filter(pl.col("kind") != "section")
    assert listed.equals(longer.head(len(listed))) and longer["rank"].max() > usual["rank"].max()
    assert longer["kind"].cast(pl.Enum(["theme", "motif", "section"])).is_sorted()
    assert all(each["score"].is_sorted(descending=True) for each in longer.partition_by("kind"))
    assert longer["score"].is_between(0, 1).all() and longer["cohesion"].min() >= 0.5
    for motif in longer.partition_by("rank"):
        assert len(motif) > 1 and motif.filter("is_prototype")["distance"].to_list() == [0]
        assert motif["onset"].is_unique().all()
    other, _ = disguised(voices, np.random.default_rng(seed), together=True)
    same = ["rank", "kind", "first_note", "last_note", "onset", "score", "transformation", "transposition"]
    assert patterns_of(score(other), top=14)[same].equals(longer[same])
