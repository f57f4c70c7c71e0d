"""The `family` feature set: how a segment sits in its bar and phrase, and how its family's songs agree on it.

Values depend on the family's notes alone: not on keys, names, annotations or the other segments asked for.
"""

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array

from patstore.alignment.soft import Alignment
from patstore.features.catalog import CONTENT, POSITION, Feature
from patstore.features.family.measures import MEASURES
from patstore.features.family.notes import describe_notes
from patstore.features.family.spans import VIEWPOINTS, Spans
from patstore.music.frames import note_rows
from patstore.music.key import in_common_key

_COORDINATES = 12
_KEYED = ("intervals", "figure")
_LEAST_WEIGHT = 0.02
_ALL = [measure for measures in MEASURES.values() for measure in measures]
_TYPICAL = [measure for measure in _ALL if measure.typical]


def _feature(name: str, category: str, description: str) -> Feature:
    # Averages over a soft alignment are good to about a tenth.
    return Feature(name, category, description, decimals=1 if category in ("typical", "alignment") else 2)


CATALOG = [
    *(_feature(m.name, category, m.description) for category, measures in MEASURES.items() for m in measures),
    *(
        _feature(f"typical_{m.name}", "typical", f"`{m.name}`, averaged over its counterparts.")
        for m in _TYPICAL
    ),
    _feature("counterpart_share", "typical", "Share of the songs in which it has a counterpart."),
    *(
        _feature(
            f"{name}_key",
            CONTENT,
            f"A hash of its {VIEWPOINTS[name]}, by which a model looks up their rarity.",
        )
        for name in _KEYED
    ),
    *(
        _feature(
            f"{end}_position_{axis}", POSITION, f"A coordinate of its {end} note in the family's alignment."
        )
        for end in ("first", "last")
        for axis in range(_COORDINATES)
    ),
]


def family_features(notes: pl.DataFrame, segments: pl.DataFrame) -> pl.DataFrame:
    """`segment_id` and the catalog's columns for segments of one family, whose songs are all in `notes`."""
    notes = in_common_key(notes)
    traits, alignment = describe_notes(notes)
    first, last = note_rows(notes, segments)
    spans, own, weights = _with_counterparts(traits, alignment, first, last)
    measured = {measure.name: measure.formula(spans).astype(np.float32) for measure in _ALL}

    columns = {name: values[own] for name, values in measured.items()}
    support = weights.sum(axis=1)
    typical = weights @ np.column_stack([measured[m.name] for m in _TYPICAL]) / support[:, None]
    columns |= {f"typical_{m.name}": values for m, values in zip(_TYPICAL, typical.T.copy(), strict=True)}
    columns["counterpart_share"] = support / np.float32(len(alignment.stretch_starts))
    columns |= {f"{name}_key": spans.keys(name)[own] for name in _KEYED}
    for axis, coordinate in enumerate(alignment.coordinates(_COORDINATES).T):
        columns |= {f"first_position_{axis}": coordinate[first], f"last_position_{axis}": coordinate[last]}
    features = pl.DataFrame(pa.record_batch({feature.name: columns[feature.name] for feature in CATALOG}))
    return features.insert_column(0, segments["segment_id"])


def _with_counterparts(
    traits: dict[str, np.ndarray], alignment: Alignment, first: np.ndarray, last: np.ndarray
) -> tuple[Spans, np.ndarray, csr_array]:
    """The spans to measure, each segment's own among them, and its weights on them.

    A segment's counterpart in a song runs between the likeliest matches of its two ends there.
    """
    matches, affinity = alignment.best_matches()
    starts, ends = matches[first], matches[last]
    weights = np.sqrt(affinity[first] * affinity[last])
    moves, own_moves = ends - starts, (last - first)[:, None]
    segment, song = np.nonzero((weights > _LEAST_WEIGHT) & (moves > 0) & (moves <= 2 * own_moves + 3))

    note_count, count = len(matches), len(first)
    codes = np.concatenate(
        [first * note_count + last, starts[segment, song] * note_count + ends[segment, song]]
    )
    distinct, span = np.unique(codes, return_inverse=True)
    # A little weight on itself serves a segment that is aligned with nothing.
    values = np.concatenate([np.full(count, _LEAST_WEIGHT, np.float32), weights[segment, song]])
    matrix = csr_array((values, (np.concatenate([np.arange(count), segment]), span)), (count, len(distinct)))
    return Spans(traits, *np.divmod(distinct, note_count)), span[:count], matrix
