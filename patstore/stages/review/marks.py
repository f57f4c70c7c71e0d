"""`mark` and `undo`. A mark is about the notes that the user saw, and is stored as those passages."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from patstore.errors import InputError
from patstore.store.connection import Connection, Store
from patstore.store.corpus import marks
from patstore.store.corpus.annotations import Place, Placer
from patstore.store.corpus.marks import Mark, MarkRow, Passage
from patstore.store.corpus.songs import song_rows, spell_passage
from patstore.store.derived.discoveries import marked_motif_id, motif_passages
from patstore.store.ledger import recorded_run
from patstore.text import plain

_DESCRIPTIONS = {
    "significant": "Marked {pattern} as significant",
    "trivial": "Marked {pattern} as trivial",
    "remove": "Removed {place} from {pattern}",
    "add": "Added {place} to {pattern}",
    "new": "Marked {place} as the new pattern {pattern}",
    "accept": "Accepted {place} as {pattern}",
    "reject": "Rejected {place} as {pattern}",
}
_OF_KIN = ("accept", "reject")
_NOT_THERE = "That song is no longer in the warehouse."
_LONGEST_NAME = 200
_NAMED_NOTES = 8


class Seen(NamedTuple):
    """A motif as the user saw it."""

    name: str
    pattern: str | None  # If it had been marked.
    passages: Sequence[Passage]


def mark(
    store: Store,
    action: str,
    *,
    motif: int | Seen | None = None,
    passage: Passage | None = None,
    name: str | None = None,
    family: str | None = None,
    annotator: str | None = None,
    versions: Mapping[str, str] | None = None,
) -> Mark:
    """Judge a `motif` or the marked pattern `name`, remove or add a `passage`, or make that a new pattern.

    `accept` and `reject` say whether a passage of any family is kin of the named pattern.
    A page gives the `versions` of the songs that it shows, in case they have been edited since.
    """
    name, annotator = (_checked_text(text) for text in (name, annotator))
    _require_arguments(action, motif, passage, name)
    with recorded_run(store, "mark", parameters={"action": action, "passage": passage, "name": name}) as run:
        connection, rows = run.connection, marks.mark_rows(run.connection)
        homes = dict(song_rows(connection, ["song_id", "family"]))
        given = _placed(connection, [passage] if passage else [], versions or {})
        if passage:
            family = homes.get(passage[0]) or (family if versions else None)
            if family is None:
                raise InputError(f"{passage[0]} has no family yet. Run `patstore build` first.", _NOT_THERE)
        if action in _OF_KIN:
            made = _mark_of(run.id, connection, action, family or "", name or "", given)
            _judge_kin(connection, made, annotator, rows, given[0])
            return made
        seen = Seen("", None, []) if action == "new" else _seen(connection, motif, name, family, rows)
        shown = _placed(connection, seen.passages, versions or {})
        # Since the page was drawn, its songs may have been grouped otherwise.
        families = [home for place in shown if (home := homes.get(place.song_id))]
        family = family if family in families or not families else families[0]
        family = family or next((row.family for row in rows if row.pattern == seen.pattern), "")
        rows = [row for row in rows if row.family in (family, *families)]
        taken = marks.table_patterns(connection, family) | {row.pattern for row in rows if row.is_verdict}
        if action == "new":
            pattern = _new_name(connection, given[0], name, family, taken)
        else:
            pattern = seen.pattern or marks.pattern_of(connection, shown) or _free_name(seen.name, taken)
        place = "{}:{}-{}".format(*given[0]) if given else ""
        of_pattern = [row for row in rows if row.pattern == pattern]
        if action == "remove" and given[0] not in shown and not _detached_at(of_pattern, annotator, given):
            raise InputError(f"{place} is no occurrence of {pattern}, so it can't be removed.")
        if action == "add" and given[0] in shown:
            raise InputError(
                f"{place} is already an occurrence of {pattern}.",
                f"Those notes are already an occurrence of {pattern}.",
            )
        made = _mark_of(run.id, connection, action, family, pattern, given)
        found = marks.as_found(connection, family, shown)
        marks.add_mark(
            connection, made, annotator, *_statement(action, annotator, of_pattern, shown, given), found
        )
    return made


def undo(store: Store, mark_id: int | None = None) -> Mark:
    """Take back the last mark, or the one with this id. Returns it."""
    with recorded_run(store, "mark", parameters={"action": "undo", "mark": mark_id}) as run:
        made = [one for one in marks.stored_marks(run.connection) if mark_id in (None, one.mark_id)]
        if not made:
            which = "" if mark_id is None else f" {mark_id}"
            raise InputError(
                f"There is no mark{which} to undo. The `marks` table lists them.",
                "That mark has already been undone.",
            )
        marks.delete_mark(run.connection, made[-1].mark_id)
    return made[-1]


def _mark_of(
    mark_id: int, connection: Connection, action: str, family: str, pattern: str, given: list[Place]
) -> Mark:
    place = ""
    for passage in given:
        where = marks.place_in_song(connection, passage)
        place = "{}:{}-{}".format(*passage) + f" ({where})" * bool(where)
    return Mark(mark_id, action, family, pattern, _DESCRIPTIONS[action].format(pattern=pattern, place=place))


def _judge_kin(
    connection: Connection, made: Mark, annotator: str | None, rows: list[MarkRow], place: Place
) -> None:
    """One row that stands alone, so that it can be undone in any order, and that no other motif feels."""
    rows = [row for row in rows if row.pattern == made.pattern]
    if not any(row.is_verdict and row.role == "named" for row in rows):
        raise InputError(f"No passage has been named {made.pattern!r}.")
    at_home = [row for row in rows if row.family == made.family]
    if any(row.is_verdict and row.role != "named" for row in at_home):
        raise InputError(f"{made.family!r} already has another motif called {made.pattern!r}.")
    own = [row for row in at_home if row.annotator == annotator]
    verdict = next((row.label for row in reversed(own) if row.is_verdict), "significant")
    replaced = [row for row in own if row.place[:4] == place[:4]]
    label = verdict if made.action == "accept" else "unrelated"
    marks.add_mark(connection, made, annotator, label, {place: "named"}, replaced, {})


def _statement(
    action: str, annotator: str | None, rows: list[MarkRow], shown: list[Place], given: list[Place]
) -> tuple[str, dict[Place, str], list[MarkRow]]:
    """The label to give, the passages that get it with their roles, and the annotator's rows that this replaces."""
    own = [row for row in rows if row.annotator == annotator]
    is_named = action == "new" or any(row.role == "named" and row.is_verdict for row in rows)
    roles = {row.place[:4]: row.role for row in rows}
    on_given = [row for row in own if any(row.place[:4] == place[:4] for place in given)]

    def with_roles(places: Sequence[Place], role: str) -> dict[Place, str]:
        distinct = {place[:4]: place for place in places}
        return {place: "named" if is_named else roles.get(key, role) for key, place in distinct.items()}

    if action == "remove":
        if given[0] not in shown:
            return "rejected", {}, _detached_at(rows, annotator, given)
        return "rejected", with_roles(given, "found"), on_given
    judged = [row for row in own if row.is_verdict]
    # Whoever adds to a motif that they haven't judged holds it significant.
    label = action if not given else judged[-1].label if judged else "significant"
    rejected = {row.place[:4] for row in own if not row.is_verdict}
    # A passage that is added where a detached one lay places that one again.
    kept = [row.place for row in judged if row not in _detached_at([row], annotator, given)]
    passages = with_roles([*kept, *(place for place in shown if place[:4] not in rejected)], "found")
    return label, passages | with_roles(given, "added"), list(dict.fromkeys(judged + on_given))


