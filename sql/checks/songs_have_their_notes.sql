-- Each song has as many notes as it says, numbered from 0 without gaps, and each note has a song.
with counted as (
    select song_id, count(*) as found, count(distinct note_index) as numbered, min(note_index) as lowest, max(note_index) as highest
    from notes
    group by song_id
)

select song_id, note_count, found
from songs
full join counted using (song_id)
where (found, numbered, lowest, highest + 1) is distinct from (note_count, note_count, 0, note_count);
