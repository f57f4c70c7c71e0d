-- A row an annotation whose own notes were changed, or whose song has left. It is kept, unused, until those notes return.
create or replace view detached_annotations as
select
    song_id, -- The melody.
    pattern, -- The pattern's name.
    first_note, -- Index that the first note had.
    last_note, -- Index that the last note had.
    label, -- significant, trivial, rejected or unrelated.
    annotator, -- Who marked it.
    source, -- The table that it was read from, or `mark`.
    passage, -- The notes that were marked, each as onset:pitch:duration.
    note_set -- For a set of notes: each as onset:pitch.
from annotations
left join (select song_id, notes_digest from songs) using (song_id)
where lacks_notes or not coalesce(notes_digest = song_version, false)
qualify row_number() over (
    partition by song_id, pattern, first_note, last_note, label, annotator, passage, note_set order by mark_id, source
) = 1;