def _detached_at(rows: list[MarkRow], annotator: str | None, places: list[Place]) -> list[MarkRow]:
    """The annotator's detached rows whose old indexes overlap one of these places."""
    return [
        row
        for row in rows
        for place in places
        if not row.attached
        and (row.annotator, row.place.song_id) == (annotator, place.song_id)
        and row.place.first_note <= place.last_note
        and place.first_note <= row.place.last_note
    ]


def _placed(connection: Connection, passages: Sequence[Passage], versions: Mapping[str, str]) -> list[Place]:
    if not passages:
        return []
    placer, places = Placer(connection, (passage[0] for passage in passages)), []
    for song_id, first, last in passages:
        version = versions.get(song_id) or placer.versions.present.get(song_id)
        if (notes := placer.versions.get(song_id, version)) is None:
            raise InputError(
                f"There is no song {song_id!r}. The `songs` table lists each `song_id`.", _NOT_THERE
            )
        if not 0 <= first < last < len(notes):
            raise InputError(
                f"{song_id} has notes 0 to {len(notes) - 1}. A passage is two or more of them, not {first} to {last}."
            )
        places.append(placer.follow(placer.place(song_id, first, last, version)))
    return places


def _seen(
    connection: Connection,
    motif: int | Seen | None,
    name: str | None,
    family: str | None,
    rows: list[MarkRow],
) -> Seen:
    """What a motif's id or a pattern's name stands for."""
    if isinstance(motif, Seen):
        return Seen(_checked_text(motif.name) or "motif", _checked_text(motif.pattern), motif.passages)
    if motif is None:
        own = [row for row in rows if row.pattern == name and row.is_verdict and family in (None, row.family)]
        homes = {row.family for row in own}
        if not homes:
            raise InputError(f"No pattern {name!r} has been marked{f' in {family!r}' if family else ''}.")
        if len(homes) > 1:
            raise InputError(f"{len(homes)} families have a pattern {name!r}. Name one with --family.")
        if (motif := marked_motif_id(connection, own[0].family, own[0].pattern)) is None:
            return Seen(own[0].pattern, name, [row.place[:3] for row in own if row.attached])
    occurrences = motif_passages(connection, motif)
    home, shown_as, pattern = occurrences[0][:3]
    if family not in (None, home):
        raise InputError(f"Motif {motif} is of the family {home!r}, not {family!r}.")
    return Seen(shown_as, pattern, [row[3:] for row in occurrences])


