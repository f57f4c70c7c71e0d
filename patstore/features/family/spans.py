"""Reading note traits off segments, for all segments at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patstore.music.ngrams import NgramHash

PLACES = {
    "before": "The note before",
    "first": "The first note",
    "second": "The second note",
    "penultimate": "The last note but one",
    "last": "The last note",
    "after": "The note after",
    "mean": "Mean of the notes",
    "least": "Least of the notes",
}
VIEWPOINTS = {
    "steps": "pitches in the common key",
    "outline": "pitches without repeated notes",
    "intervals": "diatonic intervals",
    "figure": "diatonic intervals and duration ratios",
    "rhythm": "duration ratios",
}


@dataclass(frozen=True)
class Spans:
    """Segments as ranges of rows in the arrays of note traits."""

    traits: dict[str, np.ndarray]
    first: np.ndarray
    last: np.ndarray

    @cached_property
    def moves(self) -> np.ndarray:
        """How many intervals each has."""
        return self.last - self.first

    def at(self, place: str, trait: str) -> np.ndarray:
        """0 before a song's first note and after its last."""
        values, first, last = self.traits[trait], self.first, self.last
        match place:
            case "before":
                return values[first - 1] * (1 - self.at("first", "opens_song"))
            case "first":
                return values[first]
            case "second":
                return values[np.minimum(first + 1, last)]
            case "penultimate":
                return values[np.maximum(last - 1, first)]
            case "last":
                return values[last]
            case "after":
                return values[(last + 1) % len(values)] * (1 - self.at("last", "ends_song"))
            case "mean":
                return self.total(values) / (self.moves + 1)
            case _:
                return self.least(trait)

    def total(self, values: np.ndarray, skip: int = 0) -> np.ndarray:
        """The sum over the notes. With `skip` = 1 it leaves out the first, and so sums over the intervals."""
        sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
        return sums[self.last + 1] - sums[self.first + skip]

    def least(self, trait: str, skip: int = 0) -> np.ndarray:
        return self._extreme(np.minimum, trait, skip)

    def most(self, trait: str, skip: int = 0) -> np.ndarray:
        return self._extreme(np.maximum, trait, skip)

    def always(self, holds: np.ndarray) -> np.ndarray:
        """Whether there are two or more intervals, and this holds of the note that each leads to."""
        return (self.total(holds, 1) == self.moves) & (self.moves > 1)

    @cached_property
    def one_way(self) -> np.ndarray:
        """1 where every interval rises, -1 where every one falls, else 0."""
        signs = self.total(np.sign(self.traits["step_in"]), 1)
        return np.sign(signs) * (np.abs(signs) == self.moves)

    @cached_property
    def ngrams(self) -> dict[str, tuple[NgramHash, np.ndarray, np.ndarray]]:
        """By viewpoint: the family's n-gram hash, and the tokens at which the segments begin and end."""
        song, step, step_in = (self.traits[name] for name in ("song", "step", "step_in"))
        opens_song = self.traits["opens_song"] > 0
        ratio = np.rint(2 * self.traits["length_change"]).clip(-4, 4)
        is_new = opens_song | (step_in != 0)
        token_of = np.cumsum(is_new) - 1

        def between_notes(tokens: np.ndarray) -> tuple[NgramHash, np.ndarray, np.ndarray]:
            # Nothing leads into a song's first note, so it gets a token that no passage has.
            return NgramHash(np.where(opens_song, 9999, tokens), song), self.first + 1, self.last

        return {
            "steps": (NgramHash(step, song), self.first, self.last),
            "outline": (NgramHash(step[is_new], song[is_new]), token_of[self.first], token_of[self.last]),
            "intervals": between_notes(step_in),
            "figure": between_notes(16 * step_in + ratio),
            "rhythm": between_notes(ratio),
        }

    @cached_property
    def recurrence(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """By viewpoint: the share of the other songs that have it, and the log of its count in such a song."""
        other_songs = max(self.traits["song"][-1], 1)
        counts = {name: hashes.recurrence(*ends) for name, (hashes, *ends) in self.ngrams.items()}
        return {
            name: ((songs - 1) / other_songs, np.log(times / songs))
            for name, (songs, times) in counts.items()
        }

    def keys(self, name: str) -> np.ndarray:
        hashes, first, last = self.ngrams[name]
        return hashes.keys(first, last)

    def echoed(self, name: str, way: int) -> np.ndarray:
        """Whether the next (`way` 1) or previous (-1) passage of its size, in its song, has the same content."""
        hashes, first, last = self.ngrams[name]
        song, shift = self.traits["song"], way * (self.moves + 1)
        shift *= (self.first + shift >= 0) & (self.last + shift < len(song))
        in_song = song[self.first + shift] == song[self.last]
        is_same = hashes.keys(first + shift, last + shift) == hashes.keys(first, last)
        return (shift != 0) & in_song & (self.moves > 1) & is_same

    def _extreme(self, pick: np.ufunc, trait: str, skip: int) -> np.ndarray:
        """Each range is covered by two overlapping windows whose width is a power of two."""
        first = np.minimum(self.first + skip, self.last)
        level = np.log2(self.last - first + 1).astype(np.int64)
        windows = [self.traits[trait]]
        for width in 2 ** np.arange(level.max(initial=0)):
            windows.append(pick(windows[-1], np.roll(windows[-1], -width)))
        table = np.array(windows)
        return pick(table[level, first], table[level, self.last + 1 - (1 << level)])
