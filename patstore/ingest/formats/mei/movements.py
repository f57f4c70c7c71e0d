"""A file's movements as pieces."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.markup import parse_xml
from patstore.ingest.formats.mei.header import described
from patstore.ingest.formats.mei.layers import Score, read_score
from patstore.ingest.formats.mei.timing import place_in_time
from patstore.ingest.formats.mei.tree import Allowance, simplify
from patstore.ingest.formats.mei.tuplets import scale_tuplets
from patstore.ingest.formats.mei.voices import parts_of
from patstore.ingest.pieces import Piece
from patstore.ingest.score.assembly import assemble
from patstore.music.notes import Key
from patstore.music.pitch import pitch_of
from patstore.runtime.garbage import collection_paused
from patstore.text import plain

STRAYS = "notes outside any measure, staff or layer dropped"


def read_mei(data: bytes) -> list[Piece]:
    with collection_paused():
        return read_mei_tree(parse_xml(data))


def read_mei_tree(root: Element) -> list[Piece]:
    """A piece for each movement. The tree is changed."""
    with collection_paused():
        return _pieces(root, Allowance(root))


def _pieces(root: Element, allowance: Allowance) -> list[Piece]:
    simplify(root, allowance)
    pieces: list[Piece] = []
    for document in root.findall("mei") or [root]:
        header = described(document.find("meiHead"))
        music = document if document.tag == "music" else document.find("music")
        for place, (division, scores) in enumerate(_movements(music)):
            piece = replace(
                header, label=str(len(pieces) + 1), metadata={**header.metadata}, remarks=Counter()
            )
            piece.key = None if place else header.key  # A work's key is that of its first movement.
            if name := plain(division.get("label", "")):
                piece.metadata["movement"] = name
            try:
                _read_movement(piece, scores, allowance)
            except InputError as error:
                piece.melodies, piece.error = [], str(error)
            pieces.append(piece)
    if all(piece.error for piece in pieces):
        raise InputError(str(pieces[0].error) if pieces else "it holds no MEI <score> or <parts> with notes")
    return pieces


def _movements(music: Element | None) -> list[tuple[Element, list[Element]]]:
    """Those that have notes, each with its score, or failing that its performers' parts."""
    movements = []
    for division in [] if music is None else music.iter():
        if len(division) and division.tag in ("mdiv", "body", "music"):
            movements += [(division, [score]) for score in division.findall("score")]
            if division.find("score") is None and (parts := division.findall("parts/part")):
                movements.append((division, parts))
    return [each for each in movements if any(score.find(".//note") is not None for score in each[1])]


def _read_movement(piece: Piece, elements: list[Element], allowance: Allowance) -> None:
    scores = [read_score(element, allowance) for element in elements]
    allowance.spend(len(scores) * max(len(score.bars) for score in scores) // 10)
    for element, score in zip(elements, scores, strict=True):
        scale_tuplets(score, allowance)
        read = sum(len(slot.notes) for bar in score.bars for slot in bar.slots())
        if strays := len(element.findall(".//note")) - read:
            piece.remarks[STRAYS] += strays
        for staff in score.staves.values() if element.tag == "part" else ():
            staff.name = staff.name or plain(element.get("label", "")) or None
    place_in_time(scores)
    assemble(piece, [part for score in scores for part in parts_of(score, allowance, piece.remarks)])
    piece.key = _key_of(scores[0]) or piece.key


def _key_of(score: Score) -> Key | None:
    for setting in score.bars[0].settings.values() if score.bars else ():
        if setting.key:
            tonic = pitch_of(f"{setting.key.tonic}4", 0).transposed(setting.semitones)
            return Key(tonic.name.rstrip("-0123456789"), setting.mode)
    return None
