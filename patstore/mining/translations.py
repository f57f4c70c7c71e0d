"""SIAR and the compactness trawler: the compact runs of points that recur under one translation.

Each point is one integer, its code, chosen so that codes sort and subtract as the points do. A translation
is then an integer too. Pairs of points are quadratically many, so they are listed one range of translations
at a time, which bounds the memory.
"""

from collections.abc import Iterator

import numba
import numpy as np

from patstore.mining.settings import MiningSettings

MAX_PAIRS = 2_000_000  # In one range of translations.

# Indices of points, ascending. Those without gaps are ranges: cheap to make, hash and keep.
Run = range | tuple[int, ...]
_Found = Iterator[tuple[Run, int, int]]  # A run, the votes for its translation, and the translation.


def ranked_runs(codes: np.ndarray, settings: MiningSettings) -> list[Run]:
    """The distinct runs, largest first, and within a size in the order in which SIARCT-C meets them."""
    if len(codes) < 3:
        return []
    voters = _voters(codes, settings.r)
    gapless = settings.compactness == 1
    matches = _step_matches(codes) if gapless else _all_pairs(codes)
    best: dict[Run, tuple[int, int]] = {}
    for low, high in _translation_ranges(codes, voters, matches):
        ballots = np.sort(voters.between(low, high)[1])
        # Sorted by translation, then source, each translation's pattern is a stretch of this array.
        sources, translations = matches.between(low, high)
        offsets, sources = np.divmod(np.sort((translations - low) * len(codes) + sources), len(codes))
        find = _gapless_runs if gapless else _trawled_runs
        for run, votes, translation in find(codes, sources, offsets + low, ballots, settings):
            best[run] = max((votes, translation), best.get(run, (0, 0)))
    # Images have no votes, and so come after the runs that they repeat.
    return sorted(best, key=lambda run: (len(run), best[run], -run[0]), reverse=True)


class _Pairs:
    """Each source point paired with every later target point that is filed under the same key."""

    def __init__(
        self, codes: np.ndarray, sources: np.ndarray, source_keys: np.ndarray, filed_targets: np.ndarray
    ) -> None:
        """`filed_targets` holds key * len(codes) + target, sorted."""
        self.codes, self.sources, self.filed_targets = codes, sources, filed_targets
        self.drawers = source_keys * len(codes)
        self.target_codes = codes[filed_targets % len(codes)]

    def count(self, low: int, high: int) -> int:
        return int((self._first_from(high) - self._first_from(low)).sum())

    def between(self, low: int, high: int) -> tuple[np.ndarray, np.ndarray]:
        """The source and translation of each pair with low <= translation < high."""
        begin = self._first_from(low)
        counts = self._first_from(high) - begin
        sources = np.repeat(self.sources, counts)
        targets = np.repeat(begin - np.cumsum(counts) + counts, counts) + np.arange(len(sources))
        return sources, self.target_codes[targets] - self.codes[sources]

    def _first_from(self, translation: int) -> np.ndarray:
        reached = np.searchsorted(self.codes, self.codes[self.sources] + translation)
        return np.searchsorted(self.filed_targets, self.drawers + reached)


def _voters(codes: np.ndarray, r: int) -> _Pairs:
    """Two points vote for their translation once for each step to a near neighbour that they share."""
    gaps = range(1, min(r, len(codes) - 1) + 1)
    points = np.concatenate([np.arange(len(codes) - gap) for gap in gaps])
    _, keys = np.unique(np.concatenate([codes[gap:] - codes[:-gap] for gap in gaps]), return_inverse=True)
    return _Pairs(codes, points, keys, np.sort(keys * len(codes) + points))


def _all_pairs(codes: np.ndarray) -> _Pairs:
    points = np.arange(len(codes))
    return _Pairs(codes, points, np.zeros_like(points), points)


def _step_matches(codes: np.ndarray) -> _Pairs:
    """The pairs whose translation also carries the source's next point onto a point.

    That point needn't be the target's next: a repeat may have passing notes that its source lacks.
    """
    steps, keys = np.unique(np.diff(codes), return_inverse=True)
    scratch = np.empty_like(codes)
    filed = [
        key * len(codes) + scratch[: _translatable(codes, step, scratch)] for key, step in enumerate(steps)
    ]
    return _Pairs(codes, np.arange(len(codes) - 1), keys, np.concatenate(filed))


