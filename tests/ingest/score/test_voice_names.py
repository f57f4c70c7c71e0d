import pytest

from patstore.ingest.score.names import melody_names
from patstore.ingest.score.parts import Part
from tests.ingest.formats.test_musicxml import score, xml_note
from tests.ingest.scores import midi, piece_of, played


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(None, [1])], [None]),
        ([(None, [1, 1])], ["voice 1", "voice 2"]),
        ([(None, [1]), (None, [1])], ["part 1", "part 2"]),
        (
            [("Violin", [1]), ("Violin", [1]), ("Viola", [1, 1])],
            ["Violin 1", "Violin 2", "Viola", "Viola, voice 2"],
        ),
        ([("Violin", []), ("Violin", [1]), ("Viola", [1])], ["Violin 2", "Viola"]),
        ([("Horn 1", [1]), ("Horn", [1]), ("Horn", [1])], ["Horn 1", "Horn 2", "Horn 3"]),
        ([("Pianoforte", [1, 2, 2])], ["right hand", "left hand", "left hand, voice 2"]),
        ([("Alto", [1]), ("Klavier", [1, 2])], ["Alto", "Klavier, right hand", "Klavier, left hand"]),
        ([("Orgel", [1, 2, 3])], ["right hand", "left hand", "pedal"]),
        ([("Piano", [1, 3])], ["Piano, staff 1", "Piano, staff 3"]),
        ([("Choir", [1, 2])], ["Choir, staff 1", "Choir, staff 2"]),
    ],
)
def test_melodies_are_named_as_a_musician_would(parts, expected):
    """A part is its name, and the staff of each of its melodies."""
    homes = [staves for _, staves in parts]
    names = melody_names([Part(name, staves=max(staves, default=1)) for name, staves in parts], homes)
    assert [name for own in names for name in own] == expected


def sound(name, program):
    instrument = f"<score-instrument><instrument-name>{name}</instrument-name></score-instrument>"
    return f"{instrument}<midi-instrument><midi-program>{program}</midi-program></midi-instrument>"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("<part-name-display><display-text>Oboe</display-text></part-name-display>", "Oboe"),
        ("<part-abbreviation>Vla.</part-abbreviation>" + sound("Violin", 41), "Vla."),
        (sound("Viola", 1), "Viola"),
        (sound("Acoustic Grand Piano", 41), "Violin"),
        (sound("Choir Aahs", 53), "Voice"),
        (sound("Grand Piano", 1), "part"),
        (sound("SmartMusic SoftSynth 1", 1), "part"),
        (sound("String Ensemble 1", 49), "part"),
    ],
)
def test_a_part_that_finale_left_unnamed_is_named_by_what_else_the_file_says(said, expected):
    text = score(*[[xml_note("C4", 3)]] * 2, name="MusicXML Part").replace(
        "</part-name>", f"</part-name>{said}"
    )
    assert [melody.part for melody in piece_of("a.xml", text).melodies] == [f"{expected} 1", f"{expected} 2"]


def test_midi_programs_name_the_parts_of_an_ensemble_but_not_a_lone_tune():
    violin = [(0, bytes([0xC0, 40])), *played((0, 480, 72))]
    cello = [(0, bytes([0xC1, 42])), *played((0, 480, 48), channel=1)]
    assert [melody.part for melody in piece_of("a.mid", midi(*violin, *cello)).melodies] == [
        "Violin",
        "Violoncello",
    ]
    assert piece_of("a.mid", midi(*violin)).melodies[0].part is None
