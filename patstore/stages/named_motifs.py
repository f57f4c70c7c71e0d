"""The shapes that a motif's name stands for. A name has no octaves, and several motifs can share one."""

from dataclasses import dataclass

from patstore.discovery.search import MAX_QUERY_NOTES
from patstore.ingest.formats.note_names import plain_signs
from patstore.ingest.formats.typed import Reading, Shape, motif_name_in, shape_of, without_rhythm
from patstore.music.notes import Song
from patstore.store.connection import Connection
from patstore.store.corpus.marks import Passage
from patstore.store.corpus.songs import named_notes
from patstore.store.derived.discoveries import candidate_names, named_occurrences


@dataclass(frozen=True)
class NamedShape:
    """One sequence of intervals, with the prototypes and the other occurrences that have it."""

    song: Song
    prototypes: list[Passage]
    others: list[Passage]


def named_shapes(connection: Connection, query: str | Reading) -> list[NamedShape]:
    """Of the motifs whose name the query is."""
    name = motif_name_in(query)
    # Asking the tables first spares most queries the view `motifs`, which takes far longer.
    names = [each for each in candidate_names(connection, name) if plain_signs(each) == name] if name else []
    if not names:
        return []
    occurrences = named_occurrences(connection, names)
    shapes: dict[Shape, NamedShape] = {}
    notes_of = named_notes(connection, [passage for passage, _ in occurrences])
    for (passage, is_prototype), notes in zip(occurrences, notes_of, strict=True):
        notes = notes[:MAX_QUERY_NOTES]
        shape = shape_of([pitch for pitch, _ in notes])
        if is_prototype and shape:
            shapes.setdefault(shape, NamedShape(without_rhythm(notes), [], [])).prototypes.append(passage)
        elif shape in shapes:
            shapes[shape].others.append(passage)
    return list(shapes.values())
