"""The ways in which a typed query can be read: as ABC, as note names, or as the name of a motif."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import polars as pl

from patstore.errors import InputError
from patstore.ingest.formats.abc.tunes import read_typed_melody
from patstore.ingest.formats.note_names import NoteNames, note_names, plain_signs
from patstore.ingest.pieces import Melody, notes_frame
from patstore.music.notes import Note, Song
from patstore.runtime.progress import log, tell

NAMES_PREFIX, MOTIF_PREFIX = "names:", "motif:"
_ONLY_ABC = " |"  # A last barline changes no note, and only ABC has one.
_SONG_ID = "query"
_MOST_READINGS, _SPELLED_NOTES, _SPELLED_SHAPES = 3, 40, 3
_ADVICE = 'Type two notes or more, such as "G A B2 c" in ABC or "F# G A" in note names.'

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Reading:
    kind: str  # "abc", "names" or "motif".
    how: str  # Such as "as note names".
    spelled: str  # Such as "G4 A4 B♭4 C5", with the lengths where they aren't all equal.
    text: str  # What to type to get just this reading.
    song: Song


def typed_readings(text: str, motifs: Sequence[Song] = ()) -> list[Reading]:
    """The plausible readings, the default first. `motifs` has a song for each shape that the text is a name of."""
    prefix, rest = _split_prefix(text)
    if not rest:
        raise InputError(f"The query is empty. {_ADVICE}")
    if prefix == MOTIF_PREFIX:
        if not motifs:
            raise InputError(f"No motif is named {rest!r}.")
        return [_as_motif(rest, motifs)]
    if prefix == NAMES_PREFIX:
        if not (names := note_names(rest)):
            raise InputError(f'Can\'t read {rest!r} as note names, such as "G4 A4 Bb4 C5".')
        found = _as_names(names, is_needed=True)[:1]
    else:
        found = _as_notes(rest, is_motif=bool(motifs))
    if motifs:
        found = _with_motifs(found, rest, motifs)
    usable = [reading for reading in found if len(reading.song.notes) >= 2]
    if not usable:
        raise InputError(f"{rest!r} is only one note. {_ADVICE}")
    if len(usable) > 1:
        usable = [replace(one, text=one.text + _ONLY_ABC) if one.kind == "abc" else one for one in usable]
    return usable[:_MOST_READINGS]


def motif_name_in(query: str | Reading) -> str | None:
    """The name that a motif must have to be meant by the query, in `plain_signs`."""
    prefix, rest = _split_prefix(query if isinstance(query, str) else query.text.removesuffix(_ONLY_ABC))
    return None if prefix == NAMES_PREFIX else plain_signs(rest)


def without_rhythm(notes: Sequence[tuple[int, str]]) -> Song:
    """From each note's pitch and name."""
    timed = [Note(float(at), 1.0, pitch, name, note_name=name) for at, (pitch, name) in enumerate(notes)]
    return Song(_SONG_ID, None, None, timed, [], has_rhythm=False)


def shape_of(pitches: Sequence[int]) -> Shape:
    return tuple(later - earlier for earlier, later in pairwise(pitches))


def song_shape(song: Song) -> Shape:
    return shape_of([note.pitch for note in song.notes])


def song_frame(song: Song) -> pl.DataFrame:
    notes = notes_frame({song.song_id: Melody(song.notes, song.bars)})
    return notes.with_columns(has_rhythm=song.has_rhythm)


def tell_readings(used: Sequence[Reading], others: Sequence[Reading]) -> None:
    """Show the query as it was read, and warn of what else it could mean."""
    if len(used) == 1:
        tell(f"Read {used[0].how}: {used[0].spelled}.")
    else:
        for reading in used:
            log.warning('Read %s: %s. For that alone, type "%s".', reading.how, reading.spelled, reading.text)
    for reading in others:
        log.warning(
            'It could also be read %s: %s. For that, type "%s".', reading.how, reading.spelled, reading.text
        )


def _split_prefix(text: str) -> tuple[str, str]:
    text = text.strip()
    prefix = next((each for each in (NAMES_PREFIX, MOTIF_PREFIX) if text.lower().startswith(each)), "")
    return prefix, text[len(prefix) :].strip()


def _as_notes(text: str, is_motif: bool) -> list[Reading]:
    names = note_names(text)
    try:
        melody = read_typed_melody(text)
    except InputError as error:
        if names or is_motif:
            return _as_names(names, is_needed=not is_motif) if names else []
        has_signs = any(sign in str(error) for sign in ("'#'", "'♯'", "'♭'"))
        advice = "In ABC, F sharp is ^F and B flat is _B." if has_signs else _ADVICE
        raise InputError(f"Can't read {text!r} as note names, or as ABC notes: {error}. {advice}") from None
    song = Song(_SONG_ID, None, None, melody.notes, melody.bars)
    abc = Reading("abc", "as ABC", _spelled(song), text, song)
    if not names or not names.could_be_meant_by_abc:
        return [abc]
    if names.has_free_h:
        return [*_as_names(names, is_needed=True), replace(abc, how="as ABC, where H is a fermata")]
    return [abc, *(one for one in _as_names(names) if song_shape(one.song) != song_shape(song))]


def _as_names(names: NoteNames, is_needed: bool = False) -> list[Reading]:
    """Less those that leave the range of pitches, as a long tune can by nearest octaves."""
    found = []
    for how, pitches in names.melodies().items():
        if all(pitch.octave >= 0 and pitch.midi < 128 for pitch in pitches):
            song = without_rhythm([(pitch.midi, pitch.name) for pitch in pitches])
            text = " ".join([NAMES_PREFIX, *(pitch.name for pitch in pitches)])
            found.append(Reading("names", how, _spelled(song), text, song))
    if is_needed and not found:
        raise InputError("These note names go beyond C0 to G9. Give each its octave, as in F#4 G4 A4.")
    return found


def _with_motifs(found: list[Reading], name: str, motifs: Sequence[Song]) -> list[Reading]:
    """ABC stays first. A reading that has a motif's shape is no other reading."""
    shapes = [song_shape(song) for song in motifs]
    abc = [one for one in found[:1] if one.kind == "abc"]
    abc_shape = song_shape(abc[0].song) if abc else None
    others = [
        one
        for one in found[len(abc) :]
        # A long motif's name has only its first notes.
        if not any(shape[: len(one.song.notes) - 1] == song_shape(one.song) for shape in shapes)
    ]
    if shapes == [abc_shape]:
        return abc + others
    return [*abc, _as_motif(name, sorted(motifs, key=lambda song: song_shape(song) == abc_shape)), *others]


def _as_motif(name: str, motifs: Sequence[Song]) -> Reading:
    spelled = " or ".join(map(_spelled, motifs[:_SPELLED_SHAPES])) + " or …" * (len(motifs) > _SPELLED_SHAPES)
    return Reading("motif", "as the name of a motif", spelled, f"{MOTIF_PREFIX} {name}", motifs[0])


def _spelled(song: Song) -> str:
    notes, is_cut = song.notes[:_SPELLED_NOTES], len(song.notes) > _SPELLED_NOTES
    names = " ".join(note.note_name for note in notes).replace("#", "♯").replace("b", "♭")
    names += f" … ({len(song.notes):,} notes)" * is_cut
    # A rest counts towards the note before it, as it does in a search.
    times = [later.onset - earlier.onset for earlier, later in pairwise(notes)] + [notes[-1].duration]
    lengths = [str(Fraction(time).limit_denominator(1000)) for time in times]
    if len(set(lengths)) == 1:
        return names
    return f"{names}, lasting {' '.join(lengths)}{' …' * is_cut} quarter notes"