def _checked_text(text: str | None) -> str | None:
    """As a table's cell would be read, so that it survives export and ingest."""
    if text is not None and len(text) > _LONGEST_NAME:
        raise InputError(f"A name has at most {_LONGEST_NAME} characters, not {len(text):,}.")
    return plain(text or "") or None


def _require_arguments(action: str, motif: object, passage: Passage | None, name: str | None) -> None:
    if action not in _DESCRIPTIONS:
        raise InputError(f"A mark is one of {', '.join(_DESCRIPTIONS)}, not {action!r}.")
    if action in ("significant", "trivial") and passage:
        raise InputError(f"`{action}` judges a whole motif. For a passage, use remove, add or new.")
    if action not in ("significant", "trivial") and not passage:
        raise InputError(f"`{action}` needs a passage: a song, with its first and last note.")
    if action == "new" and motif is not None:
        raise InputError("`new` takes no motif. To give a motif a further occurrence, use add.")
    if action in _OF_KIN and (motif is not None or name is None):
        raise InputError(f"`{action}` needs the name of a pattern that you marked, and takes no motif.")
    if action != "new" and (motif is None) == (name is None):
        raise InputError(f"`{action}` needs either a motif's id or the name of a pattern that you marked.")


def _new_name(connection: Connection, place: Place, name: str | None, family: str, taken: set[str]) -> str:
    if name in taken:
        raise InputError(f"{family!r} already has a pattern {name!r}. Choose another name.")
    notes = [note.rstrip("-0123456789") for note in spell_passage(connection, place[:4]).split()] or [
        "pattern"
    ]
    return name or _free_name(" ".join(notes[:_NAMED_NOTES]) + " …" * (len(notes) > _NAMED_NOTES), taken)


def _free_name(name: str, taken: set[str]) -> str:
    options = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(option for option in options if option not in taken)
