"""Fine-tuning a model on a few marks.

Twenty marks can't retrain a network, but they can single out a feature or two. So the networks stay as they
are, and two terms are added to the significance: the log of the chance that the user likes such a motif, and
a nudge for whatever closely resembles a marked one. The chance is a logistic regression that is a sum of
single effects, each averaged over which feature it uses, if any (after Wang et al.'s SuSiE). Marks that no
feature explains then leave other families as they were.
"""

from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl
from scipy.special import expit, log_expit, logsumexp

if TYPE_CHECKING:
    from patstore.learning.model import Model
    from patstore.learning.pieces import PieceModel

Tasting = TypeVar("Tasting", "Model", "PieceModel")

_EFFECTS = 2
_SLOPES = np.array([-8, -4, -2, 2, 4, 8])  # Per standard deviation among the marked motifs.
_INTERCEPTS = np.linspace(-9, 9, 13)
_PRIOR_OF_NO_EFFECT = 0.75
_CONVINCED = 0.6  # The probability from which an effect is believed.
_SLIPS = 0.01  # The chance that a mark goes against the user's own taste.
_UNMARKED_WEIGHT = 5.0  # All the unmarked motifs together count as this many marks.
_MOST_MARKS = 1000
_NUDGES = {True: 1.5, False: -4.0}
# In mean squared standard scores: how far past a marked motif's own spread its likeness reaches, and fades.
_LIKENESS_MARGIN, _LIKENESS_EDGE = 0.2, 0.05


def taste_of(taste: dict[str, np.ndarray], values: np.ndarray) -> np.ndarray:
    """What a fitted taste, or none, adds to the log-odds of rows of standard scores."""
    if not taste:
        return np.zeros(len(values), np.float32)
    intercept, centres = taste["intercept"], taste["centres"]
    liking = log_expit(values @ taste["slopes"] + intercept) - log_expit(intercept)
    apart = (values**2).sum(axis=1)[:, None] - 2 * values @ centres.T + (centres**2).sum(axis=1)
    inside = taste["spreads"] + _LIKENESS_MARGIN - apart / max(values.shape[1], 1)
    return liking + expit(inside.max(axis=1) / _LIKENESS_EDGE) * taste["nudges"][inside.argmax(axis=1)]


def with_taste(model: Tasting, marked: pl.DataFrame, unmarked: pl.DataFrame) -> Tasting:
    """A copy whose taste is fitted afresh. Both frames have `motif` and the features, a row an occurrence.

    `marked` also has `liked`, and is in the order of marking. Where all marks agree, the `unmarked` motifs
    stand in for the other opinion.
    """
    motifs = marked.partition_by("motif", maintain_order=True)[-_MOST_MARKS:]
    if not motifs:
        return model.with_taste()
    liked = np.array([motif["liked"][0] for motif in motifs])
    summaries, spreads = _summaries(model, motifs)
    nudges = np.array([_NUDGES[bool(verdict)] for verdict in liked])

    values, weights = summaries, np.ones(len(liked))
    if len(set(liked)) == 1 and unmarked.height:
        others, _ = _summaries(model, unmarked.partition_by("motif", maintain_order=True))
        values, liked = np.vstack([values, others]), np.append(liked, np.full(len(others), not liked[0]))
        weights = np.append(weights, np.full(len(others), min(_UNMARKED_WEIGHT, len(weights)) / len(others)))
    slopes, intercept = _sparse_logistic(values, liked, weights)
    # The model's own opinion competed as a feature, so that agreeing with it teaches nothing.
    intercept += slopes[-1] * values[:, -1].mean()
    return model.with_taste(
        slopes=slopes[:-1],
        intercept=np.array([intercept]),
        centres=summaries[:, :-1],
        spreads=spreads,
        nudges=nudges,
    )


def _summaries(model: Tasting, motifs: list[pl.DataFrame]) -> tuple[np.ndarray, np.ndarray]:
    """Each motif's mean inputs followed by its mean significance, and its inputs' mean squared spread."""
    inputs = model.inputs(pl.concat(motifs))
    values = np.column_stack([inputs[:, : model.spec.width], model.classify(inputs)])
    groups = np.split(values, np.cumsum([motif.height for motif in motifs])[:-1])
    return np.array([rows.mean(axis=0) for rows in groups]), np.array(
        [rows[:, :-1].var(axis=0).mean() for rows in groups]
    )


def _sparse_logistic(values: np.ndarray, liked: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    mean = np.average(values, axis=0, weights=weights)
    # The floor keeps a feature on which the marks barely differ from getting a huge slope.
    deviation = np.maximum(np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights)), 0.5)
    scores, sign = (values - mean) / deviation, np.where(liked, 1, -1)

    def log_likelihood(logits: np.ndarray) -> np.ndarray:
        """For each intercept, on a new last axis. The motifs are on the last axis of `logits`."""
        agreement = log_expit(sign * (logits[..., None, :] + _INTERCEPTS[:, None]))
        return np.logaddexp(np.log1p(-2 * _SLIPS) + agreement, np.log(_SLIPS)) @ weights

    slopes = np.zeros(values.shape[1])
    for _ in range(_EFFECTS):
        so_far = scores @ slopes
        with_effect = logsumexp(log_likelihood(so_far + _SLOPES[:, None, None] * scores.T), axis=-1)
        with_effect += np.log((1 - _PRIOR_OF_NO_EFFECT) / with_effect.size)
        without = logsumexp(log_likelihood(so_far)) + np.log(_PRIOR_OF_NO_EFFECT)
        posterior = np.exp(with_effect - np.logaddexp(logsumexp(with_effect), without))
        if posterior.sum() < _CONVINCED:
            break
        slopes += _SLOPES @ posterior
    fits = log_likelihood(scores @ slopes)
    intercept = _INTERCEPTS @ np.exp(fits - logsumexp(fits))
    return slopes / deviation, float(intercept - slopes @ (mean / deviation))
