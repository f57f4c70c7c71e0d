"""Naive counts and made collections, for the tests and benchmarks of `formulas` and `compare`."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np
import polars as pl

from patstore.discovery.formulas.listing import list_formulas
from patstore.discovery.formulas.question import Question


def naive_occurrences(notes, size, count=("intervals",), at="anywhere"):
    """Every passage of a size, by its definition, from rows of the table `notes`."""
    found = defaultdict(set)
    for (song,), own in notes.sort("song_id", "note_index").group_by("song_id"):
        pitch, degree, onset, phrase = (
            own[name].to_list() for name in ("pitch", "degree", "onset", "phrase")
        )
        times = [Fraction(time).limit_denominator(48) for time in (*onset, onset[-1] + own["duration"][-1])]
        phrase = [None, *phrase, None]
        for first in range(len(pitch) - size + 1):
            before, opening, closing, after = (phrase[first + step] for step in (0, 1, size, size + 1))
            is_at = {"opening": before != opening == closing, "cadence": opening == closing != after}
            if not is_at.get(at, True):
                continue
            gaps = [later - time for time, later in pairwise(times[first : first + size + 1])]
            whole = np.array([int(gap * 48) for gap in gaps])
            steps = [later - one for one, later in pairwise(pitch[first : first + size])]
            parts = {
                "intervals": " ".join(f"{step:+}" if step else "0" for step in steps),
                "degrees": " ".join(map(str, degree[first : first + size])),
                "rhythm": ":".join(map(str, whole // np.gcd.reduce(whole))),
            }
            found[", ".join(parts[kind] for kind in parts if kind in count)].add(
                (song, first, first + size - 1)
            )
    return found


def planted(tunes, rng, size=6):
    """The tunes' pitches with a random figure in a fifth of a random half, that half, and where the figure is."""
    figure = np.cumsum([0, *rng.choice([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5], size - 1)])
    songs = rng.permutation(tunes["song_id"].unique().sort()).tolist()
    half, spans = songs[: len(songs) // 2], set()
    pitch = tunes["pitch"].to_numpy().copy()
    for song in half[: len(half) // 5]:
        rows = (tunes["song_id"] == song).arg_true().to_numpy()
        first = int(rng.integers(len(rows) - size + 1))
        pitch[rows[first : first + size]] = figure + rng.integers(58, 74)
        spans.add((song, first, first + size - 1))
    return tunes.with_columns(pitch=pitch), half, spans


def as_frames(pitches, groups=None, families=None):
    """Tunes in C, given as arrays of pitches, as the notes and songs that `list_formulas` reads."""
    sizes = [len(tune) for tune in pitches]
    index = np.concatenate([np.arange(size) for size in sizes])
    ids = [f"{number:05}" for number in range(len(pitches))]
    notes = pl.DataFrame(
        {"song_id": np.repeat(ids, sizes), "note_index": index, "pitch": np.concatenate(pitches)}
    )
    unread = {"duration": 1.0, "beat_strength": 0.0, "phrase": 0, "degree": 1, "note_name": pl.lit("C4")}
    names = None if groups is None else [*map(str, groups)]
    songs = pl.DataFrame({"piece_id": ids, "family": families or ids, "group_name": names, "tonic_pitch": 0})
    return notes.with_columns(onset=index * 1.0, **unread), songs.cast({"group_name": pl.String})


def listed(pitches, groups=None, families=None):
    question = Question(None, None if groups is None else "group", "anywhere", ("intervals",), 4, 20)
    return list_formulas(*as_frames(pitches, groups, families), question)


def marking(pitches, groups, families=None):
    return listed(pitches, groups, families).formulas


def needleman_wunsch(one, other, mismatch, gap):
    """The score and the pairs of notes of a global alignment, where equal pitches score 1."""
    gains, ramp = np.where(one[:, None] == other, 1.0, mismatch), gap * np.arange(len(other) + 1.0)
    best = np.tile(ramp, (len(one) + 1, 1))
    for i, gain in enumerate(gains):
        row = np.append(gap * (i + 1), np.maximum(best[i, :-1] + gain, best[i, 1:] + gap))
        best[i + 1] = np.maximum.accumulate(row - ramp) + ramp
    pairs, i, j = {}, len(one), len(other)
    while i and j:
        if best[i, j] == best[i - 1, j - 1] + gains[i - 1, j - 1]:
            i, j = i - 1, j - 1
            pairs[i] = j
        elif best[i, j] == best[i - 1, j] + gap:
            i -= 1
        else:
            j -= 1
    return best[-1, -1], pairs


def agreement(annotations, partners):
    """How well an alignment puts a family's annotated occurrences above each other.

    For each occurrence and each other song with its pattern: the share of its notes that is aligned with one of that
    song's occurrences, and whether that is most of them. `partners(song, other)` maps note to note.
    """
    shares = []
    for _, pattern in annotations.group_by("pattern"):
        spans = {song: own["first_note", "last_note"].rows() for (song,), own in pattern.group_by("song_id")}
        for song, other in permutations(spans, 2):
            partner = partners(song, other)
            for first, last in spans[song]:
                aligned = [partner.get(note, -1) for note in range(first, last + 1)]
                shares.append(
                    max(
                        sum(low <= note <= high for note in aligned) / (min(last - first, high - low) + 1)
                        for low, high in spans[other]
                    )
                )
    return np.array(shares)


def column_partners(aligned):
    notes = {
        song: dict(own["column_index", "note_index"].rows()) for (song,), own in aligned.group_by("song_id")
    }
    return lambda song, other: {
        note: notes[other][at] for at, note in notes[song].items() if at in notes[other]
    }