@numba.njit(cache=True)
def _translatable(codes: np.ndarray, translation: int, found: np.ndarray) -> int:
    """Write the points that the translation carries onto points into `found`; return their number."""
    count = target = 0
    for source in range(len(codes)):
        wanted = codes[source] + translation
        while target < len(codes) - 1 and codes[target] < wanted:
            target += 1
        if codes[target] == wanted:
            found[count] = source
            count += 1
    return count


def _translation_ranges(codes: np.ndarray, *pairings: _Pairs) -> Iterator[tuple[int, int]]:
    pending = [(1, int(codes[-1] - codes[0]) + 1)]
    while pending:
        low, high = pending.pop()
        pairs = max(pairing.count(low, high) for pairing in pairings)
        sortable = (high - low) * len(codes) < 2**63
        if high - low == 1 or (pairs <= MAX_PAIRS and sortable):
            yield low, high
        elif pairs:
            middle = (low + high) // 2
            pending += [(low, middle), (middle, high)]


def _admitted(
    starts: np.ndarray,
    sizes: np.ndarray,
    translations: np.ndarray,
    ballots: np.ndarray,
    settings: MiningSettings,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The start, size, votes and translation of the runs that have a vote and an allowed size."""
    allowed = (sizes >= settings.min_size) & (sizes <= (settings.max_size or np.inf))
    starts, sizes = starts[allowed], sizes[allowed]
    translations = translations[starts]
    votes = np.searchsorted(ballots, translations, "right") - np.searchsorted(ballots, translations)
    return starts[votes > 0], sizes[votes > 0], votes[votes > 0], translations[votes > 0]


def _gapless_runs(
    codes: np.ndarray,
    sources: np.ndarray,
    translations: np.ndarray,
    ballots: np.ndarray,
    settings: MiningSettings,
) -> _Found:
    """At compactness 1, a run is a chain of matched steps from consecutive points."""
    breaks = (np.diff(sources, prepend=-2) != 1) | (np.diff(translations, prepend=0) != 0)
    starts = np.flatnonzero(breaks)
    sizes = np.diff(starts, append=len(sources)) + 1
    starts, sizes, votes, translations = _admitted(starts, sizes, translations, ballots, settings)
    firsts = sources[starts]
    if settings.complete:
        images = np.searchsorted(codes, codes[firsts] + translations)
        whole = codes[images + sizes - 1] == codes[firsts + sizes - 1] + translations
        firsts, sizes = np.concatenate([firsts, images[whole]]), np.concatenate([sizes, sizes[whole]])
        votes, translations = (np.pad(values, (0, whole.sum())) for values in (votes, translations))
    # Most runs recur under many translations. Only the first that SIARCT-C meets decides anything.
    spans = firsts * (len(codes) + 1) + sizes
    order = np.lexsort((votes, spans))  # Stable, and the translations ascend.
    best = order[np.diff(spans[order], append=-1) != 0]
    runs = map(range, firsts[best].tolist(), (firsts + sizes)[best].tolist())
    return zip(runs, votes[best].tolist(), translations[best].tolist(), strict=True)


def _trawled_runs(
    codes: np.ndarray,
    sources: np.ndarray,
    translations: np.ndarray,
    ballots: np.ndarray,
    settings: MiningSettings,
) -> _Found:
    breaks = np.zeros(len(sources), np.bool_)
    _trawl(sources, translations, float(settings.compactness), breaks)
    starts = np.flatnonzero(breaks)
    admitted = _admitted(starts, np.diff(starts, append=len(sources)), translations, ballots, settings)
    for start, size, votes, translation in np.transpose(admitted).tolist():
        run = sources[start : start + size]
        yield tuple(run.tolist()), votes, translation
        if settings.complete:
            image = np.searchsorted(codes, codes[run] + translation).tolist()
            if size / (image[-1] - image[0] + 1) >= settings.compactness:
                yield tuple(image), 0, 0


@numba.njit(cache=True)
def _trawl(sources: np.ndarray, translations: np.ndarray, compactness: float, breaks: np.ndarray) -> None:
    """Mark where a run starts: at a new translation, or at a point that would make the run too sparse."""
    start = 0
    for at in range(len(sources)):
        if (
            at == 0
            or translations[at] != translations[start]
            or (at - start + 1) / (sources[at] - sources[start] + 1) < compactness
        ):
            breaks[at] = True
            start = at
