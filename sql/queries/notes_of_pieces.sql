-- Every sounding note of $pieces.
select
    family, piece_notes.piece_id, note_id, part, piece_notes.onset, piece_notes.duration, piece_notes.pitch,
    piece_notes.beat_strength, song_id, note_index, coalesce(note_name, piece_notes.spelling) as note_name
from (from piece_notes where list_contains($pieces::varchar[], piece_id)) as piece_notes
join songs using (song_id)
left join notes using (song_id, note_index);
