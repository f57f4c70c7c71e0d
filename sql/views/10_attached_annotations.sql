-- A row an annotation whose notes are still the ones that were marked.
create or replace view attached_annotations as
with spans as (
    select distinct song_id, first_note, last_note from annotations
),

passages as (
    select
        spans.*,
        string_agg(note_token(notes.onset, notes.pitch, notes.duration), ' ' order by notes.note_index) as passage
    from spans
    join notes
        on notes.song_id = spans.song_id and notes.note_index between spans.first_note and spans.last_note
    group by all
)

select
    songs.family, -- The song's family.
    annotations.pattern, -- The pattern's name.
    annotations.label, -- significant, trivial or rejected.
    segment_key(songs.song_key, annotations.first_note, annotations.last_note) as segment_id, -- The passage.
    annotations.song_id, -- The melody.
    annotations.first_note, -- Index of the first note, from 0.
    annotations.last_note, -- Index of the last note, included.
    annotations.annotator, -- Who marked it.
    annotations.source, -- The table that it was read from, or `mark`.
    annotations.mark_id -- The mark that made it.
from annotations
join passages using (song_id, first_note, last_note, passage)
join songs using (song_id);
