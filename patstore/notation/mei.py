"""Written bars as MEI, for Verovio. A note's id is `note-INDEX-START`, so that the page can find it."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from patstore.music.meter import meter_of
from patstore.notation.clefs import CLEF_LINES
from patstore.notation.rhythm import Sign
from patstore.notation.timing import QUARTER
from patstore.notation.written import Score, Signature, WrittenBar

_ACCIDENTALS = {-3: "tf", -2: "ff", -1: "f", 0: "n", 1: "s", 2: "x", 3: "ts"}
_DOCUMENT = (
    '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead/><music><body><mdiv><score>'
    '<scoreDef><staffGrp><staffDef n="1" lines="5">{}</staffDef></staffGrp></scoreDef>'
    "<section>{}</section></score></mdiv></body></music></mei>"
)
_MEASURE = '<measure right="{}"><staff n="1"><layer n="1">{}</layer></staff>{}</measure>'


def bars_mei(score: Score, first: int, stop: int, with_meter: bool = True) -> str:
    bars = score.bars[first:stop]
    measures = []
    for bar, before in zip(bars, [bars[0], *bars], strict=False):
        changes = _signs(bar.signature, before.signature)
        barline = "end" if bar is score.bars[-1] else "single" if bar.measure.has_barline else "invis"
        measures.append(f"<scoreDef>{changes}</scoreDef>" * bool(changes))
        measures.append(_MEASURE.format(barline, _layer(score, bar), "".join(_ties(bar, bar is bars[-1]))))
    opening = bars[0].signature
    if not with_meter and opening.meter == score.bars[first - 1].signature.meter:
        opening = opening._replace(meter=None)
    return _DOCUMENT.format(_signs(opening), "".join(measures))


def signature_mei(signature: Signature) -> str:
    """An empty measure, from which the page takes the signs that open a line."""
    return _DOCUMENT.format(_signs(signature), _MEASURE.format("invis", "", ""))


def _signs(now: Signature, before: Signature | None = None) -> str:
    """The clef, key and meter, or those of them that have changed."""
    signs = (
        f'<clef shape="{now.clef}" line="{CLEF_LINES[now.clef]}"/>',
        f'<keySig sig="{abs(now.sharps)}{"s" * (now.sharps > 0)}{"f" * (now.sharps < 0)}"/>',
        _meter(now.meter) if now.meter else "",
    )
    return "".join(sign for place, sign in enumerate(signs) if not before or now[place] != before[place])


def _meter(meter: str) -> str:
    signs = [f'<meterSig count="{count}" unit="{unit}"/>' for count, unit in meter_of(meter).signs]
    return f'<meterSigGrp func="mixed">{"".join(signs)}</meterSigGrp>' if len(signs) > 1 else "".join(signs)


def _layer(score: Score, bar: WrittenBar) -> str:
    if bar.is_silent:
        return "<mRest/>"
    parts = []
    for tuplet, signs in groupby(bar.signs, lambda sign: sign.tuplet):
        beamed = _beamed(score, list(signs))
        parts.append(
            f'<tuplet num="{tuplet[0]}" numbase="{tuplet[1]}">{beamed}</tuplet>' if tuplet else beamed
        )
    return "".join(parts)


def _beamed(score: Score, signs: Sequence[Sign]) -> str:
    parts = []
    for beam, group in groupby(signs, lambda sign: sign.beam):
        written = "".join(_sign(score, sign) for sign in group)
        parts.append(written if beam is None else f"<beam>{written}</beam>")
    return "".join(parts)


def _sign(score: Score, sign: Sign) -> str:
    value = f'dur="{4 * QUARTER // sign.value or "breve"}"' + f' dots="{sign.dots}"' * bool(sign.dots)
    if sign.note is None:
        return f"<rest {value}/>"
    step, _, octave = score.pitches[sign.note]
    marks = "" if sign.accidental is None else f' accid="{_ACCIDENTALS[sign.accidental]}"'
    marks += ' fermata="above"' * score.has_fermata(sign)
    marks += ' stem.len="0"' * (not score.song.has_rhythm)
    verse = ""
    if lyric := score.lyric(sign):
        text, _, goes_on = lyric
        hyphen = ' wordpos="i" con="d"' * goes_on
        verse = f'<verse n="1"><syl{hyphen}>{escape(text)}</syl></verse>'
    place = f'pname="{step.lower()}" oct="{max(0, octave)}"'
    return f'<note xml:id="note-{sign.note}-{sign.start}" {place} {value}{marks}>{verse}</note>'


def _ties(bar: WrittenBar, is_last: bool) -> Iterator[str]:
    for sign in bar.signs[: -1 if is_last else None]:
        if sign.tied_on:
            note = f"#note-{sign.note}"
            yield f'<tie startid="{note}-{sign.start}" endid="{note}-{sign.start + sign.ticks}"/>'
