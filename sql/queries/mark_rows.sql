-- The marks' annotations, detached ones too, each with its family and whether it holds.
select
    coalesce(songs.family, absent_songs.family, marks.family) as family,
    coalesce(songs.notes_digest = song_version and not lacks_notes, false) as attached,
    annotations.rowid, annotations.pattern, label, annotator, mark_role, passage_id,
    annotations.song_id, first_note, last_note, song_version, passage, note_set, lacks_notes, transformation, kind
from annotations
join marks using (mark_id)
left join songs using (song_id)
left join absent_songs using (song_id)
order by mark_id, passage_id;
