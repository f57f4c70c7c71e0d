"""Songs as steps from one note to the next. Two passages are one figure when their steps are equal."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

import numpy as np
import polars as pl

from patstore.music.melodies import Melodies, lay_out
from patstore.notation.timing import QUARTER


@dataclass(frozen=True)
class Steps:
    songs: Melodies
    values: dict[str, np.ndarray]  # Each note's pitch, degree or ticks to the next, by what is counted.
    code: np.ndarray  # Of the step from each note to the next, from 0. A song's last note has none.

    def definition(self, first: int, size: int) -> str:
        """Such as `+2 +2 -4`, `5 3 2 1` or `3:1:2:2`."""
        parts = []
        for kind, values in self.values.items():
            own = values[first : first + size].tolist()
            if kind == "intervals":
                parts.append(" ".join(f"{step:+}" if step else "0" for step in np.diff(own).tolist()))
            elif kind == "degrees":
                parts.append(" ".join(map(str, own)))
            else:
                parts.append(":".join(str(ticks // gcd(*own)) for ticks in own))
        return ", ".join(parts)


def steps_of(notes: pl.DataFrame, count: Sequence[str]) -> Steps:
    """`notes` has `degree` beside the columns that `lay_out` reads."""
    songs = lay_out(notes)
    offered = {
        "intervals": songs.pitch,
        "degrees": notes["degree"].fill_null(0).to_numpy(),
        "rhythm": np.rint(songs.gap * QUARTER),
    }
    values = {kind: own.astype(np.int64) for kind, own in offered.items() if kind in count}
    parts = []
    for kind, own in values.items():
        following = np.roll(own, -1)
        if kind == "intervals":
            parts.append(following - own)
        else:
            # A rhythm is its proportions, since one book writes in quavers what another writes in semiquavers.
            unit = np.gcd(own, following) if kind == "rhythm" else 1
            parts += [own // unit, following // unit]
    code = np.zeros(len(songs), np.int64)
    for part in parts:
        code = paired(code, part - part.min())
    return Steps(songs, values, code)


def paired(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A number from 0 for each different pair of two whole numbers that aren't negative."""
    return np.unique(one * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
