"""A piece's patterns as rows, each occurrence with its notes and with the stretch of melody that holds most of it."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from patstore.discovery.piece.listing import Pattern
from patstore.learning.model import Model
from patstore.music.frames import MOTIFS
from patstore.music.passages import transposition
from patstore.music.pitch import passage_name
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import form_of

_DOUBLED = 0.75  # The share of an occurrence's notes that another line must have, at the same distance.
_OCTAVES = (0, -12, 12, -24, 24, -36, 36)
_FACTS: dict[str, Any] = {"kind": pl.String, "name": pl.String, "cohesion": pl.Float32}
_FACTS |= {"transformation": pl.String, "transposition": pl.Int32, "note_ids": pl.List(pl.Int32)}


def pattern_rows(lines: Lines, patterns: list[Pattern], encoder: Model) -> pl.DataFrame:
    """The columns of `MOTIFS`, and those that only pieces' patterns bring with them."""
    texture, places, rows = lines.texture, _Places(lines), []
    note_ids, names = texture.frame["note_id"].to_numpy(), texture.frame["note_name"].to_list()
    for rank, pattern in enumerate(patterns, 1):
        vectors, prototype = encoder.embed(pattern.melodies), _prototype(lines, pattern)
        distances = np.linalg.norm(vectors - vectors[prototype], axis=1).round(4)
        own = pattern.occurrences[prototype].notes
        facts, seen = (pattern.kind, passage_name([names[note] for note in own]), pattern.cohesion), set()
        for at in dict.fromkeys([prototype, *range(len(vectors))]):
            notes, how = pattern.occurrences[at]
            if (span := places.span(notes)) not in seen:  # A mark knows an occurrence by its span.
                seen.add(span)
                # An inversion has only its first note in common with any transposition.
                compared = notes[:1] if how == "inverted" else notes[:: -1 if how == "retrograde" else 1]
                shift = transposition(
                    texture.pitch[own][: 1 if how == "inverted" else None], texture.pitch[compared]
                )
                whole = np.sort(note_ids[places.with_the_rest(notes, pattern.kind)]).tolist()
                rows.append(
                    (rank, pattern.score, *span, distances[at], at == prototype, *facts, how, shift, whole)
                )
    return pl.DataFrame(rows, MOTIFS | pl.Schema(_FACTS), orient="row")


def _prototype(lines: Lines, pattern: Pattern) -> int:
    """The earliest that is whole; of a motif, whose occurrences differ more, the earliest in its commonest form."""
    texture, forms = lines.texture, {}
    for at, (notes, how) in enumerate(pattern.occurrences):
        if not how:
            forms[at] = {"motif": form_of(texture, notes), "theme": len(notes)}.get(pattern.kind)
    counts = Counter(forms.values())
    # Pages and search take a prototype by its span, so one that lies in a line comes first.
    strays = [pattern.kind != "section" and not lines.holds(notes) for notes, _ in pattern.occurrences]
    return min(forms, key=lambda at: (strays[at], -counts[forms[at]], pattern.occurrences[at].notes[0]))


class _Places:
    def __init__(self, lines: Lines) -> None:
        self.texture = texture = lines.texture
        self.in_melody = lines.row >= 0
        self.part, self.song_ids = texture.frame["part"].to_numpy(), texture.song_ids.to_list()
        melodic = np.flatnonzero(self.in_melody)
        self.melodies = [melodic[texture.voice[melodic] == voice] for voice in range(texture.voice.max() + 1)]

    def span(self, notes: np.ndarray) -> tuple[str, int, int]:
        """Of two notes or more, if the melody has them."""
        voices, onset = self.texture.voice[notes], self.texture.onset
        voice = np.bincount(voices, 1 + self.in_melody[notes]).argmax()
        melody = self.melodies[voice]
        own = notes[voices == voice]
        first, last = (
            max(int(onset[melody].searchsorted(onset[own[end]], "right")) - 1, 0) for end in (0, -1)
        )
        last = min(max(last, first + 1), len(melody) - 1)
        ends = sorted(int(self.texture.index[melody[end]]) for end in (max(min(first, last - 1), 0), last))
        return self.song_ids[voice], ends[0], ends[1]

    def with_the_rest(self, notes: np.ndarray, kind: str) -> np.ndarray:
        """A section has all that sounds in it, and a theme its doublings. A motif has those of other instruments."""
        texture = self.texture
        if kind == "section":
            return texture.between(texture.onset[notes[0]], texture.onset[notes[-1]] + 4)
        if texture.is_monophonic:
            return notes
        found = [notes]
        for octaves in _OCTAVES:
            low, high = texture.beside(notes, octaves)
            if (high - low > (not octaves)).mean() >= _DOUBLED:
                found += [np.arange(start, stop) for start, stop in zip(low, high, strict=True)]
        others = np.setdiff1d(np.concatenate(found), notes)
        # An instrument that meets the line only here and there doesn't double it.
        doubles = np.bincount(self.part[others])[self.part[others]] >= _DOUBLED * len(notes)
        if kind == "motif":
            doubles &= ~np.isin(self.part[others], self.part[notes])
        return np.concatenate([notes, others[doubles]])
