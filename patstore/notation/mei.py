"""Written bars as MEI, for Verovio. A note's id is `n` and its place, and a tied one's ends in its start."""

from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby
from operator import attrgetter

from patstore.music.meter import meter_of
from patstore.music.pitch import Pitch
from patstore.notation.clefs import clef_parts
from patstore.notation.rhythm import Sign
from patstore.notation.timing import QUARTER
from patstore.notation.written import Layer, Score, Signature, WrittenBar

_ACCIDENTALS = {-3: "tf", -2: "ff", -1: "f", 0: "n", 1: "s", 2: "x", 3: "ts"}
_DOCUMENT = (
    '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead/><music><body><mdiv><score>'
    '<scoreDef><staffGrp><staffDef n="1" lines="5">{}</staffDef></staffGrp></scoreDef>'
    "<section>{}</section></score></mdiv></body></music></mei>"
)
_MEASURE = '<measure right="{}"><staff n="1">{}</staff>{}</measure>'
_TUPLET, _BEAM = attrgetter("tuplet"), attrgetter("beam")


def melody_mei(score: Score, first: int, stop: int, with_meter: bool = True) -> str:
    """Some bars of a score's top staff, as a document."""
    bars = score.bars[first:stop]
    measures = []
    for bar, before in zip(bars, [bars[0], *bars], strict=False):
        signs = zip(signature_signs(bar.signature), signature_signs(before.signature), strict=True)
        changes = "".join(sign for sign, earlier in signs if sign != earlier)
        measures.append(f"<scoreDef>{changes}</scoreDef>" * bool(changes))
        ties = "".join(ties_mei(score, bar, bar.measure.end if bar is bars[-1] else None))
        measures.append(_MEASURE.format(barline_of(score, bar), layers_mei(score, bar), ties))
    opening = bars[0].signature
    if not with_meter and opening.meter == score.bars[first - 1].signature.meter:
        opening = opening._replace(meter=None)
    return _DOCUMENT.format("".join(signature_signs(opening)), "".join(measures))


def signature_mei(signature: Signature) -> str:
    """A document of one empty measure, for the signs that open a line."""
    return _DOCUMENT.format(
        "".join(signature_signs(signature)), _MEASURE.format("invis", '<layer n="1"/>', "")
    )


@cache
def signature_signs(signature: Signature) -> tuple[str, str, str]:
    """The clef, the key and the meter."""
    (shape, line, octaves), sharps = clef_parts(signature.clef), signature.sharps
    moved = f' dis="{7 * abs(octaves) + 1}" dis.place="{"above" if octaves > 0 else "below"}"' * bool(octaves)
    counts = meter_of(signature.meter).signs if signature.meter else []
    meter = "".join(f'<meterSig count="{count}" unit="{unit}"/>' for count, unit in counts)
    return (
        f'<clef shape="{shape}" line="{line}"{moved}/>',
        f'<keySig sig="{abs(sharps)}{"s" * (sharps > 0)}{"f" * (sharps < 0)}"/>',
        f'<meterSigGrp func="mixed">{meter}</meterSigGrp>' if len(counts) > 1 else meter,
    )


def barline_of(score: Score, bar: WrittenBar) -> str:
    return "end" if bar is score.bars[-1] else "single" if bar.measure.has_barline else "invis"


def layers_mei(score: Score, bar: WrittenBar) -> str:
    if bar.is_silent:
        return '<layer n="1"><mRest/></layer>'
    return "".join(f'<layer n="{n}">{_layer(score, layer)}</layer>' for n, layer in enumerate(bar.layers, 1))


def ties_mei(score: Score, bar: WrittenBar, before: int | None = None) -> Iterator[str]:
    """Those that start in the bar, and end `before` a time if one is given."""
    for sign in bar.signs:
        if sign.tied_on and (end := sign.start + sign.ticks) != before:
            for note in score.heads(sign):
                yield f'<tie startid="#{_id(sign, note)}" endid="#n{note}-{end}"/>'


def _layer(score: Score, layer: Layer) -> str:
    parts = []
    for tuplet, signs in groupby(layer, _TUPLET):
        beamed = _beamed(score, list(signs))
        parts.append(
            f'<tuplet num="{tuplet[0]}" numbase="{tuplet[1]}">{beamed}</tuplet>' if tuplet else beamed
        )
    return "".join(parts)


def _beamed(score: Score, signs: Sequence[Sign]) -> str:
    parts = []
    for beam, group in groupby(signs, _BEAM):
        written = "".join([_sign(score, sign) for sign in group])
        parts.append(written if beam is None else f"<beam>{written}</beam>")
    return "".join(parts)


def _sign(score: Score, sign: Sign) -> str:
    value = _value(sign.value, sign.dots, score.has_rhythm)
    if sign.note is None:
        return f"<{'space' if sign.is_hidden else 'rest'}{_value(sign.value, sign.dots, True)}/>"
    if chord := score.chords.get(sign.note):
        return f"<chord{value}>{''.join(_note(score, sign, note, '') for note in chord)}</chord>"
    return _note(score, sign, sign.note, value)


def _note(score: Score, sign: Sign, note: int, marks: str) -> str:
    if note in score.accidentals and not sign.tied_back:
        marks += f' accid="{_ACCIDENTALS[score.accidentals[note]]}"'
    if score.has_fermata(sign, note):
        marks += ' fermata="above"'
    opening = f'<note xml:id="{_id(sign, note)}"{_place(score.pitches[note])}{marks}'
    if not (lyric := score.lyric(sign, note)):
        return f"{opening}/>"
    text, _, goes_on = lyric
    hyphen = ' wordpos="i" con="d"' * goes_on
    return f'{opening}><verse n="1"><syl{hyphen}>{escape(text)}</syl></verse></note>'


def _id(sign: Sign, note: int) -> str:
    return f"n{note}-{sign.start}" if sign.tied_back else f"n{note}"


@cache
def _value(value: int, dots: int, has_stem: bool) -> str:
    stem = "" if has_stem else ' stem.len="0"'
    return f' dur="{4 * QUARTER // value or "breve"}"' + f' dots="{dots}"' * bool(dots) + stem


@cache
def _place(pitch: Pitch) -> str:
    return f' pname="{pitch.step.lower()}" oct="{max(0, pitch.octave)}"'
