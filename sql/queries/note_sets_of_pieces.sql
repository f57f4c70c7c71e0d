-- The places of the sets of notes in the pieces that have, or had, a song in `chosen`.
with known as (
    select song_id, piece_id from songs
    union all
    select song_id, piece_id from absent_songs
)

select distinct piece_id, song_id, first_note, last_note, song_version, passage, note_set, lacks_notes
from (from annotations union all by name from replaced_annotations)
join known using (song_id)
where note_set is not null and piece_id in (select piece_id from known semi join chosen using (song_id));
