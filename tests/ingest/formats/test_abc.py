import random
import subprocess
import sys
from collections import Counter

import pytest

from patstore.demo.essen import corpus_folder, demo_tunes
from patstore.errors import InputError
from patstore.ingest.formats.abc import tunes as reader
from patstore.ingest.formats.abc.parser import WORDS
from patstore.ingest.formats.abc.voice import STRAY_SYMBOLS
from patstore.ingest.readers import read
from patstore.ingest.score.parts import CUE_NOTES
from patstore.text import decode
from tests.ingest.scores import abc, column, piece_of, triples


def tune(*parts, **named):
    return piece_of("a.abc", abc(*parts, **named))


@pytest.mark.parametrize(
    ("key", "body", "pitches"),
    [
        ("C", "^F F f =F | F", [66, 66, 77, 65, 65]),
        ("G", "F4 |\nK:F\nF B", [66, 65, 70]),
        ("A aeolian", "F C", [65, 60]),
        ("HP", "F C G", [66, 61, 67]),
        ("Dmix=c", "F c", [66, 72]),
        ("D exp _b", "F B", [65, 70]),
        ("D", "F [K:none] F", [66, 65]),
        ("B♭", "B", [70]),
        ("C transpose=-2", "C E", [58, 62]),
        ("C treble-8", "C", [48]),
        ("C", "!trill!C ~D .E (FG) HA uB vc +fermata+d", [60, 62, 64, 65, 67, 69, 71, 72, 74]),
        ("C", '"Am"{ga}[CEG] "^bad face" c’`d % a comment', [67, 84, 74]),
        ("Es", "E A F", [63, 68, 65]),
        ("Fism", "F G A", [66, 68, 69]),
        ("G m=d", "B", [71]),
        ("Dm^c", "B c", [70, 73]),
        ("C bass middle=d", "c", [72]),
        ("C treble-8 octave=-1", "c", [60]),
        ("C bass3+8", "C [K:G] F [K:treble] F", [72, 78, 66]),
        ("C octave=-1", "c [K:bass] c [K:octave=0] c", [60, 60, 72]),
        ("C sound=c_B", "c", [70]),
        ("C\n%%MIDI transpose -12", "c", [60]),
        ("C treble-8\n%%MIDI transpose -12", "c", [60]),
        ("C\n%%propagate-accidentals pitch", "^F f | f", [66, 78, 77]),
        ("C\nI:propagate-accidentals not", "^F- F F", [66, 65]),
        ("C", "^F2- | F F ^G-=G", [66, 65, 68, 67]),
        ("C", "{^f}g f ^/C _3/2E ^3/4G", [79, 78, 60, 63, 68]),
        ("C", "!f!C !D.C.!D !da capo!E !8va(!F !>!G +ff+A +crescendo(+B", [60, 62, 64, 65, 67, 69, 71]),
        ("C", "C!DE!F |! G !trill!A", [60, 62, 64, 65, 67, 69]),
        ("C\nI:linebreak !", "C!f!D +trill+E", [60, 77, 62, 64]),
        ("C", '+CEG+2 "50% \\"bad\\""D [r:a face] [E\nG] (=3DA)', [67, 62, 67, 69]),
        ("C\nm: ~n2 = n{o}n", "~C2 D", [60, 62]),
        ("C", "C |\n%%beginps\n/a def\n\nX:2\n%%endps\nD |", [60, 62]),
        ("C", "|: C4 |1 D4 :|2 E4 |]", [60, 62, 64]),
    ],
)
def test_pitches(key, body, pitches):
    assert column(tune(body, f"M:4/4\nL:1/4\nK:{key}"), "pitch") == pitches


