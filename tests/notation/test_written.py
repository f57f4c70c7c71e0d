"""Notation: what is written must sound as what is stored, and read as a musician would write it."""

import re
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from random import Random

import pytest

from patstore import Warehouse
from patstore.music.notes import Bar, Note, Song
from patstore.music.pitch import with_names
from patstore.notation.engraving import engrave
from patstore.notation.timing import QUARTER
from patstore.notation.written import write_down
from patstore.store.shown.music import Music
from tests.ingest.scores import kern, midi, piece_of, played

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
THIRD = 1 / 3


def tune(durations, meter=None, length=4, pitches=None, spellings=None, sharps=None):
    """Negative durations are rests."""
    onsets = list(accumulate(map(abs, durations), initial=0))
    sounding = [(onset, duration) for onset, duration in zip(onsets, durations, strict=False) if duration > 0]
    pitches = pitches or [67] * len(sounding)
    spellings = spellings or ["G4" if pitch == 67 else None for pitch in pitches]
    notes = [Note(*time, *name) for time, *name in zip(sounding, pitches, spellings, strict=True)]
    count = -int(-(onsets[-1] - 1e-6) // length) if meter else 0
    bars = [Bar(n + 1, n * length, length, meter, sharps) for n in range(count)]
    return Song("tune", None, None, with_names(notes, bars), bars)


def rhythm(song):
    """Such as `4. 8~ | 8 r8`, with /3 on a triplet's notes."""
    return " | ".join(
        " ".join(
            f"{'r' * (sign.note is None)}{4 * QUARTER // sign.value}{'.' * sign.dots}"
            f"{f'/{sign.tuplet[0]}' if sign.tuplet else ''}{'~' * sign.tied_on}"
            for sign in bar.signs
        )
        for bar in write_down(song).bars
    )


@pytest.mark.parametrize(
    ("durations", "meter", "length", "expected"),
    [
        ([3, 2, 3], "4/4", 4, "2. 4~ | 4 2."),
        ([0.5, 1, 0.5, 1.5, 0.5], "4/4", 4, "8 4 8 4. 8"),
        ([1.5, 1, 1.5], "4/4", 4, "4. 8~ 8 4."),
        ([2.5, -1.5], "4/4", 4, "2~ 8 r8 r4"),
        ([2, 1], "6/8", 3, "4.~ 8 4"),
        ([2, 1], "3/4", 3, "2 4"),
        ([4.5], "9/8", 4.5, "2.~ 4."),
        ([2 * THIRD] * 3, "2/4", 2, "4/3 4/3 4/3"),
        ([2 * THIRD, THIRD, -THIRD, THIRD, THIRD], "2/4", 2, "4/3 8/3 r8/3 8/3 8/3"),
        ([2 + THIRD, THIRD, THIRD], "3/4", 3, "2~ 8/3 8/3 8/3"),
        ([0.2] * 5 + [1], "2/4", 2, "16/5 16/5 16/5 16/5 16/5 4"),
        ([0.333, 0.334, 0.333, 1], "2/4", 2, "8/3 8/3 8/3 4"),
    ],
)
def test_rhythm_reads_as_a_musician_writes_it(durations, meter, length, expected):
    assert rhythm(tune(durations, meter, length)) == expected


def test_a_pickup_is_beamed_from_the_end_of_its_bar():
    song = tune([0.5] * 7)
    song = song._replace(bars=[Bar(0, 0, 1.5, "2/4"), Bar(1, 1.5, 2, "2/4")])
    beams = [[sign.beam and sign.beam / QUARTER for sign in bar.signs] for bar in write_down(song).bars]
    assert beams == [[None, 0.5, 0.5], [1.5, 1.5, 2.5, 2.5]]


def bar_starts(name, content):
    """How far into its meter each written bar begins."""
    (melody,) = piece_of(name, content).melodies
    bars = write_down(Song("tune", None, None, melody.notes, melody.bars)).bars
    return [(bar.measure.start - bar.measure.beats[0]) / QUARTER for bar in bars]


@pytest.mark.parametrize(
    ("meter", "full_bar", "length"),
    [("7/8", "2..c", 3.5), ("5/8", "2c 8c", 2.5), ("3/8", "4.c", 1.5), ("4/8", "2c", 2), ("6/8", "2.c", 3)],
)
def test_only_a_pickup_is_counted_from_the_end_of_its_bar(meter, full_bar, length):
    score = kern(f"*M{meter} 8c =1 {full_bar} =2 {full_bar} =3 16r 16c")
    assert bar_starts("a.krn", score) == [length - 0.5, 0, 0, 0]


def test_a_note_played_early_makes_no_pickup_of_the_last_bar():
    three_four = (0, b"\xff\x58\x04\x03\x02\x18\x08")
    notes = played((0, 470, 60), (490, 460, 62), (965, 450, 64), (1430, 470, 65), (1925, 470, 67))
    assert bar_starts("a.mid", midi(three_four, *notes)) == [0, 0]


def test_accidentals_follow_the_key_the_bar_and_the_tie():
    names = ["F#4", "F4", "F4", "F4", "F4", "F#4", "F#5"]
    song = tune([1, 1, 1, 2, 1, 1, 1], "4/4", 4, [66, 65, 65, 65, 65, 66, 78], names, sharps=1)
    assert write_down(song).accidentals == {1: 0, 4: 0, 5: 1}


@pytest.mark.parametrize(
    ("tonic", "sharps", "names"), [(63, -3, "Eb F G Ab Bb C D Eb"), (64, 4, "E F# G# A B C# D# E")]
)
def test_unspelled_notes_are_named_in_their_likeliest_key(tonic, sharps, names):
    score = write_down(tune([1] * 8, pitches=[tonic + step for step in (0, 2, 4, 5, 7, 9, 11, 12)]))
    assert {bar.signature.sharps for bar in score.bars} == {sharps}
    assert " ".join(step + {1: "#", 0: "", -1: "b"}[alter] for step, alter, _ in score.pitches) == names


def test_the_clef_changes_for_a_low_passage_but_not_for_one_note():
    high, low = [72] * 4, [43] * 4
    song = tune([1] * 24, "4/4", pitches=[*high, 72, 53, 72, 72, *high, *low, *low, *low])
    assert [bar.signature.clef[0] for bar in write_down(song).bars] == list("GGGFFF")


def test_played_midi_is_rounded_to_plain_values():
    rng = Random(0)
    lengths = [1, 0.5, 0.5, 2, 1.5, 0.5, 2]
    notes = [
        Note(onset + rng.uniform(0.01, 0.04), length * rng.uniform(0.8, 0.95), 60)
        for onset, length in zip(accumulate(lengths, initial=0), lengths, strict=False)
    ]
    song = Song("played", None, None, notes, [Bar(1, 0, 4, "4/4"), Bar(2, 4, 4, "4/4")])
    assert rhythm(song).startswith("4 8 8 2 | 4. 8 ")
    assert "note values" in write_down(song).guesses


def assert_engraved_whole(song):
    score = write_down(song)
    engraved = engrave(score, {})
    assert len(engraved) == len(score.bars)
    for bar, measure in zip(score.bars, engraved, strict=True):
        notes = [sign.note for sign in bar.signs if sign.note is not None]
        assert list(map(int, re.findall(r'data-note="(\d+)"', measure.svg))) == notes
        assert measure.svg.count('class="tie') == sum(sign.tied_on for sign in bar.signs)
    struck = [
        sign for bar in score.bars for sign in bar.signs if sign.note is not None and not sign.tied_back
    ]
    assert [sign.note for sign in struck] == list(range(len(song.notes)))
    semitones = [
        12 * (octave + 1) + "C D EF G A B".index(step) + alter for step, alter, octave in score.pitches
    ]
    assert semitones == [note.pitch for note in song.notes]
    return score


def assert_keeps_time(score):
    """Adds up the written values alone, as a reader would."""
    heard = {}
    time = Fraction(score.bars[0].measure.start, QUARTER)
    for sign in (sign for bar in score.bars for sign in bar.signs):
        length = Fraction(sign.value, QUARTER) * (2 - Fraction(1, 2**sign.dots))
        length *= Fraction(sign.tuplet[1], sign.tuplet[0]) if sign.tuplet else 1
        if sign.note is not None:
            heard.setdefault(sign.note, [time, 0])[1] += length
        time += length
    stored = [time for note in score.notes for time in note[:2]]
    assert [float(time) for times in heard.values() for time in times] == pytest.approx(stored, abs=0.004)


@pytest.mark.parametrize("seed", range(24))
def test_random_rhythms_keep_their_time(seed):
    rng = Random(seed)
    figures = [
        [0.25],
        [0.5],
        [0.75],
        [1],
        [2.5],
        [7],
        [THIRD] * 3,
        [1 + THIRD, 2 * THIRD],
        [0.4, 0.2, 0.4],
        [1 / 6] * 3,
    ]
    durations = [
        time * rng.choice([1, 1, 1, -1]) for _ in range(30 if seed else 200) for time in rng.choice(figures)
    ]
    meter, length = [("4/4", 4), ("6/8", 3), ("2+3/8", 2.5), ("3/2", 6), (None, 4), ("2/4+3/8", 3.5)][
        seed % 6
    ]
    assert_keeps_time(assert_engraved_whole(tune([1, *durations], meter, length)))


@pytest.mark.parametrize("seed", range(12))
def test_any_times_and_pitches_are_engraved(seed):
    rng = Random(seed)
    durations = [rng.choice([rng.random(), rng.random() / 50, 1 / 11, -rng.random(), 900]) for _ in range(25)]
    durations = [1, *(min(time, 9) if seed % 2 else time for time in durations)]
    pitches = [rng.randrange(128) for time in durations if time > 0]
    assert_engraved_whole(tune(durations, "3/4" if seed % 2 else None, 3, pitches))


def stored_songs(folder, *sources):
    warehouse = Warehouse(folder / "songs.duckdb", jobs=1)
    warehouse.ingest(*sources, family_from="folder")
    families = warehouse.sql("from families")["family"].to_list()
    with warehouse.store.read() as connection:
        return list(Music.read(connection, "family", families).songs().values())


def test_every_kind_of_input_is_written_as_it_sounds(tmp_path):
    songs = stored_songs(tmp_path, INPUTS)
    assert len(songs) > 27
    for song in songs:
        score = assert_engraved_whole(song)
        if (
            song.song_id == "kern-septuplet-and-eleven"
        ):  # Tuplets of 11 and 17 are rounded, and the page says so.
            assert "note values" in score.guesses
        else:
            assert_keeps_time(score)


def test_real_corpora_are_written_as_they_sound(tmp_path, data):
    songs = stored_songs(tmp_path, data / "mtc-ann", data / "jkupdd")
    assert len(songs) == 363
    for song in songs:
        assert_keeps_time(write_down(song))
