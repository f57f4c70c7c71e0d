"""A piece as the page reads it: each staff's bars in MEI, which it engraves as they are needed, and the notes."""

from bisect import bisect_right
from typing import Any

from patstore.music.notes import EPSILON, Tempo, WholePiece
from patstore.music.tempo import is_tempo_primo, usual_tempo
from patstore.notation.mei import barline_of, layers_mei, signature_signs, ties_mei
from patstore.notation.staves import write_piece
from patstore.notation.timing import QUARTER
from patstore.notation.written import Score, Signature, Staff


def piece_data(piece: WholePiece) -> dict[str, Any]:
    score, signatures = write_piece(piece), dict[Signature, int]()
    onsets, durations, pitches, _, bars, beats, _, phrases, *_, names = zip(*score.notes, strict=True)
    measures = [bar.measure for bar in score.bars]
    notes = {
        "onsets": [round(time, 4) for time in onsets],
        "durations": [round(time, 4) for time in durations],
        "pitches": pitches,
        "bars": bars,
        "beats": [beat and round(beat, 2) for beat in beats],
        "names": " ".join(names),
    }
    if piece.sounding:
        notes["voices"], notes["indexes"] = zip(
            *((song, note.note_index) for song, note in piece.sounding), strict=True
        )
    if not score.has_rhythm:
        notes["phrases"] = phrases
    return {
        "id": piece.piece_id,
        "title": piece.songs[0].title,
        "songs": [{"id": song.song_id, "voice": song.voice} for song in piece.songs],
        "has_rhythm": score.has_rhythm,
        "guesses": score.guesses,
        "notes": notes,
        "tempos": _played_tempos(piece.tempos, score) if piece.tempos else [],
        "numbers": [measure.bar.bar for measure in measures],
        "edges": [
            round(time / QUARTER, 4) for time in (*(each.start for each in measures), measures[-1].end)
        ],
        "barlines": [barline_of(score, bar) for bar in score.bars],
        "staves": [_staff_data(score, staff, signatures) for staff in score.staves],
        "signatures": [signature_signs(signature) for signature in signatures],
    }


def _staff_data(score: Score, staff: Staff, signatures: dict[Signature, int]) -> dict[str, Any]:
    return {
        "part": staff.part,
        "name": staff.name,
        "layers": [layers_mei(score, bar) for bar in staff.bars],
        "ties": ["".join(ties_mei(score, bar)) for bar in staff.bars],
        "signatures": [signatures.setdefault(bar.signature, len(signatures)) for bar in staff.bars],
    }


def _played_tempos(tempos: list[Tempo], score: Score) -> list[dict[str, Any]]:
    """Words such as Adagio set the pace only in a file that gives no figures."""
    has_figures = any(tempo.quarters_per_minute for tempo in tempos)
    ends = [bar.measure.end / QUARTER - EPSILON for bar in score.bars[:-1]]
    played: list[dict[str, Any]] = []
    for onset, stated, words in tempos:
        pace = stated
        if words and not has_figures:
            pace = usual_tempo(words, score.bars[bisect_right(ends, onset)].signature.meter)
        if words and not pace and played and is_tempo_primo(words):
            pace = played[0]["pace"]
        played.append({"onset": onset, "pace": pace, "words": words, "is_stated": bool(stated)})
    return played
