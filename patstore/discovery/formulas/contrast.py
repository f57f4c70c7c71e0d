"""Whether a figure is commoner in one group than in the others.

The test is Fisher's, one-sided, on the families' votes. Where the group's songs are the longer ones, it must beat the
odds that their length alone would give (the noncentral hypergeometric distribution). Where they are the shorter ones,
it gets no credit for that, since an opening or a final cadence occurs once however long the song is.
"""

from collections.abc import Iterable
from math import exp, lgamma, log
from typing import NamedTuple

import numba
import numpy as np

from patstore.discovery.formulas.catalog import Catalog
from patstore.discovery.formulas.chance import shares_at_rates

_Z_95 = 1.959964
_ROUNDING = 1e-4


class Contrast(NamedTuple):
    """An entry a figure."""

    share_inside: np.ndarray
    share_outside: np.ndarray
    odds_ratio: np.ndarray
    odds_low: np.ndarray
    odds_high: np.ndarray
    length_odds: np.ndarray
    evidence: np.ndarray  # Minus the natural logarithm of p, which can be too small for a float.


def contrast(catalog: Catalog, inside: np.ndarray, outside: np.ndarray) -> Contrast:
    """From the voters' weights on each side."""
    families, others = round(inside.sum()), round(outside.sum())
    votes, other_votes = catalog.votes(inside), catalog.votes(outside)
    length_odds = np.ones(len(catalog))
    for size, places in catalog.places.items():
        own, other = (shares_at_rates(places, side).clip(1e-15, 1 - 1e-9) for side in (inside, outside))
        figures, odds = catalog.of_size(size), own / (1 - own) / (other / (1 - other))
        # The rate that explains a figure's votes on both sides together. Odds near certainty would be lost to the clip.
        rate = np.searchsorted(own * families + other * others, (votes + other_votes)[figures])
        length_odds[figures] = np.maximum.accumulate(odds)[rate.clip(max=len(odds) - 1)]

    # Split votes are rounded against the group.
    table = np.floor(votes).astype(np.int64), np.ceil(other_votes).astype(np.int64)
    evidence = _evidence(*table, families, others, np.maximum(length_odds, 1))

    # Haldane's half keeps an empty cell's ratio finite, and the interval is Woolf's.
    cells = np.array([votes, families - votes, other_votes, others - other_votes]) + 0.5
    ratio, spread = (
        cells[0] * cells[3] / (cells[1] * cells[2]),
        np.exp(_Z_95 * np.sqrt((1 / cells).sum(axis=0))),
    )
    return Contrast(
        votes / families, other_votes / others, ratio, ratio / spread, ratio * spread, length_odds, evidence
    )


class Search:
    """All the tests that are made: every figure in each of some groups, given as their families inside and outside.

    A figure that few families have can't give a very small p, however they fall, so it is no rival of one that does
    (Tarone, 1990).
    """

    def __init__(self, catalog: Catalog, sides: Iterable[tuple[int, int]]) -> None:
        held, figures = np.unique(catalog.families, return_counts=True)
        reach = []
        for inside, outside in sides:
            taken = np.arange(inside)
            all_inside = np.cumsum(np.log((inside + outside - taken) / (inside - taken)))
            reach.append(all_inside[np.minimum(held, inside) - 1])
        order = np.argsort(-np.concatenate(reach))
        self._reach = np.concatenate(reach)[order]
        self._tests = np.append(1, np.cumsum(np.tile(figures, len(reach))[order]))

    def expected(self, evidence: np.ndarray) -> np.ndarray:
        """At most how many of the tests would give so much evidence where no group differs."""
        return self._tests[np.searchsorted(-self._reach, _ROUNDING - evidence)] * np.exp(-evidence)


@numba.njit(cache=True)
def _evidence(
    votes: np.ndarray, other_votes: np.ndarray, families: int, others: int, odds: np.ndarray
) -> np.ndarray:
    """Minus the log of the chance of so many votes or more, given their total. 0 where the odds explain them."""
    factorial = np.array([lgamma(number + 1) for number in range(max(families, others) + 1)])
    evidence, terms = np.zeros(len(votes)), np.zeros(families + 1)
    for figure in range(len(votes)):
        own, other, tilt = votes[figure], other_votes[figure], log(odds[figure])
        if own * (others - other) <= odds[figure] * other * (families - own):
            continue
        total = own + other
        least, most = max(0, total - others), min(total, families)
        for count in range(least, most + 1):
            ways = factorial[count] + factorial[families - count]
            terms[count] = count * tilt - ways - factorial[total - count] - factorial[others - total + count]
        evidence[figure] = _log_sum(terms[least : most + 1]) - _log_sum(terms[own : most + 1])
    return evidence


@numba.njit(cache=True)
def _log_sum(terms: np.ndarray) -> float:
    top, total = terms.max(), 0.0
    for term in terms:
        total += exp(term - top)
    return top + log(total)
