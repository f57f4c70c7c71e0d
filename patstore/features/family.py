"""The `family` feature set: a segment's place in its phrase, and how its family's songs agree on it.

The values depend on the family's notes alone: not on keys, names, annotations or the other segments asked for.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from patstore.features.catalog import CONTENT, POSITION, Feature
from patstore.features.content import Spelling
from patstore.features.family_notes import DESCRIPTIONS, describe_notes
from patstore.frames import note_rows
from patstore.mining.common_key import in_common_key

_COORDINATES = 12


@dataclass(frozen=True)
class _Segments:
    """Segments as ranges of rows in the arrays of note traits."""

    traits: dict[str, np.ndarray]
    first: np.ndarray
    last: np.ndarray

    def at(self, place: str, trait: str) -> np.ndarray:
        values, first, last = self.traits[trait], self.first, self.last
        match place:
            case "before":
                return values[first - 1] * (1 - self.at("first", "opens_song"))
            case "after":
                return values[(last + 1) % len(values)] * (1 - self.at("last", "ends_song"))
            case "first":
                return values[first]
            case "second":
                return values[np.minimum(first + 1, last)]
            case "penultimate":
                return values[np.maximum(last - 1, first)]
            case "last":
                return values[last]
            case "mean":
                return self.total(values, first, last) / (last - first + 1)
            case "least":
                return self.extreme(np.minimum, trait, first)
            case _:
                return self.extreme(np.maximum, trait, first)

    def extreme(self, pick: np.ufunc, trait: str, first: np.ndarray) -> np.ndarray:
        bounds = np.column_stack([np.minimum(first, self.last), self.last + 1]).ravel()
        return pick.reduceat(np.append(self.traits[trait], 0), bounds)[::2]

    @staticmethod
    def total(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
        return sums[last + 1] - sums[first]

    def moves(self, values: np.ndarray) -> np.ndarray:
        """The sum over every note but the first."""
        return self.total(values, self.first + 1, self.last)


_PLACES = {
    "before": "The note before",
    "first": "The first note",
    "second": "The second note",
    "penultimate": "The last note but one",
    "last": "The last note",
    "after": "The note after",
    "mean": "Mean of the notes",
    "least": "Least of the notes",
    "most": "Greatest of the notes",
}

# For each category, the note traits that are read at each place.
_READINGS = {
    "accent": {
        "before": "strength length",
        "first": "strength length melisma",
        "second": "strength length",
        "penultimate": "strength",
        "last": "strength length length_change melisma",
        "after": "strength length",
        "mean": "strength length",
        "least": "length",
        "most": "strength",
    },
    "phrase": {
        "first": "opens_phrase phrase_place since_opening until_ending song_place opens_song",
        "last": "ends_phrase phrase_place since_opening until_ending ends_song",
    },
    "shape": {
        "first": "step step_in step_out height above_final on_final in_triad",
        "last": "step step_in step_out leap_in height above_final on_final in_triad",
        "mean": "height in_triad",
        "most": "summit",
    },
    "alignment": {
        "before": "aligned_strength aligned_length aligned_opens_phrase aligned_ends_phrase aligned_same_step",
        "first": "same_length aligned_strength aligned_length aligned_length_change aligned_melisma "
        "aligned_opens_phrase aligned_ends_phrase aligned_phrase_place aligned_song_place aligned_last_phrase "
        "aligned_leap_in aligned_leap_out aligned_summit aligned_same_step",
        "last": "same_length aligned_strength aligned_length aligned_length_change aligned_melisma aligned_rest "
        "aligned_ends_phrase aligned_phrase_place aligned_leap_in aligned_leap_out aligned_summit "
        "aligned_same_step",
        "after": "aligned_strength aligned_length aligned_opens_phrase aligned_ends_phrase aligned_same_step",
        "mean": "same_step same_approach same_length",
    },
}
_TRAITS = DESCRIPTIONS | {"opens_song": "whether it opens the song", "ends_song": "whether it ends the song"}

_Formula = Callable[[_Segments], np.ndarray]


def _reading(category: str, place: str, trait: str) -> tuple[Feature, _Formula]:
    feature = Feature(f"{place}_note_{trait}", category, f"{_PLACES[place]}: {_TRAITS[trait]}.")
    return feature, lambda segments: segments.at(place, trait)


_FORMULAS: list[tuple[Feature, _Formula]] = [
    *(
        _reading(category, place, trait)
        for category, places in _READINGS.items()
        for place, traits in places.items()
        for trait in traits.split()
    ),
    (Feature("log_size", "shape", "Log of the number of notes."), lambda s: np.log(s.last - s.first + 1)),
    (
        Feature(
            "log_span", "accent", "Log of the time from first to last onset, in the song's typical notes."
        ),
        lambda s: np.log(s.at("last", "time") - s.at("first", "time") + 0.05),
    ),
    (
        Feature("net_steps", "shape", "Scale steps from the first note to the last."),
        lambda s: s.at("last", "step") - s.at("first", "step"),
    ),
    (
        Feature("turns", "shape", "How often the line changes direction."),
        lambda s: (
            s.moves(np.roll(s.traits["step_in"] * s.traits["step_out"] < 0, 1))
            - (s.at("first", "step_in") * s.at("first", "step_out") < 0) * (s.last > s.first)
        ),
    ),
    (
        Feature(
            "continues_line", "shape", "1 if it goes on in the direction of its approach, -1 if it turns."
        ),
        lambda s: np.sign(s.at("first", "step_in") * s.at("first", "step_out")),
    ),
    (
        Feature(
            "line_continues", "shape", "1 if the next note goes on in its last direction, -1 if it turns."
        ),
        lambda s: np.sign(s.at("last", "step_in") * s.at("last", "step_out")),
    ),
    (
        Feature("phrase_breaks", "phrase", "How many phrase boundaries it crosses."),
        lambda s: s.moves(s.traits["opens_phrase"]),
    ),
    (
        Feature("aligned_phrase_breaks", "alignment", "`phrase_breaks`, averaged over the aligned notes."),
        lambda s: s.moves(s.traits["aligned_opens_phrase"]),
    ),
    (
        Feature("aligned_widest_leap", "alignment", "Its widest interval, averaged over the aligned notes."),
        lambda s: s.extreme(np.maximum, "aligned_leap_in", s.first + 1),
    ),
]

_SPELLINGS = {
    "steps": "pitches in the common key",
    "outline": "pitches without repeated notes",
    "intervals": "diatonic intervals",
    "figure": "diatonic intervals and duration ratios",
    "rhythm": "duration ratios",
}

CATALOG = [
    *(feature for feature, _ in _FORMULAS),
    *(
        feature
        for name, what in _SPELLINGS.items()
        for feature in (
            Feature(
                f"{name}_share", "recurrence", f"Share of the family's other songs that have its {what}."
            ),
            Feature(
                f"{name}_repeats", "recurrence", f"Log of how often a song that has its {what} has them."
            ),
            Feature(f"{name}_key", CONTENT, f"A hash of its {what}, by which a model looks up their rarity."),
        )
    ),
    *(
        Feature(f"{end}_position_{axis}", POSITION, f"Where the {end} note lies in the family's alignment.")
        for end in ("first", "last")
        for axis in range(_COORDINATES)
    ),
]


def family_features(notes: pl.DataFrame, segments: pl.DataFrame) -> pl.DataFrame:
    """`segment_id` and the catalog's columns for segments of one family, whose songs are all in `notes`."""
    notes = in_common_key(notes)
    traits, alignment = describe_notes(notes)
    spans = _Segments(traits, *note_rows(notes, segments))
    values = {feature.name: formula(spans) for feature, formula in _FORMULAS}
    keys = {}
    other_songs = max(traits["song"][-1] - 1, 1)
    for name, (spelling, first, last) in _spell(spans).items():
        songs, times = spelling.recurrence(first, last)
        values |= {f"{name}_share": (songs - 1) / other_songs, f"{name}_repeats": np.log(times / songs)}
        keys[f"{name}_key"] = spelling.keys(first, last)
    for axis, coordinate in enumerate(alignment.coordinates(_COORDINATES).T):
        values |= {
            f"first_position_{axis}": coordinate[spans.first],
            f"last_position_{axis}": coordinate[spans.last],
        }
    columns = {name: column.astype(np.float32) for name, column in values.items()} | keys
    return pl.DataFrame({"segment_id": segments["segment_id"]} | {f.name: columns[f.name] for f in CATALOG})


def _spell(spans: _Segments) -> dict[str, tuple[Spelling, np.ndarray, np.ndarray]]:
    """Each spelling of the family, with the tokens at which the segments begin and end in it."""
    song, step, step_in = (spans.traits[name] for name in ("song", "step", "step_in"))
    opens_song = spans.traits["opens_song"] > 0
    ratio = np.rint(2 * spans.traits["length_change"]).clip(-4, 4)
    is_new = opens_song | (step_in != 0)
    token_of = np.cumsum(is_new) - 1

    def between_notes(tokens: np.ndarray) -> tuple[Spelling, np.ndarray, np.ndarray]:
        # Nothing leads into a song's first note, so it gets a token that no passage has.
        return Spelling(np.where(opens_song, 9999, tokens), song), spans.first + 1, spans.last

    return {
        "steps": (Spelling(step, song), spans.first, spans.last),
        "outline": (Spelling(step[is_new], song[is_new]), token_of[spans.first], token_of[spans.last]),
        "intervals": between_notes(step_in),
        "figure": between_notes(16 * step_in + ratio),
        "rhythm": between_notes(ratio),
    }
