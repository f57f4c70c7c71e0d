"""How a segment differs from its song: a feature of the whole song minus that of the segment."""

import polars as pl

from patstore.features import histogram, pitch, rhythm
from patstore.features.passages import Formula, note_mean

_SUMMARIES = [
    "interval_mean",
    "interval_sign_mean",
    "step_share",
    "leap_share",
    "duration_mean",
    "duration_variability",
]

# The mean pitch counted from the song's first note: the same difference, but no key enters its rounding.
MEAN_HEIGHT = Formula("height_mean", "Mean semitones above the song's first note", note_mean("height"))

_by_name = {formula.name: formula for formula in pitch.FORMULAS + rhythm.FORMULAS}
_compared = {
    **{formula.name: formula for formula in histogram.FORMULAS},
    "pitch_mean": MEAN_HEIGHT,
    **{name: _by_name[name] for name in _SUMMARIES},
}

# The columns that these formulas also need for each segment's whole song, prefixed with `song_`.
SONG_COLUMNS = [formula.name for formula in _compared.values()]

FORMULAS = [
    Formula(
        f"context_{name}",
        f"The whole song's {name} minus the segment's",
        pl.col(f"song_{formula.name}") - pl.col(formula.name),
        formula.key_dependent,
    )
    for name, formula in _compared.items()
]
