"""Tempos and clefs, as each format states them."""

import pytest
from music21 import clef, converter, meter, note, stream, tempo

from patstore.demo.essen import corpus_folder
from patstore.ingest.formats.streams import read_stream
from tests.ingest.formats import test_mei as mei
from tests.ingest.formats.test_musicxml import attributes, back, rest, score, xml_note
from tests.ingest.scores import abc, kern, midi, piece_of, played

BAR = xml_note("C4", 3)


def tempos(name, content):
    return list(piece_of(name, content).markings.tempos)


def clefs(name, content):
    return list(piece_of(name, content).markings.clefs)


def direction(words="", inner="", after=""):
    return f"<direction><direction-type><words>{words}</words>{inner}</direction-type>{after}</direction>"


def metronome(unit, count, more=""):
    return f"<metronome><beat-unit>{unit}</beat-unit>{more}<per-minute>{count}</per-minute></metronome>"


def xml_clef(sign, line="", staff=1, octaves=0):
    inner = f"<sign>{sign}</sign><line>{line}</line><clef-octave-change>{octaves}</clef-octave-change>"
    return attributes(f'<clef number="{staff}">{inner}</clef>')


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ('<sound tempo="72.5"/>', [(0, 72.5, None)]),
        (direction("Vivo (", metronome("quarter", "c. 60-66", "<beat-unit-dot/>")), [(0, 90, "Vivo")]),
        (direction("", metronome("half", 60), '<sound tempo="100"/>'), [(0, 100, None)]),
        (direction("", metronome("half", 60), '<sound tempo="0"/>'), [(0, 120, None)]),
        (direction("Ruhig (q = 66)", after='<sound tempo="66"/>'), [(0, 66, "Ruhig")]),
        (direction("Poco\n adagio"), [(0, None, "Poco adagio")]),
        (direction("Lento", after="<offset>1</offset>"), [(0, None, "Lento")]),
        (direction("Lento", after='<offset sound="yes">1</offset>'), [(1, None, "Lento")]),
        (direction("dolce"), []),
        (direction("dolce", after='<sound tempo="-1"/>'), []),
    ],
)
def test_musicxml_tempos(stated, expected):
    assert tempos("a.xml", score([stated + BAR])) == expected


def test_only_changes_of_tempo_are_kept_and_the_top_part_holds():
    upper = [direction("Allegro"), '<sound tempo="120"/>', direction("Adagio"), '<sound tempo="120"/>']
    lower = ['<sound tempo="120"/>', direction("allegro."), direction("Lento"), '<sound tempo="50"/>']
    found = tempos("a.xml", score(*([stated + BAR for stated in part] for part in (upper, lower))))
    assert found == [(0, 120, "Allegro"), (6, None, "Adagio"), (9, 120, None)]


def test_musicxml_markings_are_on_the_shared_timeline_and_staves():
    piano = attributes("<staves>2</staves>") + xml_clef("G", 2) + xml_clef("F", staff=2)
    left = xml_note("C3", 1, 2, after="<staff>2</staff>")
    change = left + xml_clef("C", 4, staff=2) + direction("Presto") + left
    singer = {0: xml_clef("G", 2, octaves=-1) + rest(3), 1: xml_clef("G", 2, octaves=-1) + BAR}
    parts = singer, {0: piano + xml_note("C4", 1), 1: BAR + back(3) + change}, {0: xml_clef("percussion")}
    assert clefs("a.xml", score(*parts)) == [(1, 0, "G2-1"), (2, 0, "G2"), (3, 0, "F4"), (3, 2, "C4")]
    assert tempos("a.xml", score(*parts)) == [(2, None, "Presto")]


def test_kern():
    lines = [
        "!!!OMD: Allegro", "**kern\t**kern\t**kern", "*staff2\t*staff1\t*staff1", "*clefF4\t*clefGv2\t*clefGv2",
        "*MM96\t*MM96\t*MM96", "2C\t2c\t2e", "!!!OMD: Adagio", "*clefC4\t*\t*", "2C\t2c\t2e", "*-\t*-\t*-",
    ]  # fmt: skip
    assert tempos("a.krn", "\n".join(lines)) == [(0, 96, "Allegro"), (2, None, "Adagio")]
    assert clefs("a.krn", "\n".join(lines)) == [(1, 0, "G2-1"), (2, 0, "F4"), (2, 2, "C4")]
    assert tempos("a.krn", "!!!OMD: Credo\n" + kern("4c")) == []
    assert tempos("a.krn", kern("4c") + "!!!COM: Anon\n!!!OMD: Largo") == [(0, None, "Largo")]


