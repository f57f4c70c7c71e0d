-- For those passages in `seen` that were found in family $1 as other notes than their own, those notes.
with listed as (
    select seen.*, piece_id, clusters.*, count(*) over (partition by cluster_id) as agreeing
    from seen
    join songs using (song_id)
    join clusters on segment_id = segment_key(song_key, first_note, last_note)
    where family = $1 and note_ids is not null
),

found as (
    from listed qualify row_number() over (partition by segment_id order by agreeing desc, run_id desc, cluster_id) = 1
)

select found.song_id, first_note, last_note, note_set_of(onset, pitch)
from (select *, unnest(note_ids) as note_id from found) as found
join (from piece_notes semi join found using (piece_id)) as notes using (piece_id, note_id)
group by found.song_id, first_note, last_note
having count_if(notes.song_id = found.song_id and note_index between first_note and last_note) != greatest(count(*), last_note - first_note + 1);
