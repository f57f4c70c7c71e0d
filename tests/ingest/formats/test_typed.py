import pytest

from patstore.errors import InputError
from patstore.ingest.formats.typed import typed_readings

RISING = "names G4 A4 B4 C5"


def read(text):
    return [
        f"{one.kind} {' '.join(note.note_name for note in one.song.notes)}" for one in typed_readings(text)
    ]


READINGS = {
    "G A Bb c": ["abc G4 A4 B4 B5 C5", "names G4 A4 Bb4 C5"],
    "G4 A4 B4 C5": ["abc G4 A4 B4 C4", RISING],
    "g a b c": ["abc G5 A5 B5 C5", RISING],
    "G a b c": ["abc G4 A5 B5 C5", RISING],
    "G-A-B-C": ["abc G4 A4 B4 C4", RISING],
    "gabc": ["abc G5 A5 B5 C5", RISING],
    "G A H c": [RISING, "abc G4 A4 C5"],
    "A B H c": ["names A4 Bb4 B4 C5", "names A4 B4 B4 C5", "abc A4 B4 C5"],
    "Fis Es As B": ["names F#4 Eb4 Ab4 Bb4", "names F#4 Eb4 Ab4 B4"],
    "F# G A": ["names F#4 G4 A4"],
    "B♭\xa0A G": ["names Bb4 A4 G4"],
    "F sharp, G, E-flat": ["names F#4 G4 Eb4"],
    "D F# d": ["names D4 F#4 D5"],
    "A B C#5 D": ["names A4 B4 C#5 D5"],
    "B#3 Cb4": ["names B#3 Cb4"],
    "g a B♭ c": ["names G5 A5 Bb4 C5", "names G4 A4 Bb4 C5"],
    "G2 F#2 E4": ["names G2 F#2 E4", "names G4 F#4 E4"],
    "G A B C D E F# G … (15 notes)": ["names G4 A4 B4 C5 D5 E5 F#5 G5"],
    "Names: G A B C": [RISING],
}


@pytest.mark.parametrize("text", READINGS)
def test_each_reading_is_given_with_a_text_that_has_only_that_one(text):
    assert read(text) == READINGS[text]
    assert [read(one.text) for one in typed_readings(text)] == [[one] for one in READINGS[text]]


@pytest.mark.parametrize(
    "text",
    [
        *("G A B2 c", "G A B c", "G A B", "G d e d", "G g f e", "G2 A2 B2 C2", "E2 D2 C4", "A3 A A2 A2"),
        *("G A Bb | c", "G A _B C", "G, A, B, C", "g a b c'", "K:F G A B C", "G A Hc", "GAB CDE", "B-B C"),
    ],
)
def test_plain_abc_has_one_reading(text):
    assert [(one.kind, one.text) for one in typed_readings(text)] == [("abc", text)]


def test_lengths_are_spelled_only_where_they_differ():
    assert typed_readings("G A _B c")[0].spelled == "G4 A4 B♭4 C5"
    assert typed_readings("G A B2")[0].spelled == "G4 A4 B4, lasting 1/2 1/2 1 quarter notes"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "is empty"),
        ("names:", "is empty"),
        ("F#", "only one note"),
        ("z z", "no pitched notes"),
        ("hello", "Can't read"),
        ("-", "Can't read"),
        ("K:G F# G", r"F sharp is \^F"),
        ("names: ^F G", "as note names"),
        ("motif: G A", "No motif is named"),
        ("F# B E A D G " * 5, "beyond C0 to G9"),
    ],
)
def test_what_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        typed_readings(text)
