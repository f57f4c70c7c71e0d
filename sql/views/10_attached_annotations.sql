-- A row an annotation whose notes are in the warehouse, however many tables have it.
create or replace view attached_annotations as
select
    songs.family, -- The song's family.
    annotations.pattern, -- The pattern's name.
    annotations.label, -- significant, trivial, rejected or unrelated.
    segment_key(songs.song_key, annotations.first_note, annotations.last_note) as segment_id, -- The passage.
    annotations.song_id, -- The melody.
    annotations.first_note, -- Index of the first note, from 0.
    annotations.last_note, -- Index of the last note, included.
    annotations.annotator, -- Who marked it.
    annotations.source, -- The table that it was read from, or `mark`.
    annotations.mark_id, -- The mark that made it.
    songs.piece_id, -- The piece.
    annotations.note_set, -- For a set of notes: each as onset:pitch. `annotated_notes` has them as rows.
    annotations.transformation -- Such as inverted, if its table says so.
from annotations
join songs on songs.song_id = annotations.song_id and songs.notes_digest = annotations.song_version
where not lacks_notes
qualify row_number() over (
    partition by annotations.song_id, pattern, first_note, last_note, label, annotator, note_set
    order by mark_id, annotations.source
) = 1;
