"""A piece as MusicXML, with each motif's notes in its colour and its rank over each occurrence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import gcd
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from patstore.music.meter import meter_of
from patstore.music.notes import Tempo, WholePiece
from patstore.notation.clefs import clef_parts
from patstore.notation.palette import colour_of
from patstore.notation.rhythm import Sign
from patstore.notation.staves import write_piece
from patstore.notation.timing import QUARTER
from patstore.notation.written import Layer, Score, Staff, WrittenBar, xml_text

Occurrence = tuple[int, str, Sequence[int]]  # Its motif's rank and kind, and each `note_id` in order.

_TYPES = dict(enumerate("breve whole half quarter eighth 16th 32nd 64th 128th 256th".split()))  # noqa: SIM905
_ACCIDENTALS = dict(
    enumerate(("triple-flat", "flat-flat", "flat", "natural", "sharp", "double-sharp", "triple-sharp"), -3)
)
_SYLLABIC = {(False, False): "single", (False, True): "begin", (True, True): "middle", (True, False): "end"}


def piece_musicxml(piece: WholePiece, occurrences: Sequence[Occurrence]) -> bytes:
    """A part for each instrument. A section is named where it starts, and colours no notes."""
    writer, song = _Writer(write_piece(piece), occurrences), piece.songs[0]
    root = Element("score-partwise", version="4.0")
    _add(root, "movement-title", song.title or piece.piece_id)
    names = _add(root, "part-list")
    parts = [list(staves) for _, staves in groupby(writer.score.staves, lambda staff: staff.part)]
    for number, staves in enumerate(parts, 1):
        name = staves[0].name or (song.voice if len(piece.songs) == 1 else None)
        _add(_add(names, "score-part", id=f"P{number}"), "part-name", name or "")
        writer.write_part(_add(root, "part", id=f"P{number}"), staves, piece.tempos if number == 1 else [])
    indent(root)
    return tostring(root, "UTF-8", xml_declaration=True)


class _Writer:
    def __init__(self, score: Score, occurrences: Sequence[Occurrence]) -> None:
        self.score = score
        self._colours: dict[int, str] = {}
        self._labels: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for rank, kind, notes in sorted(occurrences, reverse=True):  # The best rank is painted last.
            self._colours |= dict.fromkeys(() if kind == "section" else notes, colour_of(rank))
            top = max(note for note in notes if score.notes[note].onset == score.notes[notes[0]].onset)
            self._labels[top].insert(0, (rank, str(rank) if kind == "motif" else f"{kind} {rank}"))
        bars = (bar for staff in score.staves for bar in staff.bars)
        self._tick = gcd(QUARTER, *(sign.ticks for bar in bars for sign in bar.signs))

    def write_part(self, part: Element, staves: Sequence[Staff], tempos: Sequence[Tempo]) -> None:
        layers = max(len(bar.layers) for staff in staves for bar in staff.bars)
        waiting, before = list(reversed(tempos)), None
        for place, bars in enumerate(zip(*(staff.bars for staff in staves), strict=True), 1):
            time = bars[0].measure
            measure = _add(part, "measure", number=str(place if time.bar.bar is None else time.bar.bar))
            if not time.bar.bar:
                measure.set("implicit", "yes")
            if len(attributes := self._attributes(bars, before)):
                measure.append(attributes)
            before = bars
            while waiting and (onset := round(waiting[-1].onset * QUARTER)) < time.end:
                _write_tempo(measure, waiting.pop(), max(0, onset - time.start) // self._tick)
            for staff, bar in enumerate(bars):
                for voice, layer in enumerate(bar.layers):
                    if staff or voice:
                        _add(_add(measure, "backup"), "duration", (time.end - time.start) // self._tick)
                    self._write_layer(measure, layer, staff * layers + voice + 1, staff + 1)
            if (is_last := bars[0] is staves[0].bars[-1]) or not time.has_barline:
                style = "light-heavy" if is_last else "none"
                _add(_add(measure, "barline", location="right"), "bar-style", style)

    def _attributes(self, bars: Sequence[WrittenBar], before: Sequence[WrittenBar] | None) -> Element:
        parent, now = Element("attributes"), bars[0].signature
        if before is None:
            _add(parent, "divisions", QUARTER // self._tick)
        if before is None or now.sharps != before[0].signature.sharps:
            _add(key := _add(parent, "key"), "fifths", now.sharps)
            if mode := bars[0].measure.bar.mode:
                _add(key, "mode", mode)
        if before is None or now.meter != before[0].signature.meter:
            time = _add(parent, "time")
            for count, unit in meter_of(now.meter).signs if now.meter else []:
                _add(time, "beats", count)
                _add(time, "beat-type", unit)
            if not now.meter:
                _add(time, "senza-misura")
        if before is None and len(bars) > 1:
            _add(parent, "staves", len(bars))
        for staff, bar in enumerate(bars):
            if before is None or bar.signature.clef != before[staff].signature.clef:
                shape, line, octaves = clef_parts(bar.signature.clef)
                clef = _add(parent, "clef", number=str(staff + 1))
                _add(clef, "sign", shape)
                _add(clef, "line", line)
                if octaves:
                    _add(clef, "clef-octave-change", octaves)
        return parent

    def _write_layer(self, measure: Element, layer: Layer, voice: int, staff: int) -> None:
        for index, sign in enumerate(layer):
            heads = self.score.heads(sign)
            for rank, label in (each for note in heads if not sign.tied_back for each in self._labels[note]):
                direction = _add(measure, "direction", placement="above")
                _add(
                    _add(direction, "direction-type"),
                    "words",
                    label,
                    color=colour_of(rank),
                    enclosure="rectangle",
                )
                _add(direction, "staff", staff)
            written: Sequence[int | None] = heads or [None]
            for note in written:
                element = _add(measure, "note", **({"print-object": "no"} if sign.is_hidden else {}))
                self._write_note(element, layer, index, note, voice, staff)

    def _write_note(
        self, element: Element, layer: Layer, index: int, note: int | None, voice: int, staff: int
    ) -> None:
        """MusicXML fixes the order of a note's children."""
        score, sign = self.score, layer[index]
        if note is None:
            _add(element, "rest")
        else:
            if note != sign.note:
                _add(element, "chord")
            pitch = _add(element, "pitch")
            for name, value in score.pitches[note]._asdict().items():
                _add(pitch, name, value)
        _add(element, "duration", sign.ticks // self._tick)
        ties = ["stop"] * sign.tied_back + ["start"] * sign.tied_on
        for kind in ties:
            _add(element, "tie", type=kind)
        _add(element, "voice", voice)
        _add(element, "type", _TYPES[(8 * QUARTER // sign.value).bit_length() - 1])
        for _ in range(sign.dots):
            _add(element, "dot")
        if note in score.accidentals and not sign.tied_back:
            _add(element, "accidental", _ACCIDENTALS[score.accidentals[note]])
        if sign.tuplet:
            ratio = _add(element, "time-modification")
            _add(ratio, "actual-notes", sign.tuplet[0])
            _add(ratio, "normal-notes", sign.tuplet[1])
        if not score.has_rhythm:
            _add(element, "stem", "none")
        if note in self._colours:  # Programs read one or the other.
            element.set("color", self._colours[note])
            _add(element, "notehead", "normal", color=self._colours[note])
        _add(element, "staff", staff)
        marks = [Element("tied", type=kind) for kind in ties]
        marks += [Element("fermata")] * (note is not None and score.has_fermata(sign, note))
        marks += [Element("tuplet", type=kind) for kind in _tuplet_ends(layer, index) if note == sign.note]
        if marks:
            _add(element, "notations").extend(marks)
        if note is not None and (lyric := score.lyric(sign, note)):
            verse = _add(element, "lyric")
            _add(verse, "syllabic", _SYLLABIC[lyric[1:]])
            _add(verse, "text", lyric[0])


def _write_tempo(measure: Element, tempo: Tempo, offset: int) -> None:
    direction = _add(measure, "direction", placement="above")
    _add(_add(direction, "direction-type"), "words", tempo.words or "", **{"font-weight": "bold"})
    if offset:
        _add(direction, "offset", offset, sound="yes")
    if tempo.quarters_per_minute:
        _add(direction, "sound", tempo=f"{tempo.quarters_per_minute:g}")


def _tuplet_ends(signs: Sequence[Sign], index: int) -> Iterator[str]:
    if tuplet := signs[index].tuplet:
        for kind, neighbour in (("start", index - 1), ("stop", index + 1)):
            if not 0 <= neighbour < len(signs) or signs[neighbour].tuplet != tuplet:
                yield kind


def _add(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    if text is not None:
        element.text = xml_text(str(text))
    return element
