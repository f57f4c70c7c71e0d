"""Every figure that recurs in a selection, with all its occurrences."""

from dataclasses import dataclass

import numpy as np

from patstore.discovery.formulas.question import MOST_NOTES
from patstore.discovery.formulas.steps import Steps, paired
from patstore.discovery.formulas.votes import Voters
from patstore.music.melodies import Melodies, positions
from patstore.music.phrases import phrase_bounds

_FEWEST_FAMILIES = 3  # Two can be variants that the grouping missed...
_FAMILIES_FOR_EACH = 10  # ...but a small selection can't spare so many.


@dataclass(frozen=True)
class Catalog:
    """Figures are numbered from 0, the shortest first. An occurrence is the row of its first note."""

    size: np.ndarray  # In notes.
    families: np.ndarray  # How many have it.
    bounds: np.ndarray  # Figure i has the occurrences from bounds[i] to bounds[i + 1].
    starts: np.ndarray
    fragments: np.ndarray  # A figure's numbers without its last and its first note; -1 if not listed.
    holdings: np.ndarray  # Two rows: a figure, and a voter that has it.
    places: dict[int, np.ndarray]  # For each size, at how many places each voter could have a figure.

    def __len__(self) -> int:
        return len(self.size)

    def occurrences(self, figure: int) -> np.ndarray:
        return self.starts[self.bounds[figure] : self.bounds[figure + 1]]

    def of_size(self, size: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.size, [size, size + 1]))

    def rows(self, figures: np.ndarray, size: int) -> np.ndarray:
        """The notes of each figure's first occurrence."""
        return self.starts[self.bounds[figures], None] + np.arange(size)

    def votes(self, weights: np.ndarray) -> np.ndarray:
        # Rounded, so that three thirds of a vote are one.
        return np.bincount(self.holdings[0], weights[self.holdings[1]], len(self)).round(9)


def catalog_of(steps: Steps, voters: Voters, at: str, min_notes: int) -> Catalog:
    """Figures grow a note at a time, and those that occur only once are grown no further."""
    songs = steps.songs
    voter = voters.of_song[songs.song]
    needed = min(_FEWEST_FAMILIES, 1 + (voters.family.max() + 1) // _FAMILIES_FOR_EACH)
    alive, code = np.arange(len(songs)), np.zeros(len(songs), np.int64)
    figure_at = np.full(len(songs), -1)
    sizes, spread, counts, starts, fragments, holdings, places, listed = [], [], [], [], [], [], {}, 0
    for size in range(2, MOST_NOTES + 1):
        fits = songs.remaining[alive] >= size - 1
        alive = alive[fits]
        code = paired(code[fits], steps.code[alive + size - 2])
        recurs = np.bincount(code)[code] > 1
        alive, code = alive[recurs], code[recurs]
        if size < min_notes:
            continue
        is_place = _places(songs, at, size)
        places[size] = np.bincount(voter[is_place], minlength=len(voters))
        rows, codes = alive[is_place[alive]], code[is_place[alive]]
        held = _distinct_pairs(codes, voter[rows])
        families = np.bincount(_distinct_pairs(held[0], voters.family[held[1]])[0])
        is_kept = (np.bincount(held[0]) > 1) & (families >= needed)
        number = listed + np.cumsum(is_kept) - 1
        rows, figures = rows[is_kept[codes]], number[codes[is_kept[codes]]]
        held = held[:, is_kept[held[0]]]

        spread.append(families[is_kept])
        counts.append(np.bincount(figures - listed))
        starts.append(rows[np.argsort(figures, kind="stable")])
        first = starts[-1][np.cumsum(counts[-1]) - counts[-1]]
        fragments.append(figure_at[np.column_stack([first, first + 1])])
        holdings.append(np.stack([number[held[0]], held[1]]).astype(np.int32))
        sizes.append(np.full(len(first), size))
        figure_at[:], listed = -1, listed + len(first)
        figure_at[rows] = figures
    bounds = np.append(0, np.cumsum(np.concatenate(counts)))
    return Catalog(
        np.concatenate(sizes),
        np.concatenate(spread),
        bounds,
        np.concatenate(starts),
        np.vstack(fragments),
        np.hstack(holdings),
        places,
    )


def _places(songs: Melodies, at: str, size: int) -> np.ndarray:
    """Whether a figure of this size may start on each note."""
    if at == "anywhere":
        return songs.remaining >= size - 1
    _, before, after = positions(phrase_bounds(songs))
    return after == size - 1 if at == "cadence" else (before == 0) & (after >= size - 1)


def _distinct_pairs(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    width = other.max(initial=0) + 1
    keys = np.sort(one * width + other)  # `np.unique` hashes, which is several times slower.
    return np.stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], width))