@pytest.mark.parametrize(
    ("header", "body", "durations"),
    [
        ("M:2/4", "C D", [0.25, 0.25]),
        ("M:3/4", "C D", [0.5, 0.5]),
        ("L:1/4", "(C>D) (E<)F", [1.5, 0.5, 0.5, 1.5]),
        ("L:1/4", "(C D)-D E | -E F\n-F G>-G", [1, 2, 2, 2, 2]),
        ("L:1/4", "C>>>D E<<F G>{a}A B{a}<c", [1.875, 0.125, 0.25, 1.75, 1.5, 0.5, 0.5, 1.5]),
        ("L:1/4", "C> | D", [1, 1]),
        ("L:1", "C// D3/ E/8 F3//", [1, 6, 0.5, 3]),
        ("M:9/8", "(5CDEFG (2AB c", [0.3] * 5 + [0.75, 0.75, 0.5]),
        ("M:3/4", "(5CDEFG (4:3:2AB c", [0.2] * 5 + [0.375, 0.375, 0.5]),
        ("L:1/4", "(5:4:3 C (2:1DE F", [0.8, 0.4, 0.4, 1]),
        ("L:1/4", "[CE-][CE] [C-E][CE] C{D}-C", [2, 1, 1, 1, 1]),
        ("L:1/4", "C-D", [1, 1]),
        ("L:1/4", "C\nL:1/8\nC", [1, 0.5]),
    ],
)
def test_durations(header, body, durations):
    assert column(tune(body, f"{header}\nK:C"), "duration") == durations


def test_a_full_bar_ends_with_its_line_and_a_part_of_one_goes_on():
    piece = tune("C D E ^F\nF G ^A\nA | c4")
    assert column(piece, "bar") == [1] * 4 + [2] * 4 + [3]
    assert column(piece, "pitch")[3:8] == [66, 65, 67, 70, 70]


def test_pickups_of_later_sections_lead_into_their_bar():
    piece = tune("G | C4 | D3 :: A |1 E4 :|2 F4 || B | c4 |]")
    assert column(piece, "beat") == [4, 1, 1, 4, 1, 1, 4, 1]
    assert column(piece, "bar") == [0, 1, 2, 2, 3, 4, 4, 5]


def test_meter_and_key_changes_reach_the_bars():
    piece = tune("C4 |\nM:none\nK:Edor\nD E |[M:(2+3)/8] F3/2 G |")
    assert [bar[3:] for bar in piece.melodies[0].bars] == [
        ("4/4", 0, "major"),
        (None, 2, "dorian"),
        ("2+3/8", 2, "dorian"),
    ]
    assert column(piece, "beat_strength")[:4] == [1, 0, 0, 1]


def test_voices_stay_apart_whatever_the_staff_layout():
    piece = tune('V:S name="Soprano"\nc2 d2 & e4 |\nV:A\nC4 |\nV:D perc\nC4 |', "%%score (A)\nL:1/4\nK:C")
    assert triples(piece) == [[(0, 2, 72), (2, 2, 74)], [(0, 4, 76)], [(0, 4, 60)]]
    assert piece.melodies[0].part == "Soprano"


def test_header_lyrics_and_fermatas_are_kept():
    piece = tune(
        "C HD E Hz | F\nw: Ha-ppy day _", "T:Other\nC:Anon % who else\nwritten by a cad\nK:C", "Grüß"
    )
    assert (piece.title, piece.label) == ("Grüß", "X:1")
    assert piece.metadata == {"number": "1", "composer": "Anon", "other titles": "Other"}
    assert column(piece, "lyric") == ["Ha-", "-ppy", "day", None]
    assert column(piece, "phrase") == [0, 0, 1, 2]


def test_escaped_accents_in_titles():
    assert tune("C", title=r"Gr\"u\ss &amp; Andr\'e &copy 100\%").title == "Grüß & André &copy 100%"


def test_what_is_passed_over_is_counted():
    piece = tune("C ? D |\nPlay it again, a bit faster\n\nE F |\nSome words.")
    assert column(piece, "pitch") == [60, 62]
    assert piece.remarks == {STRAY_SYMBOLS: 1, WORDS: 1, reader.AFTER_EMPTY_LINE: 1}


@pytest.mark.parametrize(
    ("header", "body", "cause"),
    [
        ("K:Bn", "C", "K:Bn is not a key"),
        ("M:print(1)/4\nK:C", "C", "is not a meter"),
        ("M:0/4\nK:C", "C", "two numbers from 1"),
        ("L:quaver\nK:C", "C", "L: field"),
        ("K:C", "z4", "no pitched notes"),
        ("K:C transpose=up", "C", "transpose=up is not a whole number"),
        ("K:C", "C/99999", "in bar 1 is too short"),
        ("K:C", "C | & D2 |", "bar 1, and is too long"),
        ("K:C", "C" + "9" * 20, "too long to be a note's length"),
        ("K:C", "C |\n%%begintext\nfaded", "has no %%endtext"),
        ("K:C", "Z999999999 | C", "100,000 bars"),
        pytest.param("K:C", "CDEF|" * 25_001, "100,000 notes", id="long"),
        pytest.param("K:C", "CDEF|" * 500_000, "2 MB", id="large"),
    ],
)
def test_a_bad_tune_has_a_reason_and_spoils_no_other(header, body, cause):
    bad, good = read("a.abc", (abc(body, header) + "\n" + abc("C", number=2)).encode())
    assert cause in bad.error
    assert column(good, "pitch") == [60]


