"""A whole piece, written down: every note keeps its staff and its time, and every layer fills its bar."""

from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from patstore import Warehouse
from patstore.music.notes import Bar, Clef, Song, SoundingNote, WholePiece
from patstore.notation.staves import write_piece
from patstore.notation.timing import QUARTER
from patstore.store.shown.music import Music

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"


def piece(notes, clefs=(), is_spelled=True):
    """From (onset, duration, pitch) and perhaps (staff, voice), in 4/4."""
    rows = sorted((*note, 1, 1)[:5] for note in notes)
    bars = [
        Bar(bar + 1, 4 * bar, 4, "4/4", 0)
        for bar in range(int(max(row[0] + row[1] for row in rows) + 3.99) // 4)
    ]
    sounding = [
        (
            0,
            SoundingNote(
                onset, duration, pitch, "" if is_spelled else None, 1, None, 0, 1, staff, voice, None
            ),
        )
        for onset, duration, pitch, staff, voice in rows
    ]
    return WholePiece("piece", [Song("piece", None, None, [], bars)], sounding, {}, list(clefs), [])


def as_read(score):
    """Each note's onset, length and staff, from the written values alone."""
    heard = defaultdict(list)
    for staff, (_, _, bars) in enumerate(score.staves):
        for measure, layer in ((bar.measure, layer) for bar in bars for layer in bar.layers):
            time = Fraction(measure.start, QUARTER)
            for sign in layer:
                length = Fraction(sign.value, QUARTER) * (2 - Fraction(1, 2**sign.dots))
                length *= Fraction(sign.tuplet[1], sign.tuplet[0]) if sign.tuplet else 1
                for note in score.heads(sign):
                    heard[note].append((time, length, staff))
                time += length
            assert abs(time - Fraction(measure.end, QUARTER)) < 0.02  # The oddest tuplets are a hair off.
    return [
        (float(heard[note][0][0]), float(sum(part[1] for part in heard[note])), heard[note][0][2])
        for note in range(len(score.notes))
    ]


def assert_as_stored(whole):
    score = write_piece(whole)
    staves = sorted({note.staff for _, note in whole.sounding})
    for (onset, length, staff), (_, note) in zip(as_read(score), whole.sounding, strict=True):
        assert len(score.staves) > len(staves) or staves[staff] == note.staff
        if "note values" not in score.guesses:
            assert onset == pytest.approx(note.onset, abs=0.004)
            assert length == pytest.approx(note.duration, abs=0.012 if note.spelling is not None else 0.5)
    return score


@pytest.mark.parametrize("seed", range(30))
def test_random_textures_keep_their_notes(seed):
    rng = Random(seed)
    unit = rng.choice([0.25, 0.5, 1 / 3])
    notes = [
        (
            rng.randrange(48) * unit,
            rng.randint(1, 9) * unit,
            rng.randrange(36, 90),
            rng.randint(1, 2),
            rng.randint(1, 2),
        )
        for _ in range(20 if seed % 3 else 150)
    ]
    score = assert_as_stored(piece(notes))
    depths = (
        sum(other[3:] == note[3:] and 0 <= note[0] - other[0] < other[1] - 0.01 for other in notes)
        for note in notes
    )
    assert "note values" not in score.guesses or max(depths) > 3  # Only then are held notes cut short.


def test_notes_of_one_length_are_a_chord_and_a_held_one_is_a_layer():
    score = assert_as_stored(piece([(0, 4, 48), (0, 1, 64), (0, 1, 67), (1, 1, 65), (3, 1, 64)]))
    upper, lower = score.bars[0].layers
    assert [[score.notes[note].pitch for note in score.heads(sign)] for sign in upper] == [
        [67, 64],
        [65],
        [],
        [64],
    ]
    assert ([sign.note for sign in lower], upper[2].is_hidden) == ([len(score.notes) - 3], True)


def test_a_track_for_both_hands_gets_a_grand_staff():
    score = write_piece(piece([(beat, 1, pitch) for beat in range(4) for pitch in (43, 50, 64, 76)]))
    heads = [
        [score.notes[note].pitch for note in score.heads(staff.bars[0].signs[0])] for staff in score.staves
    ]
    assert (heads, [staff.bars[0].signature.clef for staff in score.staves]) == (
        [[76, 64], [50, 43]],
        ["G2", "F4"],
    )


def test_a_played_chord_is_one_chord():
    rng = Random(0)
    notes = [
        (beat + rng.uniform(0.01, 0.05), rng.uniform(0.8, 1.05), pitch)
        for beat in range(8)
        for pitch in (60, 64, 67)
    ]
    score = write_piece(piece(notes, is_spelled=False))
    assert [len(score.heads(sign)) for sign in score.bars[0].signs] == [3] * 4


@pytest.mark.parametrize(
    ("pitches", "stated", "expected"),
    [
        ([60, 62, 64], [(0, "C3")], ["C3"] * 3),
        ([48, 64, 66], [(0, "F4"), (4, "C4")], ["F4", "C4", "C4"]),
        ([31, 33, 36], [(0, "F4")], ["F4-1"] * 3),  # A double bass, as it sounds.
        ([43, 45, 47], [], ["F4"] * 3),
    ],
)
def test_clefs_are_the_files_where_it_has_them(pitches, stated, expected):
    notes = [(4 * bar + beat, 1, pitch) for bar, pitch in enumerate(pitches) for beat in range(4)]
    score = write_piece(piece(notes, [Clef(1, *clef) for clef in stated]))
    assert [bar.signature.clef for bar in score.bars] == expected


def assert_all_as_stored(folder, *sources):
    warehouse = Warehouse(folder / "pieces.duckdb", jobs=1)
    warehouse.ingest(*sources, family_from="folder")
    with warehouse.store.read() as connection:
        music = Music.read(connection, "family", warehouse.sql("from families")["family"])
    pieces = [whole for family in music.families for whole in music.pieces(family) if whole.sounding]
    return [assert_as_stored(whole) for whole in pieces]


def test_every_kind_of_input_is_written_as_it_sounds(tmp_path):
    assert len(assert_all_as_stored(tmp_path, INPUTS)) > 25


@pytest.mark.thorough
def test_real_scores_are_written_as_they_sound(tmp_path, data):
    scores = assert_all_as_stored(tmp_path, data / "wtc-fugues" / "kern", data / "bps-motif")
    assert len(scores) == 48
    assert sum("note values" in score.guesses for score in scores) <= 4
