-- The passages that are counted in other notes than their song, one of `chosen`, now has.
with stated as (
    select song_id, first_note, last_note, song_version, passage from annotations where note_set is null
    union
    select song_id, first_note, last_note, song_version, passage from replaced_annotations where note_set is null
)

select stated.*
from stated
semi join chosen using (song_id)
join songs using (song_id)
where song_version is distinct from notes_digest;
