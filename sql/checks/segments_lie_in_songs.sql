-- Each segment lies inside its song, and its id says so.
select segment_id, song_id, first_note, last_note
from segments
left join songs using (song_id)
where
    segment_id is distinct from segment_key(song_key, first_note, last_note)
    or not (first_note between 0 and last_note and last_note < note_count);