def test_mei():
    staves = (
        '<staffDef n="1" clef.shape="G" clef.line="2" clef.dis="8" clef.dis.place="below"/>'
        '<staffDef n="2"><clef shape="F" line="4"/></staffDef>'
    )
    changing = mei.note("cd") + '<clef shape="C" line="3"/>' + mei.named("e", "here") + mei.note("f")
    stated = '<tempo tstamp="2" mm="40" mm.unit="2" mm.dots="1">Più <rend>mosso</rend></tempo>'
    music = (
        mei.bar(mei.note("cdef"), mei.note("cdef"), after='<tempo tstamp="0">Grave</tempo>')
        + mei.bar(mei.note("cdef"), changing, after=stated + '<tempo startid="#here" midi.bpm="70"/>')
        + '<scoreDef><staffGrp><staffDef n="2" clef.shape="F" clef.line="4"/></staffGrp></scoreDef>'
        + mei.bar(mei.note("cdef"), mei.note("cdef"))
    )
    found = mei.mei(music, staves, more='midi.bpm="44"').markings
    assert list(found.tempos) == [(0, 44, "Grave"), (5, 120, "Più mosso"), (6, 70, None)]
    assert list(found.clefs) == [(1, 0, "G2-1"), (2, 0, "F4"), (2, 6, "C3"), (2, 8, "F4")]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("3/8=80", (120, None)),
        ('"Allegro" 1/2 = 60', (120, "Allegro")),
        ('1/4=50 "Very Slow"', (50, "Very Slow")),
        ("1/4 3/8=40", (100, None)),
        ("C3=40", (60, None)),
        ("90", (90, None)),
        ("\"Mod\\'er\\'e\"", (None, "Modéré")),
    ],
)
def test_abc_tempos(field, expected):
    assert tempos("a.abc", abc("CDEF|", f"Q:{field}\nL:1/8\nK:C")) == [(0, *expected)]


def test_abc_markings_move_with_a_voice_that_is_put_in_step():
    upper, lower = "C|CDEF|[K:clef=alto]CDEF|", "Z|[Q:1/4=60][K:clef=tenor]CDEF|[K:treble-8]C4|"
    body = f"%%score {{1 2}}\nV:1\n{upper}\nV:2 clef=bass\n{lower}"
    assert tempos("a.abc", abc(body)) == [(1, 60, None)]
    expected = [(1, 0, "G2"), (1, 5, "C3"), (2, 0, "F4"), (2, 1, "C4"), (2, 5, "G2-1")]
    assert clefs("a.abc", abc(body)) == expected


def test_a_tune_in_the_treble_clef_stores_none():
    assert clefs("a.abc", abc("CDEF|", "K:C clef=treble")) == clefs("a.krn", kern("*clefG2 4c")) == []
    assert clefs("a.abc", abc("CDEF|", "K:C bass")) == clefs("a.krn", kern("*clefF4 4c")) == [(1, 0, "F4")]


def test_midi():
    lengths = {0: 666_667, 480: 666_667, 600: 0, 700: 1, 720: 500_000, 960: 400_000}
    events = [(tick, b"\xff\x51\x03" + length.to_bytes(3)) for tick, length in lengths.items()]
    assert tempos("a.mid", midi(*events, *played((0, 960, 60)))) == [(0, 90, None), (1.5, 120, None)]
    assert tempos("a.mid", midi(*played((0, 960, 60)))) == []


def test_a_stream_gives_nothing_that_music21_made_up():
    part = stream.Part([meter.TimeSignature("2/4")])
    part.repeatAppend(note.Note("C2"), 6)
    part.insert(2, tempo.MetronomeMark(number=60, referent=1.5))
    part.insert(4, clef.Treble8vbClef())
    whole = stream.Score([part])
    whole.insert(0, tempo.MetronomeMark("Allegro"))
    assert read_stream(whole)[0].markings == (((0, None, "Allegro"), (2, 90, None)), ((1, 4, "G2-1"),))


@pytest.mark.parametrize(
    "speed", ["", "fast", "0", "-60", "nan", "inf", "1e999", "99999", "0.01", "9" * 5000]
)
def test_a_faulty_tempo_is_ignored(speed):
    stated = direction(
        "", metronome("half", speed), f'<sound tempo="{speed}"><offset>{speed}</offset></sound>'
    )
    assert tempos("a.xml", score([stated + BAR])) == []
    assert tempos("a.krn", kern(f"*MM{speed} 4c")) == []
    assert tempos("a.abc", abc(f"C[Q:1/0=60]C[Q:1/4={speed}]C|")) == []
    faulty = " ".join(f'{name}="{speed}"' for name in ("midi.bpm", "mm", "mm.unit", "mm.dots", "tstamp"))
    assert mei.mei(mei.bar(mei.note("cdef"), after=f"<tempo {faulty}/>")).markings.tempos == ()


def test_a_real_score_agrees_with_music21():
    path = corpus_folder() / "schumann_clara" / "polonaise_op1n4.mxl"
    found = piece_of(path.name, path.read_bytes()).markings
    assert found.tempos == ((0, 112, "Moderato."), (48, 144, "Trio. Vivace."))
    assert (
        found.clefs
        == read_stream(converter.parse(path, forceSource=True, storePickle=False))[0].markings.clefs
    )