def test_one_tunes_symbols_and_includes_reach_nothing_else(tmp_path):
    (tmp_path / "more.abh").write_text("K:G\n")
    text = abc("~F G", f"U:~=!fermata!\nK:C\n%%abc-include {tmp_path}/more.abh") + "\n" + abc("~F G")
    first, second = read("a.abc", text.encode())
    assert column(first, "pitch") == [65, 67]
    assert (column(first, "phrase"), column(second, "phrase")) == ([0, 1], [0, 0])


def test_tunes_typed_without_numbers_are_read():
    pieces = read("a.abc", b"T:One\nK:G\nF G|\n\nT:Two\nK:C\nF G|\n")
    assert [(piece.title, column(piece, "pitch")) for piece in pieces] == [
        ("One", [66, 67]),
        ("Two", [65, 67]),
    ]


def test_a_tune_of_many_bars_is_read():
    assert column(tune("C4|" * 1200), "bar")[-1] == 1200


def test_a_chord_sounds_whole_with_each_notes_own_length_and_tie():
    (melody,) = tune("[C-E2][CG] z2").melodies
    assert [note[:3] for note in melody.sounding] == [(0, 2, 60), (0, 2, 64), (1, 1, 67)]


@pytest.mark.parametrize(
    ("body", "overlay"),
    [
        ("C4 | D4 & E2 F2 | G4", [(4, 2, 64), (6, 2, 65)]),
        ("C4 | D4 |\n&& E4 | F4 | G4", [(0, 4, 64), (4, 4, 65)]),
        ("C4\nD4\n& E4 | G4", [(4, 4, 64)]),
        ("(& C4 | D4 & E4 | F4 &) | G4", [(0, 4, 64), (4, 4, 65)]),
    ],
)
def test_an_overlay_goes_back_in_time(body, overlay):
    assert triples(tune(body)) == [[(0, 4, 60), (4, 4, 62), (8, 4, 67)], overlay]


@pytest.mark.parametrize(
    ("second", "onsets"),
    [
        ("C | D3 | E4 | F4", [0, 1, 5, 9]),
        ("Z | Z2 | F4", [9]),
        ("C | D4 E4 | F4", [0, 1, 5, 9]),
        ("C | D4 E4", [0, 1, 5]),
    ],
)
def test_voices_share_their_bars(second, onsets):
    piece = tune(f"V:1\nc | d4 | e4 | f4 |\nV:2\n{second} |")
    assert (column(piece, "onset"), column(piece, "onset", 1)) == ([0, 1, 5, 9], onsets)
    assert [bar.onset for bar in piece.melodies[1].bars] == [0, 1, 5, 9]


def test_voices_have_names_and_staves():
    header = '%%score (S A) {RH LH}\nV:Solo\nV:S nm="Upper\\nvoice"\nV:A\nV:RH name=Piano\nV:LH\nK:C'
    piece = tune("g|[V:LH]C|[V:RH]E|[V:A]c|[V:S]e|", header)
    assert [(melody.part, melody.sounding[0].staff) for melody in piece.melodies] == [
        ("Solo", 1),
        ("Upper voice", 2),
        ("part 3", 2),
        ("Piano, right hand", 3),
        ("Piano, left hand", 4),
    ]


def test_cue_and_drum_voices_hold_no_notes():
    piece = tune("[V:1]C|[V:2]D|[V:3]E|", "V:1\n%%MIDI channel 10\nV:2 cue=on\nV:3\nK:C")
    assert triples(piece) == [[(0, 0.5, 64)]]
    assert piece.remarks[CUE_NOTES] == 1


@pytest.mark.parametrize(
    ("header", "key"),
    [
        ("K:Bb", ("Bb", "major")),
        ("K:F# AEOLIAN", ("F#", "minor")),
        ("K:Ador transpose=-2", ("G", "dorian")),
        ("K:D exp _b", ("D", None)),
        ("K:none\nC[K:H]", ("B", "major")),
        ("K:none", None),
        ("K:HP", None),
        ("L:1/4", None),
    ],
)
def test_the_key_is_the_first_that_names_a_tonic(header, key):
    assert tune("C | D |", header).key == key


