"""From a selection's notes to its ranked formulas, their variants and their occurrences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from patstore.discovery.formulas.catalog import Catalog, catalog_of
from patstore.discovery.formulas.chance import excess, expected_shares
from patstore.discovery.formulas.folding import Entry, entries
from patstore.discovery.formulas.question import Question
from patstore.discovery.formulas.steps import Steps, steps_of
from patstore.discovery.formulas.votes import Voters
from patstore.errors import InputError
from patstore.music.pitch import passage_name

MOST_Q = 0.05
FEWEST_FAMILIES = 5  # A smaller group is not tested, though its songs count as outside the others.
_MOST_GROUPS = 200

Ranked = Iterator[tuple[Entry, dict[str, Any]]]


@dataclass(frozen=True)
class Listing:
    """Rows are keyed by `figure`, a number that holds only here."""

    formulas: list[dict[str, Any]]
    variants: list[dict[str, Any]]  # Each names its formula's figure in `of`.
    occurrences: pl.DataFrame  # Of both, in all the selected songs.
    searched: int  # How many figures.
    groups: list[str]  # Those that were tested.


def list_formulas(notes: pl.DataFrame, songs: pl.DataFrame, question: Question) -> Listing:
    """`songs` has `piece_id`, `family`, `group_name` and `tonic_pitch`, in the order of the songs in `notes`."""
    steps, voters = steps_of(notes, question.count), Voters.of(songs)
    if len(voters) < 2:
        raise InputError(
            "A formula recurs in several pieces, and just one is selected. `discover` finds its motifs."
        )
    tested = _tested_groups(voters) if question.by else [0]
    catalog = catalog_of(steps, voters, question.at, question.min_notes)
    voter = voters.of_song[steps.songs.song]
    degree = notes["degree"].cast(pl.String).fill_null("?")
    formulas, variants = [], []

    def counts(figure: int, group: int) -> dict[str, Any]:
        starts, size = catalog.occurrences(figure), int(catalog.size[figure])
        starts = starts[voters.group[voter[starts]] == group]
        definition = steps.definition(starts[0], size)
        # The name is of an occurrence on the usual degrees, so that the two can be read together.
        degrees, usual = _commonest(degree, starts, size)
        name = passage_name(_commonest(notes["note_name"], usual, size)[0].split())
        return {
            "figure": figure,
            "group_name": voters.group_names[group],
            "name": name if "intervals" in question.count else definition,
            "definition": definition,
            "note_count": size,
            "degrees": None if question.count == ("rhythm",) else degrees,
            "occurrence_count": len(starts),
            "song_count": len(np.unique(steps.songs.song[starts])),
            "family_count": len(np.unique(voters.family[voter[starts]])),
        }

    lists: Iterable[Ranked] = []
    if len(catalog) and question.by:
        lists = _marking(steps, catalog, voters, tested)
    elif len(catalog):
        lists = [_shared(steps, catalog, voters, songs["tonic_pitch"].to_numpy())]
    for group, ranked in zip(tested, lists, strict=False):
        for rank, (entry, facts) in enumerate(islice(ranked, question.top), 1):
            formulas.append({"rank": rank, **counts(entry.figure, group), **facts})
            variants += [{"of": entry.figure, **counts(one, group)} for one in entry.variants]
    occurrences = _occurrences(steps, catalog, sorted({row["figure"] for row in formulas + variants}))
    names = [name for group in tested if (name := voters.group_names[group]) is not None]
    return Listing(formulas, variants, occurrences, len(catalog), names)


def _tested_groups(voters: Voters) -> list[int]:
    families = np.bincount(np.unique(np.stack([voters.group, voters.family]), axis=1)[0])
    tested = np.flatnonzero(families >= FEWEST_FAMILIES).tolist()
    if not tested:
        raise InputError(
            f"No group has {FEWEST_FAMILIES} families, and a family is one piece of evidence, so nothing can be "
            "tested. If the families aren't tune families, ingest the files with --family-from none. For what "
            "marks one family, see `discover`."
        )
    if len(tested) > _MOST_GROUPS:
        raise InputError(
            f"--by gives {len(tested):,} groups of {FEWEST_FAMILIES} families or more, and the limit is "
            f"{_MOST_GROUPS}. Choose fewer with --where, or a coarser column."
        )
    return tested


def _shared(steps: Steps, catalog: Catalog, voters: Voters, tonic: np.ndarray) -> Ranked:
    weights = voters.weights()
    votes, families = catalog.votes(weights), round(weights.sum())
    expected = expected_shares(steps, catalog, voters, steps.songs.pitch - tonic[steps.songs.song])
    score = excess(votes / families, expected, families).round(6)
    facts = {"share_inside": votes / families, "share_expected": expected, "score": score}
    for entry in entries(steps, catalog, score, votes, np.ones(len(steps.songs), bool)):
        yield entry, {name: values[entry.figure] for name, values in facts.items()}


def _marking(steps: Steps, catalog: Catalog, voters: Voters, tested: list[int]) -> Iterator[Ranked]:
    """A list for each group.

    The q-value is Benjamini and Hochberg's, stepping down, so that it doesn't depend on how many are asked for. It
    allows for every test, but counts only listed entries as discoveries: a formula's many fragments would otherwise
    lower the bar for the next.
    """
    from patstore.discovery.formulas.contrast import Search, contrast  # numba loads slowly.

    sides = [
        (voters.weights(voters.group == group), voters.weights(voters.group != group)) for group in tested
    ]
    search = Search(catalog, [(round(inside.sum()), round(outside.sum())) for inside, outside in sides])

    def ranked(inside: np.ndarray, outside: np.ndarray) -> Ranked:
        found = contrast(catalog, inside, outside)._asdict()
        found["score"] = score = found.pop("evidence").round(6)
        by_chance, q_value = search.expected(score), 0.0
        is_counted = (inside > 0)[voters.of_song[steps.songs.song]]
        listed = entries(steps, catalog, score, found["share_inside"], is_counted, by_chance < MOST_Q)
        for rank, entry in enumerate(listed, 1):
            q_value = max(q_value, by_chance[entry.figure] / rank)
            if q_value >= MOST_Q:
                return
            yield entry, {name: values[entry.figure] for name, values in found.items()} | {"q_value": q_value}

    return (ranked(*side) for side in sides)


def _commonest(text: pl.Series, starts: np.ndarray, size: int) -> tuple[str, np.ndarray]:
    """The commonest of the ways in which these occurrences are written, and those that are written so."""
    ways = text.gather((starts[:, None] + np.arange(size)).ravel()).reshape((-1, size)).arr.join(" ")
    commonest = ways.mode().sort()[0]
    return commonest, starts[(ways == commonest).to_numpy()]


def _occurrences(steps: Steps, catalog: Catalog, figures: list[int]) -> pl.DataFrame:
    starts = [catalog.occurrences(figure) for figure in figures]
    figure = np.repeat(np.array(figures, np.int64), [len(own) for own in starts])
    rows = np.concatenate([np.zeros(0, np.int64), *starts])
    first = steps.songs.index[rows]
    ends = {"first_note": first, "last_note": first + catalog.size[figure] - 1}
    return pl.DataFrame({"figure": figure, "song_id": steps.songs.song_id.gather(rows), **ends})
