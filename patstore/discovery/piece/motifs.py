"""A piece's sections, themes and motifs, from its candidates and their features."""

import numpy as np
import polars as pl

from patstore.config.settings import PieceSettings, Recipe
from patstore.discovery.piece.clusters import Candidates, chances_of
from patstore.discovery.piece.listing import Listing, Pattern
from patstore.discovery.piece.ranking import Ranking
from patstore.discovery.piece.returns import Occurrence, plain_returns, transformed_returns
from patstore.discovery.piece.sections import Section, find_sections
from patstore.discovery.piece.statements import possible_themes
from patstore.discovery.piece.themes import list_themes
from patstore.features.piece.notes import NoteMeasures
from patstore.learning.model import Model
from patstore.learning.pieces import PieceModel, melody_encoder
from patstore.mining.figures import Windows
from patstore.music.texture.lines import Lines

_MOST_SECTIONS = 8
_LEAST_LIKENESS = 0.4  # The cosine with the most central occurrence.
_MOST_LIKED = 1.5  # Log-odds. With more, all that a taste likes would be equally certain.
# `min_share` is set against these powers of a share. A section never repeats by chance, so a short one loses little.
_SECTION_SPREAD, _MOTIF_SPREAD = 0.37, 0.25
_LEAST_WORTH = 0.11  # The best motifs of random melodies are worth about this.


def piece_patterns(
    windows: Windows, features: pl.DataFrame, model: Model, recipe: Recipe, top: int | None
) -> list[Pattern]:
    """Themes, motifs and then sections, each kind best first. `features` has a row for each candidate."""
    if not features.height:
        return []
    lines, settings = windows.lines, recipe.pieces
    piece_model, notes, listing = PieceModel.of(model), NoteMeasures(lines), Listing(lines, recipe.discovery)
    candidates = Candidates(windows, features, notes, notes.smoothed(piece_model["notes"](notes.values)))
    taste = piece_model.taste(piece_model.inputs(features))
    sections = _list_sections(lines, listing, settings)

    themes = possible_themes(lines, sections, candidates.roles, settings)
    heads = windows.nearest_candidates(
        *np.array([(one.first, one.last) for one in themes], int).reshape(-1, 2).T
    )
    factors = np.exp(taste[heads]) * [
        _reach(lines, one.first, one.last, settings.tolerance, one.paths) for one in themes
    ]
    list_themes(lines, themes, factors, listing, settings)

    most = settings.max_motifs + len(sections)
    _list_motifs(candidates, piece_model, melody_encoder(model), taste, listing, recipe, most, top or 0)
    return (listing.patterns[len(sections) :] + listing.patterns[: len(sections)])[:top]


def _list_sections(lines: Lines, listing: Listing, settings: PieceSettings) -> list[Section]:
    texture, found, listed = lines.texture, find_sections(lines, settings), []
    for section in found[:_MOST_SECTIONS]:
        share = (section.worth / found[0].worth) ** _SECTION_SPREAD
        spans = (texture.between(start, start + section.length) for start in section.starts)
        slices = (
            np.unique(texture.slice[notes[texture.piece[notes] == texture.piece[notes[0]]]])
            for notes in spans
        )
        occurrences = [Occurrence(texture.slice_bounds[each + 1] - 1) for each in slices]
        if share >= settings.min_share and listing.admit("section", occurrences, share):
            listed.append(section)
    return listed


def _list_motifs(
    candidates: Candidates,
    model: PieceModel,
    encoder: Model,
    taste: np.ndarray,
    listing: Listing,
    recipe: Recipe,
    most: int,
    least: int,
) -> None:
    """While they are worth it, until there are `most` patterns; and in any case until there are `least`."""
    windows, lines, settings = candidates.windows, candidates.windows.lines, recipe.pieces
    significance = model["figures"](candidates.inputs(model))[:, 0]
    is_long = (windows.last - windows.first + 1)[windows.candidates] >= recipe.discovery.min_notes
    anchors = candidates.anchors(np.where(is_long, significance + taste, -np.inf), settings.candidates)
    matches = candidates.matches(anchors[is_long[anchors]], significance, encoder)
    clusters = candidates.clusters(matches, chances_of(model["matches"](matches.inputs)[:, 0]))
    if not len(clusters.anchors):
        return
    liking = taste[clusters.anchors] - max(0, taste[clusters.anchors].max() - _MOST_LIKED)
    worths = chances_of(model["clusters"](clusters.inputs)[:, 0] + liking)
    anchored = windows.candidates[clusters.anchors]
    worths *= [_reach(lines, windows.first[at], windows.last[at], settings.tolerance) for at in anchored]
    if not worths.any():
        return
    ranking, enough = Ranking(lines.texture, clusters, worths), _LEAST_WORTH
    while True:
        cluster, worth = ranking.next()
        if not worth or len(listing.patterns) >= max(least, most if worth >= enough else 0):
            return
        window = anchored[cluster]
        rows = ranking.occurrences(cluster)
        occurrences = _one_melody(clusters.paths[rows], clusters.vectors[rows])
        occurrences += transformed_returns(
            lines, windows.first[window], windows.last[window], occurrences, settings.tolerance
        )
        if listing.admit("motif", occurrences, worth):
            ranking.note_listed(cluster)
            enough = max(enough, worth * settings.min_share ** (1 / _MOTIF_SPREAD))


def _one_melody(paths: np.ndarray, vectors: np.ndarray) -> list[Occurrence]:
    """Less those that have a motif's setting but too few of its notes or, to the encoder, not its melody."""
    sizes = (paths >= 0).sum(axis=1)
    centre = (vectors @ vectors.sum(axis=0)).round(4).argmax()
    is_alike = ((vectors @ vectors[centre]).round(4) >= _LEAST_LIKENESS) & (3 * sizes > 2 * sizes[centre])
    return [Occurrence(path[path >= 0]) for path in paths[is_alike]]


def _reach(lines: Lines, first: int, last: int, tolerance: float, paths: np.ndarray | None = None) -> float:
    """Among several pieces, how widely a passage is shared. Only close returns count, and only past chance."""
    if (pieces := lines.texture.piece[-1] + 1) == 1:
        return 1.0
    if lines.bits(first, last) < 2 * lines.place_bits:
        return 0.0
    if paths is None:
        paths, _ = plain_returns(lines, first, last, tolerance)
    having = len(set(lines.texture.piece[paths.max(axis=1)].tolist()))
    return (having / pieces) ** 0.5 * (having > 1)