def test_syllables_find_their_notes():
    piece = tune('z4 | C D E F |\\\nG A B c |\nw:| a~b c\\-d--e | * \\\nw:gr\\"un\n+:_ f\nw:second verse')
    assert column(piece, "lyric") == ["a b", "c-d-", None, "-e", None, "grün", None, "f"]


def test_a_fermata_on_a_barline_ends_the_phrase_before_it():
    assert column(tune("C4 H|| D4 | E4"), "phrase") == [0, 1, 1]


def test_the_file_header_reaches_every_tune():
    header = "%%propagate-accidentals not\nU:W=!fermata!\n%%begintext\nK:G\nabc|\n%%endtext\n\n"
    for piece in read("a.abc", (header + abc("^F WF F") + "\n" + abc("^F WF F")).encode()):
        assert (column(piece, "pitch"), column(piece, "phrase")) == ([66, 65, 65], [0, 0, 1])


ESSEN = "N: Z9999A\nO: Nirgends\nM: FREI2/4\nL: 1/4\nK: G"


def test_a_line_of_an_essen_song_is_a_phrase():
    piece = tune("G | A z\nz2\nB c- | c-\nc | _B2\n\nB A | =F-^F", ESSEN)
    assert column(piece, "phrase") == [0, 0, 1, 1, 2, 3, 3, 3]
    assert column(piece, "pitch")[-4:] == [70, 70, 69, 65]
    assert (piece.key, piece.melodies[0].bars[0].meter) == (("G", None), "2/4")


@pytest.mark.parametrize(
    ("header", "body"), [(ESSEN, "G A | B c |\nd2 |]"), ("M: 2/4\nL: 1/4\nK: G", "G A | B c\nd2")]
)
def test_a_line_of_another_tune_is_no_phrase(header, body):
    piece = tune(body, header)
    assert (set(column(piece, "phrase")), piece.key) == ({0}, ("G", "major"))


def test_a_damaged_tune_is_read_or_has_a_reason():
    chance = random.Random(0)
    whole = abc('[V:1](3C>DE !f![C-E]2 {a}"G"z & +GB+ | Z2 :|\nw:a-b\n[V:2 t=2]^/F (&G|A&c|&)')
    for _ in range(500):
        text = list(whole)
        for _ in range(4):
            text[chance.randrange(len(text))] = chance.choice(whole)
        piece = reader.read_tune("".join(text))
        assert piece.error or all(note.duration > 0 for melody in piece.melodies for note in melody.notes)


@pytest.mark.parametrize("collection", ["essenFolksong", "ryansMammoth", "airdsAirs", "oneills1850"])
def test_real_tunes_are_read(collection):
    chance = random.Random(1)
    for path in chance.sample(sorted((corpus_folder() / collection).glob("*.abc")), 5):
        piece = reader.read_tune(chance.choice(reader.split_tunes(decode(path.read_bytes()))))
        assert piece.title
        assert len(column(piece, "pitch")) > 10
        assert collection != "essenFolksong" or column(piece, "phrase")[-1] > 0


def test_the_demo_has_six_families_of_real_variants():
    tunes = demo_tunes()
    assert sorted(Counter(family for family, _, _ in tunes).values()) == [6, 6, 6, 6, 7, 11]
    assert len({name for _, name, _ in tunes}) == 42
    assert all(not piece_of("a.abc", text).remarks for _, _, text in tunes)


@pytest.mark.parametrize(
    "text", ["K:G L:1/4 F A B2", "[K:G][L:1/4]FAB2", "X:1\nL: 1/4\nK: E minor\nF A | B2 |]"]
)
def test_a_typed_melody(text):
    assert [note[:3] for note in reader.read_typed_melody(text).notes] == [(0, 1, 66), (1, 1, 69), (2, 2, 71)]


@pytest.mark.parametrize("text", ["", "C# D", "K:X C", "1 2 3", "hello world"])
def test_a_typed_melody_with_a_fault_is_refused(text):
    with pytest.raises(InputError):
        reader.read_typed_melody(text)


def test_a_typed_melody_loads_no_heavy_library():
    script = (
        "import sys; from patstore.ingest.formats.abc.tunes import read_typed_melody as read;"
        "print([note.duration for note in read('G A B2 c').notes], {'music21'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "[0.5, 0.5, 1.0, 0.5] set()\n"
    )
