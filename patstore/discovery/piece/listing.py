"""What a pattern must be to be listed: whole, one melody, and not listed already."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from statistics import median

import numpy as np

from patstore.alignment.edits import cohesion, from_centre
from patstore.alignment.statements import apart
from patstore.config.settings import DiscoverySettings
from patstore.discovery.duplicates import COMPLETE_FROM, MOST_NESTED, is_same
from patstore.discovery.piece.returns import Occurrence
from patstore.music.passages import Passages
from patstore.music.texture.lines import Lines
from patstore.music.texture.notes import TICKS
from patstore.music.texture.paths import form_of, padded, passages_of, shared_notes, sounds_of

_COMPARED_NOTES = 500  # Of a section, for its cohesion.
_MOST_OCCURRENCES = 2000  # By which two patterns are compared.
# A motif's returns need this many notes in all, beyond so many each. Any piece has fewer by chance.
_LEAST_RETURNING, _CHANCE_NOTES = 4.5, 1.5
_ORNAMENTED, _FIGURED = 2, 3  # Moves of its line, for each of its own.
_FARTHEST = 0.9  # An occurrence's edit distance from the most central.
_OWN_LIFE = 2  # Occurrences.


@dataclass(frozen=True)
class Pattern:
    kind: str
    score: float
    occurrences: list[Occurrence]  # A section's are its highest notes.
    melodies: Passages  # Theirs, with the transformations undone.
    cohesion: float
    figure: bytes  # The commonest `form_of` its occurrences.
    sounds: np.ndarray  # Its paths, as `sounds_of` gives them.


class Listing:
    def __init__(self, lines: Lines, settings: DiscoverySettings) -> None:
        self._lines, self._settings = lines, settings
        self.patterns: list[Pattern] = []

    def admit(self, kind: str, occurrences: list[Occurrence], score: float) -> bool:
        """List a pattern, unless it can't be after those so far. Its best occurrences come first."""
        texture = self._lines.texture
        if kind != "section":
            occurrences = self._kept(occurrences)
        occurrences = [each for each in occurrences if len(each.notes) >= self._settings.min_notes]
        returning = sum(len(each.notes) - _CHANCE_NOTES for each in occurrences[1:])
        if returning < (_LEAST_RETURNING if kind == "motif" else 1) or all(how for _, how in occurrences):
            return False
        sounds = sounds_of(texture, padded([each.notes for each in occurrences[:_MOST_OCCURRENCES]]))
        figure = Counter(form_of(texture, notes) for notes, how in occurrences if not how).most_common(1)[0][
            0
        ]
        if any(figure == listed.figure or _repeats(kind, sounds, listed) for listed in self.patterns):
            return False
        melodies = self._undone(occurrences)
        if (alike := cohesion(melodies)) < self._settings.min_cohesion:
            return False
        score = min(score, 1, *(listed.score for listed in self.patterns if listed.kind == kind))
        self.patterns.append(Pattern(kind, score, occurrences, melodies, alike, figure, sounds))
        return True

    def _kept(self, found: list[Occurrence]) -> list[Occurrence]:
        """Those that are its melody, whole and at the top of any doubling; their exact repeats; and none twice."""
        found = [whole for each in found if (whole := self._whole(self._leading(each)))]
        if not found:
            return []
        found = list(compress(found, from_centre(self._undone(found)) <= _FARTHEST))
        found += self._exact_repeats(found)
        return [found[at] for at in apart(padded([each.notes for each in found]), self._lines.texture)]

    def _leading(self, occurrence: Occurrence) -> Occurrence:
        texture = self._lines.texture
        if texture.is_monophonic or not texture.around.doubled_above[occurrence.notes].all():
            return occurrence
        for octaves in (36, 24, 12):
            low, high = texture.beside(occurrence.notes, octaves)
            if (high > low).all():
                return occurrence._replace(notes=high - 1)
        return occurrence

    def _whole(self, occurrence: Occurrence) -> Occurrence | None:
        """One that lies in a line has the ornaments between its notes. Among very many others, it isn't heard."""
        lines = self._lines
        if not lines.holds(occurrence.notes):
            return occurrence
        first, last = lines.row[occurrence.notes[0]], lines.row[occurrence.notes[-1]]
        spread = (last - first) / (len(occurrence.notes) - 1)
        if spread <= _ORNAMENTED:
            return Occurrence(lines.note[first : last + 1], occurrence.transformation)
        return occurrence if spread <= _FIGURED else None

    def _exact_repeats(self, occurrences: list[Occurrence]) -> list[Occurrence]:
        lines, seen, repeats = self._lines, set(), []
        for notes, transformation in occurrences:
            if len(notes) < COMPLETE_FROM:
                continue
            first, *_, last = rows = lines.row[notes].tolist()
            if first < 0 or rows != list(range(first, last + 1)):
                continue
            if (figure := lines.exact.figure(first, last)) not in seen:
                seen.add(figure)
                repeats += [
                    self._leading(Occurrence(lines.note[at : at + len(rows)], transformation))
                    for at in lines.exact.repeats(first, last)
                ]
        return repeats

    def _undone(self, occurrences: list[Occurrence]) -> Passages:
        notes = [notes[:: -1 if how == "retrograde" else 1][:_COMPARED_NOTES] for notes, how in occurrences]
        texture = self._lines.texture
        passages = passages_of(texture, np.concatenate(notes), np.array([len(each) for each in notes]))
        if not any(how for _, how in occurrences):
            return passages
        how = np.repeat([each.transformation or "" for each in occurrences], [len(each) for each in notes])
        gap = passages.gap * np.select([how == "augmented", how == "diminished"], [0.5, 2], 1)
        # Backwards, a note keeps the time that follows it.
        after, ending = np.roll(gap, 1), [each[0] for each in notes]
        after[passages.first] = (texture.end[ending] - texture.onset[ending]) / TICKS
        gap = np.where(how == "retrograde", after, gap)
        return replace(
            passages, pitch=np.where(how == "inverted", 127 - passages.pitch, passages.pitch), gap=gap
        )


def _repeats(kind: str, sounds: np.ndarray, listed: Pattern) -> bool:
    if kind == "section":  # Those are told apart as they are found.
        return False
    if not (shared := shared_notes(sounds, listed.sounds)).any():
        return False
    sizes, listed_sizes = ((each >= 0).sum(axis=1) for each in (sounds, listed.sounds))
    if listed.kind == "section":  # What lies in a section is listed, unless it is most of it.
        return bool(
            (3 * shared > 2 * np.maximum(sizes[:, None], listed_sizes)).any(axis=0).mean() > MOST_NESTED
        )
    # Of two that nest, the shorter needs a life of its own: apart from the longer, or more than once within it.
    nests = 4 * shared >= 3 * np.minimum(sizes[:, None], listed_sizes)
    count = len(sizes) if median(sizes.tolist()) <= median(listed_sizes.tolist()) else len(listed_sizes)
    nested = min(nests.any(axis=0).sum(), nests.any(axis=1).sum())
    if nested > MOST_NESTED * count or (nested > 1 and count - nested < _OWN_LIFE):
        return True
    own, other = (set(each[each >= 0].tolist()) for each in (sounds, listed.sounds))
    if len(own & other) >= MOST_NESTED * len(own) and MOST_NESTED * len(sizes) <= len(listed_sizes):
        return True  # It has hardly other notes, and comes hardly more often.
    return is_same(shared, sizes, listed_sizes, len(own & other) / max(len(own), len(other)))
