"""How often a figure would occur in tunes that were strung together from the repertoire's own steps.

The tunes are a Markov chain. Each step depends on the step before it and on the note of the scale that it leaves,
so the chain keeps to the scale and runs along it as readily as the songs do.
"""

import numpy as np

from patstore.discovery.formulas.catalog import Catalog
from patstore.discovery.formulas.steps import Steps
from patstore.discovery.formulas.votes import Voters

_RATES = np.geomspace(1e-12, 1 - 1e-9, 400)
_MOST_ADDED = 0.05  # In a small selection, one family would be too large a share.


def expected_shares(steps: Steps, catalog: Catalog, voters: Voters, height: np.ndarray) -> np.ndarray:
    """For each figure, the share of the votes that chance gives it. `height` is semitones above the tonic."""
    weights = voters.weights()
    rates = _rates(steps, catalog, weights[voters.of_song[steps.songs.song]], height)
    shares = np.zeros(len(catalog))
    for size, places in catalog.places.items():
        figures = catalog.of_size(size)
        curve = np.log(shares_at_rates(places, weights) + 1e-300)
        # Below the table, a share is in proportion to its rate.
        below = np.minimum(rates[figures] / _RATES[0], 1)
        shares[figures] = below * np.exp(np.interp(np.log(rates[figures]), np.log(_RATES), curve))
    return shares


def shares_at_rates(places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For a rising series of chances at each place: the share of the votes that has a figure at least once."""
    lengths, which = np.unique(places, return_inverse=True)
    return -np.expm1(np.log1p(-_RATES)[:, None] * lengths) @ np.bincount(which, weights) / weights.sum()


def excess(shares: np.ndarray, expected: np.ndarray, families: int) -> np.ndarray:
    """The log-likelihood ratio of the share found against the one expected, or 0 if it is less.

    One family more is expected. Chance gives a long figure next to nothing, and three tunes that share a line
    would otherwise outrank a formula that hundreds have.
    """
    expected = (expected + min(1 / families, _MOST_ADDED)).clip(max=1 - 1e-12)
    shares = shares.clip(1e-12, 1 - 1e-12)
    ratio = shares * np.log(shares / expected) + (1 - shares) * np.log((1 - shares) / (1 - expected))
    return np.where(shares > expected, families * ratio, 0)


def _rates(steps: Steps, catalog: Catalog, weight: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Each figure's chance at one place, summed over the notes of the scale on which it could start."""
    has_pitch = "intervals" in steps.values
    pitch, kinds = steps.songs.pitch.astype(np.int64) * has_pitch, steps.code.max() + 1
    state = steps.code * 12 + height % 12 * has_pitch
    opens, goes_on = (np.flatnonzero(steps.songs.remaining >= notes) for notes in (1, 2))
    opening = np.bincount(state[opens], weight[opens], 12 * kinds) / weight[opens].sum()
    moves, which = np.unique(state[goes_on] * kinds + steps.code[goes_on + 1], return_inverse=True)
    chances = (
        np.bincount(which, weight[goes_on]) / np.bincount(state[goes_on], weight[goes_on])[moves // kinds]
    )

    rates = np.zeros(len(catalog))
    for size in catalog.places:
        figures = catalog.of_size(size)
        rows = catalog.rows(figures, size - 1)
        code, rise = steps.code[rows], pitch[rows] - pitch[rows[:, :1]]
        for start in range(12 if has_pitch else 1):
            states = code * 12 + (rise + start) % 12
            wanted = states[:, :-1] * kinds + code[:, 1:]
            found = np.searchsorted(moves, wanted).clip(max=len(moves) - 1)
            rates[figures] += opening[states[:, 0]] * (chances[found] * (moves[found] == wanted)).prod(axis=1)
    return rates
